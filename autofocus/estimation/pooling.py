"""From the patches of a region to one answer.

Multiplying posteriors would assume that a region has one depth. Real ones seldom do, and the
product then jumps between their depths from frame to frame. So blur is a weighted mean instead.
"""

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.posterior import Posterior

_DEPTH_SPREAD = 0.4
"""How much log(1 + blur) truly differs within a region: a limit on any one patch's say."""

_INDEPENDENCE = 0.5
"""n patches overlap and share a scene's quirks, so they count as only n to this power."""


class Pool:
    """A region hears its usable patches, or all of them if it has none."""

    def __init__(self, posterior: Posterior, usable: Array, counts: Array) -> None:
        """The rows of `posterior` are patches, region after region, `counts` to a region."""
        self._starts = counts.cumsum() - counts
        self.usable: Array = np.logical_or.reduceat(usable, self._starts)
        self._heard = (usable | ~self.usable.repeat(counts)).astype(float)
        sizes = np.log1p(np.abs(posterior.levels_px))
        variance = posterior.probabilities @ sizes**2 - (posterior.probabilities @ sizes) ** 2
        self._weights = self._heard / (variance + _DEPTH_SPREAD**2)

    def blur_px(self, of_patches: Array) -> Array:
        total = self._sum(self._weights * np.log1p(of_patches))
        return np.asarray(np.expm1(total / self._sum(self._weights)))

    def lpmr(self, of_patches: Array) -> Array:
        """0 for an unusable region, where any odds would be made of noise."""
        total = self._sum(self._heard * of_patches)
        return np.where(self.usable, total * self._sum(self._heard) ** (_INDEPENDENCE - 1), 0.0)

    def _sum(self, values: Array) -> Array:
        return np.asarray(np.add.reduceat(values, self._starts))
