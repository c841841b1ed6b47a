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
_MOST_PROBES = 4
_STRIDES = np.array([-3, -2, -1, 1, 2, 3])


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
        if not here or here.deviation_px2 > _VAGUEST_PX2:
            return False
        # A coarse motor gets the benefit of the doubt, since its next step may well be worse.
        if can_trim(self._focuser):
            return here.px2 < NOTICEABLE_PX**2
        return not here.exceeds(NOTICEABLE_PX)

    def look_further(self, seen: Seen, may_move: Callable[[], bool]) -> Routine[Seen]:
        """If the search has ended plainly soft, tries around there and stays at the sharpest."""
        blur_px2, px_per_step = self._px2(self._odometer.reading), self._focuser.blur_px_per_step
        if not (px_per_step and SUSPECT_PX**2 < blur_px2 < inf):
            return seen
        least = self._odometer.min_step or 1
        stride = least * max(round(blur_px2**0.5 / px_per_step / least), 1)
        for _ in range(_MOST_PROBES):
            if self.is_done or not may_move() or (reading := self._untried(stride)) is None:
                break
            seen = yield from self._visit(reading, seen)
        return (yield from self._visit(self._sharpest, seen)) if may_move() else seen

    @property
    def _sharpest(self) -> float:
        return min(self._softenings, key=self._px2)

    def _px2(self, reading: float) -> float:
        softening = self._softenings.get(reading)
        return softening.px2 if softening else inf

    def _untried(self, stride: float) -> float | None:
        """The nearest to the sharpest frame, and of two, that beside the sharper neighbour."""
        odometer, sharpest = self._odometer, self._sharpest
        nearest, farthest = (odometer.reading + way * odometer.room(way)[1] for way in (NEAR, FAR))

        def neighbour(reading: float) -> float:
            return min(self._softenings, key=lambda tried: abs(tried - reading))

        untried = [
            reading
            for reading in (sharpest + stride * _STRIDES).tolist()
            if nearest <= reading <= farthest and abs(neighbour(reading) - reading) > stride / 2
        ]
        return min(
            untried,
            key=lambda reading: (round(abs(reading - sharpest)), self._px2(neighbour(reading))),
            default=None,
        )

    def _visit(self, reading: float, seen: Seen) -> Routine[Seen]:
        if steps := self._odometer.steps_by(reading - self._odometer.reading):
            yield from drive(steps)
            seen = yield from look()
            self.note(seen)
        return seen
