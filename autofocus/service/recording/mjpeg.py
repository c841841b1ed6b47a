"""Finding the frames in an MJPEG file: JPEGs end to end, perhaps with other bytes between."""

import re
from collections.abc import Iterator
from mmap import mmap

_START = b"\xff\xd8\xff"
_START_OF_IMAGE, _END_OF_IMAGE, _START_OF_SCAN = 0xD8, 0xD9, 0xDA
# Inside a scan, FF 00 is data and FF D0 to FF D7 are restarts. FF FF is padding anywhere.
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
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
    for _ in range(_MOST_SEGMENTS):
        marker = _MARKER.search(data, position) if scanning else _MARKER.match(data, position)
        if marker is None and data[position : position + 2] == b"\xff\xff":
            position += 1
            continue
        if marker is None or marker[0][1] == _START_OF_IMAGE:
            break
        if marker[0][1] == _END_OF_IMAGE:
            return marker.end(), scanning
        scanning = scanning or marker[0][1] == _START_OF_SCAN
        position = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2])
    # A cut segment's length may have carried the walk into the next frame, so go back.
    return start + 2, False
