"""Scaling and shifting a picture by fractions of a pixel, for breathing and shake."""

from collections.abc import Iterator

import numpy as np

from autofocus.arrays import Array

_LOBES = 4
_BAND_PX = 32


def resample(planes: Array, rows: Array, columns: Array) -> Array:
    """Lanczos samples of (channels, rows, columns), mirrored at the edges.

    `rows` and `columns` are instants by output pixels, and say where each pixel looks. The instants
    are averaged, which smears a picture that moves during its exposure.
    """
    tall = np.empty((len(planes), rows.shape[1], planes.shape[2]), np.float32)
    for outputs, inputs, weights in _bands(rows, planes.shape[1]):
        np.matmul(weights, planes[:, inputs], out=tall[:, outputs])
    lines = tall.reshape(-1, planes.shape[2])
    sampled = np.empty((len(lines), columns.shape[1]), np.float32)
    for outputs, inputs, weights in _bands(columns, planes.shape[2]):
        np.matmul(lines[:, inputs], weights.T, out=sampled[:, outputs])
    return sampled.reshape(len(planes), rows.shape[1], -1)


def _bands(places: Array, size: int) -> Iterator[tuple[slice, slice, Array]]:
    """The weights form a banded matrix. Its dense blocks multiply faster than a sparse one does."""
    instants, count = places.shape
    taps = np.floor(places)[..., None] + np.arange(1 - _LOBES, _LOBES + 1)
    distances = (taps - places[..., None]).astype(np.float32)
    weights = np.sinc(distances) * np.sinc(distances / _LOBES)
    weights /= weights.sum(axis=-1, keepdims=True) * instants
    wrapped = taps.astype(int) % (2 * size)
    inputs = np.minimum(wrapped, 2 * size - 1 - wrapped)
    matrix = np.zeros((count, size), np.float32)
    np.add.at(matrix, (np.arange(count)[:, None], inputs), weights)
    for start in range(0, count, _BAND_PX):
        outputs = slice(start, start + _BAND_PX)
        reached = slice(inputs[:, outputs].min(), inputs[:, outputs].max() + 1)
        yield outputs, reached, matrix[outputs, reached]
