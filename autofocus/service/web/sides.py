"""Which side of focus each tile lies on, from how its blur answered the lens's last moves.

A move shifts every tile's signed blur alike. So a tile's present blur and a side predict what it
showed at each earlier stop. Lamps, faint detail and tiles that hold two depths follow neither
prediction, and must then count for neither side.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from autofocus.arrays import Array

_PX_PER_STEP = np.geomspace(1e-4, 1, 60)
_FLOOR_PX = 2.0
"""Below this, errors in blur are about constant. Above it they are in proportion."""
_FAITHFUL_SHARE = 0.7
_FAITHFUL_ERROR, _FAITHFUL_STRAYS = 0.2, 0.06
_DEAF_ERROR, _DEAF_STRAYS = 0.3, 0.3
_STRAY_RANGE = 3.0
"""Errors and this range are in log blur. Strays are the share of readings that may be anything."""


@dataclass
class Stop:
    """What the tiles showed with the lens at `steps`, which count from any origin."""

    steps: int
    blur_px: Array
    usable: Array


def odds_of_farther(now: Stop, earlier: Sequence[Stop]) -> Array:
    """Log odds for each tile. The blur per step is the one that suits all tiles best."""
    if not earlier:
        return np.zeros_like(now.blur_px)
    seen_px = np.array([stop.blur_px for stop in earlier])
    comparable = np.array([stop.usable & now.usable for stop in earlier])

    def likelihood(expected_px: Array, error: float, strays: float) -> Array:
        miss = np.log(np.hypot(expected_px, _FLOOR_PX) / np.hypot(seen_px, _FLOOR_PX)) / error
        density = (1 - strays) * np.exp(-(miss**2) / 2) / (error * np.sqrt(2 * np.pi))
        return np.asarray(np.prod(density + strays / _STRAY_RANGE, axis=-2, where=comparable))

    shifts_px = np.outer(_PX_PER_STEP, [now.steps - stop.steps for stop in earlier])[..., None]
    deaf = (1 - _FAITHFUL_SHARE) * likelihood(now.blur_px, _DEAF_ERROR, _DEAF_STRAYS)
    farther, nearer = (
        deaf + _FAITHFUL_SHARE * likelihood(signed_px, _FAITHFUL_ERROR, _FAITHFUL_STRAYS)
        for signed_px in (now.blur_px + shifts_px, now.blur_px - shifts_px)
    )
    best = np.log(np.maximum(farther, nearer)).sum(axis=-1).argmax()
    return np.asarray(np.log(farther[best] / nearer[best]))
