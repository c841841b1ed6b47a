"""A rectangle of the frame, independent of the frame's size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

from autofocus.errors import BadInput

_ROUNDING = 1e-6
_HOW_TO_GIVE = "Give x,y,width,height as fractions from 0 to 1, such as 0.4,0.35,0.2,0.3."


@dataclass(frozen=True, slots=True)
class Region:
    """Fractions of the whole frame, from the top left. The default is the centre.

    `weight` matters only where several regions make up one subject.
    """

    x: float = 0.4
    y: float = 0.35
    width: float = 0.2
    height: float = 0.3
    weight: float = 1.0

    def __post_init__(self) -> None:
        try:
            self._check()
        except TypeError:
            raise BadInput(f"{self!r:.100} is not made of numbers. {_HOW_TO_GIVE}") from None

    def _check(self) -> None:
        # Written as what must hold, so that NaN fails too.
        if not all(
            start >= 0 and size > 0 and start + size <= 1 + _ROUNDING
            for start, size in ((self.x, self.width), (self.y, self.height))
        ):
            raise BadInput(
                f"The region {self.x:g},{self.y:g},{self.width:g},{self.height:g} is empty or "
                f"outside the frame. {_HOW_TO_GIVE}"
            )
        if not 0 < self.weight < float("inf"):
            raise BadInput(f"A region's weight must be a positive number, not {self.weight:g}.")

    def pixels(self, height_px: int, width_px: int, least_px: int = 1) -> tuple[slice, slice]:
        """Rows and columns in a frame, grown about the centre to `least_px` where it fits."""
        return (
            _span(self.y, self.height, height_px, least_px),
            _span(self.x, self.width, width_px, least_px),
        )


Subject = Region | Sequence[Region] | Literal["auto"]
"""What to focus on: one region, several weighted ones, or the nearest usable thing in view."""


def as_region(given: object) -> Region:
    """A `Region`, or its four numbers with an optional fifth for the weight."""
    if isinstance(given, Region):
        return given
    if len(numbers := _items(given)) not in (4, 5):
        raise BadInput(f"{given!r:.60} is not a region. {_HOW_TO_GIVE}")
    return Region(*numbers)


def as_subject(given: object) -> Subject:
    """One region, several, or "auto". Each region is anything that `as_region` takes."""
    if isinstance(given, str) and given == "auto":
        return "auto"
    if not (items := _items(given)):
        return as_region(given)
    return as_region(items) if isinstance(items[0], Real) else list(map(as_region, items))


def regions_of(subject: Subject) -> Sequence[Region]:
    """Empty for "auto", whose regions are the controller's to choose."""
    return [subject] if isinstance(subject, Region) else () if subject == "auto" else subject


def heaviest(regions: Sequence[Region]) -> Region:
    return max(regions, key=lambda region: region.weight)


def _items(given: object) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes) else []


def _span(start: float, size: float, frame_px: int, least_px: int) -> slice:
    length = min(max(round(size * frame_px), least_px), frame_px)
    first = round((start + size / 2) * frame_px - length / 2)
    first = min(max(first, 0), frame_px - length)
    return slice(first, first + length)
