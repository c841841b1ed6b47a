"""Watching a subject between searches, and saying what each frame shows of its focus."""

from dataclasses import dataclass
from enum import Enum, auto
from math import inf

import numpy as np

from autofocus.arrays import Array
from autofocus.control import cues as cue
from autofocus.control.keyframe import NOTICEABLE_PX, SUSPECT_PX, Keyframe, Softening
from autofocus.control.routine import Seen
from autofocus.control.sight import patch_of
from autofocus.control.slip import Slip
from autofocus.estimation.estimator import Estimator
from autofocus.region import Region

HOLD_S = 0.3 - 1e-6  # nine periods at 30 frames a second, however they round
"""How long a change must last before the lens answers it. What passes sooner is ignored."""

FOLLOWABLE_PX = 6.0

_PLAIN_AT_REST_PX = 1.6
_CHANGE_OF_LIGHT = 0.08
_LEVEL_FRAMES = 10
# With no keyframe to compare with, blur is judged from one frame, which is far less certain.
_BLURRED_IN_MOTION_PX = 2.5
_BLURRED_AT_REST_PX = 1.2
_BLURRED_AFTER_CUT_PX = 0.5
_SLOW_PX_PER_FRAME = 2
_REST_S = 1.0


class Verdict(Enum):
    SHARP = auto()
    SOFTER = auto()
    """The same subject, by an amount that is known."""
    BLURRED = auto()
    """Something else, or the same thing blurred by more than can be told."""
    REPLACED = auto()
    """Another subject has come to stay. It looks sharp, as far as one frame can tell."""
    BLANK = auto()


@dataclass
class _NewView:
    """A view that no search has seen."""

    replaced: Keyframe
    began_s: float
    at_rest_since_s: float = inf
    cut_s: float = inf
    """When it came, if all at once, as another subject does, and not by sliding or stirring."""


class Vigil:
    """Starts from a frame in focus, and renews its keyframe as the light and the view drift."""

    def __init__(self, estimator: Estimator, region: Region, in_focus: Array) -> None:
        self.in_focus = in_focus
        """The last keyframe's pixels, leaving out views that no search has seen."""
        self._estimator = estimator
        self._region = region
        self._focused_blur_px = _blur_px(estimator, region, in_focus)
        self._level = _level(in_focus, region)
        self._last_pixels = in_focus
        self._new_view: _NewView | None = None
        self.softening: Softening | None = None
        """Of the last frame, if it showed the same subject."""
        self.rekey(in_focus)

    def rekey(self, pixels: Array) -> None:
        self._keyframe = Keyframe(pixels, self._region)
        self.in_focus = self.in_focus if self._new_view else pixels
        self._key_level = self._level
        self.slip = Slip()

    def compare(self, pixels: Array) -> Softening | None:
        return self._keyframe.compare(pixels)

    def judge(self, seen: Seen) -> Verdict:
        last_pixels, self._last_pixels = self._last_pixels, seen.pixels
        shift_px = self._keyframe.shift_px
        self.softening = softening = self.compare(seen.pixels) or self._recognise(seen)
        slid_px = int(np.abs(self._keyframe.shift_px - shift_px).max())
        self.slip.add(seen.time_s, None if slid_px else softening)
        if softening is None:
            return self._judge_new_view(seen, last_pixels)
        if self._new_view and self._new_view.replaced is self._keyframe:
            self._new_view = None
        if softening.exceeds(NOTICEABLE_PX) or self._both_suspect(softening, seen.pixels):
            return Verdict.BLURRED if softening.px2 > FOLLOWABLE_PX**2 else Verdict.SOFTER
        # Detail that blurs more one way than the other looks like motion, but not while it rests.
        if not slid_px and softening.px2 > _PLAIN_AT_REST_PX**2:
            return Verdict.BLURRED
        # Averaged, so that flicker does not count as a change of light.
        self._level += (_level(seen.pixels, self._region) - self._level) / _LEVEL_FRAMES
        # A tone curve turns a change of light into a small change of apparent blur.
        relit = abs(np.log(self._level / self._key_level)) > _CHANGE_OF_LIGHT
        if relit or softening.is_sharper(NOTICEABLE_PX):
            self.rekey(seen.pixels)
        return self._check(self._new_view, seen, slid_px) if self._new_view else Verdict.SHARP

    def _recognise(self, seen: Seen) -> Softening | None:
        """Goes back to the last keyframe, if what replaced it was only passing."""
        view = self._new_view
        if not view or view.replaced is self._keyframe or seen.time_s - view.began_s > _REST_S:
            return None
        if softening := view.replaced.compare(seen.pixels):
            self._keyframe = view.replaced
        return softening

    def _both_suspect(self, softening: Softening, pixels: Array) -> bool:
        """A scene that stirs makes the comparison vague, so the estimator is asked as well."""
        return softening.px2 > SUSPECT_PX**2 and self._excess_px(pixels) > SUSPECT_PX / 2

    def _judge_new_view(self, seen: Seen, last_pixels: Array) -> Verdict:
        view, now_s = self._new_view, seen.time_s
        if not view or (view.replaced is not self._keyframe and now_s - view.began_s > _REST_S):
            view = self._new_view = _NewView(self._keyframe, now_s)
        view.at_rest_since_s = now_s
        if is_blank(seen.pixels, self._region):
            return Verdict.BLANK
        if Keyframe(last_pixels, self._region).compare(seen.pixels) is None:
            view.cut_s = now_s
        if self._excess_px(seen.pixels) > _BLURRED_IN_MOTION_PX:
            return Verdict.BLURRED
        self.rekey(seen.pixels)
        return Verdict.SHARP

    def _check(self, view: _NewView, seen: Seen, slid_px: int) -> Verdict:
        """A new view is held to a closer limit once it rests, and after a cut to the closest."""
        if view.cut_s < inf and slid_px <= _SLOW_PX_PER_FRAME:
            if self._excess_px(seen.pixels) > _BLURRED_AFTER_CUT_PX:
                return Verdict.BLURRED
            if seen.time_s - view.cut_s >= HOLD_S:
                view.cut_s = inf
                return Verdict.REPLACED
        if slid_px:
            view.at_rest_since_s = seen.time_s
        if seen.time_s - view.at_rest_since_s < _REST_S:
            return Verdict.SHARP
        if self._excess_px(seen.pixels) > _BLURRED_AT_REST_PX:
            return Verdict.BLURRED
        self._new_view = None
        return Verdict.SHARP

    def _excess_px(self, pixels: Array) -> float:
        return _blur_px(self._estimator, self._region, pixels) - self._focused_blur_px


class FailedView:
    """What a search last gave up on."""

    def __init__(self, estimator: Estimator, region: Region, seen: Seen) -> None:
        self._estimator = estimator
        self._region = region
        self._keyframe = Keyframe(seen.pixels, region)
        self._blur_px = _blur_px(estimator, region, seen.pixels)
        self.time_s = seen.time_s

    def has_changed(self, pixels: Array) -> bool:
        softening = self._keyframe.compare(pixels)
        if not softening or softening.exceeds(SUSPECT_PX) or softening.is_sharper(SUSPECT_PX):
            return True
        # Two frames that are both very blurred have too little detail left to compare.
        change_px = abs(_blur_px(self._estimator, self._region, pixels) - self._blur_px)
        return change_px > _BLURRED_AT_REST_PX + self._blur_px / 5


def _blur_px(estimator: Estimator, region: Region, pixels: Array) -> float:
    return float(estimator.estimate(pixels, [region]).blur[0])


def is_blank(pixels: Array, region: Region) -> bool:
    return not cue.has_texture(cue.patch_cues(patch_of(region, pixels), 0.0, 0.0))


def _level(pixels: Array, region: Region) -> float:
    return float(patch_of(region, pixels)[::4, ::4].mean()) + 1
