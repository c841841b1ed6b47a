"""What the overlay says of each tile: nearer, in focus, farther, unsure, or without detail.

One frame tells the side only faintly, and only with a calibrated lens. The lens's last moves tell
it with any lens, so the two are added as log odds. A wrong side is worse than none.
"""

from math import log

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import convolve

from autofocus.arrays import Array
from autofocus.service.replies import Message
from autofocus.service.web.sides import Stop, odds_of_farther

SHARP_PX = 2.0
"""Sharp textures read up to about this much, so the overlay is coarser than a focus run."""
_SURE = log(4)
_TRUST_IN_FRAME, _MOST_FROM_FRAME = 0.5, 1.5
"""A colourful subject can mimic the lens's fringes, and does so in every frame alike."""
_LEAST_SUPPORT = 0.3
_NEIGHBOURS = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]])
_REACH_TILES, _ALIKE_LOG_BLUR = 2, 0.3
_LEAST_OWN_ODDS = 0.2
_STOPS_KEPT = 8
_SMOOTHING = 0.3
"""Each frame's share in the running mean that keeps the marks from flickering."""


class Marks:
    """Give it the moves and the `estimate` events in order. Log odds favour "farther"."""

    def __init__(self) -> None:
        self._steps = 0
        self._earlier: list[Stop] = []
        self._now = Stop(0, np.empty(0), np.empty(0, bool))
        self._lpmr = self._from_moves = self._on_arrival_px = np.empty(0)

    def moved(self, steps: int) -> None:
        self._steps += steps

    def of(self, estimate: Message) -> Message:
        blur_px, lpmr, usable = (np.array(estimate[key]) for key in ("blur", "lpmr", "usable"))
        seen = Stop(self._steps, blur_px, usable)
        if blur_px.shape != self._now.blur_px.shape:
            self._arrive(seen, lpmr, [])
        elif seen.steps != self._now.steps:
            self._arrive(seen, lpmr, [*self._earlier, self._now])
        else:
            self._hold(seen, lpmr)
        kinds = self._kinds(_count_columns(estimate["regions"]))
        return {"regions": estimate["regions"], "kinds": kinds.tolist(), "blur": estimate["blur"]}

    def _arrive(self, seen: Stop, lpmr: Array, earlier: list[Stop]) -> None:
        self._earlier = [stop for stop in earlier if stop.steps != seen.steps][-_STOPS_KEPT:]
        self._now, self._lpmr, self._on_arrival_px = seen, lpmr, seen.blur_px
        self._from_moves = odds_of_farther(seen, self._earlier)

    def _hold(self, seen: Stop, lpmr: Array) -> None:
        """Where blur changes while the lens is still, the scene has, and the moves are old news."""
        blur_px = self._now.blur_px + _SMOOTHING * (seen.blur_px - self._now.blur_px)
        self._now = Stop(seen.steps, blur_px, seen.usable)
        self._lpmr = self._lpmr + _SMOOTHING * (lpmr - self._lpmr)
        same = np.abs(blur_px - self._on_arrival_px) <= 1.0 + 0.2 * self._on_arrival_px
        self._from_moves = self._from_moves * same
        for stop in self._earlier:
            stop.usable = stop.usable & same

    def _kinds(self, columns: int) -> Array:
        usable, sharp = self._now.usable, self._now.blur_px <= SHARP_PX
        from_frame = np.clip(_TRUST_IN_FRAME * self._lpmr, -_MOST_FROM_FRAME, _MOST_FROM_FRAME)
        blurred = usable & ~sharp
        lent = _lent_odds(self._from_moves * blurred, self._now.blur_px, columns)
        odds = self._from_moves + lent + from_frame
        sure = (np.abs(odds) >= _SURE) & _neighbours_agree(odds, blurred, columns)
        tests = [~usable, sharp, ~sure, odds > 0]
        return np.select(tests, ["blank", "sharp", "unsure", "farther"], "nearer")


def _count_columns(regions: list[list[float]]) -> int:
    return sum(region[1] == regions[0][1] for region in regions)


def _lent_odds(odds: Array, blur_px: Array, columns: int) -> Array:
    """Tiles near by with the same blur are mostly one surface, and confirm each other's leaning.

    They give no side to a tile without one, which may be as far in front as they are behind.
    """

    def around(values: Array) -> Array:
        padded = np.pad(values.reshape(-1, columns), _REACH_TILES)
        return sliding_window_view(padded, (2 * _REACH_TILES + 1,) * 2).reshape(len(values), -1)

    leaning, level = np.tanh(odds / 2), np.log(np.maximum(blur_px, SHARP_PX))
    alike = np.exp(-(((around(level) - level[:, None]) / _ALIKE_LOG_BLUR) ** 2) / 2)
    lent = (alike * around(leaning)).sum(axis=1) - leaning
    return np.asarray(lent * (np.sign(lent) * odds > _LEAST_OWN_ODDS))


def _neighbours_agree(odds: Array, blurred: Array, columns: int) -> Array:
    """Whether the blurred tiles around each lean its way. Errors are mostly of single tiles."""
    leaning, count = (
        convolve(each.reshape(-1, columns), _NEIGHBOURS, mode="constant").ravel()
        for each in (np.tanh(odds / 2) * blurred, blurred.astype(float))
    )
    return np.asarray(np.sign(odds) * leaning >= _LEAST_SUPPORT * count)
