"""The method of Burge & Geisler 2012, section 2.4: AMA filters and Gaussian likelihoods."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.gaussians import Gaussians
from autofocus.estimation.patches import Patches
from autofocus.estimation.spectra import NYQUIST, basis, cross_power, rings, transform

RED_GREEN = np.eye(3)[:2]
GREEN_BLUE = np.eye(3)[1:]


def radial_power(patches: Patches, channels: Array) -> Array:
    """Patches by channels by rings: contrast, cosine window, power, radial average.

    Each row of `channels` holds weights for red, green and blue.
    """
    waves = basis(NYQUIST)
    blank = Patches(np.full_like(patches.pixels[:1], 255), patches.profile)
    powers = []
    for weights in channels:
        spectrum, uniform = (transform(each.mix(weights), waves) for each in (patches, blank))
        contrast = spectrum / (spectrum[:, :1, :1] + 1e-6) - uniform / uniform[0, 0, 0]
        powers.append(cross_power(contrast, contrast) @ rings(NYQUIST))
    return np.stack(powers, axis=1)


def stimuli(power: Array) -> Array:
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
        return {
            "levels_px": self.levels_px,
            "channels": self.channels,
            "filters": self.filters,
            "means": self.gaussians.means,
            "covariances": self.gaussians.covariances,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        gaussians = Gaussians(arrays["means"], arrays["covariances"])
        return cls(arrays["levels_px"], arrays["channels"], arrays["filters"], gaussians)
