"""The `best` method: learnt filters on flattened spectra, read out by two small networks."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from autofocus.arrays import Array
from autofocus.errors import BadProfile
from autofocus.estimation.features import colour_features, luminance_features
from autofocus.estimation.network import Network
from autofocus.estimation.patches import Patches
from autofocus.estimation.posterior import Posterior
from autofocus.estimation.trained import load_arrays, nested, part
from autofocus.profile.schema import Profile
from autofocus.profile.store import training_command

SIZES_PX = (8 * np.sinh(np.linspace(0, np.arcsinh(40 / 8), 72))).astype(np.float32)
"""Blur diameters, a quarter of a pixel apart near focus. The last stands for any larger one too."""


@dataclass(frozen=True)
class Readout:
    """`size` gives a logit for each of `SIZES_PX`, and `sign` the log odds of positive defocus."""

    size: Network
    sign: Network | None = None

    @cached_property
    def levels_px(self) -> Array:
        return np.concatenate([-SIZES_PX[:0:-1], SIZES_PX]) if self.sign else SIZES_PX

    def log_posterior(self, patches: Patches) -> Array:
        luminance = luminance_features(patches.flattened)
        sizes = self.size(luminance)
        if self.sign is None:
            return sizes
        log_odds = self.sign(sign_inputs(luminance, colour_features(patches.flattened), sizes))
        negative, positive = (sizes[:, 1:] - np.logaddexp(0, s * log_odds) for s in (1, -1))
        return np.hstack([negative[:, ::-1], sizes[:, :1], positive])

    def to_arrays(self) -> dict[str, Array]:
        return nested(size=self.size.to_arrays(), sign=self.sign.to_arrays() if self.sign else {})

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        size, sign = (Network.from_arrays(part(arrays, name)) for name in ("size", "sign"))
        if not size.weights:
            raise KeyError("size_weight_0")
        return cls(size, sign if sign.weights else None)


def load_readout(profile: Profile) -> Readout:
    """`sign_known` may be switched off after training, but switching it on teaches nothing."""
    readout = load_arrays(profile, "best", Readout.from_arrays)
    if profile.sign_known and readout.sign is None:
        raise BadProfile(
            f"The profile {profile.name} says sign_known, but its filters were trained with no "
            f"sign. Set it to false, or retrain them: {training_command(profile)}"
        )
    return readout if profile.sign_known else Readout(readout.size)


def sign_inputs(luminance: Array, colour: Array, size_logits: Array) -> Array:
    """The rings that carry the cue depend on the blur, so its coarse distribution goes in too."""
    below = Posterior(SIZES_PX, size_logits).probabilities.cumsum(axis=1)
    return np.hstack([luminance, colour, below[:, 2:-1:4]])
