"""Why AMA trained at the paper's 15 levels fails between them, and what does not cure it.

python -m tools.study_ama --data ../shared/data
"""

from dataclasses import dataclass
from pathlib import Path

import cyclopts
import numpy as np
from scipy.interpolate import CubicSpline, interp1d

from autofocus.arrays import Array
from autofocus.cli.output import print_table
from autofocus.estimation.ama import RED_GREEN, stimuli
from autofocus.estimation.gaussians import Gaussians
from autofocus.estimation.posterior import Posterior
from autofocus.profile.store import load_profile
from autofocus.training.ama import (
    Decoder,
    ResponseNoise,
    Task,
    full_decoder,
    gauss_decoder,
    learn_filters,
)
from autofocus.training.ama_method import NOISE, labelled_power
from autofocus.training.evaluation import PATCHES, Outcome, Trials
from autofocus.training.photos import load_photos


@dataclass(frozen=True)
class Variant:
    """`threshold` is added to every power, which hides whatever lies below it."""

    level_step: int = 2
    patches: int = PATCHES
    rings: int = 31
    threshold: float = 0.0
    response_variance: float = NOISE.var0
    decoder: Decoder = gauss_decoder
    interpolated: bool = False

    def stimuli(self, power: Array) -> Array:
        kept = power[..., : self.rings] + self.threshold
        return stimuli(kept.reshape(-1, *kept.shape[2:])).astype(float)

    def outcome(self, training: Array, test: Array, levels: Array) -> Outcome:
        """The powers are levels by patches by channels by rings."""
        known = levels[:: self.level_step]
        task = Task(
            self.stimuli(training[:: self.level_step, : self.patches]),
            np.arange(len(known)).repeat(self.patches),
            ResponseNoise(var0=self.response_variance),
            self.decoder,
        )
        filters = learn_filters(task, iterations=40)
        gaussians = Gaussians.fit(task.stimuli @ filters, task.labels, self.response_variance)
        if self.interpolated:
            means = CubicSpline(known, gaussians.means)(levels)
            covariances = interp1d(known, gaussians.covariances, axis=0)(levels)
            gaussians, known = Gaussians(means, covariances), levels
        posterior = Posterior(known, gaussians.log_likelihood(self.stimuli(test) @ filters))
        expected, most_probable, lpmr = (
            each.reshape(test.shape[:2])
            for each in (posterior.expected_blur_px, posterior.map_blur_px, posterior.lpmr)
        )
        return Outcome(levels, expected, expected, most_probable, lpmr)


VARIANTS = {
    "15 levels": Variant(),
    "Gaussians interpolated": Variant(interpolated=True),
    "noise threshold": Variant(threshold=1e-7),
    "noisy responses": Variant(response_variance=2),
    "rings to 8 cycles only": Variant(rings=8),
    "full AMA, 150 patches": Variant(patches=150, response_variance=0.1, decoder=full_decoder),
    "29 levels": Variant(level_step=1),
}


def main(*, data: Path = Path("../shared/data")) -> None:
    """Precision in dioptres, and sign: at all levels, at the paper's 15, and between them."""
    profile = load_profile("d700-sigma50-raw")
    powers = []
    for folder in "train", "test":
        trials = Trials.render(profile.renderer(), load_photos(data / "photos" / folder))
        power = labelled_power(trials, profile, RED_GREEN)[0]
        powers.append(power.reshape(-1, PATCHES, *power.shape[1:]))
    rows = []
    for name, variant in VARIANTS.items():
        outcome = variant.outcome(powers[0], powers[1], trials.levels_dioptres)
        scores = (outcome.accuracy(each) for each in (np.s_[:], np.s_[::2], np.s_[1::2]))
        rows.append([name, *(f"{s.half_width_68:.3f}, {s.sign_accuracy:.1%}" for s in scores)])
    print_table(["", "all levels", "the paper's 15", "between them"], rows)


if __name__ == "__main__":
    cyclopts.run(main)
