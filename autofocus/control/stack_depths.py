"""Where along the travel each part of a subject is in focus, from its sharpness in a scan."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import log

import numpy as np

from autofocus.arrays import Array

_IN_FOCUS = log(0.9)
_DIP_BETWEEN_PEAKS = log(0.85)
_SHARP_ENOUGH_PX = 4.0
_NEAR_ITS_LEAST = 1.3
_PAST_THE_STOP = 1.5  # strides from the last stop but one
_RAMP_TILES = 4


@dataclass(frozen=True, slots=True)
class Depth:
    """Where the lens puts one region in focus, in steps from the near stop."""

    nearest: float
    best: float
    farthest: float


def focus_depth(
    positions: Array, log_sharpness: Array, blur_px: Array, half_depth: float | None
) -> Depth | None:
    """None for a region that is blank, or that no position brings into focus.

    `blur_px` is NaN where the estimator found nothing to use. The depth of field is `half_depth`
    to each side if that is known, and otherwise as far as 90% of the peak's sharpness lasts.
    """
    peak = int(np.argmax(log_sharpness))
    # A blank region beside an edge has a peak too, where the edge's blur spills into it.
    least_px = np.nanmin(blur_px, initial=np.inf)
    if not blur_px[peak] < max(_SHARP_ENOUGH_PX, _NEAR_ITS_LEAST * least_px):
        return None
    best, losses = _vertex(positions, log_sharpness, peak), log_sharpness - log_sharpness[peak]
    # A region with two peaks straddles two things, which have regions of their own.
    sharp = np.flatnonzero(losses > _IN_FOCUS)
    if best is None or losses[sharp[0] : sharp[-1] + 1].min() < _DIP_BETWEEN_PEAKS:
        return None
    if half_depth:
        return Depth(best - half_depth, best, best + half_depth)
    nearest = _crossing(positions[peak::-1], losses[peak::-1])
    return Depth(min(nearest, best), best, max(_crossing(positions[peak:], losses[peak:]), best))


def _vertex(positions: Array, values: Array, peak: int) -> float | None:
    """The top of a parabola through the peak. None if it lies well past the end of the travel."""
    middle = min(max(peak, 1), len(positions) - 2)
    offsets = positions[middle - 1 : middle + 2] - positions[middle]
    curve, slope, _ = np.polyfit(offsets, values[middle - 1 : middle + 2], 2)
    if curve >= 0 or abs(slope / curve / 2) > _PAST_THE_STOP * np.abs(offsets).max():
        return None
    return float(positions[middle] + np.clip(-slope / curve / 2, offsets[0], offsets[-1]))


def _crossing(positions: Array, losses: Array) -> float:
    """Going away from the peak, where sharpness first falls out of focus."""
    fallen = np.flatnonzero(losses < _IN_FOCUS)
    if not len(fallen):
        return float(positions[-1])
    pair = [fallen[0], fallen[0] - 1]
    return float(np.interp(_IN_FOCUS, losses[pair], positions[pair]))


def slopes_between(grid: Sequence[Sequence[Depth | None]], unit: int) -> Iterator[Depth]:
    """The depths between neighbouring regions on a surface that recedes steadily.

    A steep surface changes by more than a depth of field from one region to the next, and would
    otherwise come out in sharp and soft bands. A step from one object to another is left empty.
    """
    for line in (*grid, *zip(*grid, strict=True)):
        for one, other in _neighbours_on_ramps(line):
            width = max(one.farthest - one.nearest, unit)
            gaps = round(abs(other.best - one.best) / width)
            for best in np.linspace(one.best, other.best, gaps + 1)[1:-1]:
                yield Depth(best - width / 2, best, best + width / 2)


def _neighbours_on_ramps(line: Sequence[Depth | None]) -> Iterable[tuple[Depth, Depth]]:
    pairs: dict[int, tuple[Depth, Depth]] = {}
    for first in range(len(line)):
        run = [depth for depth in line[first : first + _RAMP_TILES] if depth]
        if len(run) == _RAMP_TILES and _steady(np.diff([depth.best for depth in run])):
            pairs.update(enumerate(pairwise(run), first))
    return pairs.values()


def _steady(rises: Array) -> bool:
    return bool(abs(np.sign(rises).sum()) == len(rises) and np.ptp(rises) < np.abs(rises).min())
