"""Focus sweeps through random scenes and random cameras, with the mess of real ones.

Real regions hold several depths, real blur differs on the two sides of focus, and real frames
breathe, clip and are sharpened. A policy that has not seen those grows sure of wrong positions.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import simplejpeg
from scipy import fft

from autofocus.arrays import Array
from autofocus.control.cues import log_sharpness
from autofocus.optics.liveview import develop
from autofocus.training.policy.outfits import BLURS_PX, SENSOR, SIDE_PX, Outfit
from autofocus.training.policy.scenery import (
    random_outline,
    random_relief,
    random_texture,
    with_lights,
)
from autofocus.training.shots import log_uniform

WINDOWS_PER_SWEEP = 5
_DEPTH_STEPS = 48


@dataclass(frozen=True)
class RenderedSweep:
    focus_px: Array
    """Where each frame is focused, as the blur of a surface at depth 0."""
    jpegs: list[bytes]
    windows: Array
    """Windows by frames by top, left, height and width. They drift, as a breathing image does."""
    sharpness: Array
    """Windows by frames: the log sharpness before noise, shake and JPEG."""


def render_sweep(
    photos: Sequence[Array], outfit: Outfit, rng: np.random.Generator
) -> RenderedSweep:
    transfers, view, noise = outfit.transfers, outfit.view, outfit.noise
    texture, lit = random_texture(photos, rng), rng.random() < 0.12
    texture = with_lights(texture, rng) if lit else texture
    layers = [_Layer.of(texture, random_relief(outfit, rng), transfers)]
    if rng.random() < (0.25 if lit else 0.62):
        cover = random_outline(rng)
        depth_px = random_relief(outfit, rng) + rng.choice([-1, 1]) * log_uniform(rng, 3, 45)
        layers += [
            _Layer.of(picture, depth_px, transfers)
            for picture in (cover, cover * random_texture(photos, rng))
        ]
    focus_px = _focus_settings([layer.depths_px[[0, -1]] for layer in layers[:2]])
    windows = _windows(focus_px, outfit.breathing, rng)

    jpegs, sharpness = [], []
    for frame, setting_px in enumerate(focus_px):
        light, *front = (layer.at(setting_px) for layer in layers)
        if front:
            light = light * (1 - front[0]) + front[1]
        clean = develop(light[..., None], view, SENSOR, rng, noise_gain=0)[..., 0]
        # A clipped light has more edge as a disc than in focus, so its truth is taken unclipped.
        truth = 255 * np.sqrt(np.maximum(light, 0) + 0.002) if lit else clean
        sharpness.append([log_sharpness(crop(truth, window)) for window in windows[:, frame]])
        down, across = rng.integers(SIDE_PX, size=2)
        noisy = clean + noise[down : down + SIDE_PX, across : across + SIDE_PX]
        pixels = np.rint(noisy).clip(0, 255).astype(np.uint8)[..., None]
        jpegs.append(simplejpeg.encode_jpeg(pixels, outfit.quality, "GRAY", "Gray"))
    if rng.random() < 0.15:
        windows[..., :2] += np.rint(rng.normal(0, rng.uniform(1, 3), (len(focus_px), 2))).astype(
            int
        )
    return RenderedSweep(focus_px, jpegs, windows, np.array(sharpness, np.float32).T)


def placed(window: Array) -> Array:
    """The window, pushed back inside the frame."""
    return np.concatenate([np.clip(window[:2], 0, SIDE_PX - window[2:]), window[2:]])


def crop(pixels: Array, window: Array) -> Array:
    top, left, height, width = placed(window)
    return pixels[top : top + height, left : left + width]


def _focus_settings(depth_ranges_px: Sequence[Array]) -> Array:
    """Close together near every surface, and sparse far from them."""
    settings = [min(near for near, _ in depth_ranges_px) - 130.0]
    while settings[-1] < max(far for _, far in depth_ranges_px) + 110:
        here = settings[-1]
        away = min(max(near - here, here - far, 0) for near, far in depth_ranges_px)
        width = min(far - near for near, far in depth_ranges_px)
        settings.append(here + 0.55 + 0.03 * width + 0.3 * away)
    return np.array(settings)


@dataclass(frozen=True)
class _Layer:
    """A picture at every blur, and which depth each of its pixels lies at."""

    blurred: Array
    depths_px: Array
    depth_index: Array

    @classmethod
    def of(cls, picture: Array, depth_px: Array, transfers: Array) -> "_Layer":
        spectrum = fft.dctn(picture.astype(np.float32))
        blurred = fft.idctn(spectrum * transfers, axes=(1, 2), overwrite_x=True)
        depths_px = np.linspace(depth_px.min(), depth_px.max(), _DEPTH_STEPS)
        return cls(blurred, depths_px, np.searchsorted(depths_px, depth_px - 1e-9))

    def at(self, focus_px: float) -> Array:
        level = np.interp(focus_px - self.depths_px, BLURS_PX, np.arange(len(BLURS_PX)))
        below = np.minimum(level.astype(int), len(BLURS_PX) - 2)
        share = (level - below).astype(np.float32)
        if np.ptp(self.depths_px) == 0:
            lower, upper, mix = self.blurred[below[0]], self.blurred[below[0] + 1], share[0]
        else:
            size = SIDE_PX**2
            where = (below * size)[self.depth_index] + np.arange(size).reshape(SIDE_PX, SIDE_PX)
            lower, upper = self.blurred.take(where), self.blurred[1:].take(where)
            mix = share[self.depth_index]
        return np.asarray(lower + mix * (upper - lower))


def _windows(focus_px: Array, breathing: float, rng: np.random.Generator) -> Array:
    windows = np.empty((WINDOWS_PER_SWEEP, len(focus_px), 4), int)
    corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1], [0.5, 0.5]])
    for window, corner in zip(windows, corners, strict=True):
        side = 128 if rng.random() < 0.7 else log_uniform(rng, 48, 220)
        size = np.clip(side * (1 if side == 128 else rng.uniform(0.7, 1.3, 2)), 48, 224)
        drift = rng.normal(0, breathing, 2) * 25 * np.tanh(focus_px / 25)[:, None]
        window[:, :2] = 14 + corner * (SIDE_PX - 28 - size) + drift
        window[:, 2:] = size // 8 * 8
    return windows
