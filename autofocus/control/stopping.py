"""When a search may end: what stopping risks, and what the frames must show whatever the odds."""

from collections.abc import Sequence
from math import log

import numpy as np

from autofocus.arrays import Array
from autofocus.control import climb
from autofocus.control import cues as cue
from autofocus.control.belief import Beliefs
from autofocus.control.evidence import Evidence, Sample

LEAST_PEAK = log(0.4)
"""A second surface counts if, in focus, it makes the region this sharp beside the first."""

_SHARP = log(1 + 1.4)
_FAIRLY_SHARP = log(1 + 3.5)
_PLAINLY_SHARPER = log(1.1)
_ON_THE_FLANK = log(4)
_NEIGHBOURLY = 0.13
_LEAST_CONFIDENCE = 0.85
_PATIENT_LOOKS = 8
_UNTHINKABLE = 20.0
_SOFT_WEIGHT = 2.5
_PROVEN = 0.9
_AS_SHARP = log(1.03)
_MAYBE_SOFT = 0.3


def stopping_costs(searches: Sequence[Evidence], beliefs: Beliefs, failure_cost: float) -> Array:
    """In moves, to set beside the cost of going on."""
    unsure_of_range = np.minimum(beliefs.beyond, 1 - beliefs.beyond)
    risks = 1 - beliefs.in_focus + _SOFT_WEIGHT * beliefs.soft + unsure_of_range / 4
    costs = failure_cost * risks * [_care(evidence) for evidence in searches]
    # A hard subject makes going on look dear, which is no reason to stop early while unsure.
    for index, (evidence, in_focus) in enumerate(zip(searches, beliefs.in_focus, strict=True)):
        if beliefs.soft[index] < _MAYBE_SOFT and proven(evidence):
            costs[index] = min(costs[index], _PROVEN)
        elif costs[index] < _UNTHINKABLE and _too_soon(evidence, in_focus):
            costs[index] = _UNTHINKABLE
    return np.asarray(costs)


def proven(evidence: Evidence) -> bool:
    """Whether the frames alone show the peak here, as they would to a contrast search.

    The network doubts subjects unlike those it has practised on, and would go on checking them.
    """
    here, step = evidence.samples[-1], evidence.odometer.min_step
    if evidence.looks < 4 or not step or evidence.tolerance_px:
        return False
    if evidence.sharpest.sharpness - here.sharpness > _AS_SHARP:
        return False
    sides, reach = set(), evidence.span / 12
    for _, sample in evidence.placed():
        apart = abs(sample.reading - here.reading)
        on_top = apart < reach and sample.sharpness - here.sharpness > climb.SHOULDER
        if apart >= step / 2 and (apart < 1.5 * step or on_top):
            sides.add(sample.reading > here.reading)
    return len(sides) == 2


def good_enough(evidence: Evidence, beliefs: Beliefs) -> bool:
    """With no time to make sure, the least confidence that ever ends a search will do."""
    sure = beliefs.in_focus[0] >= _LEAST_CONFIDENCE and beliefs.beyond[0] < 0.5
    return bool(sure and _corroborated(evidence))


def shortfall(evidence: Evidence) -> float | None:
    """The way to a close frame that was plainly sharper than this one."""
    here, top = evidence.samples[-1], _summit(evidence)
    sharper = top.sharpness - here.sharpness > _PLAINLY_SHARPER
    return top.reading - here.reading if sharper else None


def elsewhere(evidence: Evidence) -> float | None:
    """A reading that the frames say must be tried first, if there is one."""
    here = evidence.samples[-1]
    # A peak too low to be a surface is a side lobe, as where stripes reverse.
    if here.sharpness - evidence.sharpest.sharpness < LEAST_PEAK:
        return evidence.sharpest.reading
    return climb.unexplored(evidence, here) if climb.is_suspect(evidence, here) else None


def _too_soon(evidence: Evidence, in_focus: float) -> bool:
    # Unmeasured backlash can be as wide as a fine tolerance.
    doubtful = evidence.tolerance_px and evidence.odometer.min_step is None
    least = 0.95 if doubtful else _LEAST_CONFIDENCE if _is_easy(evidence) else 0.9
    return evidence.looks < _PATIENT_LOOKS and not (in_focus >= least and _corroborated(evidence))


def _is_easy(evidence: Evidence) -> bool:
    """Here the policy is right more often than it thinks, having practised on worse."""
    sharp = bool(evidence.samples[-1].cues[cue.BLUR] <= _FAIRLY_SHARP)
    return sharp and evidence.odometer.homed and evidence.shaking is False


def _care(evidence: Evidence) -> float:
    """A strange motor or a fine tolerance earns more moves. Going in circles earns fewer."""
    fine = evidence.tolerance_px is not None
    if evidence.odometer.min_step is None:
        care, patience = (3.1 if fine else 5.5), 0.75 ** max(evidence.looks - 14, 0)
    else:
        care = 1.8 if fine and not _is_easy(evidence) else 1.0
        patience = 0.7 ** max(evidence.repeats - 1, evidence.looks - 11, 0)
    return care * patience


def _corroborated(evidence: Evidence) -> bool:
    """Whether the current frame is plainly sharp, or has frames of its own peak on both sides.

    Stripes whose contrast has reversed, and soft subjects, look the same in focus and out.
    """
    current = evidence.samples[-1]
    strict = evidence.tolerance_px or evidence.looks == 1
    if current.cues[cue.BLUR] <= (_SHARP if strict else _FAIRLY_SHARP):
        return True
    flanks = {
        side
        for side, sample in evidence.neighbours(current).items()
        if -_PLAINLY_SHARPER < current.sharpness - sample.sharpness < _ON_THE_FLANK
    }
    return len(evidence.touched | flanks) == 2


def _summit(evidence: Evidence) -> Sample:
    """The frame reached by climbing from the current one, through close and sharper ones."""
    here, reach = evidence.samples[-1], _NEIGHBOURLY * evidence.span
    while True:
        close = [s for _, s in evidence.placed() if abs(s.reading - here.reading) <= reach]
        higher = max(close, key=lambda sample: sample.sharpness)
        if higher.sharpness <= here.sharpness:
            return here
        here = higher
