"""A folder of real frames, in focus order, acting as camera and lens."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from autofocus.arrays import Frame
from autofocus.camera.gears import Gears
from autofocus.camera.protocol import Photograph
from autofocus.control.motor import Motor
from autofocus.errors import BadInput, EndStop, NoCamera
from autofocus.files import expand_home
from autofocus.imagefiles.reader import read_picture

STEPS_PER_FRAME = 100
JPEG_SUFFIXES = (".jpg", ".jpeg")
IMAGE_SUFFIXES = (*JPEG_SUFFIXES, ".png", ".tif", ".tiff", ".webp")


def frame_files(folder: Path | str) -> list[Path]:
    """The folder's pictures in natural order, so that `f2` comes before `f10`."""
    try:
        entries = list(expand_home(folder).iterdir())
    except OSError as error:
        raise BadInput(
            f"Cannot list {folder}: {error.strerror}. Give a folder of frames."
        ) from None
    # Hidden files include the `._f1.jpg` companions that macOS leaves on cards and in archives.
    files = [
        path
        for path in entries
        if path.suffix.lower() in IMAGE_SUFFIXES and path.name[0] != "." and path.is_file()
    ]
    if not files:
        raise BadInput(f"{folder} holds no pictures. Frames end in {', '.join(IMAGE_SUFFIXES)}.")
    return sorted(files, key=_natural_key)


def read_frame(path: Path) -> Frame:
    """A JPEG stays as it is, as a camera would send it."""
    return path.read_bytes() if path.suffix.lower() in JPEG_SUFFIXES else read_picture(path).pixels


@contextmanager
def _present(path: Path) -> Iterator[Path]:
    try:
        yield path
    except OSError as error:
        raise NoCamera(f"Cannot read {path}: {error.strerror}. Put it back.") from None


def _natural_key(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(part) if n % 2 else part for n, part in enumerate(parts)], path.name


class SweepCamera:
    """Shows the frame nearest to the lens. The first frame is the near stop."""

    def __init__(self, folder: Path | str, start: int = 0, backlash: int = 0) -> None:
        self.files = frame_files(folder)
        last = len(self.files) - 1
        if last == 0:
            raise BadInput(f"{folder} holds one picture. A sweep needs at least two.")
        if not 0 <= start <= last:
            raise BadInput(f"{folder} has no frame {start}. Start on one from 0 to {last}.")
        self._gears = Gears(last * STEPS_PER_FRAME, start * STEPS_PER_FRAME, backlash)

    @property
    def index(self) -> int:
        """The frame in view."""
        return int(self._gears.position / STEPS_PER_FRAME + 0.5)

    @property
    def motor(self) -> Motor:
        """All there is to know of the motor, as it stands now."""
        return Motor(
            travel=round(self._gears.travel),
            position=round(self._gears.position),
            min_step=STEPS_PER_FRAME,
            backlash=round(self._gears.backlash),
        )

    def frame(self) -> Frame:
        with _present(self.files[self.index]) as path:
            return read_frame(path)

    def capture(self) -> list[Photograph]:
        """The file in view, untouched."""
        with _present(self.files[self.index]) as path:
            return [Photograph(path.name, path.read_bytes())]

    def drive(self, steps: int) -> None:
        if self._gears.turn(steps):
            raise EndStop("The lens reached the end of the sweep.")

    def close(self) -> None:
        """Nothing is held open between frames."""
