"""Windowed spectra of patches as matrix products, which compute only the frequencies wanted.

A spectrum here is `basis @ patch @ basis.T`, for a real basis of a cosine and a sine at each
frequency. Summed over each 2x2 cell, its square is the power at (+-u, +-v), which is all that a
radial average needs. Frequencies are in cycles a patch.
"""

from functools import cache

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.layout import PATCH_PX


@cache
def basis(frequencies: int, taper: float = 1.0, rim_px: int = 0, side_px: int = PATCH_PX) -> Array:
    """Waves under a window that is 0 on the rim and spends `taper` of the rest on cosine ramps.

    A taper of 1 is the raised cosine. The first row takes the window's weighted mean.
    """
    offsets = np.arange(side_px) - (side_px - 1) / 2
    inside = 1 - np.abs(offsets) / (side_px / 2 - rim_px)
    window = np.sin(np.pi / 2 * (inside / taper).clip(0, 1)) ** 2
    phases = 2 * np.pi / side_px * np.outer(np.arange(frequencies), offsets)
    waves = np.stack([np.cos(phases), np.sin(phases)], axis=1).reshape(-1, side_px)
    return np.asarray(waves * window / window.sum(), np.float32)


def transform(planes: Array, waves: Array) -> Array:
    # OpenBLAS has a fast path for small products, but not if they are transposed.
    return np.asarray(waves @ planes @ np.ascontiguousarray(waves.T))


def ring_cross_power(planes: Array, waves: Array, bands: Array) -> Array:
    """For three stacks of planes: the cross-power of 00, 11, 22, 01, 12 and 02, in each band.

    It equals `cross_power(...) @ bands`, with the waves ordered so that each sum is of long runs.
    """
    count, side = planes.shape[1:3]
    phases = np.ascontiguousarray(waves.reshape(-1, 2, side).swapaxes(0, 1))
    down = (phases.reshape(-1, side) @ planes).reshape(3, 1, -1, side)
    spectra = (down @ np.ascontiguousarray(phases.swapaxes(1, 2))).reshape(3, 2, count, 2, -1)
    pairs = np.empty((6, count, len(bands)), np.float32)
    for apart, rows in enumerate((pairs[:3], pairs[3:5], pairs[5:])):
        np.einsum("apnqk,apnqk->ank", spectra[: 3 - apart], spectra[apart:], out=rows)
    return np.asarray(pairs.reshape(6 * count, -1) @ bands).reshape(6, count, -1)


def cross_power(first: Array, second: Array) -> Array:
    """The real cross-spectrum of each pair of spectra, as a row in the order of `radii`."""
    products = first * second
    rows = (products[:, ::2] + products[:, 1::2]).reshape(len(first), -1)
    return np.asarray(rows[:, ::2] + rows[:, 1::2])


def laplacian(planes: Array, step_px: int) -> Array:
    """Flattens the 1/f^2 power of natural scenes. A rim of `step_px` holds nonsense.

    Unflattened, low frequencies leak through the window and fill in the zeros of the OTF, which
    are the best evidence of the size of the blur.
    """
    flat, down = planes.ravel(), step_px * planes.shape[-1]
    # One sum along the diagonal holds both above-and-left and right-and-below.
    neighbours = flat[: step_px - down] + flat[down - step_px :]
    result = 4 * flat
    inside = result[down:-down]
    inside -= neighbours[: len(inside)]
    inside -= neighbours[down + step_px :]
    return result.reshape(planes.shape)


def white_noise_power(waves: Array, step_px: int) -> Array:
    """What noise of unit variance comes to after `laplacian`, `transform` and `cross_power`."""
    bent = 2 * waves - np.roll(waves, step_px, axis=1) - np.roll(waves, -step_px, axis=1)
    plain, mixed, curved = (
        (first * second).reshape(len(waves) // 2, -1).sum(axis=1)
        for first, second in ((waves, waves), (waves, bent), (bent, bent))
    )
    power = np.outer(curved, plain) + 2 * np.outer(mixed, mixed) + np.outer(plain, curved)
    return np.asarray(power.ravel())


def radii(frequencies: int) -> Array:
    return np.asarray(np.hypot(*np.mgrid[:frequencies, :frequencies]).ravel())


def angles(frequencies: int) -> Array:
    """From 0 for horizontal frequencies to pi / 2 for vertical ones, in the order of `radii`."""
    return np.asarray(np.arctan2(*np.mgrid[:frequencies, :frequencies]).ravel())


@cache
def rings(frequencies: int, spacing: float = 1.0) -> Array:
    """Columns that average power around each ring, from 1 cycle up."""
    centres = np.arange(1, frequencies - 1 + spacing / 2, spacing)
    weights = (1 - np.abs(radii(frequencies)[:, None] - centres) / spacing).clip(0)
    weights[0] = 0
    return np.asarray(weights / weights.sum(axis=0), np.float32)
