"""Moves and seconds to focus, beside the contrast searches, on the same cases.

python -m tools.bench_focus --data ../shared/data --plot docs/images/success-against-moves.png
"""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cyclopts
import numpy as np
from threadpoolctl import threadpool_limits

from autofocus.arrays import Array
from autofocus.cli.output import say
from autofocus.control.controller import Outcome
from autofocus.control.relay import Relay
from autofocus.control.routine import Look, Routine
from autofocus.focuser import Focuser
from autofocus.plots import new_figure, save_figure
from autofocus.region import Region
from autofocus.simulation.camera import SimulatedCamera
from tools.focus_cases import Trial, d700_trials, sweep_trials, two_surface_trials
from tools.focus_contenders import PRODUCT, Run, products, rival_settings

CASES: dict[str, Callable[[Path, int], Iterator[Trial]]] = {
    "sweeps": lambda data, _: sweep_trials(data),
    "sweeps-learnt": lambda data, _: sweep_trials(data, learnt=True),
    "sweeps-backlash": lambda data, _: sweep_trials(data, backlash=0.06),
    "d700": d700_trials,
    "d700-unhomed": partial(d700_trials, homed=False),
    "d700-dim": partial(d700_trials, light=1 / 16),
    "d700-shaking": partial(d700_trials, shake_px=2.0),
    "d700-two-surfaces": two_surface_trials,
}
_UNRIVALLED = ("sweeps-learnt", "d700-two-surfaces")
"""A contrast search learns nothing, and has no wish for the nearer surface."""
_HEADINGS = (
    "Search",
    "Success, %",
    "Moves",
    "Frames",
    "Reversals",
    "Travel",
    "Error",
    "Seconds",
    "False",
)
_RELIABLE = 0.98


@dataclass(frozen=True)
class Score:
    name: str
    setting: str
    runs: list[Run]

    def mean(self, field: str) -> float:
        return float(np.mean([getattr(run, field) for run in self.runs]))

    def interval(self, field: str) -> Array:
        """95%, by resampling whole subjects."""
        _, subjects = np.unique([run.subject for run in self.runs], return_inverse=True)
        means = np.bincount(subjects, [getattr(run, field) for run in self.runs]) / np.bincount(
            subjects
        )
        resampled = np.random.default_rng(0).choice(means, (2000, len(means))).mean(axis=1)
        return np.asarray(np.quantile(resampled, [0.025, 0.975]))

    def row(self) -> str:
        def bounded(field: str, digits: int, scale: float = 1) -> str:
            low, high = scale * self.interval(field)
            return f"{scale * self.mean(field):.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"

        cells = [
            f"{self.name}, {self.setting}".rstrip(", "),
            bounded("success", 1, 100),
            bounded("moves", 2),
            *(f"{self.mean(field):.2f}" for field in ("frames", "reversals", "travel")),
            f"{self.mean('error'):.3f}",
            bounded("seconds", 3),
            f"{sum(run.falsely_focused for run in self.runs)} of {len(self.runs)}",
        ]
        return f"| {' | '.join(cells)} |"


def main(
    *cases: str,
    data: Path = Path("../shared/data"),
    runs: int = 150,
    rivals: bool = True,
    plot: Path | None = None,
) -> None:
    """Print a table for each case, or for all. `runs` is the number in each simulated case."""
    chosen = cases or tuple(CASES)
    with ProcessPoolExecutor(2) as pool:
        results = pool.map(partial(score_case, data=data, runs=runs, rivals=rivals), chosen)
        for case, scores in zip(chosen, results, strict=True):
            say(f"\n## {case}\n")
            say(f"| {' | '.join(_HEADINGS)} |")
            say("|---" * len(_HEADINGS) + "|")
            for score in _shown(scores):
                say(score.row())
            if plot and case == "sweeps":
                _plot(scores, plot)
    move_ms, verdict_ms = _decision_ms()
    say(f"\nDeciding a move takes {move_ms:.2f} ms, and the verdict {verdict_ms:.2f} ms.")


def score_case(case: str, data: Path, runs: int, rivals: bool) -> list[Score]:
    contenders = products(
        curve=rivals and case == "sweeps", ablations=rivals and case in ("sweeps", "d700")
    )
    if rivals and case not in _UNRIVALLED:
        contenders += rival_settings(fine=case.startswith("d700"))
    with threadpool_limits(1):
        table = [[each.run(trial) for each in contenders] for trial in CASES[case](data, runs)]
    return [
        Score(each.name, each.setting, list(column))
        for each, column in zip(contenders, zip(*table, strict=True), strict=True)
    ]


def _shown(scores: Sequence[Score]) -> Iterator[Score]:
    """The product, by group; then each rival at its best, chosen on these very runs."""
    ours = scores[0]
    yield Score(PRODUCT, "", ours.runs)
    groups = sorted({run.group for run in ours.runs}, reverse=True)
    for group in groups if len(groups) > 1 else ():
        yield Score(PRODUCT, group, [run for run in ours.runs if run.group == group])
    for name in dict.fromkeys(score.name for score in scores if score.name != PRODUCT):
        settings = [score for score in scores if score.name == name]
        # The fewest moves among reliable settings or, if there are none, the most reliable.
        yield min(settings, key=lambda s: (-min(s.mean("success"), _RELIABLE), s.mean("moves")))


def _plot(scores: Sequence[Score], path: Path) -> None:
    figure = new_figure(7, 4.2)
    axes = figure.subplots()
    names = dict.fromkeys(score.name for score in scores if "without" not in score.name)
    for name, marker in zip(names, "osD^v", strict=False):
        points = sorted(
            (s.mean("moves"), 100 * s.mean("success")) for s in scores if s.name == name
        )
        # Each search's own frontier: a setting that costs more and achieves less is left out.
        frontier = [p for n, p in enumerate(points) if all(p[1] > q[1] for q in points[:n])]
        axes.plot(*zip(*frontier, strict=True), marker=marker, label=name)
    axes.set(
        xlabel="Mean lens moves",
        ylabel="Runs that end in focus, %",
        title="Real focus sweeps",
        ylim=(80, 100.5),
    )
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    save_figure(figure, path)


def _decision_ms() -> tuple[float, float]:
    """From a 640 px frame's pixels to the next move; and to the verdict, after the last frame."""
    times_s: dict[bool, list[float]] = {False: [], True: []}
    with threadpool_limits(1):
        for position in range(0, 6000, 200):
            focuser = Focuser(SimulatedCamera(position=position), "d700-sigma50")
            focuser.run(_timed(Relay(focuser.search(Region())), times_s), 60)
    return 1000 * float(np.median(times_s[False])), 1000 * float(np.median(times_s[True]))


def _timed(search: Relay[Outcome], times_s: dict[bool, list[float]]) -> Routine[None]:
    while request := search.request:
        answer = yield request
        began_s = time.perf_counter()
        search.answer(answer)
        if isinstance(request, Look):
            times_s[search.request is None].append(time.perf_counter() - began_s)


if __name__ == "__main__":
    cyclopts.run(main)
