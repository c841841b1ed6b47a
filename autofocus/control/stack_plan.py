"""Choosing a stack's shots: each must bring enough new regions into focus to be worth its price.

Every depth is measured with an error, so a shot covers a region with some probability. That
centres shots on their regions, overlaps them where it pays, and denies a stray depth its own.
"""

from collections.abc import Iterator, Sequence
from math import ceil

import numpy as np
from scipy.special import ndtr

from autofocus.arrays import Array
from autofocus.control.stack_depths import Depth

_ERROR_OF_DEPTH = 0.075
"""The standard deviation of a measured depth, as a share of its depth of field."""
_SHARE_OF_MEAN_SHOT = 0.15
"""The most that a shot may cost. In a deep or small subject, every shot covers few regions."""
_MOST_PLACES = 2000
_NEGLIGIBLE = 1e-3


def choose_shots(depths: Sequence[Depth], unit: int, travel: int, price: float) -> list[int]:
    """Increasing multiples of `unit`. One more would add under `price` regions, on average."""
    pitch = unit * ceil(travel / unit / _MOST_PLACES)
    places, past_nearest, past_farthest = _chances(depths, np.arange(0, travel + 1, pitch), pitch)
    plans = _best_plans(past_nearest, past_farthest)
    covered, shots = next(plans)
    for more_covered, more_shots in plans:
        if more_covered - covered < min(price, _SHARE_OF_MEAN_SHOT * covered / len(shots)):
            break
        covered, shots = more_covered, more_shots
    return [int(places[shot]) for shot in shots]


def _chances(depths: Sequence[Depth], places: Array, pitch: int) -> tuple[Array, Array, Array]:
    """The useful places, and the chance that each is past either end of each true depth."""
    nearest, best, farthest = np.array([(d.nearest, d.best, d.farthest) for d in depths]).T
    # A depth that falls between two places has to make do with the nearer of them.
    best = np.clip(best, places[0], places[-1])
    nearest = np.minimum(nearest, best - pitch / 2)
    farthest = np.maximum(farthest, best + pitch / 2)
    column = places[:, None]
    useful = column[((nearest <= column) & (column <= farthest)).any(axis=1)]
    error = _ERROR_OF_DEPTH * (farthest - nearest)
    return useful.ravel(), ndtr((useful - nearest) / error), ndtr((useful - farthest) / error)


def _best_plans(past_nearest: Array, past_farthest: Array) -> Iterator[tuple[float, list[int]]]:
    """For one shot, two and so on: the most regions expected in focus, and the places that do it.

    What a shot adds depends only on the one before it, so dynamic programming is exact.
    """
    gains = _gains(past_nearest, past_farthest)
    places = np.arange(len(gains))
    covered, plans = (past_nearest - past_farthest).sum(axis=1), places[:, None]
    for _ in places:
        yield float(covered.max()), plans[covered.argmax()].tolist()
        before = (gains + covered).argmax(axis=1)
        covered, plans = gains[places, before] + covered[before], np.c_[plans[before], places]


def _gains(past_nearest: Array, past_farthest: Array) -> Array:
    """The regions that a shot at the row's place adds to one at the column's, which is nearer."""
    gains = np.full((len(past_nearest),) * 2, -np.inf)
    for place, (reached, passed) in enumerate(zip(past_nearest, past_farthest, strict=True)):
        within = reached - passed > _NEGLIGIBLE
        missed_or_had = np.maximum(passed[within], past_nearest[:place, within])
        gains[place, :place] = (reached[within] - missed_or_had).sum(axis=1)
    return gains
