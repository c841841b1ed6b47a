"""Windowed spectra of patches as matrix products, which compute only the frequencies wanted.

A spectrum here is `basis @ patch @ basis.T`, for a real basis of cosines and then sines. Summed
over its four quadrants, its square is the power at (+-u, +-v): all that a radial average needs.
"""

from functools import cache

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.layout import PATCH_PX

NYQUIST = PATCH_PX // 2
"""Frequencies are in cycles a patch."""


@cache
def basis(frequencies: int, taper: float = 1.0, rim_px: int = 0) -> Array:
    """Waves under a window that is 0 on the rim and spends `taper` of the rest on cosine ramps.

    A taper of 1 is the raised cosine. The first row takes the window's weighted mean.
    """
    offsets = np.arange(PATCH_PX) - (PATCH_PX - 1) / 2
    inside = 1 - np.abs(offsets) / (PATCH_PX / 2 - rim_px)
    window = np.sin(np.pi / 2 * (inside / taper).clip(0, 1)) ** 2
    phases = 2 * np.pi / PATCH_PX * np.outer(np.arange(frequencies), offsets)
    waves = np.vstack([np.cos(phases), np.sin(phases)])
    return np.asarray(waves * window / window.sum(), np.float32)


def transform(planes: Array, waves: Array) -> Array:
    # OpenBLAS has a fast path for small products, but not if they are transposed.
    return np.asarray(waves @ (planes @ np.ascontiguousarray(waves.T)))


def cross_power(first: Array, second: Array) -> Array:
    """The real cross-spectrum of each pair of spectra, as a row in the order of `radii`."""
    half = first.shape[-1] // 2
    products = first * second
    rows = products[..., :half, :] + products[..., half:, :]
    return np.asarray(rows[..., :half] + rows[..., half:]).reshape(*first.shape[:-2], -1)


def laplacian(planes: Array, step_px: int) -> Array:
    """Flattens the 1/f^2 power of natural scenes. A rim of `step_px` holds nonsense.

    Unflattened, low frequencies leak through the window and fill in the zeros of the OTF, which
    are the best evidence of the size of the blur.
    """
    flat, down = planes.ravel(), step_px * PATCH_PX
    result = 4 * flat
    for offset in (-down, -step_px, step_px, down):
        result[down:-down] -= flat[down + offset : flat.size - down + offset]
    return result.reshape(planes.shape)


def laplacian_gain(frequencies: int, step_px: int) -> Array:
    """The power that `laplacian` passes, in the order of `radii`."""
    along = 2 - 2 * np.cos(2 * np.pi * step_px * np.arange(frequencies) / PATCH_PX)
    return np.asarray(np.add.outer(along, along).ravel() ** 2)


def radii(frequencies: int) -> Array:
    return np.asarray(np.hypot(*np.mgrid[:frequencies, :frequencies]).ravel())


@cache
def rings(frequencies: int, spacing: float = 1.0) -> Array:
    """Columns that average power around each ring, from 1 cycle up."""
    centres = np.arange(1, frequencies - 1 + spacing / 2, spacing)
    weights = (1 - np.abs(radii(frequencies)[:, None] - centres) / spacing).clip(0)
    weights[0] = 0
    return np.asarray(weights / weights.sum(axis=0), np.float32)
