"""What a camera does to make a Live View frame: shrink, tone curve, sharpening and JPEG."""

from functools import cache, lru_cache
from io import BytesIO
from typing import Annotated

import numpy as np
from msgspec import Meta
from PIL import Image

from autofocus.arrays import Array
from autofocus.optics.colour import LUMA_WEIGHTS, channels_of, srgb_from_linear
from autofocus.optics.quantities import Figures, NonNegative, Pixels
from autofocus.optics.sensor import FULL_SCALE, Sensor

QuantisationTable = Annotated[
    tuple[Annotated[int, Meta(ge=1, le=255)], ...], Meta(min_length=64, max_length=64)
]

# Read from a real 640x426 gphoto2 preview, row by row.
# fmt: off
_LUMA_TABLE = (
     4,  6,  5,  8, 12, 20, 26, 31,   6,  6,  7, 10, 13, 29, 30, 28,
     7,  7,  8, 12, 20, 29, 35, 28,   7,  9, 11, 15, 26, 44, 40, 31,
     9, 11, 19, 28, 34, 55, 52, 39,  12, 18, 28, 32, 41, 52, 57, 46,
    25, 32, 39, 44, 52, 61, 60, 51,  36, 46, 48, 49, 56, 50, 52, 50,
)
_CHROMA_TABLE = (
     4,  9, 12, 24, 50, 50, 50, 50,   9, 11, 13, 33, 50, 50, 50, 50,
    12, 13, 28, 50, 50, 50, 50, 50,  24, 33, 50, 50, 50, 50, 50, 50,
    *(50,) * 32,
)
# fmt: on
_TONE_STEPS = 16383
_SHARE_OF_SITES = np.array([0.25, 0.5, 0.25])
_NOISE_POOL_SIZE = 1 << 21


class LiveView(Figures, frozen=True):
    """`box_px` is the width that the shrink averages over, in frame pixels; 0 is point sampling.

    `contrast` blends an S-curve into the sRGB curve, and `sharpening` is the strength of a 3x3
    unsharp mask on luma.
    """

    width_px: Pixels = 640
    height_px: Pixels = 426
    box_px: Annotated[float, Meta(ge=0, le=8)] = 1.0
    noise_gain: NonNegative = 1.0
    contrast: Annotated[float, Meta(ge=0, le=1)] = 0.25
    sharpening: Annotated[float, Meta(ge=0, le=8)] = 0.5
    luma_table: QuantisationTable = _LUMA_TABLE
    chroma_table: QuantisationTable = _CHROMA_TABLE

    def shrink(self, sensor: Sensor) -> float:
        """Sensor pixels across one frame pixel."""
        return sensor.width_px / self.width_px

    def sharpening_transfer(self, down: Array, across: Array) -> Array:
        """For faint detail, at frequencies in cycles per pixel."""
        binomial = (np.cos(np.pi * down) * np.cos(np.pi * across)) ** 2
        return np.asarray(1 + self.sharpening * (1 - binomial))


def box_transfer(down: Array, across: Array, box_px: float) -> Array:
    """What the shrink keeps, at frequencies in cycles per pixel."""
    return np.asarray(np.sinc(box_px * down) * np.sinc(box_px * across))


def develop(
    rgb: Array, view: LiveView, sensor: Sensor, rng: np.random.Generator, noise_gain: float = 1.0
) -> Array:
    """8-bit pixels from linear light in 0..1 at frame size: (..., rows, columns, 3 or 1)."""
    planes = np.maximum(np.moveaxis(rgb, -1, -3), 0, dtype=np.float32, order="C")
    planes += _noise(planes, view, sensor, rng, noise_gain)
    planes *= _TONE_STEPS
    planes += 0.5
    toned = tone_curve(view.contrast).take(planes.astype(np.int32), mode="clip")
    weights = LUMA_WEIGHTS[channels_of(planes)]
    luma = np.einsum("...cij,c->...ij", toned, weights / weights.sum())
    toned += (view.sharpening * (luma - _binomial_blur(luma)) + 0.5)[..., None, :, :]
    levels = toned.clip(0, 255, out=toned).astype(np.uint8)
    return np.stack(list(np.moveaxis(levels, -3, 0)), axis=-1)


def encode_jpeg(pixels: Array, view: LiveView) -> bytes:
    """A 4:2:2 JPEG with the camera's own quantisation tables."""
    stream = BytesIO()
    tables = [list(view.luma_table), list(view.chroma_table)]
    picture = Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels)
    picture.save(stream, "JPEG", qtables=tables, subsampling="4:2:2")
    return stream.getvalue()


def _noise(
    planes: Array, view: LiveView, sensor: Sensor, rng: np.random.Generator, noise_gain: float
) -> Array:
    """Burge & Geisler's equation 3, averaged over the photosites that make one frame pixel."""
    sites = np.maximum((view.shrink(sensor) * view.box_px) ** 2 * _SHARE_OF_SITES, 1)
    scale = view.noise_gain * noise_gain / sites / FULL_SCALE
    figures = np.array([sensor.noise_alpha, np.divide(sensor.noise_variance, FULL_SCALE)]) * scale
    slope, floor = figures.astype(np.float32)[:, channels_of(planes), None, None]
    variance = planes * slope
    variance += floor
    noise: Array = np.sqrt(variance, out=variance)
    noise *= _white_noise(planes.size, rng).reshape(planes.shape)
    return noise


def _white_noise(size: int, rng: np.random.Generator) -> Array:
    # Drawing a frame of fresh normals would take as long as all the rest of its rendering.
    if size > _NOISE_POOL_SIZE // 2:
        return rng.standard_normal(size, np.float32)
    start = rng.integers(_NOISE_POOL_SIZE - size)
    return _noise_pool()[start : start + size]


@cache
def _noise_pool() -> Array:
    return np.random.default_rng(0).standard_normal(_NOISE_POOL_SIZE, np.float32)


@lru_cache(maxsize=16)
def tone_curve(contrast: float) -> Array:
    """Levels from 0 to 255, for evenly spaced light from black to white."""
    level = srgb_from_linear(np.linspace(0, 1, _TONE_STEPS + 1))
    s_curve = level**2 * (3 - 2 * level)
    return np.asarray(255 * (level + contrast * (s_curve - level)), np.float32)


def _binomial_blur(plane: Array) -> Array:
    padded = np.pad(plane, [(0, 0)] * (plane.ndim - 2) + [(1, 1), (1, 1)], mode="edge")
    for _ in range(2):
        padded = padded[..., 1:, :] + padded[..., :-1, :]
        padded = padded[..., 1:] + padded[..., :-1]
    return np.asarray(padded / 16)
