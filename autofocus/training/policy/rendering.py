"""Focus sweeps through random scenes and random cameras, with the mess of real ones.

Real regions hold several depths, real blur differs on the two sides of focus, and real frames
breathe, clip and are sharpened. A policy that has not seen those grows sure of wrong positions.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import simplejpeg
from scipy import fft, ndimage

from autofocus.arrays import Array
from autofocus.control.cues import log_sharpness
from autofocus.optics.colour import LUMA_WEIGHTS
from autofocus.optics.lens import Lens
from autofocus.optics.liveview import LiveView, develop
from autofocus.optics.otf import HIGHEST_CYCLES_PER_PX
from autofocus.optics.renderer import Renderer
from autofocus.optics.sensor import Sensor
from autofocus.optics.textures import generated_scene
from autofocus.training.photos import shrink

SIDE_PX = 256
WINDOWS_PER_SWEEP = 5
_SENSOR = Sensor(8.46, 4256, 2832)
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


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


@dataclass(frozen=True)
class Outfit:
    """A lens, a body and a habit of use: what the sweeps of one camera have in common."""

    transfers: Array
    view: LiveView
    noise: Array
    quality: int
    relief_px: float
    """The usual depth of a surface. Close-ups have more."""
    breathing: float

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Outfit":
        f_number = log_uniform(rng, 2, 16)
        spherical_um = rng.normal(0, 0.25) * min(2.8 / f_number, 1) * (rng.random() < 0.7)
        optics = Renderer(Lens(50, f_number, spherical_um=(spherical_um,) * 3), _SENSOR, LiveView())
        return cls(
            _transfers(optics, rng),
            LiveView(contrast=round(rng.uniform(0, 0.8), 1), sharpening=_sometimes(rng, 0.6, 1.8)),
            _noise(rng),
            75 if rng.random() < 0.7 else int(rng.integers(40, 96)),
            log_uniform(rng, 2.5, 18),
            _sometimes(rng, 0.75, 0.6),
        )


def render_sweep(
    photos: Sequence[Array], outfit: Outfit, rng: np.random.Generator
) -> RenderedSweep:
    transfers, view, noise = outfit.transfers, outfit.view, outfit.noise
    texture, lit = _texture(photos, rng), rng.random() < 0.12
    texture = _with_lights(texture, rng) if lit else texture
    layers = [_Layer.of(texture, _relief(outfit, rng), transfers)]
    if rng.random() < (0.25 if lit else 0.62):
        cover = _cover(rng)
        depth_px = _relief(outfit, rng) + rng.choice([-1, 1]) * log_uniform(rng, 3, 45)
        layers += [
            _Layer.of(picture, depth_px, transfers)
            for picture in (cover, cover * _texture(photos, rng))
        ]
    focus_px = _focus_settings([layer.depths_px[[0, -1]] for layer in layers[:2]])
    windows = _windows(focus_px, outfit.breathing, rng)

    jpegs, sharpness = [], []
    for frame, setting_px in enumerate(focus_px):
        light, *front = (layer.at(setting_px) for layer in layers)
        if front:
            light = light * (1 - front[0]) + front[1]
        clean = develop(light[..., None], view, _SENSOR, rng, noise_gain=0)[..., 0]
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
        settings.append(here + 0.55 + 0.025 * width + 0.24 * away)
    return np.array(settings)


_BLURS_PX = 2.2 * np.sinh(np.linspace(-5, 5, 45))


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
        level = np.interp(focus_px - self.depths_px, _BLURS_PX, np.arange(len(_BLURS_PX)))
        below = np.minimum(level.astype(int), len(_BLURS_PX) - 2)
        share = (level - below).astype(np.float32)
        if np.ptp(self.depths_px) == 0:
            lower, upper, mix = self.blurred[below[0]], self.blurred[below[0] + 1], share[0]
        else:
            size = SIDE_PX**2
            where = (below * size)[self.depth_index] + np.arange(size).reshape(SIDE_PX, SIDE_PX)
            lower, upper = self.blurred.take(where), self.blurred[1:].take(where)
            mix = share[self.depth_index]
        return np.asarray(lower + mix * (upper - lower))


def _transfers(optics: Renderer, rng: np.random.Generator) -> Array:
    """The OTF at each blur, with astigmatism, a soft-edged pupil and blur that is always there."""
    axis = np.arange(SIDE_PX) / (2 * SIDE_PX)
    radius = np.hypot(axis[:, None], axis)
    radii = np.linspace(0, HIGHEST_CYCLES_PER_PX, 768)
    rings = np.rint(radius / radii[1]).astype(int)
    base_px = 0.25 + (log_uniform(rng, 0.12, 1.1) if rng.random() < 0.7 else 0)
    rim = [_sometimes(rng, 0.5, 0.2) for _ in range(2)]
    soft_px2 = base_px**2 + (np.where(_BLURS_PX < 0, *rim) * _BLURS_PX)[:, None] ** 2
    halo = _sometimes(rng, 0.3, 0.5)
    softness = np.exp(-2 * np.pi**2 * soft_px2 * radii**2) * (
        1 - halo / (1 + (0.04 / (radii + 1e-9)) ** 2)
    )

    def meridian(offset_px: float) -> Array:
        defocus = (_BLURS_PX[:, None] + offset_px) / optics.blur_px_per_dioptre
        otf = optics.otf(radii, defocus)[1] * softness
        # Zeroing the tail keeps denormals, which are slow, out of the transforms.
        otf[np.abs(otf) < 1e-6] = 0
        return np.asarray(otf.astype(np.float32).take(rings, axis=1))

    if astigmatism_px := _sometimes(rng, 0.2, 1.2):
        across = (axis**2 / (radius**2 + 1e-12)).astype(np.float32)
        return np.asarray(
            meridian(astigmatism_px) * across + meridian(-astigmatism_px) * (1 - across)
        )
    return meridian(0)


def _texture(photos: Sequence[Array], rng: np.random.Generator) -> Array:
    """Linear grey light. Highlights go past 1, so that they grow into discs."""
    if photos and rng.random() < 0.74:
        photo = photos[int(rng.integers(len(photos)))]
        side = min(round(SIDE_PX * log_uniform(rng, 0.8, 2.6)), *photo.shape[:2])
        top, left = (rng.integers(length - side + 1) for length in photo.shape[:2])
        rgb = shrink(photo[top : top + side, left : left + side], SIDE_PX / side)
    else:
        rgb = generated_scene(rng, SIDE_PX, SIDE_PX)
    grey = np.rot90(rgb @ LUMA_WEIGHTS, int(rng.integers(4))) ** rng.uniform(0.7, 1.5)
    grey += _sometimes(rng, 0.3, 1.5) * grey.mean()
    grey *= log_uniform(rng, 0.07, 0.48) / (grey.mean() + 1e-3)
    grey *= 1 + _sometimes(rng, 0.4, 4) * np.clip(grey - 0.8, 0, 1)
    return np.asarray(grey)


def _with_lights(grey: Array, rng: np.random.Generator) -> Array:
    """Glints on a bright scene, or lamps in a dark one."""
    lights = np.zeros_like(grey)
    count = int(log_uniform(rng, 4, 60))
    brightness = rng.lognormal(rng.uniform(2, 5), rng.uniform(0, 1.2), count)
    lights[tuple(rng.integers(SIDE_PX, size=(2, count)))] = brightness
    lights = ndimage.gaussian_filter(lights, rng.uniform(0.5, 1.5))
    return np.asarray(grey * log_uniform(rng, 0.01, 1) + 0.004 + lights)


def _relief(outfit: Outfit, rng: np.random.Generator) -> Array:
    """Depth across a surface, in pixels of blur: flat, slanted or lumpy."""
    if rng.random() < 0.25:
        return np.zeros((SIDE_PX, SIDE_PX))
    field = _smooth_field(rng, int(rng.choice([2, 2, 3, 5, 9])))
    return np.asarray(field / np.ptp(field) * outfit.relief_px * log_uniform(rng, 0.4, 2.5))


def _cover(rng: np.random.Generator) -> Array:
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


def _noise(rng: np.random.Generator) -> Array:
    """A sheet of noise in grey levels, from which each frame takes a different part."""
    noise = rng.standard_normal((2 * SIDE_PX, 2 * SIDE_PX), np.float32)
    if grain_px := _sometimes(rng, 0.4, 1.0):
        noise = ndimage.gaussian_filter(noise, grain_px)
    return np.asarray(
        noise * (log_uniform(rng, 0.3, 6 if rng.random() < 0.35 else 2) / noise.std())
    )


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


def _sometimes(rng: np.random.Generator, chance: float, most: float) -> float:
    return rng.uniform(0, most) if rng.random() < chance else 0.0
