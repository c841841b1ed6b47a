"""Sensor noise from flat fields: Burge & Geisler 2012, section 2.4."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter
from scipy.optimize import nnls

from autofocus.arrays import Array
from autofocus.calibration.shots import Shot, Unusable, alike
from autofocus.optics.sensor import CHANNELS, FULL_SCALE

FEWEST_EXPOSURES = 4
_MIDDLE = 0.5
_LEAST_RANGE = 4
_DISTINCT_RATIO = 1.1
_OUTLIER_SIGMAS = 6
_LIGHTING_SITES = 25
_TEXTURE_RATIO = 1.2
_WORST_MISFIT = 0.1
_WORST_DROOP = 0.1  # below the line, at the brightest flat; real sensors sag by a few percent
_WORST_BLACK = 0.002 * FULL_SCALE
_KERNEL_GAIN = 2
"""The variance of white noise of variance 1 after the (1, -1) kernel: the paper's correction."""


@dataclass(frozen=True)
class NoiseFit:
    """Equation 3 for one channel, in 16-bit counts, with standard errors and the points fitted.

    `gain_spread` is how much the photosites' gains differ, as a share. It adds its square times
    the mean's to the variance.
    """

    channel: str
    alpha: float
    alpha_error: float
    variance: float
    variance_error: float
    gain_spread: float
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
    exposures = _count_levels(means)
    if exposures < FEWEST_EXPOSURES or means.max() < _LEAST_RANGE * means.min():
        raise Unusable(
            f"Too few exposures: the flats have {exposures} different levels. Shoot at least "
            f"{FEWEST_EXPOSURES}, the brightest at least {_LEAST_RANGE} times the darkest."
        )
    # Neighbouring differences share pixels, which makes the usual 2 / n into 2.5 / n.
    errors = variances * np.sqrt(2.5 / pixels)
    design = np.vander(means / FULL_SCALE, 3, increasing=True) / errors[:, None]
    targets = variances / errors
    terms, doubts = _solve(design, targets)
    droop = -(terms[2] + 3 * doubts[2]) * means.max() / FULL_SCALE
    bends = droop > _WORST_DROOP * terms[1]
    # A third term costs alpha precision, so it stays only where the flats show one.
    if terms[2] < 3 * doubts[2]:
        design = design[:, :2]
        terms, doubts = _solve(design, targets)
    misfits = np.abs(design @ terms - targets)
    if bends or terms[1] < 3 * doubts[1] or np.any(misfits > _WORST_MISFIT * targets + 4):
        raise Unusable(
            f"The noise in {channel} does not grow in step with the light, so the flats are not "
            "linear. Give raw files at one ISO, or TIFFs with no tone curve."
        )
    silent_at = -FULL_SCALE * (terms[0] + 3 * doubts[0]) / terms[1]
    if silent_at > _WORST_BLACK:
        raise Unusable(
            f"The noise in {channel} would vanish at {silent_at / FULL_SCALE:.1%} of full scale, "
            "so black is higher than stated. Give a TIFF's black level with --black."
        )
    variance, alpha, *pattern = nnls(design, targets)[0]
    spread = np.sqrt(sum(pattern)) / FULL_SCALE
    alpha, alpha_error = alpha / FULL_SCALE, doubts[1] / FULL_SCALE
    return NoiseFit(channel, alpha, alpha_error, variance, doubts[0], spread, means, variances)


def _count_levels(means: Array) -> int:
    levels = [means.min()]
    for mean in np.sort(means):
        if mean > _DISTINCT_RATIO * levels[-1]:
            levels.append(mean)
    return len(levels)


def _solve(design: Array, targets: Array) -> tuple[Array, Array]:
    """The terms and their standard errors."""
    terms = np.linalg.lstsq(design, targets)[0]
    scatter = max(1.0, np.sum((design @ terms - targets) ** 2) / (len(targets) - len(terms)))
    return terms, np.sqrt(scatter * np.diag(np.linalg.inv(design.T @ design)))
