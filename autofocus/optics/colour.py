"""The sRGB transfer curve (IEC 61966-2-1), and luma as JPEG defines it."""

import numpy as np

from autofocus.arrays import Array

LUMA_WEIGHTS = np.array([0.299, 0.587, 0.114], np.float32)


def srgb_from_linear(linear: Array) -> Array:
    """Both sides run from 0 to 1."""
    return np.where(
        linear <= 0.0031308, 12.92 * linear, 1.055 * np.abs(linear) ** (1 / 2.4) - 0.055
    )


def linear_from_srgb(encoded: Array) -> Array:
    """Both sides run from 0 to 1."""
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def channels_of(planes: Array) -> slice:
    """Which of red, green and blue (..., channels, rows, columns) holds. Grey counts as green."""
    return slice(1, 2) if planes.shape[-3] == 1 else slice(3)
