"""Linear photographs for calibration, split into their colour channels."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from autofocus.arrays import Array
from autofocus.errors import BadInput
from autofocus.imagefiles.picture import Picture, upright
from autofocus.imagefiles.reader import read_picture
from autofocus.optics.sensor import CHANNELS, FULL_SCALE

_SMALLEST_SIDE_PX = 64
_CLIPPED_SHARE = 0.002
_GREENS_MAY_DIFFER = 0.05
_WHITE_MARGIN = 1.2
"""Sensors stay linear to a little below their highest value, and white is often set there."""
_SETTING_NAMES = {"iso": "ISO", "focal_length_mm": "focal length", "f_number": "f-number"}


class Unusable(BadInput):
    """Photographs or tables from which the measurement cannot be made."""

    code = "unusable_input"


@dataclass(frozen=True)
class TiffLevels:
    """What a raw file states about itself and a linear TIFF does not.

    Parameters
    ----------
    black
        A TIFF's value for no light.
    white
        A TIFF's value at saturation, such as 16383 for 14-bit counts in a 16-bit file.
    bayer
        A grey TIFF's colour filters. A monochrome sensor gives three equal results with any.
    """

    black: float = 0
    white: float | None = None
    bayer: Literal["RGGB", "BGGR", "GRBG", "GBRG"] = "RGGB"

    def __post_init__(self) -> None:
        if not 0 <= self.black < (FULL_SCALE if self.white is None else self.white) <= FULL_SCALE:
            raise BadInput(f"--black and --white must lie in that order from 0 to {FULL_SCALE}.")


@dataclass(frozen=True)
class Plane:
    """Evenly spaced photosites of one colour, in 16-bit counts. The first is at `row, column`."""

    counts: Array
    row: int
    column: int
    step: int

    def middle(self, share: float) -> Array:
        """The centre, where vignetting is least."""
        top, left = (int(side * (1 - share) / 2) for side in self.counts.shape)
        return self.counts[top : -top or None, left : -left or None]


@dataclass(frozen=True)
class Shot:
    """`channels` holds red, green and blue. A mosaic has two planes of green."""

    path: Path
    picture: Picture
    channels: tuple[list[Plane], ...]

    def unusable(self, cause_and_cure: str) -> Unusable:
        return Unusable(f"{self.path}: {cause_and_cure}")

    def middle(self, channel: int, share: float) -> Array:
        return np.concatenate([plane.middle(share).ravel() for plane in self.channels[channel]])

    def refuse_clipping(self, counts: Array, channel: int) -> None:
        """Sensors saturate at all sorts of levels, but always pile up at their highest value."""
        share = np.mean(counts == counts.max())
        if share > max(_CLIPPED_SHARE, 10 / counts.size) and counts.max() > FULL_SCALE / 100:
            raise self.unusable(
                f"{share:.1%} of the {CHANNELS[channel]} pixels are clipped. "
                "Shoot it again with less exposure."
            )


def alike(shots: Iterable[Shot], *settings: str) -> Iterator[Shot]:
    """Refuses a shot from another camera than the earlier ones, or with other `settings`."""
    first: dict[str, tuple[Path, object]] = {}
    for shot in shots:
        for name in ("camera", *settings):
            if (stated := getattr(shot.picture.metadata, name)) is None:
                continue
            path, expected = first.setdefault(name, (shot.path, stated))
            if stated != expected:
                raise shot.unusable(
                    f"its {_SETTING_NAMES.get(name, name)} is {stated}, but that of {path.name} is "
                    f"{expected}. Shoot them all alike, or measure each setting by itself."
                )
        yield shot


def read_shot(path: Path, levels: TiffLevels) -> Shot:
    return split_channels(path, read_picture(path), levels)


def split_channels(path: Path, picture: Picture, levels: TiffLevels) -> Shot:
    if picture.pixels.dtype != np.uint16:
        raise Unusable(
            f"{path}: an 8-bit picture is not linear. Give a raw file or a linear 16-bit TIFF."
        )
    if min(picture.pixels.shape[:2]) < _SMALLEST_SIDE_PX:
        raise Unusable(f"{path}: it is under {_SMALLEST_SIDE_PX} pixels. Give the whole picture.")
    levels = TiffLevels() if picture.is_mosaic else levels
    counts = _counts(path, picture, levels)
    if counts.ndim == 3:
        return Shot(path, picture, tuple([Plane(counts[..., each], 0, 0, 1)] for each in range(3)))
    if not picture.is_mosaic:  # --bayer is the order as stored, however the camera was held
        turn = picture.metadata.orientation
        counts = upright(counts, {6: 8, 8: 6}.get(turn, turn))
    planes = [Plane(counts[row::2, column::2], row, column, 2) for row, column in np.ndindex(2, 2)]
    channels = tuple(
        [plane for plane, letter in zip(planes, levels.bayer, strict=True) if letter == colour]
        for colour in "RGB"
    )
    shot = Shot(path, picture, channels)
    first, second = (plane.counts.mean() for plane in channels[1])
    if abs(first - second) > _GREENS_MAY_DIFFER * max(first, second, FULL_SCALE / 100):
        raise shot.unusable(f"its mosaic is not {levels.bayer}. Give its order with --bayer.")
    return shot


def _counts(path: Path, picture: Picture, levels: TiffLevels) -> Array:
    """Black at 0 and white at full scale. `levels` are in the file's own values."""
    if picture.file_white is None or picture.file_white > FULL_SCALE:
        raise Unusable(
            f"{path}: its kind of numbers has no known white. Save it as an unsigned 16-bit TIFF."
        )
    counts = picture.pixels * np.float32(picture.file_white / FULL_SCALE)
    white = levels.white or picture.file_white
    if counts.max() > _WHITE_MARGIN * white or levels.black >= white:
        raise Unusable(
            f"{path}: its values run from {counts.min():.5g} to {counts.max():.5g}, which does not "
            f"suit black at {levels.black:g} and white at {white:g}. Check --black and --white."
        )
    counts -= levels.black
    counts *= FULL_SCALE / (white - levels.black)
    return counts
