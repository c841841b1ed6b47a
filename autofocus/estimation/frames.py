"""From whatever a camera hands over to checked pixels."""

import numpy as np
import simplejpeg

from autofocus.arrays import Array, Frame
from autofocus.errors import BadFrame

MAX_PIXELS = 250_000_000

# Sharpening and noise take computed frames past their nominal white.
_OVERSHOOT = 2


def as_pixels(frame: Frame) -> Array:
    """Rows by columns, grey or with a last axis of RGB, as uint8 or uint16.

    Arrays of other types have white at 1, 255 or 65535, whichever their values suggest.
    """
    if isinstance(frame, bytes | bytearray | memoryview):
        return _decode(bytes(frame))
    if not isinstance(frame, np.ndarray) or frame.dtype.kind not in "uif":
        kind = f"array of {frame.dtype}" if isinstance(frame, np.ndarray) else type(frame).__name__
        raise BadFrame(f"A frame must be JPEG bytes or an array of numbers, but got: {kind}.")
    if frame.ndim == 3 and frame.shape[2] in (1, 3, 4):
        frame = frame[..., 0] if frame.shape[2] == 1 else frame[..., :3]
    elif frame.ndim != 2:
        raise BadFrame(
            f"A frame of shape {frame.shape} is not a picture. "
            "Give rows by columns, with or without a last axis of RGB."
        )
    _check_size(*frame.shape[:2])
    return frame if frame.dtype in (np.uint8, np.uint16) else _quantise(frame)


def _decode(jpeg: bytes) -> Array:
    if not jpeg:
        raise BadFrame("The frame is empty. Check that the camera is in Live View.")
    try:
        height, width, colours, _ = simplejpeg.decode_jpeg_header(jpeg)
    except (ValueError, KeyError) as error:  # KeyError: a sampling that it has no name for
        raise BadFrame(f"The frame is not a JPEG ({error}). Give JPEG bytes or pixels.") from error
    _check_size(height, width)
    try:
        pixels: Array = simplejpeg.decode_jpeg(jpeg, "GRAY" if colours == "Gray" else "RGB")
    except ValueError as error:
        raise BadFrame(f"The JPEG is cut short or corrupt ({error}). Fetch it again.") from error
    return pixels[..., 0] if colours == "Gray" else pixels


def _check_size(height: int, width: int) -> None:
    if not 0 < height * width <= MAX_PIXELS:
        raise BadFrame(
            f"The frame is {width}x{height} pixels. "
            f"Give one with at least one pixel and at most {MAX_PIXELS:,}."
        )


def _quantise(frame: Array) -> Array:
    brightest = float(frame.max())
    if not np.isfinite([brightest, frame.min()]).all():
        raise BadFrame("The frame holds NaN or infinity. Give finite pixel values.")
    for white in (1, 255, 65535):
        if brightest <= white * _OVERSHOOT and (white > 1 or frame.dtype.kind == "f"):
            scaled: Array = np.rint(frame.astype(np.float32) * (65535 / white))
            return scaled.clip(0, 65535).astype(np.uint16)
    raise BadFrame(f"The frame's values reach {brightest:g}. Scale white to 1, 255 or 65535.")
