"""What the frames about a gap suggest of it, by plain geometry.

Arrays have a row a gap, and a column for each of the two frames before it and the two after.
`places` are in gap widths from the gap's middle.
"""

import numpy as np

from autofocus.arrays import Array
from autofocus.control.motor import FAR, NEAR

_FLOOR_PX = 0.6
"""The blur that the estimator reads in a frame that has none."""
_TELLING_FALL_PX = 1.5


def sharpness_trend(places: Array, log_sharpness: Array, present: Array) -> Array:
    """Where the frames about a gap say that sharpness is heading within it."""
    # The reciprocal of sharpness is close to a parabola well down the peak's flanks.
    dullness = np.exp(-0.8 * log_sharpness)
    runs = np.maximum(np.diff(places[:, :4]), 1e-3)
    slopes = np.diff(dullness) / runs
    columns = []
    for outer, pair in ((0, slice(0, 2)), (2, slice(2, 4))):
        known = present[:, pair].all(axis=1)
        columns.append(
            known * np.arcsinh(3 * np.diff(log_sharpness)[:, outer] / runs[:, outer]) / 2
        )
    # A parabola through each three neighbours; at an end of the travel there are too few.
    for left in (0, 1):
        known = present[:, left : left + 3].all(axis=1)
        bend = (slopes[:, left + 1] - slopes[:, left]) / (runs[:, left] + runs[:, left + 1])
        valley = known & (bend > 1e-3)
        bend = np.where(valley, bend, 1)
        vertex = (places[:, left] + places[:, left + 1] - slopes[:, left] / bend) / 2
        floor = dullness[:, left + 1] - bend * (places[:, left + 1] - vertex) ** 2
        gain = np.arcsinh(15 * np.clip(1 - floor, -1, 1)) / 2
        columns += [
            valley,
            valley * np.clip(3 * vertex, -3, 3),
            valley * gain,
            valley * np.log(bend) / 3,
        ]
    return np.column_stack(columns)


def blur_trend(
    places: Array, blurs_px: Array, present: Array, blur_per_gap: Array, bend: Array
) -> tuple[Array, Array]:
    """Where blur, which falls in a straight line toward focus, would reach zero.

    Returns the findings, and the best guess if focus is in this gap, from 0 to 1 across it.
    `blur_per_gap` is 0 if unknown, and `bend` is how much its log grows across the gap.
    """
    straight = places + np.clip(bend[:, None] * places, -1, 1) * places / 2
    blurs_px = np.sqrt(np.maximum(blurs_px**2 - _FLOOR_PX**2, 0.01))
    guess = np.zeros(len(places))
    columns = []
    for outer, inner, side in ((0, 1, FAR), (3, 2, NEAR)):
        fall_px = blurs_px[:, outer] - blurs_px[:, inner]
        falling = present[:, outer] & (fall_px > 0.05)
        run = side * (straight[:, inner] - straight[:, outer])
        by_pair = blurs_px[:, inner] * run / np.maximum(fall_px, 0.05)
        remembered = present[:, inner] & (blur_per_gap > 0)
        by_memory = blurs_px[:, inner] / np.maximum(blur_per_gap, 1e-6)
        telling = falling & (fall_px > _TELLING_FALL_PX)
        ahead = np.where(telling, by_pair, by_memory)
        guess = np.where(telling | remembered, straight[:, inner] + side * ahead, guess)
        columns += [
            falling,
            falling * (2.5 * np.minimum(by_pair, 1.5) - 1),
            remembered * (3 * np.minimum(by_memory, 1.5) - 1.5),
            falling * remembered * np.arcsinh(5 * np.clip(by_pair - by_memory, -1, 1)),
        ]
    between = present[:, 1] & present[:, 2]
    total_px = blurs_px[:, 1] + blurs_px[:, 2]
    guess = np.where(between, straight[:, 1] + blurs_px[:, 1] / total_px, guess).clip(-0.6, 0.6)
    guess = np.clip(0.5 + guess - bend * guess**2 / 2, 0.03, 0.97)
    # With focus inside the gap, the blurs at its ends add up to what the lens changes across it.
    misfit = np.log(total_px / np.maximum(blur_per_gap, 1e-6))
    columns += [between * (blur_per_gap > 0) * np.arcsinh(8 * misfit) / 2, 4 * guess - 2]
    return np.column_stack(columns), guess
