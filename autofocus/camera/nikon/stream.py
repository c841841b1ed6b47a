"""Picking the frames worth acting on from a stream that lags, repeats and sometimes tears."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import simplejpeg

from autofocus.arrays import Array
from autofocus.errors import BadFrame
from autofocus.estimation.frames import as_pixels

_START_MARKER = b"\xff\xd8\xff"
_MARKERS_TRIED = 4
_MOST_PIXELS = 4096 * 4096
_FEATURELESS_LEVELS = 2
_LONGEST_REST_S = 0.032
_POLL_S = 0.005
_BLANK_PERIOD_S = 0.05
STALL_S = 1.5
_LATE_POLLS = 2


class Picture(NamedTuple):
    jpeg: bytes
    pixels: Array


class Stream:
    """`fetch` gives whatever the body has now, which may be nothing."""

    def __init__(self, fetch: Callable[[], bytes]) -> None:
        self._fetch = fetch
        self.last: Picture | None = None
        self._delivered_s = 0.0
        self._rest_s = _LONGEST_REST_S
        self._disturbed_s: float | None = None
        self.dropped = 0

    def disturb(self) -> None:
        """The lens or the view has just changed, so what the body has now is out of date."""
        self._disturbed_s = time.monotonic()

    def next_frame(self, latency_s: float) -> bytes | None:
        """A whole frame that was not delivered before, or None if the stream has stalled."""
        if self._disturbed_s is None:
            _sleep_until(self._delivered_s + self._rest_s)
        else:
            _sleep_until(self._disturbed_s + latency_s)
        deadline_s, late_polls = time.monotonic() + STALL_S, 0
        while late_polls < _LATE_POLLS:
            asked_s = time.monotonic()
            # Time alone would blame the camera for a pause of this machine's.
            late_polls += asked_s > deadline_s
            if picture := self._poll():
                # The rest between frames settles just short of the body's own period.
                self._delivered_s, self._rest_s = asked_s, max(0.985 * self._rest_s, _POLL_S)
                return picture.jpeg
            self._rest_s = min(self._rest_s + _POLL_S / 2, _LONGEST_REST_S)
            time.sleep(_POLL_S)
        return None

    def _poll(self) -> Picture | None:
        fetched, last = self._fetch(), self.last
        picture = last if last and fetched == last.jpeg else _whole_picture(fetched)
        if picture is None:
            self.dropped += 1
            return None
        is_new, self.last = not last or picture.jpeg != last.jpeg, picture
        if self._disturbed_s is not None:
            # This one may have been waiting since before the change. The next cannot have been.
            self._disturbed_s = None
            return None
        # A capped lens or a blown-out view gives the same bytes every time, and has not stalled.
        due = time.monotonic() > self._delivered_s + _BLANK_PERIOD_S
        return picture if is_new or (due and _is_blank(picture.jpeg)) else None


def _whole_picture(fetched: bytes) -> Picture | None:
    """The JPEG in these bytes, if it is undamaged. A stray marker may come before it."""
    start = -1
    for _ in range(_MARKERS_TRIED):
        start = fetched.find(_START_MARKER, start + 1)
        if start < 0:
            break
        jpeg = fetched[start:]
        with suppress(ValueError, KeyError, BadFrame):
            height, width, _, _ = simplejpeg.decode_jpeg_header(jpeg)
            if height * width <= _MOST_PIXELS:
                return Picture(jpeg, as_pixels(jpeg))
    return None


def _is_blank(jpeg: bytes) -> bool:
    thumbnail = simplejpeg.decode_jpeg(jpeg, "GRAY", min_height=1, min_width=1)
    return bool(thumbnail.max() - thumbnail.min() <= _FEATURELESS_LEVELS)


def _sleep_until(time_s: float) -> None:
    time.sleep(max(time_s - time.monotonic(), 0))
