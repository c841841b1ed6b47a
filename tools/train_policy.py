"""Train the shipped focus policy again, after `generic` or the controller's inputs have changed.

python -m tools.train_policy --data ../shared/data
"""

from pathlib import Path

import cyclopts
import numpy as np
from threadpoolctl import threadpool_limits

from autofocus.cli.output import progress
from autofocus.profile.store import SHIPPED
from autofocus.training.photos import load_photos
from autofocus.training.policy.fitting import fit_policy, untrained_policy
from autofocus.training.policy.library import build_library


def main(
    data: Path = Path("../shared/data"),
    batches: int = 48,
    rounds: int = 540,
    output: Path = SHIPPED / "policy.npz",
) -> None:
    """Learn from the training photographs and generated scenes alone."""
    rng = np.random.default_rng(0)
    with threadpool_limits(1):
        with progress("Rendering sweeps", batches) as advance:
            library = build_library(load_photos(data / "photos" / "train"), batches, advance)
        policy = untrained_policy(library, rng)
        with progress("Practising", rounds) as advance:
            fit_policy(policy, library, rounds, rng, advance)
    policy.save(output)


if __name__ == "__main__":
    cyclopts.run(main)
