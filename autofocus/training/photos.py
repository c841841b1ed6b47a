"""Photographs as scenes."""

from math import ceil
from pathlib import Path

import numpy as np
from PIL import Image

from autofocus.arrays import Array
from autofocus.errors import BadInput
from autofocus.imagefiles.reader import read_picture
from autofocus.optics.colour import linear_from_srgb

SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp")

MOST_PHOTOS = 150
"""Each takes 8 MB. A larger folder is sampled evenly."""

LONGEST_SIDE_PX = 1024
"""Larger photographs are shrunk, which also shrinks the blur of the lens that took them."""


def load_photos(folder: Path | str) -> list[Array]:
    """The pictures in a flat folder, in name order, as linear RGB float32 from 0 to 1."""
    folder = Path(folder)
    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder. Give a folder of sharp photographs.")
    paths = sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in SUFFIXES and not path.name.startswith(".")
    )
    if not paths:
        raise BadInput(
            f"{folder} holds no photographs ({', '.join(SUFFIXES)}). "
            "Give the folder that holds the files themselves."
        )
    return [load_photo(path) for path in paths[:: ceil(len(paths) / MOST_PHOTOS)]]


def load_photo(path: Path) -> Array:
    picture = read_picture(path)
    if picture.is_mosaic:
        raise BadInput(f"{path} is a raw file. Develop it into an sRGB picture first.")
    white = np.iinfo(picture.pixels.dtype).max
    linear = linear_from_srgb(np.arange(white + 1, dtype=np.float32) / white)[picture.pixels]
    linear = linear if linear.ndim == 3 else np.dstack([linear] * 3)
    return shrink(linear, min(1.0, LONGEST_SIDE_PX / max(linear.shape)))


def shrink(linear_rgb: Array, scale: float) -> Array:
    if scale == 1:
        return linear_rgb
    height, width = (max(1, round(side * scale)) for side in linear_rgb.shape[:2])
    planes = [
        Image.fromarray(linear_rgb[..., channel]).resize((width, height), Image.Resampling.LANCZOS)
        for channel in range(3)
    ]
    return np.dstack([np.asarray(plane) for plane in planes]).clip(0, 1)
