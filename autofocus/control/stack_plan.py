"""From each region's sharpness along the travel to the fewest shots that cover them all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil, floor, log
from typing import NamedTuple

import numpy as np

from autofocus.arrays import Array

_IN_FOCUS = log(0.9)
_SHARP_ENOUGH_PX = 4.0
_PAST_THE_STOP = 1.5  # strides from the last stop but one
_QUORUM = 3
_RAMP_TILES = 4


@dataclass(frozen=True, slots=True)
class Depth:
    """Where the lens puts one region in focus, in steps from the near stop."""

    nearest: float
    best: float
    farthest: float

    def touches(self, other: "Depth") -> bool:
        return self.nearest <= other.farthest and other.nearest <= self.farthest


class _Span(NamedTuple):
    """A `Depth` in the motor's smallest steps."""

    nearest: int
    best: int
    farthest: int


def focus_depth(
    positions: Array, log_sharpness: Array, blur_px: Array, half_depth: float | None
) -> Depth | None:
    """None for a region that is blank, or that no position brings into focus.

    `blur_px` is NaN where the estimator found nothing to use. The depth of field is `half_depth`
    to each side if that is known, and otherwise as far as 90% of the peak's sharpness lasts.
    """
    peak = int(np.argmax(log_sharpness))
    # A blank region beside an edge has a peak too, where the edge's blur spills into it.
    if not blur_px[peak] < _SHARP_ENOUGH_PX:
        return None
    best, losses = _vertex(positions, log_sharpness, peak), log_sharpness - log_sharpness[peak]
    # A region with two peaks straddles two things, which have regions of their own.
    if best is None or np.any(np.diff(np.flatnonzero(losses > _IN_FOCUS)) > 1):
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


def steadied(grid: Sequence[Sequence[Depth | None]]) -> list[list[Depth | None]]:
    """Moves each depth to the median of its neighbours' on the same surface, and drops strays.

    Breathing slides detail in and out of a region, which shifts its peak. Regions overlap, so
    anything real shows in more than one, and a depth that all its neighbours deny is an error.
    """
    places = {(y, x): depth for y, row in enumerate(grid) for x, depth in enumerate(row) if depth}

    def steady(depth: Depth, row: int, column: int) -> Depth | None:
        pairs = [
            [places.get((row + by * down, column + by * right)) for by in (-1, 1)]
            for down, right in ((0, 1), (1, 0), (1, 1), (1, -1))
        ]
        touching = [[each.best for each in pair if each and each.touches(depth)] for pair in pairs]
        if not any(touching) and sum(bool(each) for pair in pairs for each in pair) >= _QUORUM:
            return None
        # Only opposite pairs count, or the end of a slope would be drawn toward its middle.
        bests = [best for pair in touching if len(pair) == 2 for best in pair]
        shift = float(np.median([depth.best, *bests])) - depth.best
        return Depth(depth.nearest + shift, depth.best + shift, depth.farthest + shift)

    return [
        [depth and steady(depth, row, column) for column, depth in enumerate(line)]
        for row, line in enumerate(grid)
    ]


def slopes_between(grid: Sequence[Sequence[Depth | None]]) -> Iterator[Depth]:
    """The depths between neighbouring regions on a surface that recedes steadily.

    A steep surface changes by more than a depth of field from one region to the next, and would
    otherwise come out in sharp and soft bands. A step from one object to another is left empty.
    """
    for line in (*grid, *zip(*grid, strict=True)):
        for first in range(len(line) - _RAMP_TILES + 1):
            run = [depth for depth in line[first : first + _RAMP_TILES] if depth]
            rises = np.diff([depth.best for depth in run])
            if len(run) < _RAMP_TILES or not _steady(rises):
                continue
            half = float(np.median([depth.farthest - depth.nearest for depth in run])) / 2
            if 0 < 2 * half < np.abs(rises).min():
                count = ceil(4 * abs(rises.sum()) / half)
                for best in np.linspace(run[0].best, run[-1].best, count):
                    yield Depth(best - half, best, best + half)


def _steady(rises: Array) -> bool:
    return bool(abs(np.sign(rises).sum()) == len(rises) and np.ptp(rises) < np.abs(rises).min())


def fewest_shots(depths: Sequence[Depth], unit: int, travel: int, spare: int = 0) -> list[int]:
    """Increasing multiples of `unit`, with one in every depth or else as near as can be.

    Up to `spare` depths are left out, each only if that alone saves a shot. Each shot then moves,
    within the room that its regions leave it, to where most of them are sharpest.
    """
    spans = sorted(
        (_in_units(depth, unit, travel // unit) for depth in depths), key=lambda span: span.farthest
    )
    for _ in range(spare):
        without = ([span for span in spans if span is not group[0]] for group in _groups(spans))
        spans = min([spans, *filter(None, without)], key=lambda rest: len(_groups(rest)))
    return [unit * _best_shot(group) for group in _groups(spans)]


def _groups(spans: Sequence[_Span]) -> list[list[_Span]]:
    """Those that share a shot. Taking them by their far ends gives the fewest groups."""
    groups: list[list[_Span]] = []
    for span in spans:
        if not groups or span.nearest > groups[-1][0].farthest:
            groups.append([])
        groups[-1].append(span)
    return groups


def _best_shot(group: Sequence[_Span]) -> int:
    ideal = round(float(np.median([span.best for span in group])))
    return min(max(ideal, *(span.nearest for span in group)), group[0].farthest)


def _in_units(depth: Depth, unit: int, last: int) -> _Span:
    best = min(max(round(depth.best / unit), 0), last)
    return _Span(
        min(max(ceil(depth.nearest / unit), 0), best),
        best,
        max(min(floor(depth.farthest / unit), last), best),
    )
