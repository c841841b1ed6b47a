"""Lamps in the dark, which defeat both sharpness and the estimator.

Out of focus they are discs with sharp edges, and clipping makes a disc hold more edge than the
point that it came from. But the discs' diameter is the blur itself.
"""

import numpy as np
from scipy import ndimage

from autofocus.arrays import Array

_CLIPPED = 250
_DARK = 64
_SHARES = np.array([0.1, 0.4, 0.7])
_FLAT = 12
_GLOW = 25
_POINT_AREA_PX = 12
_POINT_PX = 2.0
"""Less blur than this cannot be told from a clipped point."""
_UNCLIPS_AT_PX = 12


def as_lamps(grey: Array) -> tuple[Array, float] | None:
    """The patch with its lights unclipped, and their blur; `None` unless they are what is in it."""
    brightest = float(grey.max())
    darkest, ground, lighter = np.sort(grey[::4, ::4], axis=None)[
        (grey[::4, ::4].size * _SHARES).astype(int)
    ]
    if brightest < 2 * _DARK or ground > _DARK or lighter - darkest > _FLAT:
        return None
    blobs, areas, fills = bright_blobs(grey, ground, brightest)
    round_ = (areas <= _POINT_AREA_PX) | ((fills > 0.62) & (fills < 0.9))
    # A lit texture has light between its highlights, and lamps in the dark have none.
    glow = np.maximum(grey - ground - _GLOW, 0)
    lamps = glow * ndimage.binary_dilation(blobs, iterations=2)
    if round_.sum() < max(2, 0.4 * len(areas)) or lamps.sum() < 0.85 * glow.sum():
        return None
    # Counting light and not pixels gives the size to a fraction of a pixel.
    typical_px = np.average(areas[round_], weights=areas[round_])
    area_px = typical_px * lamps.sum() / (brightest - ground - _GLOW) / areas.sum()
    diameter_px = float(np.sqrt(4 * area_px / np.pi))
    if brightest >= _CLIPPED:
        # A lamp's flux is fixed, so a smaller disc is really a brighter one.
        grey = grey + lamps * (max(_UNCLIPS_AT_PX / diameter_px, 1) ** 1.2 - 1)
    return grey, max(diameter_px - 0.5, _POINT_PX)


def bright_blobs(grey: Array, ground: float, brightest: float) -> tuple[Array, Array, Array]:
    """What rises past halfway: its labels, each blob's area, and how much of a square it fills."""
    blobs, _ = ndimage.label(grey > (ground + brightest) / 2)
    areas = np.bincount(blobs.ravel())[1:]
    sides = np.array([max(s.stop - s.start for s in box) for box in ndimage.find_objects(blobs)])
    return blobs, areas, areas / sides**2
