"""From the levels of patches to planes of light."""

from functools import cache

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.layout import PATCH_PX
from autofocus.optics.colour import LUMA_WEIGHTS
from autofocus.optics.sensor import mosaic

_SITES = np.array([mosaic(np.tile(one, (PATCH_PX, PATCH_PX, 1))) for one in np.eye(3)], np.float32)
_SITE_WEIGHTS = (_SITES / _SITES.mean(axis=(1, 2), keepdims=True)).reshape(3, -1)
"""For red, green and blue: 0 off the colour's photosites, and on them enough to keep its mean."""

Weights = tuple[float, ...]
"""For red, green and blue."""

_GREEN: Weights = (0, 1, 0)
_LUMA: Weights = tuple(LUMA_WEIGHTS.tolist())


class Light:
    """A lens blurs light and not its encoding, so developed levels are squared.

    That undoes a tone curve well enough to learn from, and is much quicker than a table.
    """

    def __init__(self, pixels: Array, is_mosaic: bool) -> None:
        self.is_mosaic = is_mosaic
        self.step_px = 2 if is_mosaic else 1
        """The distance between samples of one colour."""
        self.luminance = _GREEN if is_mosaic else _LUMA
        """The weights that mix luminance."""
        self._light = pixels.astype(np.float32)
        self._white = 256**pixels.itemsize - 1
        if not is_mosaic:
            np.square(self._light, out=self._light)
            self._white *= self._white

    def mix(self, weights: Weights) -> Array:
        """A weighted sum of red, green and blue, each from 0 to 1.

        In a mosaic, each colour is 0 between its own photosites.
        """
        if self.is_mosaic:
            return np.asarray(self._light * _by_site(weights, self._white))
        scaled = _by_channel((weights,), self._white, self._light.ndim == 3, 1)[0]
        if self._light.ndim == 3:
            return np.asarray(self._light * scaled)
        # A product for each patch is four times quicker than one tall product.
        mixed = self._light.reshape(len(self._light), -1, 3) @ scaled
        return np.asarray(mixed).reshape(-1, PATCH_PX, PATCH_PX)

    def mix_halved(self, axes: tuple[Weights, ...]) -> Array:
        """For developed patches: planes for each set of weights, averaged over 2x2 cells."""
        rows = self._light[:, ::2] + self._light[:, 1::2]
        by_pair = _by_channel(axes, 4 * self._white, rows.ndim == 3, 2)
        pairs = rows.reshape(len(rows), -1, by_pair.shape[1])
        side = PATCH_PX // 2
        return np.asarray(pairs @ by_pair[:, None, :, None]).reshape(len(axes), -1, side, side)


@cache
def _by_site(weights: Weights, white: int) -> Array:
    scaled = np.divide(weights, white).astype(np.float32)
    return np.asarray(scaled @ _SITE_WEIGHTS).reshape(PATCH_PX, PATCH_PX)


@cache
def _by_channel(axes: tuple[Weights, ...], white: int, is_grey: bool, pixels: int) -> Array:
    """A row for each axis, that weighs the levels of so many pixels side by side."""
    weights = np.sum(axes, axis=1, keepdims=True) if is_grey else np.array(axes)
    return np.tile(weights / white, pixels).astype(np.float32)
