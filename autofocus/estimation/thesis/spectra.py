"""A patch's power spectrum, and how well a model of it fits."""

import numpy as np
from scipy import fft, ndimage

from autofocus.arrays import Array
from autofocus.estimation.layout import PATCH_PX
from autofocus.estimation.thesis.blurs import Blurs

_HANN = np.hanning(PATCH_PX + 1)[:-1].astype(np.float32)
_HANN_LEAKAGE = np.array([1, 4, 1]) / 6
_FREQUENCIES = fft.fftfreq(PATCH_PX)
_NOISE_TO_SIGNAL = np.geomspace(1e-6, 1, 25)


def gradients(contrast: Array) -> Array:
    """Down and across, along a new first axis. A sharp scene's gradients are nearly white."""
    return np.stack(
        [np.diff(contrast, axis=axis, append=contrast.take([-1], axis)) for axis in (1, 2)]
    )


def gradient_gain(frequencies: Array) -> Array:
    """The power that `gradients` passes, on a square grid of cycles per pixel."""
    one_way = 4 * np.sin(np.pi * frequencies) ** 2
    return np.asarray(one_way[:, None] + one_way)


class Band:
    """The gradients' windowed power at each frequency of a band, and what should be there.

    `blurred` is levels by frequencies for a scene with white gradients; `noise` is for white noise.
    """

    def __init__(self, blurs: Blurs, highest_cycles_per_px: float) -> None:
        radius = np.hypot(_FREQUENCIES[:, None], _FREQUENCIES[: PATCH_PX // 2 + 1])
        self._chosen = (radius > 1.5 / PATCH_PX) & (radius < highest_cycles_per_px)
        self.blurred = self._seen(blurs.power_transfer(_FREQUENCIES, _FREQUENCIES))
        self.noise = self._seen(gradient_gain(_FREQUENCIES))

    def power(self, contrast: Array) -> Array:
        spectra = fft.rfft2(gradients(contrast) * np.outer(_HANN, _HANN))[..., self._chosen]
        return np.asarray(np.sum(np.abs(spectra) ** 2, axis=0))

    def _seen(self, power: Array) -> Array:
        for axis in (-2, -1):
            power = ndimage.convolve1d(power, _HANN_LEAKAGE, axis, mode="wrap")
        return np.asarray(power[..., : PATCH_PX // 2 + 1][..., self._chosen])


class ExponentialFit:
    """exp of the mean of g / m + log m, for powers g whose means are m = s (b_d + k n).

    It is taken at its least over the scene's variance s, which has a closed form, and over the
    noise's share k, which is searched for because nobody states a JPEG's.
    """

    def __init__(self, blurred: Array, noise: Array) -> None:
        shapes = blurred + _NOISE_TO_SIGNAL[:, None, None] * noise
        geometric_means = np.exp(np.log(shapes).mean(axis=-1, keepdims=True))
        self._weights = (geometric_means / shapes / len(noise)).astype(np.float32)

    def __call__(self, powers: Array) -> Array:
        return np.asarray((self._weights @ powers.T).min(axis=0).T)
