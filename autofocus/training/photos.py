"""Photographs as scenes."""

from pathlib import Path

import numpy as np
from PIL import Image

from autofocus.arrays import Array
from autofocus.camera.sweep import IMAGE_SUFFIXES
from autofocus.errors import BadInput
from autofocus.imagefiles.reader import read_picture
from autofocus.optics.colour import linear_from_srgb

MOST_PHOTOS = 250
"""A larger folder is sampled evenly."""

MOST_PIXELS = 56_000_000
"""In all the photographs together. At the three sizes that training holds, they fill 1.5 GB."""

LONGEST_SIDE_PX = 1024
"""Larger photographs are shrunk, which also shrinks the blur of the lens that took them."""


def load_photos(folder: Path | str) -> list[Array]:
    """The pictures in a flat folder, in name order. Many are shrunk more than few."""
    folder = Path(folder)
    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder. Give a folder of sharp photographs.")
    paths = sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in IMAGE_SUFFIXES and path.name[0] != "." and path.is_file()
    )
    if not paths:
        raise BadInput(
            f"{folder} holds no photographs ({', '.join(IMAGE_SUFFIXES)}). "
            "Give the folder that holds the files themselves."
        )
    count = min(len(paths), MOST_PHOTOS)
    chosen = (paths[number * len(paths) // count] for number in range(count))
    return [load_photo(path, MOST_PIXELS / count) for path in chosen]


def load_photo(path: Path, most_pixels: float = MOST_PIXELS) -> Array:
    """Linear RGB float32 from 0 to 1."""
    picture = read_picture(path)
    if picture.is_mosaic:
        raise BadInput(f"{path} is a raw file. Develop it into an sRGB picture first.")
    pixels, white = np.atleast_3d(picture.pixels), np.iinfo(picture.pixels.dtype).max
    to_linear = linear_from_srgb(np.arange(white + 1, dtype=np.float32) / white)
    height, width = pixels.shape[:2]
    scale = min(1.0, LONGEST_SIDE_PX / max(height, width), (most_pixels / height / width) ** 0.5)
    # One plane at a time, since each may fill a gigabyte.
    planes = [shrink(to_linear[plane], scale) for plane in np.dsplit(pixels, pixels.shape[2])]
    return np.dstack(planes if len(planes) == 3 else planes * 3)


def shrink(linear: Array, scale: float) -> Array:
    """`linear` is rows by columns by channels."""
    if scale == 1:
        return linear
    height, width = (max(1, round(side * scale)) for side in linear.shape[:2])
    planes = [
        Image.fromarray(plane).resize((width, height), Image.Resampling.LANCZOS)
        for plane in np.moveaxis(linear, -1, 0)
    ]
    return np.dstack([np.asarray(plane) for plane in planes]).clip(0, 1)
