"""Picking the frames worth acting on from a stream that lags, repeats and sometimes tears."""

import time
from collections.abc import Callable

import simplejpeg

_START_MARKER = b"\xff\xd8\xff"
_MARKERS_TRIED = 4
_MOST_PIXELS = 4096 * 4096
_FEATURELESS_LEVELS = 2
_LONGEST_REST_S = 0.032
_POLL_S = 0.005
_BLANK_PERIOD_S = 0.05
STALL_S = 1.5
_LATE_POLLS = 2


class Stream:
    """`fetch` gives whatever the body has now, which may be nothing."""

    def __init__(self, fetch: Callable[[], bytes]) -> None:
        self._fetch = fetch
        self._last = b""
        self._last_is_blank = False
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
            if self._poll():
                # The rest between frames settles just short of the body's own period.
                self._delivered_s, self._rest_s = asked_s, max(0.985 * self._rest_s, _POLL_S)
                return self._last
            self._rest_s = min(self._rest_s + _POLL_S / 2, _LONGEST_REST_S)
            time.sleep(_POLL_S)
        return None

    def _poll(self) -> bool:
        fetched = self._fetch()
        picture = (self._last, self._last_is_blank) if fetched == self._last else _inspect(fetched)
        if not fetched or picture is None:
            self.dropped += 1
            return False
        is_new = picture[0] != self._last
        self._last, self._last_is_blank = picture
        if self._disturbed_s is not None:
            # This one may have been waiting since before the change. The next cannot have been.
            self._disturbed_s = None
            return False
        # A capped lens or a blown-out view gives the same bytes every time, and has not stalled.
        due = time.monotonic() > self._delivered_s + _BLANK_PERIOD_S
        return is_new or (self._last_is_blank and due)


def _inspect(fetched: bytes) -> tuple[bytes, bool] | None:
    """The JPEG in these bytes and whether it is blank. A stray marker may come before it."""
    start = -1
    for _ in range(_MARKERS_TRIED):
        start = fetched.find(_START_MARKER, start + 1)
        if start < 0:
            break
        jpeg = fetched[start:]
        try:
            height, width, _, _ = simplejpeg.decode_jpeg_header(jpeg)
            if height * width <= _MOST_PIXELS:
                # Even the smallest size reads every byte, and so meets any damage.
                thumbnail = simplejpeg.decode_jpeg(jpeg, "GRAY", min_height=1, min_width=1)
                return jpeg, bool(thumbnail.max() - thumbnail.min() <= _FEATURELESS_LEVELS)
        except (ValueError, KeyError):
            continue
    return None


def _sleep_until(time_s: float) -> None:
    time.sleep(max(time_s - time.monotonic(), 0))
