"""The lines of a recording's log that a replay uses."""

import math
from typing import Any, Literal, get_args

import msgspec

from autofocus.control.routine import Moved
from autofocus.service.requests import WireSubject


class _Entry(msgspec.Struct, tag_field="event", frozen=True, kw_only=True):
    time: float = 0.0


class FrameEntry(_Entry, tag="frame", frozen=True):
    frame: int
    """The frame's number, from 0."""
    clock_s: float = 0.0
    offset: int = 0
    length: int = 0


class EstimateEntry(_Entry, tag="estimate", frozen=True):
    frame: int
    usable: list[bool]
    blur: list[float | None]


class MoveEntry(_Entry, tag="move", frozen=True):
    moved: Moved


class MagnifyEntry(_Entry, tag="magnify", frozen=True):
    done: bool
    region: list[float] | None = None


class CameraEntry(_Entry, tag="camera", frozen=True):
    profile: str
    folder: str


class RunStarted(_Entry, tag="run_started", frozen=True):
    kind: Literal["focus", "continuous"]
    region: WireSubject
    knowledge: dict[str, Any]
    precise: bool = False
    deadline_s: float = math.inf
    aimed: bool = True
    sharp: list[float] | None = None


class _Ending(_Entry, frozen=True):
    reason: str | None
    message: str | None = None
    region: WireSubject | None = None
    decisions: tuple[dict[str, Any], ...] = ()


class RunEnded(_Ending, tag="run_ended", frozen=True):
    pass


class SearchEnded(_Ending, tag="search", frozen=True):
    """One of continuous mode's own searches."""


Entry = (
    FrameEntry
    | EstimateEntry
    | MoveEntry
    | MagnifyEntry
    | CameraEntry
    | RunStarted
    | RunEnded
    | SearchEnded
)
TAGS = {kind.__struct_config__.tag for kind in get_args(Entry)}
