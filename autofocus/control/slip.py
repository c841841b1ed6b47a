"""Blur too slight for one frame to prove, which a run of steady frames does."""

from collections import deque

import numpy as np

from autofocus.control.keyframe import Softening

_LEAST_PX2 = 0.18
_MOST_PX2 = 1.2
_STEADY_S = 0.32
_CHANGING_S = 0.1
_LONGEST_GAP_S = 0.25


class Slip:
    """The last comparisons with one keyframe, while the subject stood still."""

    def __init__(self) -> None:
        self._history: deque[tuple[float, float]] = deque(maxlen=128)

    def add(self, time_s: float, softening: Softening | None) -> None:
        """None is for a frame in which the subject has moved sideways, or gone."""
        if not softening or (self._history and time_s - self._history[-1][0] > _LONGEST_GAP_S):
            self._history.clear()
        if softening:
            self._history.append((time_s, softening.px2))

    @property
    def softening(self) -> Softening | None:
        """The mean of the last frames, if they agree on a slight blur."""
        if not (self._history and _LEAST_PX2 / 2 < self._history[-1][1] < _MOST_PX2):
            return None
        recent = self._stretch(0.0)
        if not recent:
            return None
        mean = Softening(float(np.mean(recent)), float(np.std(recent)))
        return mean if mean.px2 > max(_LEAST_PX2, 5 * mean.deviation_px2) else None

    @property
    def is_sudden(self) -> bool:
        """Changes of light and noise shift the comparison as much, but slowly or unsteadily."""
        before, after = self._stretch(_STEADY_S + _CHANGING_S), self._stretch(0.0)
        if not before:
            return False
        is_apart = min(after) > max(before)
        return is_apart and bool(np.mean(after) - np.mean(before) > _LEAST_PX2)

    def _stretch(self, ago_s: float) -> list[float]:
        """Squared blurs up to that long ago. Empty if the history is shorter than the stretch."""
        end_s = self._history[-1][0] - ago_s
        if self._history[0][0] > end_s - _STEADY_S:
            return []
        return [px2 for time_s, px2 in self._history if end_s - _STEADY_S <= time_s <= end_s]
