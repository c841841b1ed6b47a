"""The ranges that a profile's figures may take. msgspec enforces them when one is read."""

from typing import Annotated

from msgspec import Meta, Struct

Positive = Annotated[float, Meta(gt=0, le=1e6)]
NonNegative = Annotated[float, Meta(ge=0, le=1e9)]
Pixels = Annotated[int, Meta(ge=16, le=100_000)]
Aberration = Annotated[float, Meta(ge=-20, le=20)]
FNumber = Annotated[float, Meta(ge=0.5, le=128)]
Wavelengths = Annotated[
    tuple[Annotated[float, Meta(ge=300, le=1200)], ...], Meta(min_length=1, max_length=1000)
]


class Figures(Struct, frozen=True):
    """Hashable, so that tables computed from a lens or sensor can be cached by its value."""


def check_spectrum(wavelengths_nm: tuple[float, ...], **columns: tuple[float, ...]) -> None:
    if list(wavelengths_nm) != sorted(set(wavelengths_nm)):
        raise ValueError("wavelengths_nm must rise from first to last")
    for name, column in columns.items():
        if len(column) != len(wavelengths_nm):
            raise ValueError(
                f"{name} needs {len(wavelengths_nm)} values, one a wavelength, not {len(column)}"
            )
