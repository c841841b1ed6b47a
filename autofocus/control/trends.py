"""What the frames about a gap suggest of it, by plain geometry.

Arrays have a row a gap, and a column for each of the two frames before it and the two after.
`places` are in gap widths from the gap's middle.
"""

from dataclasses import dataclass

import numpy as np

from autofocus.arrays import Array
from autofocus.control.motor import FAR, NEAR

_SIDES = np.array([NEAR, NEAR, FAR, FAR])
_IN_FOCUS_PX = 1.6
_USUAL_FLOOR_PX = 0.7
"""The blur that the estimator reads in a frame that has none."""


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


@dataclass(frozen=True)
class Slope:
    """What is known beforehand of how blur changes across each gap."""

    blur_px: Array
    """0 if unknown."""
    error: Array
    """Of `blur_px`, as a share of it."""
    bend: Array
    """How much the log of the slope grows across the gap."""
    straightness: Array
    """How far a frame's blur may lie from a straight line, as a share of it."""


def blur_trend(places: Array, blurs_px: Array, present: Array, slope: Slope) -> tuple[Array, Array]:
    """Fit blur as a V with its point in the gap, by weighted least squares.

    Returns the findings, and where the point is, from 0 to 1 across the gap.
    """
    places = places + np.clip(slope.bend[:, None] * places, -1, 1) * places / 2
    least_px = np.where(present, blurs_px, np.inf).min(axis=1, keepdims=True)
    floor_px = np.where(least_px < _IN_FOCUS_PX, 0.85 * least_px, _USUAL_FLOOR_PX)
    signed_px = (
        np.sqrt(blurs_px**2 - floor_px**2, where=present, out=np.zeros(places.shape)) * _SIDES
    )
    # Near focus the scene's own softness hides the blur, and far from it the estimator saturates.
    errors_px = 0.1 + 1.5 / (1 + blurs_px**2) + 0.2 * np.maximum(blurs_px - 16, 0)
    weights = present / (errors_px**2 + (slope.straightness[:, None] * blurs_px) ** 2)

    total = weights.sum(axis=1, keepdims=True)
    centre, centre_px = (
        (weights * each).sum(axis=1, keepdims=True) / total for each in (places, signed_px)
    )
    known = slope.blur_px > 0
    prior = known / (slope.error * slope.blur_px + 1e-3) ** 2
    spread = (weights * (places - centre) ** 2).sum(axis=1) + prior + 1e-6
    fitted_px = (
        (weights * (places - centre) * signed_px).sum(axis=1) + prior * slope.blur_px
    ) / spread
    found = fitted_px * np.sqrt(spread) > 1
    fitted_px = np.where(found, fitted_px, 1)
    ahead = -centre_px[:, 0] / fitted_px
    point = found * (centre[:, 0] + ahead)
    misfit = (weights * (signed_px - fitted_px[:, None] * (places - point[:, None])) ** 2).sum(
        axis=1
    )
    misfit += prior * (fitted_px - slope.blur_px) ** 2
    point_error_px = np.sqrt(1 / total[:, 0] + ahead**2 / spread)
    findings = [
        1,
        3 * np.clip(point, -1, 1),
        np.log(fitted_px) - 2,
        np.log1p(misfit) - 1,
        np.log(point_error_px),
        *(np.arcsinh(2 * fitted_px * (0.5 + side * point)) / 1.5 - 1 for side in (FAR, NEAR)),
        known * np.arcsinh(5 * np.log(fitted_px / np.maximum(slope.blur_px, 1e-6))) / 2,
        np.log(fitted_px * np.sqrt(spread)) / 2,
    ]
    point = point.clip(-0.6, 0.6)
    guess = np.clip(0.5 + point - slope.bend * point**2 / 2, 0.02, 0.98)
    return np.column_stack([*(found * each for each in findings), 4 * guess - 2]), guess
