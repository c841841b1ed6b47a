"""One pass from stop to stop, and short moves about one spot, in the order that is quicker."""

from __future__ import annotations

from math import inf
from typing import TYPE_CHECKING, NamedTuple

from autofocus.control.measure_gears import measure_min_step, measure_tread
from autofocus.control.measure_rig import (
    LONGEST_LAG_S,
    LONGEST_MOVE,
    MeasurementFailed,
    Rig,
    lens_stands_still,
)
from autofocus.control.measure_timing import MARGIN_S, measure_latency, steps_per_second
from autofocus.control.motor import FAR, NEAR
from autofocus.control.routine import Routine, Seen, look
from autofocus.control.ruler import Mark, Noise, Ruler, signature

if TYPE_CHECKING:
    from autofocus.estimation.estimator import Estimate, Estimator

_RULER_MARKS = 20
_FEWEST_FOR_SPAN = 4
_FEWEST_MARKS = 6
_FEWEST_SLOW_MARKS = 12
_MOST_MARKS = 200
_QUICK_TRAVEL_S = 1.2
_MARK_EVERY_S = 0.4
_HARMLESS_SHIFT = 0.004  # of the travel


class Trials(NamedTuple):
    """What short moves about one spot have shown."""

    frames: list[Seen]
    noise: Noise
    latency_s: float
    min_step: int


class Sweep(NamedTuple):
    """From the near stop to the far one, where the rig's count is 0. The last mark is cut short."""

    marks: list[Mark]
    estimates: list[Estimate]
    least_wait_s: float
    """From the end of a move to its frame."""

    @property
    def span(self) -> float:
        """From stop to stop, to within half a move."""
        return (self.marks[-2].steps + self.marks[-1].steps) / 2


def survey_travel(
    rig: Rig, estimator: Estimator, stride: int, noise: Noise
) -> Routine[tuple[Trials, Sweep]]:
    """`stride` is a step that the motor is known to take."""
    is_long = rig.is_slow and sum(moved.seconds for moved in rig.moves) > 2 * _QUICK_TRAVEL_S
    span = None if is_long else (yield from _find_span(rig, stride, _QUICK_TRAVEL_S))
    trials = None
    if span is None and (speed := steps_per_second(rig.moves)):
        # A slow lens is spared a second pass, if it can have its trials after the first.
        sweep = yield from _sweep(rig, estimator, _MARK_EVERY_S * speed, 1)
        trials = yield from _try_about_focus(rig, sweep, noise)
        if trials and _was_current(sweep, trials.latency_s):
            return trials, sweep
        span = round(sweep.span) if len(sweep.marks) >= _FEWEST_FOR_SPAN else None
    span = span or (yield from _find_span(rig, stride, inf)) or 0
    if not trials:
        yield from rig.move_to(-2 * span // 3)
        trials = yield from _try_short_moves(rig, max(stride, span // 64), span // 3, span)
    if not trials:
        raise lens_stands_still()
    sweep = yield from _sweep(rig, estimator, span / _RULER_MARKS, trials.min_step)
    if len(sweep.marks) < _FEWEST_MARKS:
        raise _uneven_motor()
    return trials, sweep


def _find_span(rig: Rig, stride: int, most_s: float) -> Routine[int | None]:
    """Roughly the steps to the far stop, where the count is then 0. None if it takes too long."""
    yield from rig.run_to_stop(NEAR, LONGEST_MOVE)
    span = yield from rig.run_to_stop(FAR, max(stride, 256), 0.25, most_s)
    rig.steps = 0
    return span if rig.moves[-1].hit_stop else None


def _try_about_focus(rig: Rig, sweep: Sweep, noise: Noise) -> Routine[Trials | None]:
    """Where short moves show best. None also if a stop has spoilt the count since the sweep."""
    if len(sweep.marks) < _FEWEST_SLOW_MARKS:
        return None
    ruler, began = Ruler(sweep.marks[:-1], noise), len(rig.moves)
    spacing = round(ruler.spacing)
    yield from rig.move_to(ruler.finest_inside() + 1.5 * spacing - sweep.span)
    trials = yield from _try_short_moves(rig, spacing // 4, spacing, 3 * spacing, one_way=True)
    return None if any(moved.hit_stop for moved in rig.moves[began:]) else trials


def _was_current(sweep: Sweep, latency_s: float) -> bool:
    """Frames that lag shift the ruler, by as far as the motor runs in that time."""
    travel_s = _MARK_EVERY_S * len(sweep.marks)
    return latency_s - sweep.least_wait_s <= MARGIN_S + _HARMLESS_SHIFT * travel_s


def _try_short_moves(
    rig: Rig, least: int, most: int, span: int, one_way: bool = False
) -> Routine[Trials | None]:
    """None if no move from `least` to `most` steps shows."""
    yield from rig.mark(LONGEST_LAG_S)
    frames = yield from rig.hold_still()
    noise = Noise.of(frames)
    if not (timing := (yield from measure_latency(rig, noise, least, most, one_way))):
        return None
    latency_s, visible = timing
    rig.wait_s = latency_s + MARGIN_S
    min_step = yield from measure_min_step(rig, noise, visible)
    if len(frames) == 1:
        min_step = (yield from measure_tread(rig, span)) or min_step
    return Trials(frames, noise, latency_s, min_step)


def _sweep(rig: Rig, estimator: Estimator, spacing: float, min_step: int) -> Routine[Sweep]:
    yield from rig.run_to_stop(NEAR, LONGEST_MOVE)
    rig.steps, at_stop, least_wait_s = 0, False, inf
    seen = yield from look(rig.wait_s)
    marks, estimates = [Mark(0, signature(seen.pixels))], [estimator.estimate(seen.pixels)]
    while not at_stop and len(marks) < _MOST_MARKS:
        moved = yield from rig.move(FAR * max(round(spacing / min_step), 1) * min_step)
        at_stop, ended_s = moved.hit_stop or moved.too_small, seen.time_s + moved.seconds
        seen = yield from look(rig.wait_s)
        least_wait_s = min(least_wait_s, seen.time_s - ended_s)
        marks.append(Mark(rig.steps, signature(seen.pixels)))
        estimates.append(estimator.estimate(seen.pixels))
    if not at_stop:
        raise _uneven_motor()
    rig.steps = 0
    return Sweep(marks, estimates, least_wait_s)


def _uneven_motor() -> MeasurementFailed:
    return MeasurementFailed(
        "drive_fault",
        "The motor's steps are too few or too uneven to measure. Check that the lens turns "
        "freely and that body and lens are switched to AF.",
    )
