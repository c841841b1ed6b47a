"""Saving photographs, which may exist nowhere else: synced, never overwritten, never dropped."""

import itertools
import logging
import os
import re
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_state_path

from autofocus.camera.protocol import Photograph
from autofocus.errors import AutofocusError
from autofocus.files import sync_folder, try_writing

_FIRST_GUESS_BYTES = 100_000_000
"""A shot's size before any has been seen: raw plus JPEG from a 45-megapixel body."""
_log = logging.getLogger(__name__)


class CannotSave(AutofocusError):
    code = "cannot_save"


@dataclass(frozen=True, slots=True)
class _Shot:
    photographs: list[Photograph]
    folder: Path
    name: str


class PhotoStore:
    """A shot's files are `NAME_0001.jpg`, `NAME_0001.nef` and so on."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._unsaved: list[_Shot] = []
        self._shot_bytes = 0
        self._last_number: dict[tuple[Path, str], int] = {}

    @property
    def unsaved(self) -> int:
        return len(self._unsaved)

    def check_room(self, shots: int = 1) -> None:
        """Call before the shutter fires."""
        self.retry()
        if self._unsaved:
            raise CannotSave(
                f"An earlier photograph still waits to be saved in {self.folder}, so no more are "
                "taken. Make room there, and do not stop the daemon."
            )
        needed_bytes = _FIRST_GUESS_BYTES + shots * self._shot_bytes
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            try_writing(self.folder)
            free_bytes = shutil.disk_usage(self.folder).free
        except OSError as error:
            raise CannotSave(
                f"Cannot write in {self.folder}: {error.strerror}. No photograph was taken. "
                "Make room, or give the daemon a writable folder with --photos."
            ) from None
        if free_bytes < needed_bytes:
            raise CannotSave(
                f"{self.folder} has {free_bytes / 1e6:.0f} MB free, and {needed_bytes / 1e6:.0f} "
                "MB are needed. No photograph was taken. Make room, then try again."
            )

    def new_folder(self, name: str) -> Path:
        folder = self.folder / f"{name}_{1 + _highest_number(self.folder, name):04d}"
        try:
            folder.mkdir()
            sync_folder(self.folder)
        except OSError as error:
            raise CannotSave(f"Cannot make {folder}: {error.strerror}. Try again.") from None
        return folder

    def save(self, photographs: list[Photograph], folder: Path, name: str) -> list[Path]:
        """Returns once the files are on the disk. On failure the bytes are kept for `retry`."""
        self._shot_bytes = max(self._shot_bytes, sum(len(each.data) for each in photographs))
        shot = _Shot(photographs, folder, name)
        try:
            return self._write(shot)
        except OSError as error:
            self._unsaved.append(shot)
            raise CannotSave(
                f"The photograph was taken, but writing it in {folder} failed: {error.strerror}. "
                "The daemon holds it and keeps trying. Make room, and do not stop the daemon."
            ) from None

    def retry(self) -> None:
        with suppress(OSError):
            while self._unsaved:
                _log.warning("Saved at last: %s", self._write(self._unsaved[0])[0])
                del self._unsaved[0]

    def close(self) -> None:
        """Put what is still unsaved wherever it will go."""
        self.retry()
        for refuge in (user_state_path("autofocus") / "unsaved", Path(tempfile.gettempdir())):
            self._unsaved = [_Shot(shot.photographs, refuge, shot.name) for shot in self._unsaved]
            self.retry()
        if self._unsaved:
            _log.error("%d photographs could not be saved anywhere, and are lost.", self.unsaved)

    def _write(self, shot: _Shot) -> list[Path]:
        shot.folder.mkdir(parents=True, exist_ok=True)
        series = (shot.folder, shot.name)
        # Listing the folder at every shot would make a long time-lapse slower and slower.
        number = 1 + (self._last_number.get(series) or _highest_number(*series))
        files = _write_files(shot, f"{shot.name}_{number:04d}")
        self._last_number = {series: number}
        return files


def _write_files(shot: _Shot, stem: str) -> list[Path]:
    written: list[Path] = []
    try:
        for photograph in shot.photographs:
            path = _unused_path(shot.folder, stem, photograph.name)
            with path.open("xb") as file:
                written.append(path)
                file.write(photograph.data)
                file.flush()
                os.fsync(file.fileno())
        sync_folder(shot.folder)
    except OSError:
        for path in written:
            path.unlink(missing_ok=True)
        raise
    return written


def _highest_number(folder: Path, name: str) -> int:
    pattern = re.compile(rf"{re.escape(name)}_([0-9]{{1,9}})\b", re.IGNORECASE)
    taken = (pattern.match(path.name) for path in folder.iterdir())
    return max((int(match[1]) for match in taken if match), default=0)


def _unused_path(folder: Path, stem: str, camera_name: str) -> Path:
    """Of the camera's name for a file, only a plain extension is trusted."""
    extension = re.search(r"\.[A-Za-z0-9]{1,5}\Z", camera_name)
    suffix = extension[0].lower() if extension else ".bin"
    stems = itertools.chain([stem], (f"{stem}-{copy}" for copy in itertools.count(2)))
    return next(path for each in stems if not (path := folder / f"{each}{suffix}").exists())
