"""What a camera must offer, and what it may."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, runtime_checkable

if TYPE_CHECKING:
    from autofocus.arrays import Array, Frame
    from autofocus.clock import Clock
    from autofocus.region import Region


@runtime_checkable
class Camera(Protocol):
    """All that focusing needs."""

    def frame(self) -> Frame:
        """A picture exposed after the last `drive` ended. It may repeat the one before."""

    def drive(self, steps: int) -> None:
        """Move the lens: negative is nearer. Raises `EndStop` if it ran into a stop."""


class OpenCamera(Camera, Protocol):
    """One that its owner must close."""

    def close(self) -> None: ...


@dataclass(frozen=True, slots=True)
class Identity:
    """A body and lens. Makers reuse lens ids, so `lens` holds the focal range and apertures too."""

    body: str
    lens: str
    focal_length_mm: float | None = None
    f_number: float | None = None


@dataclass(frozen=True, slots=True)
class Photograph:
    """One file of a shot, under the camera's name for it."""

    name: str
    data: bytes


@runtime_checkable
class Identifiable(Protocol):
    def identity(self) -> Identity:
        """What is attached now. Cheap enough to call once a second."""


@runtime_checkable
class Magnifier(Protocol):
    def magnify(self, region: Region | None) -> None:
        """Zoom Live View in on the region's centre; `None` restores the view."""


@runtime_checkable
class Shutter(Protocol):
    def capture(self) -> list[Photograph]:
        """Shoot without refocusing, fetch every file, and resume Live View."""


@runtime_checkable
class Lagging(Protocol):
    """A camera whose stream runs behind its lens."""

    latency_s: float
    """How long `frame` waits after a move. Set it to 0 to see the lag itself."""


@runtime_checkable
class Decoding(Protocol):
    """A camera that checks its frames by decoding them, which need not then be done twice."""

    def decoded_pixels(self, frame: Frame) -> Array | None:
        """Those of `frame`, if it is the last that was given."""


@runtime_checkable
class Clocked(Protocol):
    """A camera that keeps its own time, as the simulator does."""

    @property
    def clock(self) -> Clock: ...


def identity_of(camera: Camera) -> Identity | None:
    """A user's own class may have an `identity` that means something else."""
    named = isinstance(camera, Identifiable) and callable(camera.identity) and camera.identity()
    return named if isinstance(named, Identity) else None
