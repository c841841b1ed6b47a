"""How much blur one motor step makes, along the travel."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from autofocus.arrays import Array
    from autofocus.estimation.estimator import Estimate

_CURVE_POINTS = 5
_TRUSTED_PX = (2.0, 16.0)  # below, a scene's own softness counts; above, estimates level off
_LEAST_TILES = 3
_MOST_GUESSED = np.log(1.4)


def blur_curve(positions: Array, estimates: Sequence[Estimate], travel: int) -> tuple[float, ...]:
    """Pixels per step from the near stop to the far one, or nothing if too little blur was seen.

    Where everything in view is too blurred to read, the measured trend is carried on at half rate.
    """
    moving = positions >= 0
    blur = np.array([np.where(each.usable, each.blur, np.nan) for each in estimates])[moving]
    middles, slopes, weights = _slopes(positions[moving], blur)
    if not len(slopes):
        return ()
    line = np.polyfit(middles, np.log(slopes), 1 if len(slopes) >= 6 else 0, w=np.sqrt(weights))
    along = np.linspace(0, travel, _CURVE_POINTS)
    measured = np.polyval(line, np.clip(along, middles[0], middles[-1]))
    beyond = np.clip((np.polyval(line, along) - measured) / 2, -_MOST_GUESSED, _MOST_GUESSED)
    return tuple(float(slope) for slope in np.exp(measured + beyond))


def _slopes(positions: Array, blur: Array) -> tuple[Array, Array, Array]:
    """For each stretch of two intervals: its middle, the tiles' median slope, and their count."""
    known = np.nan_to_num(blur, nan=np.inf)
    sharpest = np.argmin(known, axis=0)
    # Blur beyond the estimator's range now and then reads as little, so a flank ends for good.
    too_blurred = np.cumsum(known >= _TRUSTED_PX[1], axis=0)
    at_sharpest = too_blurred[sharpest, np.arange(len(sharpest))]
    rows = []
    for middle in range(1, len(positions) - 1):
        level = known[middle]
        change = (blur[middle + 1] - blur[middle - 1]) * np.sign(middle - sharpest)
        on_flank = (level > known.min(axis=0) + 1) & (np.abs(middle - sharpest) > 1)
        trusted = on_flank & (_TRUSTED_PX[0] < level) & (level < _TRUSTED_PX[1])
        trusted &= too_blurred[middle] == at_sharpest
        changes = change[trusted & np.isfinite(change)]
        if len(changes) >= _LEAST_TILES and (steep := np.quantile(changes, 0.75)) > 0:
            # In a tile with two depths, one sharpens as the other blurs, and the slope is flat.
            change_px = np.median(changes[changes > steep / 2])
            slope = change_px / (positions[middle + 1] - positions[middle - 1])
            rows.append((positions[middle], slope, len(changes)))
    middles, slopes, weights = np.reshape(rows, (-1, 3)).T
    return middles, slopes, weights
