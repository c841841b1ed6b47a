"""What the frames about a gap suggest of it, by plain geometry.

Arrays have a row a gap, and a column for each of the two frames before it and the two after.
`places` are in gap widths from the gap's middle.
"""

from typing import Generic, NamedTuple, TypeVar

import numpy as np

from autofocus.arrays import Array
from autofocus.control.motor import FAR, NEAR

_SIDES = np.array([NEAR, NEAR, FAR, FAR], np.float32)[:, None]
_FLOORS_PX = np.array([0.45, 0.75, 1.15, 1.7, 2.5, 3.8], np.float32)[:, None, None]
"""What the estimator may read in a frame that has no defocus: the scene's own softness."""
_FLOOR_SPREAD = 0.55
_LEAST_PX = 0.25
_Value = TypeVar("_Value", float, Array)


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


class Expected(NamedTuple, Generic[_Value]):
    """What is known beforehand of how blur changes across a gap, or across each of many."""

    slope_px: _Value
    """0 if unknown."""
    slope_error: _Value
    """As a share of the slope."""
    bend: _Value
    """How much the log of the slope grows across the gap."""
    blur_error: _Value
    """Of a frame's blur, as a share of it."""
    floor_px: _Value


def blur_trend(
    places: Array, blurs_px: Array, present: Array, expected: Expected[Array]
) -> tuple[Array, Array]:
    """Fit blur as a V with its point in the gap and its tip rounded by the scene's softness.

    Returns the findings, and where the point is, from 0 to 1 across the gap.
    """
    places = places + np.clip(expected.bend[:, None] * places, -1, 1) * places / 2
    blurs_px, usual_px = (np.maximum(each, _LEAST_PX) for each in (blurs_px, expected.floor_px))
    # Far from focus the estimator saturates.
    errors_px = 0.12 + expected.blur_error[:, None] * blurs_px + 0.2 * np.maximum(blurs_px - 16, 0)
    # From here the axes are floors, frames and gaps, since sums along a short last axis are slow.
    places, blurs_px, errors_px, present = (
        np.ascontiguousarray(each.T, np.float32) for each in (places, blurs_px, errors_px, present)
    )
    defocus_px = np.sqrt(np.maximum(blurs_px**2 - _FLOORS_PX**2, 0))
    # Near focus the floor hides the defocus, and so magnifies the error.
    weights = present * (defocus_px**2 + blurs_px * errors_px) / (blurs_px * errors_px) ** 2
    point, slope_px, variance, rises = _line(places, defocus_px * _SIDES, weights, expected)

    inside = point.clip(-0.5, 0.5)[:, None]
    misses = (np.hypot(_FLOORS_PX, slope_px[:, None] * (places - inside)) - blurs_px) / errors_px
    known = expected.slope_px > 0
    surprise = known * np.log(slope_px / (expected.slope_px + ~known)) / expected.slope_error
    misfit = (present * _student(misses)).sum(axis=1) + _student(surprise)
    misfit += (np.log(_FLOORS_PX[:, 0] / usual_px) / _FLOOR_SPREAD) ** 2 / 2
    odds = rises * np.exp(misfit.min(axis=0) - misfit) + 1e-9
    odds /= odds.sum(axis=0)

    def mean(values: Array) -> Array:
        return np.asarray((odds * values).sum(axis=0))

    point = point.clip(-3, 3)
    found = rises.any(axis=0)
    centre, fitted_px = found * mean(point), mean(slope_px)
    findings = [
        1,
        3 * centre.clip(-1, 1),
        np.log(fitted_px) - 2,
        np.log1p(mean(misfit)) - 1,
        np.log(mean(variance + (slope_px * (point - centre)) ** 2)).clip(-8, 8) / 2,
        *(np.arcsinh(2 * fitted_px * (0.5 + side * centre)) / 1.5 - 1 for side in (FAR, NEAR)),
        np.arcsinh(mean(surprise)) / 2,
        2 * mean(np.log(_FLOORS_PX[:, 0])),
    ]
    centre = centre.clip(-0.6, 0.6)
    guess = np.clip(0.5 + centre - expected.bend * centre**2 / 2, 0.02, 0.98)
    return np.column_stack([*(found * each for each in findings), 4 * guess - 2]), guess


def _line(
    places: Array, heights: Array, weights: Array, expected: Expected[Array]
) -> tuple[Array, ...]:
    """Weighted least squares: the line's zero, its slope, its variance there, and if it rises."""
    total = weights.sum(axis=1)
    centre, height = ((weights * each).sum(axis=1) / total for each in (places, heights))
    offsets = places - centre[:, None]
    prior = (expected.slope_px > 0) / (expected.slope_error * expected.slope_px + 1e-3) ** 2
    spread = (weights * offsets**2).sum(axis=1) + prior + 1e-6
    slope = ((weights * offsets * heights).sum(axis=1) + prior * expected.slope_px) / spread
    rises = slope * np.sqrt(spread) > 1
    slope = np.where(rises, slope, 1)
    ahead = -height / slope
    return centre + ahead, slope, 1 / total + ahead**2 / spread, rises


def _student(errors: Array) -> Array:
    """Minus the log density of Student's t with four degrees of freedom, but for a constant."""
    return np.asarray(2.5 * np.log1p(errors**2 / 4))
