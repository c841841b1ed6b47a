"""Writing the event stream to disk: the camera's JPEGs in one file, and a log beside it."""

import errno
import logging
import threading
from contextlib import ExitStack
from importlib.metadata import version
from io import FileIO
from pathlib import Path

from autofocus.errors import BadInput
from autofocus.plain import to_json
from autofocus.service.events import Event
from autofocus.service.replies import Message

FORMAT_VERSION = 1
STEM, LOG_SUFFIX, FRAMES_SUFFIX = "recording-", ".jsonl", ".mjpg"

_log = logging.getLogger(__name__)


class Recorder:
    """A listener that starts a new numbered recording in `folder`.

    Nothing is buffered, and a frame is written before its log line, so whatever survives a crash
    is whole. The recording ends, and the daemon carries on, when the disk is full or the
    folder's recordings reach `limit_bytes` together.
    """

    def __init__(self, folder: Path, limit_bytes: int) -> None:
        self._lock = threading.Lock()
        self._stopped: str | None = None
        self._files = ExitStack()
        self.path = folder
        try:
            folder.mkdir(parents=True, exist_ok=True)
            used_bytes = sum(path.stat().st_size for path in folder.glob(f"{STEM}*"))
            self._room_bytes = limit_bytes - used_bytes
            self._create_files(folder)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise BadInput(
                    f"Cannot record in {folder}: {error.strerror}. Give --record a writable folder."
                ) from None
            self._stop_for(error)
        else:
            header = {"event": "recording", "version": FORMAT_VERSION, "by": version("autofocus")}
            self._append(to_json(header))

    def __call__(self, event: Event) -> None:
        with self._lock:
            if self._stopped or _repeats_an_estimate(event):
                return
            if event.jpeg is None:
                self._append(event.json)
            else:
                place = {"offset": self._frames.tell(), "length": len(event.jpeg)}
                self._append(to_json(event.body | place), event.jpeg)

    def status(self) -> Message:
        return {"path": str(self.path), "stopped": self._stopped}

    def close(self) -> None:
        with self._lock:
            self._stopped = self._stopped or "The daemon stopped."
            self._files.close()

    def _create_files(self, folder: Path) -> None:
        taken = (path.stem.removeprefix(STEM) for path in folder.glob(f"{STEM}*"))
        number = 1 + max((int(digits) for digits in taken if digits.isdecimal()), default=0)
        self.path = folder / f"{STEM}{number:04d}{LOG_SUFFIX}"
        self._lines = self._files.enter_context(FileIO(self.path, "x"))
        self._frames = self._files.enter_context(FileIO(self.path.with_suffix(FRAMES_SUFFIX), "x"))

    def _append(self, line: bytes, jpeg: bytes = b"") -> None:
        self._room_bytes -= len(line) + 1 + len(jpeg)
        if self._room_bytes < 0:
            self._stop("The size limit is reached. Delete recordings, or raise --record-limit-mb.")
            return
        try:
            _write_all(self._frames, jpeg)
            _write_all(self._lines, line + b"\n")
        except OSError as error:
            self._stop_for(error)

    def _stop_for(self, error: OSError) -> None:
        self._stop(f"Writing failed: {error.strerror}. Make room, then restart the daemon.")

    def _stop(self, why: str) -> None:
        self._stopped = why
        _log.warning("The recording %s has ended. %s Focusing carries on.", self.path, why)


def _repeats_an_estimate(event: Event) -> bool:
    return event.topic == "estimate" and event.body["estimated_frame"] != event.body["frame"]


def _write_all(file: FileIO, data: bytes) -> None:
    """A nearly full disk takes part of a write, and reports the error only at the next."""
    while data:
        data = data[file.write(data) :]
