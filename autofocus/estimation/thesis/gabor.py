"""Zhu et al. 2013: the likelihood of the gradient's local spectrum, measured by Gabor filters."""

import numpy as np
from scipy import fft

from autofocus.arrays import Array
from autofocus.estimation.layout import PATCH_PX
from autofocus.estimation.thesis.blurs import Blurs
from autofocus.estimation.thesis.spectra import ExponentialFit, gradient_gain, gradients

_KERNEL_PX = 41
_SIGMA_PX = 10
_HIGHEST_CYCLES_PER_PX = 0.25
_STEPS = 17
"""Spaces the frequencies one bandwidth apart, so that no zero of an OTF falls between two."""
_STARTS_PX = (0, 11, 22)
_GRID = 128


class Gabor:
    """Equations 4.24 to 4.28. Each power is averaged over nine places and both gradients."""

    def __init__(self, blurs: Blurs) -> None:
        frequencies = np.linspace(-1, 1, _STEPS) * _HIGHEST_CYCLES_PER_PX
        offsets = np.arange(_KERNEL_PX) - _KERNEL_PX // 2
        # The kernels are separable: each is the product of two of these rows.
        rows = np.exp(
            -0.5 * (offsets / _SIGMA_PX) ** 2 - 2j * np.pi * np.outer(frequencies, offsets)
        )
        placed = [
            np.pad(rows, [(0, 0), (start, PATCH_PX - _KERNEL_PX - start)]) for start in _STARTS_PX
        ]
        self._rows = np.concatenate(placed).astype(np.complex64)
        upper_half = np.arange(_STEPS**2).reshape(_STEPS, _STEPS) > _STEPS**2 // 2
        radius = np.hypot(frequencies[:, None], frequencies)
        self._chosen = upper_half & (radius <= 1.05 * _HIGHEST_CYCLES_PER_PX)

        grid, passed = fft.fftfreq(_GRID), np.abs(fft.fft(rows, _GRID)) ** 2
        blurred = passed @ blurs.power_transfer(grid, grid) @ passed.T
        noise = passed @ gradient_gain(grid) @ passed.T
        self._cost = ExponentialFit(blurred[:, self._chosen], noise[self._chosen])

    def __call__(self, contrast: Array) -> Array:
        power = np.abs(self._rows @ gradients(contrast) @ self._rows.T) ** 2
        places = (len(_STARTS_PX), _STEPS)
        power = power.reshape(2, len(contrast), *places, *places).mean(axis=(0, 2, 4))
        return self._cost(power[:, self._chosen])
