"""What sweeps teach of real optics: trained on `cave_*` scenes, and tested on one left out.

python -m tools.bench_sweep_training --data ../shared/data
"""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import cyclopts
import numpy as np

from autofocus.camera.sweep import SweepCamera
from autofocus.cli.output import print_table, say
from autofocus.estimation.estimator import Estimator
from autofocus.focuser import Focuser
from autofocus.profile.store import load_profile
from autofocus.training.sweeps import train_from_sweeps
from tools.labelled_sweeps import Sweep, load_sweeps

# These two show nearly the same scene, so they are left out together.
_SAME_SCENE = {"cave_math": "cave_averywatch7"}


def signs(estimator: Estimator, sweeps: Sequence[Sweep]) -> Iterator[bool]:
    """Whether the sign is right, for each 128 px region 2 to 8 frames from its focus."""
    for sweep in sweeps:
        for index, path in enumerate(sweep.files):
            labels = [each for each in sweep.labels if 2 <= abs(each.sharpest - index) <= 8]
            if labels:
                estimate = estimator.estimate(path.read_bytes(), [each.region for each in labels])
                yield from estimate.sign == [np.sign(each.sharpest - index) for each in labels]


def runs(estimator: Estimator, sweeps: Sequence[Sweep]) -> Iterator[tuple[int, bool]]:
    """The moves and the success of each run of the sweep test."""
    for sweep in sweeps:
        for label in sweep.labels:
            for start in sweep.starts:
                camera = SweepCamera(sweep.folder, start)
                result = Focuser(camera, estimator, camera.motor).focus(label.region, timeout=60)
                yield result.moves, camera.index in label.in_focus


def main(data: Path = Path("../shared/data")) -> None:
    """Sign and moves on each `cave_*` scene, with a profile trained on the others."""
    scenes: dict[str, list[Sweep]] = {}
    for sweep in load_sweeps(data):
        if (name := sweep.folder.name).startswith("cave_"):
            scenes.setdefault(_SAME_SCENE.get(name, name), []).append(sweep)
    generic, results, slowest_s = Estimator.load("generic"), {}, 0.0
    for name, held in scenes.items():
        others = [sweep.folder for key in scenes if key != name for sweep in scenes[key]]
        with TemporaryDirectory() as folder:
            began_s = time.process_time()
            train_from_sweeps(load_profile("generic"), others, Path(folder))
            slowest_s = max(slowest_s, time.process_time() - began_s)
            trained = Estimator.load(folder)
        columns = signs(trained, held), runs(trained, held), runs(generic, held)
        results[name] = [np.array(list(column)) for column in columns]
    results["all"] = [np.concatenate(column) for column in zip(*results.values(), strict=True)]
    print_table(
        ["left out", "sign", "moves", "success", "generic's moves", "generic's success"],
        [
            [name, np.mean(right), *np.mean(ours, axis=0), *np.mean(theirs, axis=0)]
            for name, (right, ours, theirs) in results.items()
        ],
    )
    say(f"The longest training took {slowest_s:.0f} s of one core.")


if __name__ == "__main__":
    cyclopts.run(main)
