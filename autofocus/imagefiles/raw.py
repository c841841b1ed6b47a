"""The Bayer mosaic of a raw file, through LibRaw."""

from typing import BinaryIO

import numpy as np
import rawpy

from autofocus.arrays import Array
from autofocus.imagefiles.metadata import Metadata, stated
from autofocus.imagefiles.picture import BadImage, Picture, check_size, upright
from autofocus.optics.sensor import FULL_SCALE

_EXIF_ORIENTATION_OF_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)


def read_raw(stream: BinaryIO, metadata: Metadata | None) -> Picture:
    """`metadata` is None for formats that keep their EXIF where only LibRaw finds it."""
    stream.seek(0)
    with rawpy.RawPy() as raw:
        try:
            raw.open_buffer(stream)
            check_size(raw.sizes.raw_width, raw.sizes.raw_height)
            raw.unpack()
        except rawpy.LibRawError:
            raise BadImage(
                "it is not a whole JPEG, PNG, TIFF, WebP or raw file. Copy it again, or convert it."
            ) from None
        colours = _cell_colours(raw)
        orientation = _EXIF_ORIENTATION_OF_FLIP[raw.sizes.flip]
        letters = np.array(list(raw.color_desc.decode()))[colours]
        mosaic = _as_rggb(
            upright(_levelled(raw, colours), orientation), upright(letters, orientation)
        )
        return Picture(mosaic, metadata or _libraw_metadata(raw), is_mosaic=True)


def _cell_colours(raw: rawpy.RawPy) -> Array:
    """LibRaw's colour indices for the 2x2 cell at the top left of the visible area."""
    if raw.raw_pattern is None or raw.raw_pattern.shape != (2, 2):
        raise BadImage(
            "it holds no Bayer mosaic, as X-Trans, monochrome and linear DNG files do not. "
            "Export it as a 16-bit TIFF."
        )
    top, left = raw.sizes.top_margin, raw.sizes.left_margin
    return np.array(
        [[raw.raw_color(top + row, left + column) for column in (0, 1)] for row in (0, 1)]
    )


def _levelled(raw: rawpy.RawPy, colours: Array) -> Array:
    """Black at 0 and white at full scale. The size is even, so that flips keep whole cells."""
    counts = raw.raw_image_visible
    height, width = (side // 2 * 2 for side in counts.shape)
    mosaic = np.empty((height, width), np.uint16)
    for (row, column), colour in np.ndenumerate(colours):
        black = raw.black_level_per_channel[colour]
        light = np.arange(FULL_SCALE + 1) - black
        levels = np.rint(light * FULL_SCALE / max(raw.white_level - black, 1)).clip(0, FULL_SCALE)
        mosaic[row::2, column::2] = levels.astype(np.uint16)[counts[row:height:2, column:width:2]]
    return mosaic


def _as_rggb(mosaic: Array, letters: Array) -> Array:
    """Any Bayer order is RGGB one row or column further in."""
    for (row, column), _ in np.ndenumerate(letters):
        if "".join(np.roll(letters, (row, column), axis=(0, 1)).flat) == "RGGB":
            return mosaic[row : mosaic.shape[0] - row, column : mosaic.shape[1] - column]
    raise BadImage("its colour filters are not red, green and blue. Export it as a 16-bit TIFF.")


def _libraw_metadata(raw: rawpy.RawPy) -> Metadata:
    shot = raw.other
    return Metadata(
        lens=raw.lens.model or None,
        focal_length_mm=stated(shot.focal_length),
        # LibRaw turns an unknown aperture into f/1.
        f_number=stated(shot.aperture) if shot.aperture != 1 else None,
        exposure_s=stated(shot.shutter_speed),
        iso=stated(shot.iso_speed),
    )
