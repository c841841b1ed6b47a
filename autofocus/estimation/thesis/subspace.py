"""Martinello & Favaro: patches with the same blur lie in the same subspace."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from autofocus.arrays import Array
from autofocus.estimation.layout import PATCH_PX
from autofocus.estimation.thesis.blurs import Blurs, middle, sharp_scenes

_SAMPLES = 32
"""Patches are resampled to this many a side. Finer detail is mostly noise, and in no subspace."""
_WINDOW = 16
_STRIDE = 4
_NEGLIGIBLE = 0.05
"""A singular value under this share of the sharp scenes' smallest counts as 0."""
_FLOOR = 1e-20


class Subspace:
    """The energy outside each level's subspace, normalised for the subspace's rank.

    A larger subspace always leaves less outside. So, as in probabilistic PCA, the energy outside
    and the whitened energy inside are averaged geometrically, each weighed by its dimensions.
    """

    def __init__(self, blurs: Blurs) -> None:
        decompositions = [_decompose(blurs, size) for size in blurs.levels_dioptres]
        threshold = _NEGLIGIBLE**2 * decompositions[0][0].min()
        self._levels = []
        for powers, vectors in decompositions:
            inside = powers > threshold
            # Whitening keeps volume, so that levels compare.
            gains = np.exp(np.log(powers[inside]).mean()) / powers[inside]
            whitener = vectors[:, inside] * np.sqrt(gains)
            self._levels.append(
                (vectors[:, ~inside].astype(np.float32), whitener.astype(np.float32))
            )

    def __call__(self, contrast: Array) -> Array:
        """Equation 4.20's projector is U0 U0', so the energy that it leaves is that of U0' g."""
        windows = _windows(contrast)

        def weighed_log_energy(basis: Array) -> Array:
            energy = np.square(windows @ basis).reshape(len(contrast), -1).mean(axis=1)
            return np.asarray(basis.shape[1] / len(basis) * np.log(energy + _FLOOR))

        logs = [
            sum(weighed_log_energy(basis) for basis in bases if basis.size)
            for bases in self._levels
        ]
        return np.asarray(np.exp(np.array(logs)).T)


def _decompose(blurs: Blurs, defocus_dioptres: float) -> tuple[Array, Array]:
    """Equation 4.19's squared singular values and left vectors, from its small Gram matrix."""
    blurred = _windows(middle(blurs.renderer.blur(sharp_scenes(), defocus_dioptres))[..., 0])
    powers, vectors = np.linalg.eigh(blurred.T @ blurred.astype(float))
    return powers, vectors


def _windows(planes: Array) -> Array:
    """One row for each window of each plane."""
    shrink = fft.idct(fft.dct(np.eye(PATCH_PX, dtype=np.float32), axis=0)[:_SAMPLES], axis=0)
    windows = sliding_window_view(shrink @ planes @ shrink.T, (_WINDOW, _WINDOW), axis=(1, 2))
    return windows[:, ::_STRIDE, ::_STRIDE].reshape(-1, _WINDOW**2)
