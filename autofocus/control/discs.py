"""Lights before a lit scene, whose discs can hold more edge than the scene does in focus."""

from collections.abc import Callable, Sequence
from math import log

import numpy as np

from autofocus.arrays import Array
from autofocus.control.lights import bright_blobs

_LEAST_RISE = 70
_LEAST_DISCS = 2
_LEAST_AREA_PX = 9
_ALIKE = 1.5
_SMALLER = log(1.15)


def has_grown_discs(frames: Sequence[Array], grey_of: Callable[[Array], Array]) -> bool:
    """Whether the last frame shows discs that an earlier one shows smaller. Dots do not shrink."""
    if not (frames and _shows_discs(grey_of(frames[-1]))):
        return False
    *earlier, now = (log_compactness(grey_of(frame)) for frame in frames)
    return max(earlier, default=now) > now + _SMALLER


def _shows_discs(grey: Array) -> bool:
    """Whether the brightest things in view are round, alike in size, and larger than points."""
    ground, brightest = _levels(grey)
    if brightest - ground < _LEAST_RISE:
        return False
    _, areas, fills = bright_blobs(grey, ground, brightest)
    usual = np.median(areas)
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
