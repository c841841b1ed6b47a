"""How control code asks for frames and moves without doing any I/O.

A routine is a generator. It yields requests, and whoever runs it sends back what happened:
a `Focuser` from a camera, replay from a recording, training from a table.
"""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, TypeVar

from autofocus.arrays import Array, Frame
from autofocus.region import Region


@dataclass(frozen=True, slots=True)
class Look:
    """Asks for a current frame. Answered with `Seen`."""

    wait_s: float | None = None
    """Overrides how long a lagging camera waits after a move."""


@dataclass(frozen=True, slots=True)
class Drive:
    """Asks for a relative move, never of zero steps. Answered with `Moved`."""

    steps: int


@dataclass(frozen=True, slots=True)
class Magnify:
    """Asks to zoom in on a region, or out for `None`. Answered with whether the camera can."""

    region: Region | None


@dataclass(frozen=True, slots=True)
class Seen:
    pixels: Array
    time_s: float
    frame: Frame | None = None
    """As the camera gave it, for recording."""
    shrunk_by: int = 1
    """How many of the camera's pixels lie across each of `pixels`."""
    known_sharp: bool = False
    """Set by a routine that knows how the subject looks in focus. A search ends on such a frame."""


@dataclass(frozen=True, slots=True)
class Moved:
    """What was really commanded, which in a replay may differ from what was asked."""

    steps: int
    hit_stop: bool = False
    too_small: bool = False
    seconds: float = 0.0


class Interrupted(Exception):
    """Thrown once into a routine, at a `Look`, when it must end. It may still put the lens back."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


Request = Look | Drive | Magnify
_Result = TypeVar("_Result")
Routine = Generator[Request, Any, _Result]


def look(wait_s: float | None = None) -> Routine[Seen]:
    seen: Seen = yield Look(wait_s)
    return seen


def drive(steps: int) -> Routine[Moved]:
    moved: Moved = yield Drive(steps)
    return moved
