"""A contrast search, for subjects that mislead the estimator. It trusts only sharpness."""

from math import exp, log, sqrt

import numpy as np

from autofocus.control import cues as cue
from autofocus.control.evidence import Evidence, Sample
from autofocus.control.motor import FAR, NEAR

_SHOULDER = log(0.75)
"""A frame this sharp, beside the top, leaves no room for a higher peak between them."""

_SOFT = log(1 + 5)
_SOFT_FOR_A_TOLERANCE = log(1 + 4)
_FAINT_LEVELS = 4.4
_FAR_DULLER = log(0.1)
_AS_BLURRED = 0.1
_PATIENT_LOOKS = 8
_MOST_REVERSED_CONTRAST = 0.08
"""Stripes with more than this are in the main lobe of their blur, and not reversed."""


def is_suspect(evidence: Evidence, sample: Sample) -> bool:
    """Whether a peak here may be a lesser one, or misplaced by a blur that was misread."""
    cues = sample.cues
    faint = cue.edge_levels(cues) < _FAINT_LEVELS and not evidence.tolerance_px
    soft = cues[cue.BLUR] > (_SOFT_FOR_A_TOLERANCE if evidence.tolerance_px else _SOFT)
    return faint or soft or cue.pattern_contrast(cues) > 0


def takes_over(evidence: Evidence, policy_stops: bool) -> bool:
    # A climb needs a position to give the same sharpness twice, which play and shake prevent.
    # Stripes can pass for shake, though.
    shaking = evidence.shaking and not cue.pattern_contrast(evidence.sharpest.cues)
    if shaking or evidence.odometer.min_step is None:
        return False
    return _is_lost(evidence) or (policy_stops and is_suspect(evidence, evidence.samples[-1]))


def _is_lost(evidence: Evidence) -> bool:
    """Whether the policy is slow, or follows a blur that sharpness plainly contradicts."""
    top = evidence.sharpest
    return evidence.looks >= _PATIENT_LOOKS or any(
        sample.sharpness - top.sharpness < _FAR_DULLER
        and sample.cues[cue.BLUR] - top.cues[cue.BLUR] < _AS_BLURRED
        for sample in evidence.samples
    )


def next_reading(evidence: Evidence) -> float | None:
    """Where to look next, or `None` if the lens is on the peak."""
    top = max((sample for _, sample in evidence.placed()), key=lambda sample: sample.sharpness)
    if (reading := unexplored(evidence, top)) is not None:
        return reading
    flanks = evidence.neighbours(top)
    if (reading := _vertex(evidence, top, flanks)) is not None:
        return reading
    if offset := max((_probe(evidence, top, way, flanks.get(way)) for way in (NEAR, FAR)), key=abs):
        return top.reading + offset
    here = evidence.samples[-1]
    on_top = abs(here.reading - top.reading) < evidence.resolution / 2
    as_sharp = top.sharpness - here.sharpness < _least_gain(evidence)
    return None if on_top or as_sharp else top.reading


def unexplored(evidence: Evidence, top: Sample) -> float | None:
    """The middle of a stretch that is wide enough to hide a higher peak than this."""
    may_be_reversed = 0 < cue.pattern_contrast(top.cues) < _MOST_REVERSED_CONTRAST
    share = 0.16 if may_be_reversed else 0.35 if is_suspect(evidence, top) else 0.55
    low, high = evidence.widest_gap
    wide = high - low > max(share * evidence.span, 1.5 * evidence.resolution)
    return (low + high) / 2 if wide else None


def _vertex(evidence: Evidence, top: Sample, flanks: dict[int, Sample]) -> float | None:
    """The peak of a curve through three frames, if it promises a gain."""
    if len(flanks) < 2:
        return None
    three = [top, *flanks.values()]
    offsets = [(sample.reading - top.reading) / evidence.span for sample in three]
    bend, slope, _ = np.polyfit(offsets, [_dullness(sample, top) for sample in three], 2)
    if bend <= 0 or slope**2 / (4 * bend) < _least_gain(evidence):
        return None
    reading = float(top.reading - evidence.span * slope / (2 * bend))
    clearance = min(abs(reading - sample.reading) for sample in evidence.samples)
    return reading if clearance > evidence.same_place else None


def _probe(evidence: Evidence, top: Sample, way: int, flank: Sample | None) -> float:
    """How far from the top a frame is needed to show sharpness falling that way; 0 if it is not."""
    odometer, least = evidence.odometer, max(evidence.resolution, evidence.span / 150)
    if flank is None:
        room = way * (odometer.reading - top.reading) + odometer.room(way)[1]
        return way * max(min(room, evidence.span) / 2, least) if room > least / 2 else 0
    apart = abs(flank.reading - top.reading)
    on_shoulder = flank.sharpness - top.sharpness > _SHOULDER and apart < evidence.span / 6
    if on_shoulder or apart < 1.5 * least:
        return 0
    # Aim where a parabola would have lost a tenth.
    share = sqrt(0.1 / max(_dullness(flank, top), 0.4))
    return way * max(apart * max(share, 0.15), least)


def _dullness(sample: Sample, top: Sample) -> float:
    """It is close to a parabola well down a peak's flanks."""
    return exp(0.8 * (top.sharpness - sample.sharpness)) - 1


def _least_gain(evidence: Evidence) -> float:
    """The share of sharpness that is worth a move."""
    return 0.005 if evidence.tolerance_px else 0.03
