"""Every request that the daemon takes, and the one parser for them all."""

from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta

from autofocus.errors import BadInput
from autofocus.region import Region, Subject, as_region, as_subject

LARGEST_REQUEST_BYTES = 16_384
LONGEST_MOVE_STEPS = 1_000_000
MOST_REGIONS = 64

Mode = Literal["manual", "single", "continuous"]
Refocus = Literal["always", "if_needed", "never"]
Seconds = Annotated[float, Meta(gt=0, le=86_400)]
Steps = Annotated[int, Meta(ge=-LONGEST_MOVE_STEPS, le=LONGEST_MOVE_STEPS)]
WireSubject = Annotated[list[float | list[float]], Meta(max_length=MOST_REGIONS)] | Literal["auto"]
"""One region's numbers, a list of such lists, or "auto"."""


def subject_to_wire(subject: Subject) -> WireSubject:
    if isinstance(subject, str):
        return subject
    if isinstance(subject, Region):
        return [*region_to_wire(subject)]
    return [region_to_wire(region) for region in subject]


def region_to_wire(region: Region) -> list[float]:
    numbers = [region.x, region.y, region.width, region.height]
    return numbers if region.weight == 1 else [*numbers, region.weight]


def _check_file_label(label: str) -> None:
    """A label is part of a file's name, so it must not be able to name a place."""
    if not (0 < len(label) <= 50 and label[0].isalnum()) or not all(
        letter.isalnum() or letter in "-_" for letter in label
    ):
        raise BadInput(
            "A name is 1 to 50 letters, digits, hyphens and underscores, such as garden-2. "
            "The daemon's own settings choose the folder."
        )


class _Request(
    msgspec.Struct, tag_field="command", tag=str.lower, forbid_unknown_fields=True, frozen=True
):
    @property
    def command(self) -> str:
        return str(self.__struct_config__.tag)


class _Aimed(_Request, frozen=True):
    region: WireSubject | None = None

    def __post_init__(self) -> None:
        self.subject(default="auto")

    def subject(self, default: Subject) -> Subject:
        return default if self.region is None else as_subject(self.region)


class Status(_Request, frozen=True):
    pass


class SetMode(_Aimed, tag="mode", frozen=True, kw_only=True):
    mode: Mode


class Pause(_Request, frozen=True):
    deferred: bool = False


class Resume(_Request, frozen=True):
    pass


class Cancel(_Request, frozen=True):
    pass


class Focus(_Aimed, frozen=True):
    precise: bool = False
    timeout: Seconds = 3.0


class Drive(_Request, frozen=True):
    steps: Steps
    timeout: Seconds = 10.0

    def __post_init__(self) -> None:
        if self.steps == 0:
            raise BadInput("A move of 0 steps is no move. Negative is nearer, positive farther.")


class Capture(_Aimed, frozen=True):
    focus: Refocus = "always"
    precise: bool = False
    shoot_unfocused: bool = False
    name: str = "photo"
    focus_timeout: Seconds = 3.0
    timeout: Seconds = 60.0

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_file_label(self.name)


class Stack(_Request, frozen=True):
    region: list[float] = msgspec.field(default_factory=lambda: [0.0, 0.0, 1.0, 1.0])
    name: str = "stack"
    timeout: Seconds = 1800.0

    def __post_init__(self) -> None:
        as_region(self.region)
        _check_file_label(self.name)


class Positions(_Request, frozen=True):
    action: Literal["list", "save", "recall", "delete"] = "list"
    name: str = ""
    timeout: Seconds = 60.0

    def __post_init__(self) -> None:
        if self.action != "list" and not self.name:
            raise BadInput(f"Give the name of the position to {self.action}.")


InstantRequest = Status | SetMode | Pause | Resume | Cancel
"""Answered at once, whatever the camera is doing."""
CameraRequest = Focus | Drive | Capture | Stack | Positions
"""Served one at a time, in order of arrival, each within its `timeout`."""
Request = InstantRequest | CameraRequest

# Not strict, since many languages write a whole number as 100.0.
_DECODER: msgspec.json.Decoder[Request] = msgspec.json.Decoder(Request, strict=False)
_COMMANDS = ", ".join(sorted(kind.__struct_config__.tag for kind in get_args(Request)))
_USAGE = f'Send one JSON object, such as {{"command": "focus"}}. The commands are {_COMMANDS}.'


def parse_request(message: bytes) -> Request:
    if len(message) > LARGEST_REQUEST_BYTES:
        raise BadInput(f"The request is over the limit of {LARGEST_REQUEST_BYTES:,} bytes.")
    try:
        return _DECODER.decode(message)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        if isinstance(error.__cause__, BadInput):
            raise error.__cause__ from None
        raise BadInput(_in_plain_words(str(error))) from None


def _in_plain_words(complaint: str) -> str:
    problem, _, field = complaint.removesuffix("`").rpartition(" - at `$.")
    if not problem or field == "command":
        return f"The request is not valid: {complaint[:200]}. {_USAGE}"
    problem = problem.replace("`float`", "a number").replace("`int`", "a whole number")
    return f"The {field[:50]} is not valid. {problem[:200]}."
