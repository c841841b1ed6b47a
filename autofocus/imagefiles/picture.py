"""What an image file holds."""

import math
from dataclasses import dataclass

from autofocus.arrays import Array
from autofocus.errors import BadFrame
from autofocus.estimation.frames import MAX_PIXELS
from autofocus.imagefiles.metadata import Metadata

_FULL_FRAME_DIAGONAL_UM = 43_267


class BadImage(BadFrame):
    """A file that cannot be read as a picture."""

    code = "bad_image"


@dataclass(frozen=True)
class Picture:
    """Upright pixels, uint8 or uint16: rows by columns, grey or with a last axis of RGB.

    A mosaic is linear RGGB, with black at 0 and the sensor's white level at 65535.
    `transparent` marks pixels that are not fully opaque, and is None if there are none.
    `file_white` is the value in a TIFF that became 65535, and None if that had to be guessed.
    """

    pixels: Array
    metadata: Metadata
    is_mosaic: bool = False
    transparent: Array | None = None
    file_white: int | None = 65535

    @property
    def pixel_pitch_um(self) -> float | None:
        """None if the file does not say, or has been resized or cropped since it was taken."""
        stated, size = self.metadata, self.pixels.shape[:2]
        if not self.is_mosaic and sorted(stated.recorded_size_px or size) != sorted(size):
            return None
        if stated.pixel_pitch_um or not (stated.focal_length_mm and stated.focal_length_35mm):
            return stated.pixel_pitch_um
        crop_factor = stated.focal_length_35mm / stated.focal_length_mm
        return _FULL_FRAME_DIAGONAL_UM / crop_factor / math.hypot(*size)


def check_size(width_px: int, height_px: int) -> None:
    """Called on the header's figures, before anything is decoded."""
    if width_px * height_px > MAX_PIXELS:
        raise BadImage(
            f"it is {width_px}x{height_px} pixels, over the limit of {MAX_PIXELS:,}. Crop it first."
        )


def upright(pixels: Array, orientation: int) -> Array:
    """Undo an EXIF orientation, without copying."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels
