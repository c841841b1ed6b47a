"""Small, quick cameras for the routines that measure, follow and stack."""

from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter

from autofocus.camera.gears import Gears
from autofocus.errors import EndStop
from autofocus.focuser import Focuser
from autofocus.optics.textures import generated_scene
from autofocus.simulation.camera import SimulatedCamera
from autofocus.simulation.scene import photo_scene
from autofocus.simulation.settings import SimulationSettings
from tools.simulated_truth import SIZE, true_measurement


@cache
def texture(seed=0):
    return generated_scene(np.random.default_rng(seed), *SIZE, kind="leaves")


def simulated(scene=None, position=None, **settings):
    scene = scene or photo_scene(texture(), size=SIZE)
    return SimulatedCamera(scene, SimulationSettings(**settings), position=position)


def measured_focuser(camera, profile="d700-sigma50"):
    focuser = Focuser(camera, profile)
    focuser.adopt(true_measurement(camera))
    return focuser


def after_looks(count):
    """A `cancelled` that says yes at the look after `count` of them."""
    looks = iter(range(10**6))
    return lambda: next(looks) >= count


class PlainCamera:
    """Only `frame` and `drive`: grey arrays, no noise, and small steps dropped without a word."""

    def __init__(self, travel, position, min_step=1, backlash=0):
        self.gears, self.min_step = Gears(travel, position, backlash), min_step
        self.scene = 255 * texture()[:128, :128, 1] ** 0.45

    def frame(self):
        sigma = 0.4 + 6 * abs(self.gears.position / self.gears.travel - 0.6)
        return gaussian_filter(self.scene, sigma).round().astype(np.uint8)

    def drive(self, steps):
        if abs(steps) >= self.min_step and self.gears.turn(steps):
            raise EndStop
