"""What the frames must show, whatever the policy believes, before a search may end in focus."""

from itertools import pairwise
from math import log

import numpy as np

from autofocus.control import cues as cue
from autofocus.control.evidence import Evidence, Sample
from autofocus.control.motor import FAR, NEAR

LEAST_PEAK = log(0.4)
"""A second surface counts if, in focus, it makes the region this sharp beside the first."""

_SHARP = log(1 + 1.4)
_FAIRLY_SHARP = log(1 + 3.5)
_SOFT = log(1 + 5)
_ON_THE_FLANK = log(4)
_NEIGHBOURLY = 0.13
_UNEXPLORED = 0.35


def corroborated(evidence: Evidence) -> bool:
    """Whether the current frame is plainly sharp, or has frames of its own peak on both sides.

    Stripes whose contrast has reversed, and soft subjects, look the same in focus and out.
    """
    current = evidence.samples[-1]
    strict = evidence.tolerance_px or evidence.looks == 1
    if current.cues[cue.BLUR] <= (_SHARP if strict else _FAIRLY_SHARP):
        return True
    return len(evidence.touched | set(_flanks(evidence, current))) == 2


def slight_gain(evidence: Evidence) -> float:
    """The log of a gain in sharpness that is not worth a move, or may be only luck."""
    if evidence.tolerance_px is None:
        return log(1.1)
    # Shake smears some frames more than others, which shows where two lie close together.
    frames = sorted(evidence.samples, key=lambda sample: sample.reading)
    luck = [
        abs(one.sharpness - other.sharpness)
        for one, other in pairwise(frames)
        if other.reading - one.reading < evidence.span / 120
    ]
    return max([log(1.03), *(2 * each for each in luck)])


def summit(evidence: Evidence) -> Sample:
    """The frame reached by climbing from the current one, through close and sharper ones."""
    here, reach = evidence.samples[-1], _NEIGHBOURLY * evidence.span
    while True:
        close = [s for _, s in evidence.placed() if abs(s.reading - here.reading) <= reach]
        higher = max(close, key=lambda sample: sample.sharpness)
        if higher.sharpness <= here.sharpness:
            return here
        here = higher


def elsewhere(evidence: Evidence) -> float | None:
    """A reading that the frames say must be tried first, if there is one."""
    current = evidence.samples[-1]
    # A peak too low to be a surface is a side lobe, as where stripes reverse.
    if current.sharpness - evidence.sharpest.sharpness < LEAST_PEAK:
        return evidence.sharpest.reading
    if current.cues[cue.BLUR] > _SOFT and (gap := _widest_gap(evidence)) is not None:
        return gap
    return _vertex(evidence) if evidence.tolerance_px else None


def _widest_gap(evidence: Evidence) -> float | None:
    """The middle of a stretch that is wide enough to hide the real peak."""
    odometer = evidence.odometer
    ends = [odometer.reading + way * odometer.room(way)[0] for way in (NEAR, FAR)]
    readings = sorted([*ends, *(sample.reading for sample in evidence.samples)])
    low, high = max(pairwise(readings), key=lambda gap: gap[1] - gap[0])
    return (low + high) / 2 if high - low > _UNEXPLORED * evidence.span else None


def _vertex(evidence: Evidence) -> float | None:
    """The top of a parabola through the summit and its flanks, if it is worth a move."""
    top = summit(evidence)
    three = [top, *_flanks(evidence, top).values()]
    if len(three) < 3:
        return None
    offsets = [(sample.reading - top.reading) / evidence.span for sample in three]
    bend, slope, height = np.polyfit(offsets, [sample.sharpness for sample in three], 2)
    if bend >= 0:
        return None
    gain = height - slope**2 / (4 * bend) - evidence.samples[-1].sharpness
    reading = float(top.reading - evidence.span * slope / (2 * bend))
    # A parabola overshoots a pointed peak, so it counts only if it points outside the tolerance.
    far_enough = abs(reading - evidence.odometer.reading) > evidence.span / 100
    return reading if gain > slight_gain(evidence) and far_enough else None


def _flanks(evidence: Evidence, centre: Sample) -> dict[int, Sample]:
    """The closest frame on each side, unless it is so dull that it tells nothing of this peak."""
    farthest_first = sorted(
        evidence.placed(), key=lambda each: -abs(each[1].reading - centre.reading)
    )
    closest = {
        FAR if sample.reading > centre.reading else NEAR: sample
        for _, sample in farthest_first
        if abs(sample.reading - centre.reading) >= evidence.span / 200
    }
    return {
        side: sample
        for side, sample in closest.items()
        if -slight_gain(evidence) < centre.sharpness - sample.sharpness < _ON_THE_FLANK
    }
