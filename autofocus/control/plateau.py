"""Frames that are equally sharp may show a shoulder, backlash or a dead zone, and no peak."""

from math import inf, log

from autofocus.control import cues as cue
from autofocus.control.evidence import Evidence
from autofocus.control.motor import FAR, NEAR

_FALLEN = log(1.1)
_WIDE_SHARE = 0.14
_ALIKE = 0.05
_SEVERAL_STEPS = 3.5


def past_the_plateau(evidence: Evidence) -> float | None:
    """The reading to try before the current frame is taken for the peak, if there is one."""
    here, odometer = evidence.samples[-1], evidence.odometer
    frames = [sample for _, sample in evidence.placed()]
    level = [sample.reading for sample in frames if here.sharpness - sample.sharpness < _FALLEN]
    if evidence.tolerance_px or len(level) < 2:
        return None
    edges = {NEAR: min(level), FAR: max(level)}
    to_fall = {
        way: min((d for s in frames if (d := way * (s.reading - edge)) > 0), default=inf)
        for way, edge in edges.items()
    }
    for way in (way for way in edges if to_fall[way] == inf):
        # Many lenses stop responding near an end, and the peak may be in the gap before that.
        if _WIDE_SHARE * evidence.span < to_fall[-way] < inf and _has_idled(evidence):
            return edges[-way] - way * to_fall[-way] / 3
        # Trusting a remembered slope, the policy takes any level frames to straddle a peak.
        all_level = evidence.memory.runs and len(level) == len(frames) > 2
        doubtful = all_level or odometer.min_step is None
        room = way * (odometer.reading - edges[way]) + odometer.room(way)[1]
        if doubtful and way not in evidence.touched and room > evidence.resolution / 2:
            stride = max(edges[FAR] - edges[NEAR], evidence.span / 15)
            return edges[way] + way * min(stride, room)
    return None


def _has_idled(evidence: Evidence) -> bool:
    """Whether the picture is the same as it was several steps away."""
    here, steps = evidence.samples[-1], _SEVERAL_STEPS * evidence.resolution
    distant = [sample for sample in evidence.samples if abs(sample.reading - here.reading) > steps]
    return any(cue.difference(sample.cues, here.cues) < _ALIKE for sample in distant)
