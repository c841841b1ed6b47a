"""Lights before a lit scene, whose discs can hold more edge than the scene does in focus."""

from collections.abc import Sequence
from math import log

import numpy as np
from scipy import ndimage

from autofocus.arrays import Array

_LEAST_RISE = 70
_LEAST_DISCS = 2
_LEAST_AREA_PX = 9
_ALIKE = 1.5
_SMALLER = log(1.15)


def has_grown_discs(greys: Sequence[Array]) -> bool:
    """Whether the last frame shows discs that an earlier one shows smaller. Dots do not shrink."""
    if not (greys and _shows_discs(greys[-1])):
        return False
    *earlier, now = map(log_compactness, greys)
    return max(earlier, default=now) > now + _SMALLER


def _shows_discs(grey: Array) -> bool:
    """Whether the brightest things in view are round, alike in size, and larger than points."""
    ground, brightest = _levels(grey)
    if brightest - ground < _LEAST_RISE:
        return False
    blobs, _ = ndimage.label(grey > (ground + brightest) / 2)
    areas = np.bincount(blobs.ravel())[1:]
    sides = np.array([max(s.stop - s.start for s in box) for box in ndimage.find_objects(blobs)])
    usual, fills = np.median(areas), areas / sides**2
    discs = (fills > 0.6) & (areas < _ALIKE * usual) & (areas > usual / _ALIKE)
    return bool(usual >= _LEAST_AREA_PX and discs.sum() >= max(_LEAST_DISCS, 0.55 * len(areas)))


def log_compactness(grey: Array) -> float:
    """Stands in for sharpness: lights shrink toward focus, and brighten until they clip."""
    ground, brightest = _levels(grey)
    rise = brightest - ground + 1
    area_px = np.clip(2 * (grey - ground) / rise - 0.5, 0, 1).sum()
    return 3 * log(rise / 255) - log(area_px + 1)


def _levels(grey: Array) -> tuple[float, float]:
    """The top of the scene's own light, and the brightest of all."""
    return float(np.quantile(grey[::2, ::2], 0.8)), float(grey.max())
