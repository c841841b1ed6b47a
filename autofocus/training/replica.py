"""The estimators of Burge & Geisler 2012, trained as they were: on 400 patches at fixed levels."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.ama import GREEN_BLUE, RED_GREEN, AmaMethod, radial_power
from autofocus.estimation.estimator import Estimator
from autofocus.estimation.gaussians import Gaussians
from autofocus.estimation.patches import Patches
from autofocus.estimation.trained import load_arrays, nested, part, save_arrays
from autofocus.profile.schema import Profile
from autofocus.training.ama_method import fit_ama, labelled_power
from autofocus.training.evaluation import Accuracy, Trials

PROTOCOLS = {"15_levels": slice(None, None, 2), "29_levels": slice(None)}
"""Which of the test's levels each is trained on. The first is the paper's."""

_FILE = "paper"


@dataclass(frozen=True)
class TotalPower:
    """The paper's control (section 3): Bayes' rule on the total power in red and in green."""

    levels_px: Array
    gaussians: Gaussians

    def log_posterior(self, patches: Patches) -> Array:
        return self.gaussians.log_likelihood(_log_totals(radial_power(patches, RED_GREEN)))


def _log_totals(power: Array) -> Array:
    """A ring's area grows with its radius."""
    return np.asarray(np.log(power @ np.arange(1, power.shape[-1] + 1) + 1e-12))


@dataclass(frozen=True)
class Replica:
    red_green: AmaMethod
    green_blue: AmaMethod
    total_power: TotalPower
    on_training_set: Accuracy

    @classmethod
    def train(cls, profile: Profile, trials: Trials, levels: slice) -> Self:
        power, labels, levels_px = labelled_power(trials.at(levels), profile, np.eye(3))
        red_green = fit_ama(power[:, :2], labels, levels_px, RED_GREEN)
        return cls(
            red_green,
            fit_ama(power[:, 1:], labels, levels_px, GREEN_BLUE),
            TotalPower(levels_px, Gaussians.fit(_log_totals(power[:, :2]), labels, 1e-6)),
            trials.outcome(Estimator(profile, red_green)).accuracy(),
        )

    def to_arrays(self) -> dict[str, Array]:
        return nested(
            red_green=self.red_green.to_arrays(),
            green_blue=self.green_blue.to_arrays(),
            total=self.total_power.gaussians.to_arrays(),
        ) | {"on_training_set": np.array(astuple(self.on_training_set))}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        red_green = AmaMethod.from_arrays(part(arrays, "red_green"))
        return cls(
            red_green,
            AmaMethod.from_arrays(part(arrays, "green_blue")),
            TotalPower(red_green.levels_px, Gaussians.from_arrays(part(arrays, "total"))),
            Accuracy(*arrays["on_training_set"].tolist()),
        )


def train_replicas(
    profile: Profile, pictures: Sequence[Array], count: int, seed: int
) -> dict[str, Replica]:
    trials = Trials.render(profile.renderer(), pictures, count, seed=seed)
    return {name: Replica.train(profile, trials, levels) for name, levels in PROTOCOLS.items()}


def save_replicas(profile: Profile, replicas: Mapping[str, Replica]) -> None:
    arrays = nested(**{name: replica.to_arrays() for name, replica in replicas.items()})
    save_arrays(profile, _FILE, arrays)


def load_replicas(profile: Profile) -> dict[str, Replica]:
    """Only raw profiles have them."""
    if profile.input != "raw":
        return {}
    return load_arrays(
        profile,
        _FILE,
        lambda arrays: {name: Replica.from_arrays(part(arrays, name)) for name in PROTOCOLS},
    )
