"""When a search may end: what stopping risks, and what the frames must show whatever the odds."""

from collections.abc import Sequence
from math import log

import numpy as np

from autofocus.arrays import Array
from autofocus.control import climb
from autofocus.control import cues as cue
from autofocus.control.belief import Beliefs
from autofocus.control.evidence import Evidence, Sample
from autofocus.control.motor import FAR, NEAR
from autofocus.control.plateau import past_the_plateau

LEAST_PEAK = log(0.4)
"""A second surface counts if, in focus, it makes the region this sharp beside the first."""

_SHARP = log(1 + 1.4)
_FAIRLY_SHARP = log(1 + 3.5)
_PLAINLY_SHARPER = log(1.05)
_ON_THE_FLANK = log(4)
_NEIGHBOURLY = 0.13
_LEAST_CONFIDENCE = 0.8
_PATIENT_LOOKS = 8
_MOST_BLANK_MOVES = 4
_UNTHINKABLE = 20.0
_SOFT_WEIGHT = 2.5


def stopping_costs(searches: Sequence[Evidence], beliefs: Beliefs, failure_cost: float) -> Array:
    """In moves, to set beside the cost of going on."""
    unsure_of_range = np.minimum(beliefs.beyond, 1 - beliefs.beyond)
    risks = 1 - beliefs.in_focus + _SOFT_WEIGHT * beliefs.soft + unsure_of_range / 4
    costs = failure_cost * risks * [_care(evidence) for evidence in searches]
    # A hard subject makes going on look dear, which is no reason to stop early while unsure.
    too_soon = [_too_soon(*each) for each in zip(searches, beliefs.in_focus, strict=True)]
    return np.asarray(np.maximum(costs, _UNTHINKABLE * np.array(too_soon)))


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
    if climb.is_suspect(evidence, here) and (gap := climb.unexplored(evidence, here)) is not None:
        return gap
    return past_the_plateau(evidence)


def unseen(evidence: Evidence) -> float | None:
    """Heavy blur can look blank. The way to a place far from any seen, and short of the stops."""
    odometer = evidence.odometer
    near, far = (0.94 * odometer.room(direction)[0] for direction in (NEAR, FAR))
    distances = np.linspace(-near, far, 65)
    seen = np.array([sample.reading - odometer.reading for sample in evidence.samples])
    clearance = np.abs(distances[:, None] - seen).min(axis=1)
    if evidence.looks > _MOST_BLANK_MOVES or clearance.max() < evidence.span / 8:
        return None
    return float(distances[clearance.argmax()])


def _too_soon(evidence: Evidence, in_focus: float) -> bool:
    if evidence.tolerance_px:
        least = 0.9 if _is_easy(evidence) else 0.95
    else:
        # Two frames seldom tell a peak from a flat shoulder.
        least = _LEAST_CONFIDENCE if evidence.looks > 2 else 0.97
    return evidence.looks < _PATIENT_LOOKS and not (in_focus >= least and _corroborated(evidence))


def _is_easy(evidence: Evidence) -> bool:
    """Here the policy is right more often than it thinks, having practised on worse."""
    sharp, lens = bool(evidence.samples[-1].cues[cue.BLUR] <= _FAIRLY_SHARP), evidence.odometer
    return sharp and lens.homed and lens.min_step is not None and evidence.shaking is False


def _care(evidence: Evidence) -> float:
    """A strange motor or a fine tolerance earns more moves. Going in circles earns fewer."""
    fine = evidence.tolerance_px is not None
    if evidence.odometer.min_step is None:
        care, patience = (3.1 if fine else 7.0), 0.75 ** max(evidence.looks - 14, 0)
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
