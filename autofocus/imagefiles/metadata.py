"""The EXIF fields that tell a picture's camera, aperture and scale."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

from PIL.ExifTags import IFD, Base
from PIL.Image import Exif
from tifffile import TIFF, TiffPage

_UM_PER_RESOLUTION_UNIT = {2: 25_400, 3: 10_000, 4: 1_000, 5: 1}


@dataclass(frozen=True)
class Metadata:
    """Whatever the file does not state is None.

    `pixel_pitch_um` is as the camera wrote it: editors keep it when they resize a picture, so
    for anything but a mosaic it holds only if the size is still `recorded_size_px`.
    """

    camera: str | None = None
    lens: str | None = None
    focal_length_mm: float | None = None
    focal_length_35mm: float | None = None
    f_number: float | None = None
    exposure_s: float | None = None
    iso: float | None = None
    pixel_pitch_um: float | None = None
    recorded_size_px: tuple[int, int] | None = None
    orientation: int = 1


def from_exif(exif: Exif) -> Metadata:
    return _from_tags({**exif, **exif.get_ifd(IFD.Exif)})


def from_tiff(page: TiffPage) -> Metadata:
    """Most raw formats are TIFF files too."""
    tags = {tag.code: tag.value for tag in page.tags}
    exif = tags.get(IFD.Exif, {})
    return _from_tags(
        tags | {TIFF.EXIF_TAGS.get(name, None): value for name, value in exif.items()}
    )


def _from_tags(tags: dict[Any, Any]) -> Metadata:
    def number(tag: int) -> float | None:
        return stated(tags.get(tag))

    def text(tag: int) -> str:
        value = tags.get(tag)
        return value.strip("\0 ") if isinstance(value, str) else ""

    maker, model = text(Base.Make).partition(" ")[0], text(Base.Model)
    camera = model if maker.casefold() in model.casefold() else f"{maker} {model}".strip()
    resolution = number(Base.FocalPlaneXResolution)
    unit_um = _UM_PER_RESOLUTION_UNIT.get(int(number(Base.FocalPlaneResolutionUnit) or 2))
    width, height = number(Base.ExifImageWidth), number(Base.ExifImageHeight)
    return Metadata(
        camera=camera or None,
        lens=text(Base.LensModel) or None,
        focal_length_mm=number(Base.FocalLength),
        focal_length_35mm=number(Base.FocalLengthIn35mmFilm),
        f_number=number(Base.FNumber),
        exposure_s=number(Base.ExposureTime),
        iso=number(Base.ISOSpeedRatings),
        pixel_pitch_um=unit_um / resolution if unit_um and resolution else None,
        recorded_size_px=(int(width), int(height)) if width and height else None,
        orientation=int(number(Base.Orientation) or 1),
    )


def stated(value: object) -> float | None:
    """A lens with no electronics reports its figures as 0, or as 0/0."""
    if isinstance(value, tuple) and len(value) == 2 and value[1]:  # how tifffile gives a fraction
        value = value[0] / value[1]
    return float(value) if isinstance(value, Real) and 0 < float(value) < math.inf else None
