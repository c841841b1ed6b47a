"""Measuring a lens and its motor with nothing but the camera and a textured scene."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from autofocus.control.measure_blur import blur_curve
from autofocus.control.measure_gears import (
    Hysteresis,
    measure_min_step,
    measure_tread,
    scene_changed,
)
from autofocus.control.measure_rig import (
    LONGEST_LAG_S,
    LONGEST_MOVE,
    Excursion,
    MeasurementFailed,
    Rig,
    lens_stands_still,
)
from autofocus.control.measure_timing import (
    MARGIN_S,
    frame_rate_hz,
    measure_latency,
    steps_per_second,
)
from autofocus.control.motor import FAR, NEAR, Motor, Odometer
from autofocus.control.routine import Interrupted, Routine, Seen, look
from autofocus.control.ruler import Mark, Noise, Ruler, signature
from autofocus.errors import BadInput

if TYPE_CHECKING:
    from autofocus.estimation.estimator import Estimate, Estimator

_RULER_MARKS = 20
_FEWEST_MARKS = 12
_MOST_MARKS = 200
_FIRST_STRETCH_S = 1.2
_MARK_EVERY_S = 0.4
_LEAST_USABLE_SHARE = 0.08


@dataclass(frozen=True, slots=True)
class LensMeasurement:
    """Whatever could not be measured is `None` or empty."""

    motor: Motor
    blur_curve: tuple[float, ...] = ()
    """Pixels of blur per step, at evenly spaced positions from the near stop to the far one."""
    latency_s: float | None = None
    """From the end of a move until frames show it, to within one frame."""
    frame_rate_hz: float | None = None
    steps_per_s: float | None = None

    def __post_init__(self) -> None:
        if not (all(0 < px < inf for px in self.blur_curve) and 0 <= (self.latency_s or 0) < 10):
            raise BadInput("Blur per step must be positive, and latency from 0 to 10 seconds.")

    @property
    def blur_px_per_step(self) -> float | None:
        return float(np.mean(self.blur_curve)) if self.blur_curve else None


def measure_lens(odometer: Odometer, estimator: Estimator) -> Routine[LensMeasurement]:
    """Runs the lens between its stops and puts it back, also when it fails or is interrupted."""
    rig = Rig()
    frames = yield from rig.hold_still()
    if np.mean(estimator.estimate(frames[-1].pixels).usable) < _LEAST_USABLE_SHARE:
        raise MeasurementFailed(
            "low_contrast",
            "There is too little texture in view to measure the lens. Point the camera at "
            "something detailed and well lit, such as a bookshelf, and focus on it roughly.",
        )
    start = Mark(0, signature(frames[-1].pixels))
    excursion = Excursion(rig)
    try:
        yield from excursion.go_out(start, Noise.of(frames))
        measurement = yield from _measure_from_near_stop(rig, estimator, start, excursion)
    except (Interrupted, MeasurementFailed):
        yield from excursion.come_back()
        raise
    odometer.learn(measurement.motor)
    return measurement


class _Trials(NamedTuple):
    """What short moves about one spot have shown."""

    frames: list[Seen]
    noise: Noise
    latency_s: float
    min_step: int
    span: int | None
    """From stop to stop, roughly, if the far stop was met on the way."""


def _measure_from_near_stop(
    rig: Rig, estimator: Estimator, start: Mark, excursion: Excursion
) -> Routine[LensMeasurement]:
    # A slow lens takes many seconds from stop to stop, so it is spared every run that can be.
    trials = yield from _try_short_moves(rig, excursion, _FIRST_STRETCH_S)
    trials = trials or (yield from _try_short_moves(rig, excursion, inf))
    if trials is None:
        raise lens_stands_still()
    frames, noise, latency_s, min_step, span = trials
    spacing = span / _RULER_MARKS if span else _MARK_EVERY_S * (steps_per_second(rig.moves) or 0)
    marks, estimates = yield from _sweep(rig, estimator, spacing, min_step)
    if not span and len(marks) < _FEWEST_MARKS:
        spacing = (marks[-1].steps - spacing / 2) / _RULER_MARKS
        marks, estimates = yield from _sweep(rig, estimator, spacing, min_step)
    if len(marks) < 6:
        raise _uneven_motor()
    ruler = Ruler(marks[:-1], noise)
    gears = Hysteresis(rig, ruler, min_step)
    yield from gears.measure()

    at_stop = Mark(gears.travel + gears.backlash, marks[-1].signature)
    home = _find_start(Ruler([*marks[:-1], at_stop], noise), start, excursion, gears)
    position = yield from _go_to(rig, gears, home, min_step)
    return LensMeasurement(
        Motor(travel=gears.travel, position=position, min_step=min_step, backlash=gears.backlash),
        blur_curve(ruler.steps - gears.backlash, estimates[:-1], gears.travel),
        latency_s=latency_s,
        frame_rate_hz=frame_rate_hz(frames),
        steps_per_s=steps_per_second(rig.moves),
    )


def _try_short_moves(rig: Rig, excursion: Excursion, most_s: float) -> Routine[_Trials | None]:
    """Within as much of the travel as the motor covers in that time. None if no move shows."""
    yield from rig.run_to_stop(NEAR, LONGEST_MOVE)
    first = max(excursion.stride, 256)
    stretch = yield from rig.run_to_stop(FAR, first, 0.25, most_s)
    span = stretch if rig.moves[-1].hit_stop else None
    if span:
        yield from rig.move(-2 * span // 3)
    yield from rig.mark(LONGEST_LAG_S)
    frames = yield from rig.hold_still()
    noise = Noise.of(frames)
    least, most = (span // 64, span // 3) if span else (stretch // 6, stretch)
    if not (timing := (yield from measure_latency(rig, noise, max(excursion.stride, least), most))):
        return None
    latency_s, visible = timing
    rig.wait_s = latency_s + MARGIN_S
    min_step = yield from measure_min_step(rig, noise, visible)
    if len(frames) == 1:
        min_step = (yield from measure_tread(rig, stretch)) or min_step
    return _Trials(frames, noise, latency_s, min_step, span)


def _sweep(
    rig: Rig, estimator: Estimator, spacing: float, min_step: int
) -> Routine[tuple[list[Mark], list[Estimate]]]:
    """From the near stop to the far one, where it leaves the rig's count at 0."""
    yield from rig.run_to_stop(NEAR, LONGEST_MOVE)
    marks, estimates = [], []
    rig.steps = 0
    at_stop = False
    for _ in range(_MOST_MARKS):
        seen = yield from look(rig.wait_s)
        marks.append(Mark(rig.steps, signature(seen.pixels)))
        estimates.append(estimator.estimate(seen.pixels))
        if at_stop:
            break
        moved = yield from rig.move(FAR * max(round(spacing / min_step), 1) * min_step)
        at_stop = moved.hit_stop or moved.too_small
    if not at_stop:
        raise _uneven_motor()
    rig.steps = 0
    return marks, estimates


def _uneven_motor() -> MeasurementFailed:
    return MeasurementFailed(
        "drive_fault",
        "The motor's steps are too few or too uneven to measure. Check that the lens turns "
        "freely and that body and lens are switched to AF.",
    )


def _find_start(ruler: Ruler, start: Mark, excursion: Excursion, gears: Hysteresis) -> float:
    """Dead reckoning gives the stretch in which the lens began, and the picture the spot."""
    if gears.travel <= 0:
        raise scene_changed()
    span = gears.travel + gears.backlash
    least = excursion.reach - excursion.doubt - 2 * excursion.stride
    most = min(excursion.reach + excursion.doubt + gears.backlash, span)
    reading, _ = ruler.align([start], min(least, most), most)
    return max(reading - gears.backlash, 0)


def _go_to(rig: Rig, gears: Hysteresis, position: float, min_step: int) -> Routine[int]:
    """The last move was toward infinity, so only a move back meets the backlash."""
    distance = round(position - gears.position)
    if abs(distance) < min_step:
        return round(gears.position)
    yield from rig.move(distance if distance > 0 else distance - gears.backlash)
    return round(position)
