"""From the levels of patches to planes of light."""

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.layout import PATCH_PX
from autofocus.optics.colour import LUMA_WEIGHTS
from autofocus.optics.sensor import mosaic

_SITES = np.array([mosaic(np.tile(one, (PATCH_PX, PATCH_PX, 1))) for one in np.eye(3)], np.float32)
_SITE_WEIGHTS = (_SITES / _SITES.mean(axis=(1, 2), keepdims=True)).reshape(3, -1)
"""For red, green and blue: 0 off the colour's photosites, and on them enough to keep its mean."""

_GREEN = np.array([0, 1, 0])


class Light:
    """A lens blurs light and not its encoding, so developed levels are squared.

    That undoes a tone curve well enough to learn from, and is much quicker than a table.
    """

    def __init__(self, pixels: Array, is_mosaic: bool) -> None:
        self.is_mosaic = is_mosaic
        self.step_px = 2 if is_mosaic else 1
        """The distance between samples of one colour."""
        self.luminance = _GREEN if is_mosaic else LUMA_WEIGHTS
        """The weights that mix luminance."""
        self._light = pixels.astype(np.float32)
        self._white = float(np.iinfo(pixels.dtype).max)
        if not is_mosaic:
            np.square(self._light, out=self._light)
            self._white *= self._white

    def mix(self, weights: Array) -> Array:
        """A weighted sum of red, green and blue, each from 0 to 1.

        In a mosaic, each colour is 0 between its own photosites.
        """
        weights = (weights / self._white).astype(np.float32)
        if self.is_mosaic:
            return np.asarray(self._light * (weights @ _SITE_WEIGHTS).reshape(PATCH_PX, PATCH_PX))
        if self._light.ndim == 3:
            return np.asarray(self._light * weights.sum())
        # A product for each patch is four times quicker than one tall product.
        mixed = self._light.reshape(len(self._light), -1, 3) @ weights
        return np.asarray(mixed).reshape(-1, PATCH_PX, PATCH_PX)

    def mix_halved(self, axes: Array) -> Array:
        """For developed patches: planes for each row of weights, averaged over 2x2 cells."""
        rows = self._light[:, ::2] + self._light[:, 1::2]
        weights = (axes if rows.ndim == 4 else axes.sum(axis=1, keepdims=True)) / (4 * self._white)
        by_pair = np.concatenate([weights, weights], axis=1, dtype=np.float32)
        pairs = rows.reshape(len(rows), -1, by_pair.shape[1])
        side = PATCH_PX // 2
        return np.asarray(pairs @ by_pair[:, None, :, None]).reshape(len(axes), -1, side, side)
