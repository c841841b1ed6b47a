"""All six estimators side by side: on simulated patches, for time, and on real focus sweeps.

python -m tools.compare_methods --data ../shared/data
"""

import time
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

import cyclopts
import numpy as np
from threadpoolctl import threadpool_limits

from autofocus.arrays import Array
from autofocus.cli.output import print_table, say
from autofocus.estimation.ama import RED_GREEN, AmaMethod, stimuli
from autofocus.estimation.estimator import Estimator
from autofocus.estimation.gaussians import Gaussians
from autofocus.estimation.method import METHODS
from autofocus.optics.textures import generated_scene
from autofocus.profile.store import load_profile
from autofocus.training.ama import Task, learn_filters
from autofocus.training.ama_method import labelled_power
from autofocus.training.evaluation import Trials
from autofocus.training.photos import load_photos
from tools.labelled_sweeps import Sweep, load_sweeps

RAW, LIVE_VIEW = "d700-sigma50-raw", "d700-sigma50"
FILTERS = 8


def sweep_score(estimator: Estimator, sweeps: Sequence[Sweep]) -> float:
    """The share of labelled regions whose least blurred frame is one of those in focus."""
    hits = []
    for sweep in sweeps:
        regions = [label.region for label in sweep.labels]
        blurs = [estimator.estimate(path.read_bytes(), regions).blur for path in sweep.files]
        pairs = zip(np.argmin(blurs, axis=0), sweep.labels, strict=True)
        hits += [frame in label.in_focus for frame, label in pairs]
    return float(np.mean(hits))


def frame_ms(estimator: Estimator, jpeg: bytes) -> float:
    """The least processor time, of nine runs, from a JPEG to 60 estimates."""
    times = []
    for _ in range(9):
        start = time.process_time()
        estimator.estimate(jpeg)
        times.append(time.process_time() - start)
    return 1000 * min(times)


def sqfa_filters(task: Task) -> Array:
    """With the library's defaults, on whitened stimuli, as our own learner has them."""
    import sqfa
    import torch

    variances, axes = np.linalg.eigh(np.cov(task.stimuli.T))
    whitener = axes / np.sqrt(variances)
    whitened = torch.tensor((task.stimuli - task.stimuli.mean(axis=0)) @ whitener).float()
    torch.manual_seed(0)
    model = sqfa.model.SQFA(n_dim=len(whitener), n_filters=FILTERS, feature_noise=1e-4)
    model.fit(X=whitened, y=torch.tensor(task.labels), show_progress=False)
    return np.asarray(whitener @ model.filters.detach().numpy().T)


def compare_learners(photos: Sequence[Array], test: Trials) -> None:
    """The same stimuli and the same Gaussian read-out, so that only the filters differ."""
    profile = load_profile(RAW)
    train = Trials.render(test.renderer, photos)
    power, labels, levels_px = labelled_power(train, profile, RED_GREEN)
    task, table = Task(stimuli(power), labels), []
    learners: dict[str, Callable[[Task], Array]] = {
        "AMA-Gauss": learn_filters,
        "sqfa": sqfa_filters,
    }
    for name, learn in learners.items():
        start = time.process_time()
        filters = learn(task)
        seconds = time.process_time() - start
        gaussians = Gaussians.fit(task.stimuli @ filters, task.labels)
        estimator = Estimator(profile, AmaMethod(levels_px, RED_GREEN, filters, gaussians))
        score = test.outcome(estimator).accuracy()
        table.append(
            [
                name,
                f"{score.half_width_68:.3f}",
                f"{score.rmse:.3f}",
                f"{score.sign_accuracy:.1%}",
                f"{seconds:.0f}",
            ]
        )
    print_table(["learner", "raw precision (D)", "RMSE", "sign", "learning (s)"], table)


def compare_methods(tests: dict[str, Trials], sweeps: Sequence[Sweep]) -> None:
    rng = np.random.default_rng(0)
    live_view = tests[LIVE_VIEW].renderer
    jpeg = live_view.jpeg(live_view.blur(generated_scene(rng, 426, 640, "leaves"), 0.2), rng)
    table = []
    for method in METHODS:
        row: list[str] = [method]
        for profile, trials in tests.items():
            score = trials.outcome(Estimator.load(profile, method)).accuracy()
            row += [f"{score.half_width_68:.3f}", f"{score.rmse:.3f}"]
        row.append(f"{sweep_score(Estimator.load('generic', method), sweeps):.1%}")
        table.append([*row, f"{frame_ms(Estimator.load(LIVE_VIEW, method), jpeg):.1f}"])
    columns = ["raw precision (D)", "RMSE", "Live View precision (D)", "RMSE"]
    print_table(["method", *columns, "real sweeps", "ms a frame"], table)


def main(data: Path = Path("../shared/data"), patches: int = 200, methods: bool = True) -> None:
    """Compare the methods on PATCHES test patches a level, then sqfa if it is installed."""
    photos = load_photos(data / "photos" / "test")
    tests = {
        name: Trials.render(load_profile(name).renderer(), photos, patches)
        for name in (RAW, LIVE_VIEW)
    }
    with threadpool_limits(1):
        if methods:
            compare_methods(tests, load_sweeps(data))
        if find_spec("sqfa"):
            compare_learners(load_photos(data / "photos" / "train"), tests[RAW])
        else:
            say("sqfa is not installed, so the filter learners were not compared.")


if __name__ == "__main__":
    cyclopts.run(main)
