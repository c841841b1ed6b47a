"""Random squares of sharp scenes."""

from collections.abc import Sequence

import numpy as np

from autofocus.arrays import Array
from autofocus.errors import BadInput
from autofocus.estimation.layout import PATCH_PX
from autofocus.optics.colour import LUMA_WEIGHTS, linear_from_srgb

LEAST_CONTRAST = 0.05
"""RMS, as in Burge & Geisler 2012, section 2.1."""

LEAST_SHARPNESS = 0.125
"""Below this, a patch was blurred already when it was photographed. See `sharpness`."""

_TRIES_PER_CROP = 200


def random_crops(
    pictures: Sequence[Array],
    count: int,
    margin_px: int,
    rng: np.random.Generator,
    *,
    inner_px: int = PATCH_PX,
    least_sharpness: float = 0.0,
) -> tuple[Array, Array]:
    """Squares with contrast inside their margins, and the index of the picture of each."""
    side = inner_px + 2 * margin_px
    large_enough = [n for n, picture in enumerate(pictures) if min(picture.shape[:2]) >= side]
    crops, sources = [], []
    for _ in range(count * _TRIES_PER_CROP if large_enough else 0):
        source = large_enough[rng.integers(len(large_enough))]
        top, left = (rng.integers(size - side + 1) for size in pictures[source].shape[:2])
        crop = pictures[source][top : top + side, left : left + side]
        grey = inner(crop[None], margin_px)[0] @ LUMA_WEIGHTS
        if contrast(grey) >= LEAST_CONTRAST and sharpness(grey) >= least_sharpness:
            crops.append(crop)
            sources.append(source)
        if len(crops) == count:
            return np.array(crops), np.array(sources)
    raise BadInput(
        f"The photographs have too few sharp squares of {side} pixels with "
        f"{LEAST_CONTRAST:.0%} contrast. Give larger ones, with more texture."
    )


def chart_crops(count: int, margin_px: int, rng: np.random.Generator) -> Array:
    """Speckle and chequers, as on focus targets. Their spectra are like nothing in a photograph."""
    side, crops = PATCH_PX + 2 * margin_px, []
    for _ in range(count):
        chequered = rng.random() < 0.25
        cell_px = rng.integers(3, 25) if chequered else rng.choice([1, 1, 1, 2, 3, 4, 6, 8])
        rows, columns = np.ogrid[:side, :side]
        cells = (rows + columns) % 2 if chequered else rng.random((side, side))
        down, across = (np.arange(side) + rng.integers(cell_px, size=(2, 1))) // cell_px
        shades = (cells.round() if rng.random() < 0.3 else cells)[down[:, None], across]
        dark, bright = rng.uniform(0, 0.3), rng.uniform(0.6, 1)
        crops.append(linear_from_srgb(dark + (bright - dark) * shades))
    return np.array(crops, np.float32)[..., None].repeat(3, axis=-1)


def inner(crops: Array, margin_px: int) -> Array:
    return crops[:, margin_px:-margin_px, margin_px:-margin_px]


def contrast(grey: Array) -> float:
    return float(grey.std() / (grey.mean() + 1e-12))


def sharpness(grey: Array) -> float:
    """Squared differences over 1 px against those over 4: 1/4 for a step, 1/16 for a slope."""
    near, far = (
        np.square(grey[lag:] - grey[:-lag]).sum() + np.square(grey[:, lag:] - grey[:, :-lag]).sum()
        for lag in (1, 4)
    )
    return float(near / (far + 1e-12))
