"""The paper's method as one would first write it: the speed rival, and a check on ours."""

import numpy as np
from scipy.special import softmax
from scipy.stats import multivariate_normal

from autofocus.arrays import Array
from autofocus.estimation.ama import AmaMethod
from autofocus.estimation.frames import as_pixels
from autofocus.estimation.layout import PATCH_PX, grid_corners


class Textbook:
    """A patch at a time, with float64 `fft2`, `bincount` and `scipy.stats`.

    Whatever does not depend on the frame is still prepared only once.
    """

    def __init__(self, method: AmaMethod) -> None:
        self._method = method
        taper = np.sin(np.pi * (np.arange(PATCH_PX) + 0.5) / PATCH_PX) ** 2
        self._window = np.outer(taper, taper) / taper.sum() ** 2
        cycles = np.abs(np.fft.fftfreq(PATCH_PX, 1 / PATCH_PX))
        radius = np.hypot(cycles[:, None], cycles).ravel()
        self._ring, self._share_of_next = radius.astype(int), radius % 1
        self._counts = self._ring_sums(np.ones_like(radius))
        self._likelihoods = [
            multivariate_normal(mean, covariance)
            for mean, covariance in zip(
                method.gaussians.means, method.gaussians.covariances, strict=True
            )
        ]

    def blur_px(self, jpeg: bytes) -> Array:
        light = (as_pixels(jpeg) / 255) ** 2
        corners = grid_corners(light.shape[0], light.shape[1], PATCH_PX).reshape(-1, 2)
        return np.array([self._one(light[y : y + PATCH_PX, x : x + PATCH_PX]) for y, x in corners])

    def _one(self, patch: Array) -> float:
        spectra = []
        for weights in self._method.channels:
            plane = patch @ weights
            contrast = plane / ((plane * self._window).sum() + 1e-6) - 1
            power = np.abs(np.fft.fft2(contrast * self._window)).ravel() ** 2
            spectra.append(self._ring_sums(power) / self._counts)
        responses = np.log(np.concatenate(spectra) + 1e-12) @ self._method.filters
        posterior = softmax([likelihood.logpdf(responses) for likelihood in self._likelihoods])
        return float(posterior @ np.abs(self._method.levels_px))

    def _ring_sums(self, values: Array) -> Array:
        below = np.bincount(self._ring, values * (1 - self._share_of_next))
        above = np.bincount(self._ring + 1, values * self._share_of_next)
        return np.asarray(below[1 : PATCH_PX // 2] + above[1 : PATCH_PX // 2])
