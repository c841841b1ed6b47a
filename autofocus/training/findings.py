"""Every figure that Burge & Geisler 2012 report, measured for our estimators."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from autofocus.arrays import Array
from autofocus.errors import BadInput
from autofocus.estimation.estimator import Estimator
from autofocus.profile.schema import Profile
from autofocus.training.evaluation import Accuracy, Outcome, Trials, optics_of
from autofocus.training.replica import Replica, load_replicas

STEPS = 5
_POOLED_SIDES_PX = (128, 192)
_CHOSEN_CONTRAST = 0.14
"""The paper's two photographers never chose to focus on less (section 2.1)."""

Figures = dict[str, float | str]

PAPER: Figures = {
    "half_width_68": 0.04,
    "sign_accuracy": 0.784,
    "sign_accuracy_with_blue": 0.802,
    "sign_accuracy_by_total_power": 0.553,
    "half_width_68_at_4x_noise": "the same",
    "sign_accuracy_at_4x_noise": "the same",
    "half_width_68_by_expected_magnitude": 0.04,
    "half_width_68_by_map": "similar",
    "half_width_68_at_trained_levels": 0.04,
    "half_width_68_at_untrained_levels": "similar",
    "half_width_68_on_training_set": "the same",
    "sign_accuracy_on_training_set": "the same",
}


@dataclass(frozen=True)
class Findings:
    """`ours` is the estimator under test, and `protocols` are the paper's, for a raw profile."""

    trials: Trials
    outcome: Outcome
    ours: Figures
    protocols: dict[str, Figures]

    @classmethod
    def measure(
        cls,
        estimator: Estimator,
        photos: Sequence[Array],
        count: int,
        seed: int,
        tick: Callable[[], None] = lambda: None,
    ) -> Self:
        """`tick` is called `STEPS` times."""
        if not (10 <= count <= 5000 and seed >= 0):
            raise BadInput("Test on 10 to 5,000 patches, with a seed of 0 or more.")
        profile, renderer = estimator.profile, optics_of(estimator.profile)
        replicas = load_replicas(profile)
        trials = Trials.render(renderer, photos, count, seed=seed)
        tick()
        noisy = Trials.render(renderer, photos, count, seed=seed, noise_gain=4)
        tick()
        outcome = trials.outcome(estimator)
        ours = _figures(trials, outcome, noisy.outcome(estimator))
        for side_px in _POOLED_SIDES_PX:
            if any(min(photo.shape[:2]) >= 2 * side_px for photo in photos):
                regions = Trials.render(renderer, photos, count // 4, seed=seed, side_px=side_px)
                ours |= _named(regions.outcome(estimator).accuracy(), f"in_{side_px}_px_regions")
            tick()
        protocols = {
            name: _replica_figures(replica, profile, trials, noisy)
            for name, replica in replicas.items()
        }
        tick()
        return cls(trials, outcome, ours, protocols)


def _figures(trials: Trials, outcome: Outcome, noisy: Outcome) -> Figures:
    overall = outcome.accuracy()
    figures: Figures = {
        "half_width_68": overall.half_width_68,
        "rmse": overall.rmse,
        "sign_accuracy": overall.sign_accuracy,
    }
    figures |= _named(noisy.accuracy(), "at_4x_noise")
    for name, magnitude in ("expected_magnitude", outcome.expected), ("map", outcome.most_probable):
        accuracy = replace(outcome, magnitude=magnitude).accuracy()
        figures[f"half_width_68_by_{name}"] = accuracy.half_width_68
        figures[f"rmse_by_{name}"] = accuracy.rmse
    figures |= _named(outcome.accuracy(slice(0, None, 2)), "at_trained_levels")
    figures |= _named(outcome.accuracy(slice(1, None, 2)), "at_untrained_levels")
    if (chosen := trials.contrast >= _CHOSEN_CONTRAST).any():
        figures |= _named(outcome.accuracy(squares=chosen), "above_14_percent_contrast")
    return figures


def _replica_figures(replica: Replica, profile: Profile, trials: Trials, noisy: Trials) -> Figures:
    red_green, green_blue, total_power = (
        trials.outcome(Estimator(profile, method))
        for method in (replica.red_green, replica.green_blue, replica.total_power)
    )
    with_blue = replace(red_green, lpmr=red_green.lpmr + green_blue.lpmr)
    return (
        _figures(trials, red_green, noisy.outcome(Estimator(profile, replica.red_green)))
        | {"sign_accuracy_with_blue": with_blue.accuracy().sign_accuracy}
        | {"sign_accuracy_by_total_power": total_power.accuracy().sign_accuracy}
        | _named(replica.on_training_set, "on_training_set")
    )


def _named(accuracy: Accuracy, condition: str) -> Figures:
    return {
        f"half_width_68_{condition}": accuracy.half_width_68,
        f"sign_accuracy_{condition}": accuracy.sign_accuracy,
    }
