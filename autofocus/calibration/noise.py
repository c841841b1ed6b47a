"""Sensor noise from flat fields: Burge & Geisler 2012, section 2.4."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter
from scipy.optimize import nnls

from autofocus.arrays import Array
from autofocus.calibration.shots import Shot, Unusable, alike
from autofocus.optics.sensor import CHANNELS

FEWEST_EXPOSURES = 4
_MIDDLE = 0.5
_LEAST_RANGE = 4
_DISTINCT_RATIO = 1.1
_OUTLIER_SIGMAS = 6
_LIGHTING_SITES = 25
_TEXTURE_RATIO = 1.2
_KERNEL_GAIN = 2
"""The variance of white noise of variance 1 after the (1, -1) kernel: the paper's correction."""


@dataclass(frozen=True)
class NoiseFit:
    """Equation 3 for one channel, in 16-bit counts, with standard errors and the points fitted."""

    channel: str
    alpha: float
    alpha_error: float
    variance: float
    variance_error: float
    means: Array
    variances: Array


def measure_noise(shots: Iterable[Shot]) -> list[NoiseFit]:
    points = [
        [_flat_statistics(shot, channel) for channel in range(3)] for shot in alike(shots, "iso")
    ]
    by_channel = np.reshape(points, (-1, 3, 3)).transpose(1, 2, 0)
    return [_fit(name, *columns) for name, columns in zip(CHANNELS, by_channel, strict=True)]


def _flat_statistics(shot: Shot, channel: int) -> tuple[float, float, int]:
    """The mean, the noise's variance, and the number of pixels."""
    counts = shot.middle(channel, _MIDDLE)
    if np.mean(counts <= 0) > 0.01:
        raise shot.unusable(
            f"it is too dark: black cuts off the noise in {CHANNELS[channel]}. "
            "Leave it out, or shoot it with more exposure."
        )
    shot.refuse_clipping(counts, channel)
    planes = [plane.middle(_MIDDLE) for plane in shot.channels[channel]]
    near, far = (np.mean([_noise_variance(plane, gap) for plane in planes]) for gap in (1, 3))
    if near == 0 or far > near * (_TEXTURE_RATIO + 6 / np.sqrt(counts.size)):
        raise shot.unusable(
            "it shows texture, or its noise has been smoothed by demosaicing. "
            "Give raw files of plain paper, shot far out of focus."
        )
    return float(counts.mean(dtype=float)), float(near), counts.size


def _noise_variance(counts: Array, gap: int) -> float:
    """The kernel removes uneven lighting, but for its local slope. Hot pixels are left out."""
    variances = []
    for rows in (counts, counts.T):
        steps = rows[gap:] - rows[:-gap]
        steps -= steps.mean()
        # A quantile this high is above 0 even where the noise is under one count.
        sigma = np.quantile(np.abs(steps), 0.9545) / 2
        sound = np.abs(steps) <= _OUTLIER_SIGMAS * sigma
        steps -= uniform_filter(steps * sound, _LIGHTING_SITES)
        variances.append(steps[sound].var(dtype=float))
    return float(np.mean(variances)) / _KERNEL_GAIN


def _fit(channel: str, means: Array, variances: Array, pixels: Array) -> NoiseFit:
    """Weighted least squares, since a variance's error is in proportion to it."""
    exposures = len(np.unique(np.rint(np.log(means) / np.log(_DISTINCT_RATIO))))
    if exposures < FEWEST_EXPOSURES or means.max() < _LEAST_RANGE * means.min():
        raise Unusable(
            f"Too few exposures: the flats have {exposures} different levels. Shoot at least "
            f"{FEWEST_EXPOSURES}, the brightest at least {_LEAST_RANGE} times the darkest."
        )
    # Neighbouring differences share pixels, which makes the usual 2 / n into 2.5 / n.
    errors = variances * np.sqrt(2.5 / pixels)
    design = np.column_stack([means, np.ones_like(means)]) / errors[:, None]
    (alpha, variance), misfit = nnls(design, variances / errors)
    scatter = max(1.0, misfit**2 / (len(means) - 2))
    alpha_error, variance_error = np.sqrt(scatter * np.diag(np.linalg.inv(design.T @ design)))
    if alpha < 3 * alpha_error:
        raise Unusable(
            f"The noise in {channel} does not grow with the light, so the flats are not linear. "
            "Give raw files, or TIFFs with no tone curve."
        )
    return NoiseFit(channel, alpha, alpha_error, variance, variance_error, means, variances)
