"""Continuous focus beside libcamera's, in the simulator and on real sweeps shifted under the lens.

python -m tools.bench_continuous --data ../shared/data
"""

from collections.abc import Callable, Sequence
from functools import partial
from math import ceil
from pathlib import Path
from typing import NamedTuple

import cyclopts
import numpy as np

from autofocus.arrays import Array, Frame
from autofocus.camera.sweep import SweepCamera
from autofocus.cli.output import print_table
from autofocus.clock import SimulatedClock
from autofocus.control.measure import LensMeasurement
from autofocus.focuser import Focuser
from autofocus.simulation.settings import IN_FOCUS_DIOPTRES, SimulationSettings
from autofocus.training.photos import load_photos
from tools import continuous_scenarios as scenarios
from tools import rival_continuous
from tools.continuous_scenarios import LEAD_IN_S, Follower, Trace
from tools.labelled_sweeps import Label, Sweep, load_sweeps

_FOLLOWED_DIOPTRES = 0.067
_RUN_S = 4.0
_D700 = SimulationSettings()


class ShiftedSweep(SweepCamera):
    """A sweep whose scene has moved `shift(time)` frames toward infinity, with a D700's timing."""

    def __init__(self, folder: Path, start: int, shift: Callable[[float], int]) -> None:
        super().__init__(folder, start)
        self.clock, self._shift = SimulatedClock(), shift
        self.arrivals = [(0.0, start)]

    def frame(self) -> Frame:
        current_s = max(self.clock.now() + 1e-6, self.arrivals[-1][0] + _D700.latency_s)
        rate = _D700.frames_per_second
        self.clock.sleep(ceil(current_s * rate) / rate - self.clock.now())
        shown = self.index - self._shift(self.clock.now() - _D700.latency_s - LEAD_IN_S)
        return self.files[min(max(shown, 0), len(self.files) - 1)].read_bytes()

    def drive(self, steps: int) -> None:
        self.clock.sleep(ceil(abs(steps) / _D700.steps_per_second / _D700.poll_s) * _D700.poll_s)
        try:
            super().drive(steps)
        finally:
            self.arrivals.append((self.clock.now(), self.index))


def play_sweep(
    sweep: Sweep, label: Label, measured: LensMeasurement, gradual: bool, follower: Follower
) -> Trace:
    """The subject comes a third of the sweep to where it was recorded: at once, or over the run.

    Going the other way would put the lens beyond the recorded frames, where no move shows.
    """
    frames = round(len(sweep.files) / 3) * (1 if label.sharpest < len(sweep.files) / 2 else -1)

    def shift(time_s: float) -> int:
        done = np.clip(time_s / _RUN_S, 0, 1) if gradual else float(time_s >= 0)
        return round(frames * (1 - done))

    camera = ShiftedSweep(sweep.folder, label.sharpest + frames, shift)
    focuser = Focuser(camera)
    focuser.adopt(LensMeasurement(camera.motor, measured.blur_curve))
    focuser.run(follower(focuser, label.region), LEAD_IN_S + _RUN_S)
    arrived_s, indices = np.transpose(camera.arrivals)
    times_s = np.linspace(0, _RUN_S, 401)
    shown = indices[np.searchsorted(arrived_s, times_s + LEAD_IN_S, "right") - 1]
    missed = ~np.isin(shown - [shift(time_s) for time_s in times_s], label.in_focus)
    return Trace(focuser.moves, times_s, missed.astype(float))


class Case(NamedTuple):
    """For every figure, less is better."""

    name: str
    runs: Sequence[Callable[[Follower], Trace]]
    figure: Callable[[Trace], float]


def _moves(trace: Trace) -> float:
    return trace.moves


def _seconds(trace: Trace) -> float:
    return trace.settled_s(IN_FOCUS_DIOPTRES)


def _share_out(trace: Trace) -> float:
    return 1 - trace.share_within(_FOLLOWED_DIOPTRES)


def simulated_cases(photos: Sequence[Array], still_s: float, seed: int) -> list[Case]:
    def on_each(
        build: Callable[[int], scenarios.Scenario], count: int = len(photos)
    ) -> list[Callable[[Follower], Trace]]:
        return [
            partial(lambda n, follower: scenarios.play(build(n), follower), n) for n in range(count)
        ]

    rng = np.random.default_rng(seed)
    depths = rng.uniform(0.1, 2.0, (len(photos), 2))
    nudges = rng.uniform(0.035, 0.1, len(photos)) * rng.choice([-1, 1], len(photos))
    return [
        Case(
            f"still for {still_s:g} s: moves",
            on_each(lambda n: scenarios.still(photos[n], still_s), 1),
            _moves,
        ),
        Case(
            "jump: seconds to focus",
            on_each(lambda n: scenarios.jump(photos[n], *depths[n])),
            _seconds,
        ),
        Case(
            "nudge: seconds to focus",
            on_each(lambda n: scenarios.jump(photos[n], depths[n, 0], depths[n, 0] + nudges[n])),
            _seconds,
        ),
        Case("walk: share out of focus", on_each(lambda n: scenarios.walk(photos[n])), _share_out),
        Case(
            "swaying walk: share out",
            on_each(lambda n: scenarios.walk(photos[n], sway_px=6)),
            _share_out,
        ),
        Case(
            "crossing: moves",
            on_each(lambda n: scenarios.crossing(photos[n], photos[n - 1])),
            _moves,
        ),
        Case(
            "near object leaves: seconds",
            on_each(lambda n: scenarios.leaving(photos[n], photos[n - 1])),
            _seconds,
        ),
        Case("blank: moves", on_each(lambda n: scenarios.blanked(photos[n]), 1), _moves),
    ]


def real_cases(sweeps: Sequence[Sweep], every_region: bool) -> list[Case]:
    """On the middle one of each sweep's labelled regions, or on all of them."""
    measured = [Focuser(SweepCamera(sweep.folder)).measure_lens() for sweep in sweeps]
    setups = [
        (sweep, label, lens)
        for sweep, lens in zip(sweeps, measured, strict=True)
        for label in (sweep.labels if every_region else [sweep.labels[len(sweep.labels) // 2]])
    ]
    jumps, walks = (
        [partial(play_sweep, *setup, gradual) for setup in setups] for gradual in (False, True)
    )
    return [
        Case("real jump: seconds to focus", jumps, _seconds),
        Case("real drift: share out", walks, _share_out),
    ]


def _rival(tuning: rival_continuous.Tuning) -> Follower:
    return lambda focuser, region: rival_continuous.follow(focuser.odometer, region, tuning)


def main(
    data: Path = Path("../shared/data"),
    photos: int = 4,
    sweeps: int = 4,
    still_s: float = 10,
    only: str = "",
    tunings: int = len(rival_continuous.TUNINGS),
    seed: int = 0,
    every_region: bool = False,
) -> None:
    """Means over test photographs and sweeps. The rival gets its best tuning for each row.

    `only` keeps the rows whose name has this word in it. `seed` draws the depths.
    """
    pictures, recorded = load_photos(data / "photos" / "test"), load_sweeps(data)
    cases = simulated_cases(pictures[:: max(len(pictures) // photos, 1)][:photos], still_s, seed)
    if sweeps:
        cases += real_cases(recorded[:: max(len(recorded) // sweeps, 1)][:sweeps], every_region)
    rows = []
    for name, runs, figure in (case for case in cases if only in case.name):
        figures = np.array(
            [
                [figure(run(follower)) for run in runs]
                for follower in (scenarios.ours, *map(_rival, rival_continuous.TUNINGS[:tunings]))
            ]
        )
        ours, *rivals = figures.mean(axis=1)
        rows.append([name, len(runs), ours, figures[0].max(), min(rivals), rivals[0]])
    print_table(["case", "runs", "ours", "our worst", "libcamera, tuned", "as shipped"], rows)


if __name__ == "__main__":
    cyclopts.run(main)
