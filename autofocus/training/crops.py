"""Random squares of sharp scenes."""

from collections.abc import Sequence

import numpy as np

from autofocus.arrays import Array
from autofocus.errors import BadInput
from autofocus.estimation.layout import PATCH_PX
from autofocus.optics.colour import LUMA_WEIGHTS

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
