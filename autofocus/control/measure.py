"""Measuring a lens and its motor with nothing but the camera and a textured scene."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING

import numpy as np

from autofocus.control.cues import luminance, shrink_by_4
from autofocus.control.measure_blur import blur_curve
from autofocus.control.measure_gears import Hysteresis, scene_changed
from autofocus.control.measure_rig import Excursion, MeasurementFailed, Rig
from autofocus.control.measure_timing import frame_rate_hz, steps_per_second
from autofocus.control.measure_travel import survey_travel
from autofocus.control.motor import Motor, Odometer
from autofocus.control.routine import Interrupted, Routine
from autofocus.control.ruler import Mark, Noise, Ruler, signature
from autofocus.errors import BadInput

if TYPE_CHECKING:
    from autofocus.arrays import Array
    from autofocus.estimation.estimator import Estimate, Estimator

_LEAST_USABLE_SHARE = 0.08
_LEAST_SHADING_LEVELS = 3.0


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


def measure_lens(
    odometer: Odometer, estimator: Estimator, *, unasked: bool = False
) -> Routine[LensMeasurement]:
    """Runs the lens between its stops and puts it back, also when it fails or is interrupted.

    Far from focus, a fast lens leaves only shading of a textured scene. That is worth a try,
    unless nobody has asked, since a bare wall looks the same.
    """
    rig = Rig()
    frames = yield from rig.hold_still()
    textured = _is_textured(estimator.estimate(frames[-1].pixels))
    if not textured and (unasked or _is_flat(frames[-1].pixels)):
        raise _too_little_texture()
    start = Mark(0, signature(frames[-1].pixels))
    excursion, noise = Excursion(rig), Noise.of(frames)
    try:
        yield from excursion.go_out(start, noise)
        measurement = yield from _measure_from_near_stop(rig, estimator, start, excursion, noise)
    except (Interrupted, MeasurementFailed) as failure:
        yield from excursion.come_back()
        if not textured and getattr(failure, "code", None) == "drive_fault":
            raise _too_little_texture(" Check too that body and lens are on AF.") from failure
        raise
    odometer.learn(measurement.motor)
    return measurement


def _is_textured(estimate: Estimate) -> bool:
    return bool(np.mean(estimate.usable) >= _LEAST_USABLE_SHARE)


def _is_flat(pixels: Array) -> bool:
    return bool(shrink_by_4(shrink_by_4(luminance(pixels))).std() < _LEAST_SHADING_LEVELS)


def _too_little_texture(afterthought: str = "") -> MeasurementFailed:
    return MeasurementFailed(
        "low_contrast",
        "There is too little texture in view to measure the lens. Point the camera at "
        f"something detailed and well lit, such as a bookshelf, and focus roughly.{afterthought}",
    )


def _measure_from_near_stop(
    rig: Rig, estimator: Estimator, start: Mark, excursion: Excursion, noise: Noise
) -> Routine[LensMeasurement]:
    trials, (marks, estimates, _) = yield from survey_travel(
        rig, estimator, excursion.stride, noise
    )
    if not any(map(_is_textured, estimates)):
        raise _too_little_texture()
    ruler = Ruler(marks[:-1], trials.noise)
    gears = Hysteresis(rig, ruler, trials.min_step)
    yield from gears.measure()

    at_stop = Mark(gears.travel + gears.backlash, marks[-1].signature)
    home = _find_start(Ruler([*marks[:-1], at_stop], trials.noise), start, excursion, gears)
    position = yield from _go_to(rig, gears, home, trials.min_step)
    curve = blur_curve(ruler.steps - gears.backlash, estimates[:-1], gears.travel)
    if rig.mirrored:
        position, curve = gears.travel - position, curve[::-1]
    return LensMeasurement(
        Motor(gears.travel, position, trials.min_step, gears.backlash),
        curve,
        latency_s=trials.latency_s,
        frame_rate_hz=frame_rate_hz(trials.frames),
        steps_per_s=steps_per_second(rig.moves),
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
