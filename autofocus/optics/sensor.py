"""A Bayer sensor: its spectral sensitivities, sampling and noise."""

import math
from typing import Annotated

import numpy as np
from msgspec import Meta

from autofocus.arrays import Array
from autofocus.optics.quantities import (
    Figures,
    NonNegative,
    Pixels,
    Positive,
    Wavelengths,
    check_spectrum,
)

FULL_SCALE = 65535
CHANNELS = ("red", "green", "blue")
RGGB_SITES = ((0, 0, 0), (0, 1, 1), (1, 0, 1), (1, 1, 2))
"""Row, column and channel of each photosite in the 2x2 cell."""


class Sensor(Figures, frozen=True):
    """Noise is in 16-bit counts, for red, green and blue.

    The default noise is the D700's (Burge & Geisler 2012, section 2.4), and by default each
    channel sees only the wavelength at which the D700's peaks. `pixel_blur_px` is the standard
    deviation of the blur that the photosites and anti-aliasing filter add; the paper has none.
    """

    pixel_pitch_um: Positive
    width_px: Pixels
    height_px: Pixels
    samples_per_degree: Positive | None = None
    pixel_blur_px: Annotated[float, Meta(ge=0, le=10)] | None = None
    noise_alpha: tuple[NonNegative, NonNegative, NonNegative] = (0.54, 0.41, 0.87)
    noise_variance: tuple[NonNegative, NonNegative, NonNegative] = (265.0, 54.3, 89.3)
    wavelengths_nm: Wavelengths = (450.0, 530.0, 600.0)
    red: tuple[NonNegative, ...] = (0.0, 0.0, 1.0)
    green: tuple[NonNegative, ...] = (0.0, 1.0, 0.0)
    blue: tuple[NonNegative, ...] = (1.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        if not 0.1 <= self.pixel_pitch_um <= 1000:
            raise ValueError("pixel_pitch_um must be in micrometres, from 0.1 to 1000")
        check_spectrum(self.wavelengths_nm, red=self.red, green=self.green, blue=self.blue)
        if not (any(self.red) and any(self.green) and any(self.blue)):
            raise ValueError("red, green and blue must each be above 0 at some wavelength")

    @property
    def weights(self) -> Array:
        """Channels by wavelengths: s_c of Burge & Geisler's equation 1. Each row sums to 1."""
        curves = np.array([self.red, self.green, self.blue])
        curves = curves * (np.gradient(self.wavelengths_nm) if curves.shape[1] > 1 else 1.0)
        return np.asarray(curves / curves.sum(axis=1, keepdims=True))

    @property
    def mean_wavelengths_nm(self) -> Array:
        return np.asarray(self.weights @ self.wavelengths_nm)

    def px_per_radian(self, focal_length_mm: float) -> float:
        if self.samples_per_degree is not None:
            return math.degrees(self.samples_per_degree)
        return 1000 * focal_length_mm / self.pixel_pitch_um


def pixel_transfer(cycles_per_px: Array, pixel_blur_px: float) -> Array:
    return np.asarray(np.exp(-2 * (np.pi * pixel_blur_px * cycles_per_px) ** 2))


def mosaic(rgb: Array) -> Array:
    """Sample (..., rows, columns, 3) on an RGGB grid: samp_c of Burge & Geisler's equation 4."""
    sampled = np.empty(rgb.shape[:-1], rgb.dtype)
    for row, column, channel in RGGB_SITES:
        sampled[..., row::2, column::2] = rgb[..., row::2, column::2, channel]
    return sampled


def expose(rgb: Array, sensor: Sensor, rng: np.random.Generator, noise_gain: float = 1.0) -> Array:
    """The 16-bit RGGB mosaic of linear light in 0..1, with the noise of equation 3.

    `noise_gain` multiplies the noise's variance.
    """
    counts = np.maximum(mosaic(rgb), 0) * np.float32(FULL_SCALE)
    for row, column, channel in RGGB_SITES:
        site = counts[..., row::2, column::2]
        variance = sensor.noise_alpha[channel] * site + sensor.noise_variance[channel]
        site += np.sqrt(noise_gain * variance) * rng.standard_normal(site.shape, np.float32)
    return np.asarray(np.rint(counts).clip(0, FULL_SCALE), np.uint16)
