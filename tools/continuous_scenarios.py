"""Things that happen in front of a camera that is in focus, for benchmarks and tests."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from math import pi, sin

import numpy as np

from autofocus.arrays import Array
from autofocus.control.continuous import ContinuousFocus
from autofocus.control.measure import measure_lens
from autofocus.control.routine import Routine
from autofocus.focuser import Focuser
from autofocus.optics.textures import generated_scene
from autofocus.region import Region
from autofocus.simulation.camera import SimulatedCamera
from autofocus.simulation.motor import LensMotor
from autofocus.simulation.scene import Scene, photo_layer, photo_scene
from autofocus.simulation.settings import SimulationSettings
from tools.simulated_truth import REGION, SIZE, true_measurement

LEAD_IN_S = 0.5

Follower = Callable[[Focuser, Region], Routine[None]]


def ours(focuser: Focuser, region: Region) -> Routine[None]:
    follower = ContinuousFocus(focuser, region)
    follower.aim(region, sharp=region)
    return follower.follow()


@dataclass
class Scenario:
    """`subject` gives the dioptres that should be in focus. Its events begin at time 0."""

    scene: Scene
    subject: Callable[[float], float]
    seconds: float
    animate: Callable[[float], None] = field(default=lambda time_s: None)


@dataclass(frozen=True)
class Trace:
    moves: int
    times_s: Array
    errors: Array
    """From time 0, sampled evenly, moves included."""

    def share_within(self, tolerance: float) -> float:
        return float(np.mean(self.errors <= tolerance))

    def settled_s(self, tolerance: float) -> float:
        """When focus returned for good; the whole run if it never did."""
        return float(self.times_s[self.errors > tolerance].max(initial=0.0))


def play(scenario: Scenario, follower: Follower, profile: str = "d700-sigma50") -> Trace:
    """On the simulated D700, already measured and in focus."""

    def script(time_s: float) -> None:
        scenario.scene.subject.dioptres = scenario.subject(time_s - LEAD_IN_S)
        scenario.animate(time_s - LEAD_IN_S)

    settings, scenario.scene.script = SimulationSettings(noise_frames=16), script
    position = round(LensMotor(settings, 0).position_for(scenario.subject(-LEAD_IN_S)))
    camera = SimulatedCamera(scenario.scene, settings, position=position)
    focuser = Focuser(camera, profile)
    focuser.adopt(replace(true_measurement(camera), blur_curve=_measured_blur_curve()))
    focuser.drive(settings.min_step)  # gives a last direction, but not where the backlash lies
    focuser.run(follower(focuser, REGION), LEAD_IN_S + scenario.seconds)
    times_s = np.linspace(0, scenario.seconds, 801)
    lens = camera.lens
    errors = [lens.dioptres(lens.position_at(t + LEAD_IN_S)) - scenario.subject(t) for t in times_s]
    return Trace(focuser.moves - 1, times_s, np.abs(errors))


@cache
def _measured_blur_curve() -> tuple[float, ...]:
    """As the daemon would have measured it beforehand, on a scene that no scenario shows."""
    scene = photo_scene(generated_scene(np.random.default_rng(99), *SIZE), size=SIZE)
    focuser = Focuser(SimulatedCamera(scene, SimulationSettings(noise_frames=16)))
    return focuser.run(measure_lens(focuser.odometer, focuser.estimator), 60).blur_curve


def still(photo: Array, seconds: float) -> Scenario:
    """Noise, flicker, slow changes of light and sideways motion, but no change of depth."""
    scene = photo_scene(photo, size=SIZE)
    scene.flicker = 0.1

    def animate(time_s: float) -> None:
        scene.light = 2 ** (-2 + 2 * sin(2 * pi * time_s / 47))
        scene.exposure = 0.8 * 2 ** (0.5 * sin(2 * pi * time_s / 29))
        scene.subject.shift_px = (40 * sin(2 * pi * time_s / 11), 8 * sin(2 * pi * time_s / 7))

    return Scenario(scene, lambda time_s: 0.8, seconds, animate)


def jump(photo: Array, before: float, after: float) -> Scenario:
    return Scenario(photo_scene(photo, size=SIZE), lambda t: before if t < 0 else after, 4.0)


def walk(photo: Array, from_m: float = 3.0, to_m: float = 1.0, sway_px: float = 0.0) -> Scenario:
    scene = photo_scene(photo, size=SIZE)

    def animate(time_s: float) -> None:
        scene.subject.shift_px = (
            sway_px * sin(2 * pi * time_s),
            sway_px / 3 * sin(4 * pi * time_s),
        )

    return Scenario(scene, lambda t: 1 / float(np.interp(t, (0, 4), (from_m, to_m))), 4.0, animate)


def crossing(photo: Array, passer: Array, seconds: float = 0.29) -> Scenario:
    """Something at 0.6 m covers the whole view for a moment."""
    front = photo_layer(passer, 1 / 0.6, size=SIZE)
    scene = photo_scene(photo, in_front=[front], size=SIZE)
    scene.subject = scene.layers[0]

    def animate(time_s: float) -> None:
        front.visible = 0 <= time_s < seconds

    return Scenario(scene, lambda time_s: 0.5, 1.5, animate)


def leaving(behind: Array, near: Array, behind_dioptres: float = 0.3) -> Scenario:
    """The object in focus, at 0.7 m, is taken away."""
    front = photo_layer(near, 1 / 0.7, size=SIZE)
    scene = photo_scene(behind, behind_dioptres, in_front=[front], size=SIZE)

    def animate(time_s: float) -> None:
        front.visible = time_s < 0

    return Scenario(scene, lambda t: 1 / 0.7 if t < 0 else behind_dioptres, 4.0, animate)


def blanked(photo: Array, seconds: float = 5.0) -> Scenario:
    """The subject leaves a bare wall in dim light."""
    scenario = leaving(np.full_like(photo, 0.3), photo)
    scenario.scene.light, scenario.seconds = 1 / 16, seconds
    return scenario
