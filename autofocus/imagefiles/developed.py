"""JPEG, PNG, WebP and TIFF files, at their full bit depth."""

from dataclasses import replace
from typing import BinaryIO

import imagecodecs
import numpy as np
import tifffile
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.WebPImagePlugin import WebPImageFile

from autofocus.arrays import Array
from autofocus.estimation.frames import as_pixels
from autofocus.imagefiles.metadata import Metadata, from_exif
from autofocus.imagefiles.picture import BadImage, Picture, check_size, upright

# Image.open has a size limit of its own, lower than ours, so each format's class is used directly.


def read_jpeg(stream: BinaryIO) -> Picture:
    return _through_pillow(JpegImageFile(stream))


def read_webp(stream: BinaryIO) -> Picture:
    return _through_pillow(WebPImageFile(stream))


def read_png(stream: BinaryIO) -> Picture:
    header = PngImageFile(stream)
    check_size(*header.size)
    # Pillow would cut 16-bit colour to 8 bits, and decode it all to look for EXIF after the pixels.
    metadata = from_exif(Image.Image.getexif(header))
    stream.seek(0)
    return _picture(imagecodecs.png_decode(stream.read()), metadata)


def read_tiff(page: tifffile.TiffPage, metadata: Metadata) -> Picture:
    check_size(page.imagewidth, page.imagelength)
    if page.samplesperpixel > 4 or page.imagedepth > 1:
        raise BadImage("it has more channels than RGB and alpha. Export it as grey or RGB.")
    pixels = page.asarray()
    if page.axes == "SYX":
        pixels = np.moveaxis(pixels, 0, -1)
    white = 1 if pixels.dtype.kind == "f" and pixels.max() < 2 else None
    if pixels.dtype.kind in "bu" and page.photometric != tifffile.PHOTOMETRIC.PALETTE:
        pixels, white = _full_scale(pixels, page.bitspersample), 2**page.bitspersample - 1
    return replace(_picture(_tiff_colours(page, pixels), metadata), file_white=white)


def _tiff_colours(page: tifffile.TiffPage, pixels: Array) -> Array:
    match tifffile.PHOTOMETRIC(page.photometric).name:
        case "MINISBLACK" | "RGB":
            return pixels
        case "YCBCR" if page.compression == tifffile.COMPRESSION.JPEG:  # decoded to RGB
            return pixels
        case "MINISWHITE" if pixels.ndim == 2 and pixels.dtype.kind == "u":
            return ~pixels
        case "PALETTE" if page.colormap is not None and pixels.ndim == 2:
            return page.colormap.T.take(pixels, axis=0)
    raise BadImage("its colours are not grey or RGB, as with CMYK or Lab. Export it as RGB.")


def _full_scale(pixels: Array, bits: int) -> Array:
    if bits in (8, 16):
        return pixels
    return np.asarray(np.rint(pixels * np.float32(65535 / (2**bits - 1))), np.uint16)


def _through_pillow(image: Image.Image) -> Picture:
    check_size(*image.size)
    metadata = from_exif(image.getexif())
    return _picture(np.asarray(image.convert("RGB") if image.mode == "CMYK" else image), metadata)


def _picture(pixels: Array, metadata: Metadata) -> Picture:
    pixels = upright(pixels, metadata.orientation)
    transparent = None
    if pixels.ndim == 3 and pixels.shape[2] in (2, 4):
        pixels, alpha = pixels[..., :-1], pixels[..., -1]
        opaque = np.iinfo(alpha.dtype).max if alpha.dtype.kind in "iu" else 1
        transparent = alpha < opaque if alpha.min() < opaque else None
    return Picture(as_pixels(pixels), metadata, transparent=transparent)
