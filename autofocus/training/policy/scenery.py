"""Random pictures, depths and outlines, to build the policy's practice scenes from."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from autofocus.arrays import Array
from autofocus.optics.colour import LUMA_WEIGHTS
from autofocus.optics.textures import generated_scene
from autofocus.training.photos import shrink
from autofocus.training.policy.outfits import SIDE_PX, Outfit, sometimes
from autofocus.training.shots import log_uniform


def random_texture(photos: Sequence[Array], rng: np.random.Generator) -> Array:
    """Linear grey light. Highlights go past 1, so that they grow into discs."""
    if photos and rng.random() < 0.74:
        photo = photos[int(rng.integers(len(photos)))]
        side = min(round(SIDE_PX * log_uniform(rng, 0.8, 2.6)), *photo.shape[:2])
        top, left = (rng.integers(length - side + 1) for length in photo.shape[:2])
        rgb = shrink(photo[top : top + side, left : left + side], SIDE_PX / side)
    else:
        rgb = generated_scene(rng, SIDE_PX, SIDE_PX)
    grey = np.rot90(rgb @ LUMA_WEIGHTS, int(rng.integers(4))) ** rng.uniform(0.7, 1.5)
    grey += sometimes(rng, 0.3, 1.5) * grey.mean()
    grey *= log_uniform(rng, 0.07, 0.48) / (grey.mean() + 1e-3)
    grey *= 1 + sometimes(rng, 0.4, 4) * np.clip(grey - 0.8, 0, 1)
    return np.asarray(grey)


def with_lights(grey: Array, rng: np.random.Generator) -> Array:
    """Glints on a bright scene, or lamps in a dark one."""
    lights = np.zeros_like(grey)
    count = int(log_uniform(rng, 4, 60))
    brightness = rng.lognormal(rng.uniform(2, 5), rng.uniform(0, 1.2), count)
    lights[tuple(rng.integers(SIDE_PX, size=(2, count)))] = brightness
    lights = ndimage.gaussian_filter(lights, rng.uniform(0.5, 1.5))
    return np.asarray(grey * log_uniform(rng, 0.01, 1) + 0.004 + lights)


def random_relief(outfit: Outfit, rng: np.random.Generator) -> Array:
    """Depth across a surface, in pixels of blur: flat, slanted or lumpy."""
    if rng.random() < 0.25:
        return np.zeros((SIDE_PX, SIDE_PX))
    field = _smooth_field(rng, int(rng.choice([2, 2, 3, 5, 9])))
    return np.asarray(field / np.ptp(field) * outfit.relief_px * log_uniform(rng, 0.4, 2.5))


def random_outline(rng: np.random.Generator) -> Array:
    """The outline of something in front: a straight edge, blobs or branches."""
    field = _smooth_field(rng, int(rng.choice([2, 3, 4, 6, 12])))
    if rng.random() < 0.15:
        field = -np.abs(field)
    outline = (field > np.quantile(field, rng.uniform(0.25, 0.8))).astype(np.float32)
    return np.asarray(ndimage.gaussian_filter(outline, 0.4))


def _smooth_field(rng: np.random.Generator, knots: int) -> Array:
    spread = ndimage.zoom(np.eye(knots), (SIDE_PX / knots, 1), order=min(knots - 1, 3))
    field = spread @ rng.normal(size=(knots, knots)) @ spread.T
    return np.asarray(field - field.mean())
