"""How far the picture slid between two frames, whatever focus did to it."""

import numpy as np

from autofocus.arrays import Array
from autofocus.control.cues import luminance, shrink_by_4

_BLOCK_PX = 8


def slide_px(before: Array, after: Array) -> float:
    """Between two thumbnails, in the frames' pixels, by least squares after Lucas & Kanade (1981).

    Breathing, blur and exposure are fitted too, so that none of them passes for motion.
    """
    if before.shape != after.shape:
        return 0.0
    mean = (before + after) / 2
    down, across = np.gradient(mean)
    rows, columns = (np.linspace(-1, 1, side) * side for side in mean.shape)
    breathing = down * rows[:, None] + across * columns
    blur = np.gradient(down, axis=0) + np.gradient(across, axis=1)
    terms = np.reshape([down, across, breathing, blur, mean, np.ones_like(mean)], (6, -1))
    shift = np.linalg.lstsq(terms.T, (after - before).ravel())[0][:2]
    return float(np.hypot(*shift) * _BLOCK_PX)


def thumbnail(pixels: Array) -> Array:
    """The frame in blocks so large that a few pixels of blur or motion change them linearly."""
    return shrink_by_4(luminance(pixels[::2, ::2]))
