"""Small simulated scenes, and a `Focuser` on each, shared by the tests of the search."""

from dataclasses import replace
from functools import cache

import numpy as np

import autofocus as af
from autofocus.optics.textures import generated_scene
from autofocus.simulation.camera import SimulatedCamera
from autofocus.simulation.scene import photo_scene
from autofocus.simulation.settings import IN_FOCUS_DIOPTRES, SimulationSettings

SIZE = (160, 192)
CENTRE = af.Region(1 / 6, 0.1, 2 / 3, 0.8)
estimator = cache(af.Estimator.load)


@cache
def picture(kind="leaves", seed=0, size=SIZE):
    return generated_scene(np.random.default_rng(seed), *size, kind)


def rig(scene=None, position=4800, profile="d700-sigma50", motor=None, **settings):
    """A camera and its focuser. By default the motor is known, but not the blur per step."""
    if scene is None or isinstance(scene, np.ndarray):
        scene = photo_scene(picture() if scene is None else scene, 1.2, size=SIZE)
    settings = replace(SimulationSettings(), **settings)
    camera = SimulatedCamera(scene, settings, position=position)
    known = af.Motor(settings.travel_steps, position, settings.min_step, settings.backlash_steps)
    return camera, af.Focuser(camera, estimator(profile), motor or known)


def assert_focused(camera, result, within=IN_FOCUS_DIOPTRES):
    assert (result.focused, result.reason) == (True, None)
    assert abs(camera.true_defocus(result.region)) <= within
