"""The cases on which searches are compared: real sweeps, and the simulated D700."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from autofocus.arrays import Array, Frame
from autofocus.camera.protocol import Camera
from autofocus.camera.sweep import STEPS_PER_FRAME, SweepCamera
from autofocus.clock import SimulatedClock
from autofocus.control.cues import log_sharpness
from autofocus.control.measure import LensMeasurement, measure_lens
from autofocus.control.motor import Motor, Odometer
from autofocus.estimation.estimator import Estimator
from autofocus.optics.colour import srgb_from_linear
from autofocus.optics.textures import generated_scene
from autofocus.region import Region
from autofocus.runner import Runner
from autofocus.simulation.camera import SimulatedCamera
from autofocus.simulation.scene import Scene, photo_layer, photo_scene
from autofocus.simulation.settings import IN_FOCUS_DIOPTRES, SimulationSettings
from autofocus.training.photos import load_photos
from tools.labelled_sweeps import Label, Sweep, load_sweeps
from tools.simulated_truth import REGION, SIZE

HELD_OUT = {
    "canon600d_wall_panels",
    "chocolates_ruler",
    "handheld_toys",
    "logitech_webcam",
    "macro_amber_flies",
    "micro_pcb_switch",
    "nikon_d2x_bottlebrush",
}
"""A third of the regions, from cameras that no choice of design or threshold is tested on."""

_OUTLINES = (Region(0, 0, 0.5, 1), Region(0, 0.5, 1, 0.5), Region(0.35, 0.3, 0.3, 0.4))
_D700 = SimulationSettings()
_D700_PROFILE = "d700-sigma50"
estimator = cache(Estimator.load)


@dataclass(frozen=True)
class Verdict:
    in_focus: bool
    sharpness: float
    """As a share of the peak."""
    error: float
    """In frames for a sweep, and in dioptres for the simulator."""


@dataclass(frozen=True)
class Trial:
    """One run. `camera` makes the same camera afresh for each contender."""

    group: str
    subject: str
    """Runs on one subject are not independent, so intervals resample subjects."""
    camera: Callable[[], tuple[Camera, Callable[[], Verdict]]]
    region: Region
    motor: Motor
    true_motor: Motor
    profile: str = "generic"
    measurement: LensMeasurement | None = None
    timeout_s: float = 3.0
    lens: str | None = None
    """Trials with the same `lens` share what the controller has learnt of it."""


class _TimedSweep(SweepCamera):
    """Charges the simulated D700's times, with the sweep standing for its whole travel."""

    def __init__(self, folder: Path, start: int, backlash: int) -> None:
        super().__init__(folder, start, backlash)
        self.clock = SimulatedClock()

    def frame(self) -> Frame:
        self.clock.sleep(1 / _D700.frames_per_second)
        return super().frame()

    def drive(self, steps: int) -> None:
        share = min(abs(steps) / (STEPS_PER_FRAME * (len(self.files) - 1)), 1.1)
        self.clock.sleep(share * _D700.travel_steps / _D700.steps_per_second + _D700.latency_s)
        super().drive(steps)


def sweep_trials(data: Path, *, learnt: bool = False, backlash: float = 0.0) -> Iterator[Trial]:
    """The sweep test. With `backlash`, a share of the travel, nothing is known of the motor."""
    for sweep in load_sweeps(data):
        name, travel = sweep.folder.name, STEPS_PER_FRAME * (len(sweep.files) - 1)
        # Starts are the outer loop, so that a region is not followed by itself.
        for start in sweep.starts:
            known = Motor(travel, start * STEPS_PER_FRAME, STEPS_PER_FRAME)
            true = replace(known, backlash=round(backlash * travel))
            for number, label in enumerate(sweep.labels):
                yield Trial(
                    "held out" if name in HELD_OUT else "tuning",
                    f"{name} {number}",
                    _sweep_camera(sweep, label, start, true.backlash or 0),
                    label.region,
                    Motor() if backlash else known,
                    true,
                    timeout_s=60,  # the sweep test has no clock, and these seconds are notional
                    lens=name if learnt else None,
                )


def _sweep_camera(
    sweep: Sweep, label: Label, start: int, backlash: int
) -> Callable[[], tuple[Camera, Callable[[], Verdict]]]:
    def make() -> tuple[Camera, Callable[[], Verdict]]:
        camera = _TimedSweep(sweep.folder, start, backlash)
        return camera, lambda: Verdict(
            camera.index in label.in_focus,
            label.sharpness[camera.index],
            abs(camera.index - label.sharpest),
        )

    return make


def d700_trials(
    data: Path, count: int, *, homed: bool = True, light: float = 1.0, shake_px: float = 0.0
) -> Iterator[Trial]:
    """Crops of the test photographs that the estimator calls usable, at any depth and start."""
    rng, photos = np.random.default_rng(0), load_photos(data / "photos" / "test")
    made = 0
    while made < count:
        scene = photo_scene(_crop(photos, rng), rng.uniform(0, 1 / 0.45), size=SIZE)
        position = int(rng.integers(_D700.travel_steps + 1))
        if _is_usable(scene):
            made += 1
            yield _d700_trial(replace(scene, light=light, shake_px=shake_px), position, made, homed)


def two_surface_trials(data: Path, count: int) -> Iterator[Trial]:
    """A crop 0.5 to 1.4 D before another, over one side or the middle, and of fair contrast."""
    rng, photos = np.random.default_rng(0), load_photos(data / "photos" / "test")
    made = 0
    while made < count:
        far, outline = rng.uniform(0.1, 0.7), _OUTLINES[made % len(_OUTLINES)]
        near = photo_layer(_crop(photos, rng), far + rng.uniform(0.5, 1.4), outline, SIZE)
        scene = photo_scene(_crop(photos, rng), far, [near], SIZE)
        camera = SimulatedCamera(scene)
        lead = _sharpness(camera, near.dioptres) - _sharpness(camera, far)
        if lead > np.log(0.6) and _is_usable(scene):
            made += 1
            yield _d700_trial(scene, int(rng.integers(_D700.travel_steps + 1)), made)


def _crop(photos: Sequence[Array], rng: np.random.Generator) -> Array:
    """Part of a photograph, as it would be if the whole filled a 640 px frame."""
    photo = photos[int(rng.integers(len(photos)))]
    height, width = (round(side * max(photo.shape) / 640) for side in SIZE)
    top, left = rng.integers(photo.shape[0] - height + 1), rng.integers(photo.shape[1] - width + 1)
    return photo[top : top + height, left : left + width]


def _is_usable(scene: Scene) -> bool:
    camera = SimulatedCamera(scene)
    camera.turn_ring(camera.lens.position_for(scene.subject.dioptres) - camera.position)
    camera.clock.sleep(1)
    return bool(estimator(_D700_PROFILE).estimate(camera.frame(), [REGION]).usable[0])


def _sharpness(camera: SimulatedCamera, dioptres: float) -> float:
    pixels = 255 * srgb_from_linear(
        camera.clean_light(camera.lens.position_for(dioptres)).clip(0, 1)
    )
    return log_sharpness(pixels[REGION.pixels(*SIZE)])


@cache
def _measured_d700() -> LensMeasurement:
    texture = generated_scene(np.random.default_rng(0), *SIZE, "leaves")
    return measure(SimulatedCamera(photo_scene(texture, size=SIZE)), _D700_PROFILE)


def measure(camera: SimulatedCamera, profile: str = "generic") -> LensMeasurement:
    """Afresh, and without storing the result. A `Focuser` would do neither."""
    runner = Runner(camera, Odometer())
    return runner.run(measure_lens(runner.odometer, estimator(profile)), 180)


def _d700_trial(scene: Scene, position: int, number: int, homed: bool = True) -> Trial:
    def make() -> tuple[Camera, Callable[[], Verdict]]:
        camera = SimulatedCamera(scene, position=position, seed=number)

        def judge() -> Verdict:
            reached, wanted = camera.lens.dioptres(camera.position), scene.subject.dioptres
            share = float(np.exp(_sharpness(camera, reached) - _sharpness(camera, wanted)))
            error = abs(reached - wanted)
            return Verdict(error <= IN_FOCUS_DIOPTRES, share, error)

        return camera, judge

    motor = replace(_measured_d700().motor, position=position if homed else None)
    known = replace(_measured_d700(), motor=motor)
    return Trial("simulated", f"crop {number}", make, REGION, motor, motor, _D700_PROFILE, known)
