"""Finding the frames in an MJPEG file: JPEGs end to end, perhaps with other bytes between."""

import re
from collections.abc import Iterator
from mmap import mmap

_START = b"\xff\xd8\xff"
_START_OF_IMAGE, _END_OF_IMAGE, _START_OF_SCAN = 0xD8, 0xD9, 0xDA
_APPLICATION, _EXIF = 0xE0, 0xE1
# Inside a scan, FF 00 is data and FF D0 to FF D7 are restarts. Any marker may follow more FFs.
_MARKER = re.compile(rb"\xff{1,16}([^\x00\xd0-\xd7\xff])")
_SMALLEST_JPEG_BYTES = 256
_MOST_SEGMENTS = 512
"""Far above any real frame's count. It keeps the search linear on a file that is not MJPEG."""


def frame_spans(data: bytes | mmap) -> Iterator[tuple[int, int]]:
    """The offset and length of each whole JPEG. Frames that are cut short are passed over."""
    start = data.find(_START, 0)
    while start >= 0:
        end, whole = _walk(data, start)
        if whole:
            yield start, end - start
        start = data.find(_START, end)


def _walk(data: bytes | mmap, start: int) -> tuple[int, bool]:
    """Where to look next, and whether a whole frame ends there (ITU-T T.81, annex B).

    Following the segments' lengths steps over EXIF thumbnails, which are JPEGs themselves.
    """
    position, scanning = start + 2, False
    resume = position
    for _ in range(_MOST_SEGMENTS):
        marker = (_MARKER.search if scanning else _MARKER.match)(data, position)
        if marker is None:
            return len(data) if scanning else resume, False
        kind, resume = marker[1][0], marker.end()
        if kind == _START_OF_IMAGE:
            return resume - 2, False
        if kind == _END_OF_IMAGE:
            return resume, scanning
        scanning = scanning or kind == _START_OF_SCAN
        position = resume + int.from_bytes(data[resume : resume + 2])
        if kind == _EXIF and position + 2 > len(data):
            return len(data), False
        # A segment that was cut short reaches into the next frame.
        may_hold_thumbnail = kind >= _APPLICATION and position - resume >= _SMALLEST_JPEG_BYTES
        intruder = data.find(_START, resume, resume + 4 if may_hold_thumbnail else position + 2)
        if intruder >= 0:
            return intruder, False
    return resume, False
