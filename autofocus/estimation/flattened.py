"""Spectra of contrast, flattened before they are windowed. Most of an estimate's time is here."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.light import Light
from autofocus.estimation.spectra import (
    angles,
    basis,
    cross_power,
    laplacian,
    ring_cross_power,
    rings,
    transform,
)

FREQUENCIES = 28
"""The last few below the Nyquist frequency add time and no accuracy."""

TAPER = 0.15
"""A flattened spectrum leaks little, so the window can leave most of the patch whole."""

_DARKEST = 1e-4
_OPPONENTS = ((0.5, -1, 0.5), (0.5, 0, -0.5))
_CHUNK = 20
"""Patches whose light fits in a core's own cache."""


@dataclass(frozen=True)
class Flattened:
    """One row a patch: its mean luminance, and the power of its luminance contrast.

    With colour, `cross` holds the cross-spectra of luminance, green-magenta and blue-orange, by
    pair and by half ring. `hues` holds the means of the last two, against luminance.
    """

    mean: Array
    power: Array
    hues: Array | None = None
    cross: Array | None = None

    @classmethod
    def of(cls, pixels: Array, *, is_mosaic: bool, colour: bool) -> Self:
        chunks = [
            _flatten(pixels[start : start + _CHUNK], is_mosaic, colour)
            for start in range(0, len(pixels), _CHUNK)
        ]
        mean, power, *coloured = map(np.concatenate, zip(*chunks, strict=True))
        mean += _DARKEST
        per_mean = 1 / mean[:, None]
        power *= per_mean**2
        if not colour:
            return cls(mean, power)
        means, cross = coloured
        return cls(mean, power, means[:, 1:] * per_mean, cross * per_mean[..., None] ** 2)


def _flatten(pixels: Array, is_mosaic: bool, colour: bool) -> tuple[Array, ...]:
    light = Light(pixels, is_mosaic)
    step_px, luminance = light.step_px, light.mix(light.luminance)
    opponents = _opponent_planes(light) if colour else None
    del light  # What follows then reuses its memory, which is in the cache.
    coloured = () if opponents is None else _colour_spectra(opponents, is_mosaic, step_px)
    mean = _mean(luminance, step_px)
    spectrum = transform(laplacian(luminance, step_px), basis(FREQUENCIES, TAPER, step_px))
    return mean, cross_power(spectrum, spectrum), *coloured


def _opponent_planes(light: Light) -> Array:
    axes = (light.luminance, *_OPPONENTS)
    if light.is_mosaic:
        return np.stack([light.mix(axis) for axis in axes])
    # A JPEG keeps no fine colour, so half the resolution loses nothing.
    return light.mix_halved(axes)


def _colour_spectra(planes: Array, is_mosaic: bool, step_px: int) -> tuple[Array, Array]:
    means, frequencies = _mean(planes, step_px).T, 20 if is_mosaic else 15
    waves = basis(frequencies, TAPER, step_px, planes.shape[-1])
    cross = ring_cross_power(laplacian(planes, step_px), waves, _half_rings(frequencies))
    return means, cross.swapaxes(0, 1)


@cache
def _half_rings(frequencies: int) -> Array:
    """Each ring's vertical and horizontal parts, which 4:2:2 treats differently."""
    vertical = np.sin(angles(frequencies))[:, None] ** 2
    halves = np.hstack([rings(frequencies) * vertical, rings(frequencies) * (1 - vertical)])
    return halves.astype(np.float32)


def _mean(planes: Array, rim_px: int) -> Array:
    return np.asarray(planes.reshape(*planes.shape[:-2], -1) @ _window(planes.shape[-1], rim_px))


@cache
def _window(side_px: int, rim_px: int) -> Array:
    weights = basis(1, TAPER, rim_px, side_px)[0]
    return np.outer(weights, weights).ravel()
