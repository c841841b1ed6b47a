"""What the overlay says of each tile: nearer, in focus, farther, unsure, or without detail.

One frame tells the side only faintly, and only with a calibrated lens. How a tile's blur answered
the lens's last moves tells it with any lens, so the two are added as log odds.
"""

from math import log

import numpy as np

from autofocus.arrays import Array
from autofocus.service.replies import Message

SHARP_PX = 2.0
"""Sharp textures read up to about this much, so the overlay is coarser than a focus run."""
_SURE = log(4)
_MOST_FROM_FRAME, _MOST_FROM_MOVES = 2.0, 6.0
_STRAY_SHARE = 0.05
_SMOOTHING = 0.3
"""Each frame's share in the running mean that keeps the marks from flickering."""


class Marks:
    """Give it the moves and the `estimate` events in order. Log odds favour "farther"."""

    def __init__(self) -> None:
        self._blur_px = self._lpmr = self._from_moves = self._settled_px = np.empty(0)
        self._usable = np.empty(0, bool)
        self._steps = 0

    def moved(self, steps: int) -> None:
        self._steps += steps

    def of(self, estimate: Message) -> Message:
        blur_px, lpmr, usable = (np.array(estimate[key]) for key in ("blur", "lpmr", "usable"))
        if blur_px.shape != self._blur_px.shape:
            self._restart(blur_px, lpmr, np.zeros_like(blur_px))
        elif self._steps:
            self._restart(blur_px, lpmr, self._after_move(blur_px, usable & self._usable))
        else:
            self._hold(blur_px, lpmr)
        self._usable = usable
        odds = self._lpmr.clip(-_MOST_FROM_FRAME, _MOST_FROM_FRAME) + self._from_moves
        tests = [~usable, self._blur_px <= SHARP_PX, odds >= _SURE, odds <= -_SURE]
        kinds = np.select(tests, ["blank", "sharp", "farther", "nearer"], "unsure")
        return {"regions": estimate["regions"], "kinds": kinds.tolist(), "blur": estimate["blur"]}

    def _restart(self, blur_px: Array, lpmr: Array, from_moves: Array) -> None:
        self._blur_px = self._settled_px = blur_px
        self._lpmr, self._from_moves, self._steps = lpmr, from_moves, 0

    def _hold(self, blur_px: Array, lpmr: Array) -> None:
        """Where blur changes while the lens is still, the scene has, and the moves are old news."""
        self._blur_px = self._blur_px + _SMOOTHING * (blur_px - self._blur_px)
        self._lpmr = self._lpmr + _SMOOTHING * (lpmr - self._lpmr)
        changed = np.abs(self._blur_px - self._settled_px) > _error_px(self._settled_px)
        self._from_moves = np.where(changed, 0.0, self._from_moves)

    def _after_move(self, now_px: Array, comparable: Array) -> Array:
        """A move shifts all tiles' signed blur alike; those that it did not cross show how far."""
        before_px = self._blur_px
        if not comparable.any():
            return np.zeros_like(now_px)
        shift_px = np.quantile(np.abs(now_px - before_px)[comparable], 0.8)
        miss_if_ahead = before_px - (now_px + shift_px)
        miss_if_behind = before_px - np.abs(now_px - shift_px)
        error_px = _error_px(np.minimum(before_px, now_px))
        ahead = _log_fit(miss_if_ahead / error_px) - _log_fit(miss_if_behind / error_px)
        may_have_crossed = before_px + now_px < 1.5 * shift_px + 2 * SHARP_PX
        odds = np.where(may_have_crossed, 0.0, self._from_moves) + np.sign(self._steps) * ahead
        return np.where(comparable, odds.clip(-_MOST_FROM_MOVES, _MOST_FROM_MOVES), 0.0)


def _log_fit(miss: Array) -> Array:
    """A Gaussian on a floor, so that a tile which fits neither side says nothing."""
    return np.asarray(np.log(np.exp(-(miss**2) / 2) + _STRAY_SHARE))


def _error_px(blur_px: Array) -> Array:
    """Roughly how far two estimates of one blur may differ."""
    return 1.0 + 0.2 * blur_px
