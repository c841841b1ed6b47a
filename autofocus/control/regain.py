"""Focusing again on a subject whose look in focus is known from an earlier frame.

A search has no such knowledge. So it goes on to check a frame that is as sharp as the subject ever
was, and it can settle on a lesser peak that is plainly softer.
"""

from collections.abc import Callable
from math import inf

import numpy as np

from autofocus.arrays import Array
from autofocus.control.keyframe import NOTICEABLE_PX, SUSPECT_PX, Keyframe, Softening
from autofocus.control.motor import FAR, NEAR
from autofocus.control.routine import Routine, Seen, drive, look
from autofocus.control.searcher import Searcher
from autofocus.control.trim import can_trim
from autofocus.region import Region

_VAGUEST_PX2 = 0.6
_SOFT_WITHOUT_TRIM_PX = 0.7
_MOST_PROBES = 4
_REACH_PX, _FINEST_PX = 6.0, 0.3
_LEAST_REACH_STEPS = 3  # of the motor's smallest
# A lesser peak shows that blur does not grow here as it was measured to, so little is assumed.
_LOG_GAINS = np.linspace(-1.2, 0.9, 15)[:, None]
_LOG_GAIN_DEVIATION = _LOG_BLUR2_ERROR = 0.4
_FLOOR_PX2 = 0.36
_TAIL = 4.0  # degrees of freedom


class Regain:
    """Compares each frame of one search with `in_focus`."""

    def __init__(self, focuser: Searcher, region: Region, in_focus: Array) -> None:
        self.in_focus = in_focus
        self._focuser, self._odometer = focuser, focuser.odometer
        self._region = region
        # By the odometer's reading. None is for where the subject could not be recognised.
        self._softenings: dict[float, Softening | None] = {}

    def note(self, seen: Seen) -> None:
        # A keyframe that was kept would follow a false match in a blurred frame, and stay astray.
        keyframe = Keyframe(self.in_focus, self._region)
        self._softenings[self._odometer.reading] = keyframe.compare(seen.pixels)

    @property
    def is_done(self) -> bool:
        """Whether the subject is surely as sharp here as it was."""
        here = self._softenings.get(self._odometer.reading)
        # One that reads plainly sharper shows another depth of the region, not the old look.
        if not here or here.deviation_px2 > _VAGUEST_PX2 or here.is_sharper(NOTICEABLE_PX):
            return False
        return here.px2 < NOTICEABLE_PX**2

    def look_further(self, seen: Seen, may_move: Callable[[], bool]) -> Routine[Seen]:
        """If the search has ended soft, tries around there and stays at the sharpest."""
        blur_px2, px_per_step = self._px2(self._odometer.reading), self._focuser.blur_px_per_step
        least_px = SUSPECT_PX if can_trim(self._focuser) else _SOFT_WITHOUT_TRIM_PX
        if not (px_per_step and least_px**2 < blur_px2 < inf):
            return seen
        for _ in range(_MOST_PROBES):
            if self.is_done or not may_move() or not len(places := self._untried(px_per_step)):
                break
            likeliest = places[self._likelihoods(places, px_per_step).argmax()]
            seen = yield from self._visit(float(likeliest), seen)
        return (yield from self._visit(self._sharpest, seen)) if may_move() else seen

    @property
    def _sharpest(self) -> float:
        return min(self._softenings, key=self._px2)

    def _px2(self, reading: float) -> float:
        softening = self._softenings.get(reading)
        return softening.px2 if softening else inf

    def _untried(self, px_per_step: float) -> Array:
        """Readings about the sharpest frame that the lens can reach."""
        odometer, least = self._odometer, self._odometer.min_step or 1
        stride = least * max(round(_FINEST_PX / px_per_step / least), 1)
        count = max(round(_REACH_PX / px_per_step / stride), _LEAST_REACH_STEPS)
        places = self._sharpest + stride * np.arange(-count, count + 1)
        nearest, farthest = (odometer.reading + way * odometer.room(way)[1] for way in (NEAR, FAR))
        is_new = np.abs(places[:, None] - list(self._softenings)).min(axis=1) > stride / 2
        return np.asarray(places[is_new & (nearest <= places) & (places <= farthest)])

    def _likelihoods(self, places: Array, px_per_step: float) -> Array:
        """Of the blurs seen, were focus at each place."""
        log_posterior = -np.square(_LOG_GAINS / _LOG_GAIN_DEVIATION) / 2
        for reading, softening in self._softenings.items():
            if softening:
                expected_px2 = np.square((places - reading) * px_per_step * np.exp(_LOG_GAINS))
                seen_px2 = max(softening.px2, 0) + _FLOOR_PX2
                error = np.hypot(_LOG_BLUR2_ERROR, softening.deviation_px2 / seen_px2)
                misfit = np.square(np.log((expected_px2 + _FLOOR_PX2) / seen_px2) / error)
                log_posterior = log_posterior - (_TAIL + 1) / 2 * np.log1p(misfit / _TAIL)
        return np.asarray(np.exp(log_posterior - log_posterior.max()).sum(axis=0))

    def _visit(self, reading: float, seen: Seen) -> Routine[Seen]:
        if steps := self._odometer.steps_by(reading - self._odometer.reading):
            yield from drive(steps)
            seen = yield from look()
            self.note(seen)
        return seen
