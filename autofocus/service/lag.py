"""Shortening a wait after moves that is longer than the camera's lag.

A busy machine can make a measured latency too long. The wait is idle time, so watching the stream
through it shows the true lag at the cost of no move.
"""

from collections.abc import Callable
from math import inf

import numpy as np

from autofocus.arrays import Array, Frame
from autofocus.camera.protocol import Lagging
from autofocus.clock import Clock
from autofocus.control.measure_timing import MARGIN_S
from autofocus.control.ruler import signature
from autofocus.estimation.frames import as_pixels

_WORTH_SAVING_S = 0.06
_MOVES_TIMED = 3
_REST_S = 60.0
# Root mean square differences between signatures.
_SETTLED = 0.03
_PLAIN_CHANGE = 0.2


class LagWatch:
    """`fetch` gives a frame after the wait that it is given, or after the camera's own for None."""

    def __init__(
        self,
        camera: Lagging,
        clock: Clock,
        fetch: Callable[[float | None], Frame],
        on_correction: Callable[[float], None],
    ) -> None:
        self._camera, self._clock = camera, clock
        self._fetch, self._on_correction = fetch, on_correction
        self._last: Frame | None = None
        self._moved_s = self._due_s = -inf
        self._lags_s: list[float] = []

    def note_move(self) -> None:
        now_s = self._clock.now()
        worth_watching = now_s >= self._due_s and self._camera.latency_s > 2 * _WORTH_SAVING_S
        self._moved_s = now_s if worth_watching else -inf

    def frame(self) -> Frame:
        """A current frame."""
        early = []
        while self._clock.now() < self._moved_s + self._camera.latency_s:
            frame = self._fetch(0.0)
            early.append((self._clock.now() - self._moved_s, _signature(frame)))
        before, self._last = self._last, self._fetch(None)
        if early and before is not None:
            self._time_move(_signature(before), early, _signature(self._last))
        return self._last

    def _time_move(self, before: Array, early: list[tuple[float, Array]], after: Array) -> None:
        if _difference(before, after) < _PLAIN_CHANGE:
            return
        lag_s = inf
        for delay_s, each in early:
            lag_s = min(lag_s, delay_s) if _difference(each, after) < _SETTLED else inf
        self._lags_s.append(lag_s)
        if len(self._lags_s) == _MOVES_TIMED:
            self._conclude(max(self._lags_s))

    def _conclude(self, lag_s: float) -> None:
        """Load and a restless scene both overstate a lag, so a long one is timed again later."""
        self._lags_s, self._due_s = [], self._clock.now() + _REST_S
        if lag_s + MARGIN_S < self._camera.latency_s - _WORTH_SAVING_S:
            self._camera.latency_s = lag_s + MARGIN_S
            self._on_correction(lag_s)


def _signature(frame: Frame) -> Array:
    return signature(as_pixels(frame))


def _difference(one: Array, other: Array) -> float:
    if one.shape != other.shape:
        return inf
    return float(np.sqrt(np.mean(np.square(one - other))))
