import time

import numpy as np

from autofocus.estimation.frames import as_pixels
from autofocus.optics.textures import generated_scene
from autofocus.region import Region
from autofocus.simulation.scene import photo_scene

SMALL = (128, 192)


def texture(seed=0, size=SMALL):
    return generated_scene(np.random.default_rng(seed), *size, "leaves")


def small_scene(dioptres=1.0):
    return photo_scene(texture(), dioptres, size=SMALL)


def sharpness(frame, region=Region(0.1, 0.1, 0.8, 0.8)):
    grey = as_pixels(frame).mean(axis=-1)
    grey = grey[region.pixels(*grey.shape)]
    return float(np.mean(np.diff(grey, axis=0) ** 2) + np.mean(np.diff(grey, axis=1) ** 2))


def difference(first, second):
    """Mean absolute difference in grey levels."""
    return float(np.abs(as_pixels(first).astype(float) - as_pixels(second)).mean())


def wait_until(condition, limit_s=30):
    deadline_s = time.monotonic() + limit_s
    while not condition():
        assert time.monotonic() < deadline_s, "the condition never held"
        time.sleep(0.02)
