"""After Lin et al.: a blurred patch holds only noise where the blur's transfer is near zero.

The thesis's equation 4.18 was not available. This filter is rebuilt from its principle.
"""

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.thesis.blurs import Blurs
from autofocus.estimation.thesis.spectra import Band

_EPSILON = 1e-4
_HIGHEST_CYCLES_PER_PX = 0.2
_NOISE_QUANTILE = 0.1
_MOST_REMOVED = 0.9
"""The noise floor is an estimate, and must not take an energy to 0."""


class Support:
    """The energy that eps / (|H_d|^2 + eps) passes, over what it passes of a sharp scene."""

    def __init__(self, blurs: Blurs) -> None:
        self._band = Band(blurs, _HIGHEST_CYCLES_PER_PX)
        filters = _EPSILON / (self._band.blurred + _EPSILON)
        self._filters = (filters / filters.sum(axis=1, keepdims=True)).T.astype(np.float32)

    def __call__(self, contrast: Array) -> Array:
        power = self._band.power(contrast)
        energy = power @ self._filters
        floor = np.quantile(power / self._band.noise, _NOISE_QUANTILE, axis=1, keepdims=True)
        return np.asarray(
            energy - np.minimum(floor * (self._band.noise @ self._filters), _MOST_REMOVED * energy)
        )
