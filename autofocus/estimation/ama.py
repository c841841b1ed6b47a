"""The method of Burge & Geisler 2012, section 2.4: AMA filters and Gaussian likelihoods."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.gaussians import Gaussians
from autofocus.estimation.light import Light
from autofocus.estimation.patches import Patches
from autofocus.estimation.spectra import basis, cross_power, rings, transform

_FREQUENCIES = 32
RED_GREEN = np.eye(3)[:2]
GREEN_BLUE = np.eye(3)[1:]


def radial_power(patches: Patches, channels: Array) -> Array:
    """Patches by channels by rings: contrast, cosine window, power, radial average.

    Each row of `channels` holds weights for red, green and blue.
    """
    waves = basis(_FREQUENCIES)
    light = Light(patches.pixels, patches.is_mosaic)
    blank = Light(np.ones_like(patches.pixels[:1]), patches.is_mosaic)
    powers = []
    for weights in map(tuple, channels):
        spectrum, uniform = (transform(each.mix(weights), waves) for each in (light, blank))
        contrast = spectrum / (spectrum[:, :1, :1] + 1e-6) - uniform / uniform[0, 0, 0]
        powers.append(cross_power(contrast, contrast) @ rings(_FREQUENCIES))
    return np.stack(powers, axis=1)


def stimuli(power: Array) -> Array:
    """The paper does not say so, but on linear power the sign is no better than chance."""
    return np.log(power.reshape(len(power), -1) + 1e-12)


@dataclass(frozen=True)
class AmaMethod:
    levels_px: Array
    channels: Array
    filters: Array
    gaussians: Gaussians

    def responses(self, patches: Patches) -> Array:
        return np.asarray(stimuli(radial_power(patches, self.channels)) @ self.filters)

    def log_posterior(self, patches: Patches) -> Array:
        """Bayes' rule with a uniform prior."""
        return self.gaussians.log_likelihood(self.responses(patches))

    def to_arrays(self) -> dict[str, Array]:
        own = {"levels_px": self.levels_px, "channels": self.channels, "filters": self.filters}
        return own | self.gaussians.to_arrays()

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        gaussians = Gaussians.from_arrays(arrays)
        return cls(arrays["levels_px"], arrays["channels"], arrays["filters"], gaussians)
