"""Reads any supported image file, going by its first bytes."""

import struct
from pathlib import Path
from typing import BinaryIO

import tifffile

from autofocus.errors import BadFrame
from autofocus.imagefiles.developed import read_jpeg, read_png, read_tiff, read_webp
from autofocus.imagefiles.metadata import from_tiff
from autofocus.imagefiles.picture import BadImage, Picture
from autofocus.imagefiles.raw import read_raw

LARGEST_BYTES = 2_100_000_000

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# These formats start as a TIFF does, but their first picture is only a thumbnail.
_TIFF_BASED_RAWS = (
    ".3fr",
    ".arw",
    ".cr2",
    ".dcr",
    ".dng",
    ".erf",
    ".iiq",
    ".kdc",
    ".mef",
    ".mos",
    ".nef",
    ".nrw",
    ".pef",
    ".sr2",
    ".srf",
    ".srw",
)
# How the decoders report a damaged file. Pillow's is SyntaxError, and imagecodecs' RuntimeError.
_DAMAGE = (
    ArithmeticError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    struct.error,
)


def read_picture(path: Path) -> Picture:
    """Raises `BadImage`, with the file's name, the cause and the cure."""
    try:
        _check_file(path)
        with path.open("rb") as stream:
            return _decode(stream, path.suffix.lower())
    except BadFrame as error:
        raise BadImage(f"Cannot read {path}: {error}") from None
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.filename:
            raise BadImage(f"Cannot read {path}: {error.strerror}. Check the name.") from None
        raise BadImage(
            f"Cannot read {path}: it is cut short or damaged ({error}). Copy it again."
        ) from None


def _check_file(path: Path) -> None:
    size = path.stat().st_size
    if not path.is_file():
        raise BadImage("it is not a file. Name the image files themselves.")
    if size == 0:
        raise BadImage("it is empty. Copy it again.")
    if size > LARGEST_BYTES:
        raise BadImage(f"it is over the limit of {LARGEST_BYTES:,} bytes. Crop it first.")


def _decode(stream: BinaryIO, suffix: str) -> Picture:
    start = stream.read(12)
    stream.seek(0)
    if start.startswith(b"\xff\xd8"):
        return read_jpeg(stream)
    if start.startswith(b"\x89PNG"):
        return read_png(stream)
    if start.endswith(b"WEBP"):
        return read_webp(stream)
    if not start.startswith(_TIFF_SIGNATURES):
        return read_raw(stream, None)
    with tifffile.TiffFile(stream) as tiff:
        page = tiff.pages.first
        if page.is_dng or suffix in _TIFF_BASED_RAWS:
            return read_raw(stream, from_tiff(page))
        return read_tiff(page, from_tiff(page))
