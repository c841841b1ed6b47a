"""Reading a recording, a folder of images or an MJPEG file as one stream of entries."""

import mmap
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import BinaryIO, Self

import msgspec

from autofocus.arrays import Frame
from autofocus.camera.sweep import frame_files, read_frame
from autofocus.errors import BadFrame, BadInput
from autofocus.service.recording.entries import TAGS, Entry, FrameEntry
from autofocus.service.recording.mjpeg import frame_spans
from autofocus.service.recording.recorder import FORMAT_VERSION, FRAMES_SUFFIX, LOG_SUFFIX, STEM

_LONGEST_LINE_BYTES = 2**24


class BadRecording(BadInput):
    code = "bad_recording"


class _Line(msgspec.Struct):
    event: str
    version: int | None = None


class Footage:
    """Frames, and whatever else is known of them. Use it in a `with` block."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.cut_short = False
        """Whether `entries` met a last line or frame that was never finished."""
        self._files = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    def entries(self) -> Iterator[Entry]:
        raise NotImplementedError

    def frame(self, entry: FrameEntry) -> Frame:
        raise NotImplementedError


class ImageFolder(Footage):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.images = frame_files(path)

    def entries(self) -> Iterator[Entry]:
        return (FrameEntry(number) for number in range(len(self.images)))

    def frame(self, entry: FrameEntry) -> Frame:
        path = self.images[entry.frame]
        try:
            return read_frame(path)
        except OSError as error:
            raise BadFrame(f"Cannot read {path}: {error.strerror}.") from None


class Movie(Footage):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._data: bytes | mmap.mmap = b""
        if path.stat().st_size:
            with path.open("rb") as file:
                mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            self._data = self._files.enter_context(mapped)

    def entries(self) -> Iterator[Entry]:
        for number, (offset, length) in enumerate(self._spans):
            yield FrameEntry(number, offset=offset, length=length)

    @cached_property
    def _spans(self) -> list[tuple[int, int]]:
        return list(frame_spans(self._data))

    def frame(self, entry: FrameEntry) -> Frame:
        return self._data[entry.offset : entry.offset + entry.length]


class Recording(Movie):
    def __init__(self, log: Path) -> None:
        super().__init__(log.with_suffix(FRAMES_SUFFIX))
        self.path = log

    def entries(self) -> Iterator[Entry]:
        with self.path.open("rb") as file:
            for entry in self._parse(file):
                if isinstance(entry, FrameEntry) and not self._holds(entry):
                    self.cut_short = True
                    return
                yield entry

    def _holds(self, entry: FrameEntry) -> bool:
        return 0 <= entry.offset <= entry.offset + entry.length <= len(self._data)

    def _parse(self, file: BinaryIO) -> Iterator[Entry]:
        lines = iter(partial(file.readline, _LONGEST_LINE_BYTES), b"")
        self._check_header(next(lines, b""))
        for number, line in enumerate(lines, start=2):
            try:
                if line.strip() and msgspec.json.decode(line, type=_Line).event in TAGS:
                    yield msgspec.json.decode(line, type=Entry)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                if not line.endswith(b"\n") and not file.read(1):
                    self.cut_short = True
                    return
                raise BadRecording(
                    f"Line {number} of {self.path} is damaged: {error}. Restore it, or replay "
                    f"the frames alone from {self.path.with_suffix(FRAMES_SUFFIX)}."
                ) from None

    def _check_header(self, line: bytes) -> None:
        try:
            version = msgspec.json.decode(line.decode("utf-8-sig"), type=_Line).version
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            version = None
        if version is None:
            raise BadRecording(
                f"{self.path} does not begin as a recording's UTF-8 log does. Give the log that "
                "`autofocus serve --record` wrote, or the MJPEG file beside it."
            )
        if version != FORMAT_VERSION:
            raise BadRecording(
                f"{self.path} has format version {version}, and this autofocus reads version "
                f"{FORMAT_VERSION}. Upgrade autofocus."
            )


def _newest_log(folder: Path) -> Path | None:
    """A daemon that never met a camera, or had no room, leaves a recording without frames."""

    def rank(log: Path) -> tuple[bool, int, str]:
        frames = log.with_suffix(FRAMES_SUFFIX)
        return frames.exists() and frames.stat().st_size > 0, len(log.name), log.name

    return max(folder.glob(f"{STEM}*{LOG_SUFFIX}"), key=rank, default=None)


def open_footage(path: Path) -> Footage:
    """A folder of recordings gives its newest one."""
    try:
        if path.is_dir():
            log = _newest_log(path)
            return Recording(log) if log else ImageFolder(path)
        return Recording(path) if path.suffix == LOG_SUFFIX else Movie(path)
    except OSError as error:
        raise BadRecording(
            f"Cannot read {error.filename or path}: {error.strerror}. "
            "Give a recording, a folder of frames or an MJPEG file."
        ) from None
