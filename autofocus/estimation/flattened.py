"""Spectra of contrast, flattened before they are windowed. Most of an estimate's time is here."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.light import Light
from autofocus.estimation.spectra import angles, basis, cross_power, laplacian, rings, transform

FREQUENCIES = 28
"""The last few below the Nyquist frequency add time and no accuracy."""

TAPER = 0.15
"""A flattened spectrum leaks little, so the window can leave most of the patch whole."""

_DARKEST = 1e-4
_OPPONENTS = np.array([[0.5, -1, 0.5], [0.5, 0, -0.5]])
_CHUNK = 15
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
            _flatten(Light(pixels[start : start + _CHUNK], is_mosaic), colour)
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


def _flatten(light: Light, colour: bool) -> tuple[Array, ...]:
    mean, spectrum = _mean_and_spectrum(light.mix(light.luminance), FREQUENCIES, light.step_px)
    power = cross_power(spectrum, spectrum)
    return (mean, power, *_colour_spectra(light)) if colour else (mean, power)


def _colour_spectra(light: Light) -> tuple[Array, Array]:
    axes = np.vstack([light.luminance, _OPPONENTS])
    if light.is_mosaic:
        planes, frequencies = np.stack([light.mix(axis) for axis in axes]), 20
    else:  # A JPEG keeps no fine colour, so half the resolution loses nothing.
        planes, frequencies = light.mix_halved(axes), 15
    means, spectra = _mean_and_spectrum(planes, frequencies, light.step_px)
    pairs = np.empty((6, *spectra.shape[1:]), np.float32)
    np.multiply(spectra, spectra, out=pairs[:3])
    np.multiply(spectra[:2], spectra[1:], out=pairs[3:5])
    np.multiply(spectra[0], spectra[2], out=pairs[5])
    cross = pairs.reshape(6, -1, 4 * frequencies**2) @ _half_rings(frequencies)
    return means.T, cross.swapaxes(0, 1)


@cache
def _half_rings(frequencies: int) -> Array:
    """Each ring's vertical and horizontal parts, which 4:2:2 treats differently."""
    vertical = np.sin(angles(frequencies))[:, None] ** 2
    halves = np.hstack([rings(frequencies) * vertical, rings(frequencies) * (1 - vertical)])
    cells = halves.reshape(frequencies, frequencies, -1).repeat(2, axis=0).repeat(2, axis=1)
    return cells.reshape(4 * frequencies**2, -1).astype(np.float32)


def _mean_and_spectrum(planes: Array, frequencies: int, step_px: int) -> tuple[Array, Array]:
    waves = basis(frequencies, TAPER, step_px, planes.shape[-1])
    return planes @ waves[0] @ waves[0], transform(laplacian(planes, step_px), waves)
