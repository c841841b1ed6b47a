"""The searches under comparison, each at a range of settings, and what one run of each costs."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise, product

from autofocus.control.memory import LensMemory
from autofocus.control.motor import Odometer
from autofocus.control.policy import Policy, shipped_policy
from autofocus.control.routine import Moved, Routine
from autofocus.focuser import Focuser
from autofocus.runner import Runner
from autofocus.training.policy.ablation import ABLATIONS, without
from tools import rival_astrafocus, rivals
from tools.focus_cases import Trial, estimator

PRODUCT = "autofocus"


@dataclass(frozen=True)
class Run:
    group: str
    subject: str
    success: bool
    falsely_focused: bool
    """Said `focused` below 70% of the peak's sharpness."""
    moves: int
    frames: int
    reversals: int
    travel: float
    """Steps commanded, as a share of the lens's travel."""
    error: float
    seconds: float


@dataclass
class Contender:
    name: str
    setting: str
    search: Policy | Callable[[rivals.Probe, Runner], bool]
    _memories: dict[str, LensMemory] = field(default_factory=dict)

    def run(self, trial: Trial) -> Run:
        camera, judge = trial.camera()
        commands: list[int] = []

        def note(_: object, answer: object) -> None:
            commands.extend([answer.steps] if isinstance(answer, Moved) else [])

        if isinstance(self.search, Policy):
            runner: Runner = (focuser := Focuser(camera, estimator(trial.profile), trial.motor))
            focuser.controller.policy, focuser.observer = self.search, note
            if trial.measurement:
                focuser.adopt(trial.measurement)
            if trial.lens:
                focuser.controller.memory = self._memories.setdefault(trial.lens, LensMemory())
            focused = focuser.focus(trial.region, trial.timeout_s).focused
        else:
            # A rival cannot run without the motor's figures, so it is told them in every case.
            runner = Runner(camera, Odometer(trial.true_motor))
            runner.observer = note
            focused = self.search(rivals.Probe(runner.odometer, trial.region), runner)
        seconds, verdict = runner.clock.now(), judge()
        return Run(
            trial.group,
            trial.subject,
            verdict.in_focus,
            focused and verdict.sharpness < 0.7,
            runner.moves,
            runner.frames,
            sum(before * after < 0 for before, after in pairwise(commands)),
            sum(map(abs, commands)) / (trial.true_motor.travel or 1),
            verdict.error,
            seconds,
        )


def _stepped(
    search: Callable[..., Routine[bool]], probe: rivals.Probe, runner: Runner, **tuning: float
) -> bool:
    return runner.run(search(probe, **tuning), 60)


def products(curve: bool, ablations: bool) -> list[Contender]:
    policy = shipped_policy()
    contenders = [Contender(PRODUCT, "default", policy)]
    for factor in (0.5, 1.6, 3) if curve else ():
        cost = policy.failure_cost * factor
        contenders.append(
            Contender(PRODUCT, f"failure cost {cost:.0f}", replace(policy, failure_cost=cost))
        )
    for hidden in ABLATIONS if ablations else ():
        contenders.append(Contender(f"{PRODUCT} without {hidden}", "", without(policy, hidden)))
    return contenders


def rival_settings(fine: bool) -> list[Contender]:
    """`fine` is for the simulator, where focus is a narrower share of the travel."""
    contenders = [
        Contender("Brent", f"tolerance {tolerance}", partial(rivals.brent, tolerance=tolerance))
        for tolerance in ((0.015, 0.025, 0.04, 0.06) if fine else (0.03, 0.06, 0.1, 0.15, 0.3))
    ]
    for first, last in product((4, 6), (48, 96) if fine else (16, 24, 48)):
        search = partial(_stepped, rivals.hill_climb, first_step=1 / first, last_step=0.999 / last)
        contenders.append(Contender("hill climb", f"1/{first} to 1/{last}", search))
    for coarse, fall in ((6, 0.85), (8, 0.85), (12, 0.75), (12, 0.85)):
        search = partial(
            _stepped, rivals.libcamera_scan, coarse=1 / coarse, fine=1 / coarse / 4, fall=fall
        )
        contenders.append(Contender("libcamera scan", f"1/{coarse}, fall {fall}", search))
    if rival_astrafocus.INSTALLED:
        for sweeps, smoothing in (((10,), 0.2), ((40,), 0.05) if fine else ((20,), 0.1)):
            search = partial(rival_astrafocus.astrafocus, sweeps=sweeps, smoothing=smoothing)
            contenders.append(Contender("AstrAFocus", f"{sweeps}, frac {smoothing}", search))
    return contenders
