"""The single-shot search: look, fold the frame into the belief, and move or stop."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import exp, expm1, log

import numpy as np

from autofocus.arrays import Array
from autofocus.control import cues as cue
from autofocus.control.evidence import Evidence, Sample
from autofocus.control.motor import FAR, NEAR
from autofocus.control.pace import Pace
from autofocus.control.policy import Belief, Policy
from autofocus.control.routine import Interrupted, Routine

MOST_MOVES = 24
_MOST_BLANK_MOVES = 4
_UNCHANGED = log(1.05)


@dataclass(frozen=True)
class Decision:
    """One frame of a search. Positions are steps from the near stop, if that is known."""

    position: float
    sharpness: float
    blur_px: float
    lpmr: float
    in_focus_probability: float
    belief_positions: list[float]
    belief: list[float]
    """The probability that focus lies about each of `belief_positions`."""
    steps: int
    """The move that followed; 0 for none."""


@dataclass
class Search:
    """One attempt to focus on one subject. `measure` turns a frame into that subject's cues."""

    policy: Policy
    evidence: Evidence
    measure: Callable[[Array], Array]
    pace: Pace = field(default_factory=Pace)
    _trail: list[tuple[Sample, Belief, int]] = field(default_factory=list)

    def run(self) -> Routine[str | None]:
        """Returns `None` once frames confirm focus, and otherwise the reason for giving up."""
        try:
            if not self.evidence.samples:
                yield from self._look()
            reason = yield from self._close_in()
        except Interrupted as interruption:
            reason = interruption.reason
        if reason:
            yield from self.retreat()
        return reason

    def retreat(self) -> Routine[None]:
        """Leave the lens where it started, or somewhere measurably sharper."""
        evidence = self.evidence
        if evidence.samples:
            steps = evidence.odometer.steps_by(evidence.refuge.reading - evidence.odometer.reading)
            if steps:
                yield from self._drive(steps)

    @property
    def log_blur_per_step(self) -> float:
        """As the last frame left it."""
        return self._trail[-1][1].log_blur_per_step

    @property
    def decisions(self) -> list[Decision]:
        odometer = self.evidence.odometer
        origin = odometer.reading - odometer.position
        return [
            Decision(
                position=sample.reading - origin,
                sharpness=exp(sample.cues[cue.SHARPNESS]),
                blur_px=expm1(sample.cues[cue.BLUR]),
                lpmr=float(sample.cues[cue.LPMR]),
                in_focus_probability=belief.in_focus,
                belief_positions=(belief.readings - origin).round(1).tolist(),
                belief=belief.posterior.astype(float).round(4).tolist(),
                steps=steps,
            )
            for sample, belief, steps in self._trail
        ]

    def _close_in(self) -> Routine[str | None]:
        evidence = self.evidence
        while True:
            belief = self.policy.believe(evidence)
            step = self._next_step(belief)
            if isinstance(step, float):
                step = self._afford(step)
            self._trail.append((evidence.samples[-1], belief, step if isinstance(step, int) else 0))
            if not isinstance(step, int):
                break
            yield from self._drive(step)
            yield from self._look()
        if step is None and len(evidence.samples) > 2:
            evidence.memory.learn(
                belief.log_blur_per_step,
                float(evidence.samples[-1].cues[cue.BLUR]),
                belief.backlash_steps if evidence.reversals else None,
            )
        return step

    def _next_step(self, belief: Belief) -> float | str | None:
        """A distance to move, a reason to give up, or `None` for focused."""
        if self.evidence.blank:
            return self._explore_blank()
        if self._stuck():
            return "drive_fault"
        distance = self.policy.choose(self.evidence, belief)
        if distance is None and belief.beyond > 0.5:
            return self._try_the_stop()
        return distance

    def _afford(self, distance: float) -> int | str:
        """The command for a move, or why there is no more room for one."""
        evidence = self.evidence
        if len(self._trail) >= MOST_MOVES:
            return "low_contrast" if evidence.sharpness_range < log(1.5) else "not_confirmed"
        way_back = abs(evidence.odometer.reading + distance - evidence.refuge.reading)
        if not self.pace.allows(abs(distance) + way_back):
            return "timeout"
        least = np.copysign(evidence.resolution, distance)
        return evidence.odometer.steps_by(max(distance, float(least), key=abs))

    def _explore_blank(self) -> float | str:
        """Heavy blur can look blank, so try the places farthest from any seen, short of the stops."""
        evidence, odometer = self.evidence, self.evidence.odometer
        near, far = (0.94 * odometer.room(direction)[0] for direction in (NEAR, FAR))
        distances = np.linspace(-near, far, 65)
        seen = np.array([sample.reading - odometer.reading for sample in evidence.samples])
        clearance = np.abs(distances[:, None] - seen).min(axis=1)
        if evidence.looks > _MOST_BLANK_MOVES or clearance.max() < evidence.span / 8:
            return "low_contrast"
        return float(distances[clearance.argmax()])

    def _stuck(self) -> bool:
        """Whether long moves have changed nothing in a picture that has texture."""
        evidence = self.evidence
        if evidence.looks < 6:
            return False
        readings = [sample.reading for sample in evidence.samples]
        swept = max(readings) - min(readings) > evidence.span / 2 or evidence.looks > 10
        return swept and evidence.sharpness_range < _UNCHANGED

    def _try_the_stop(self) -> float | str:
        """Only a stop that was really touched proves that the lens can go no farther."""
        evidence = self.evidence
        direction = min((NEAR, FAR), key=evidence.reach)
        if direction in evidence.touched:
            return "out_of_range"
        return direction * (evidence.reach(direction) + evidence.span / 10)

    def _look(self) -> Routine[None]:
        seen = yield from self.pace.look()
        self.evidence.add(self.measure(seen.pixels))

    def _drive(self, steps: int) -> Routine[None]:
        self.evidence.note((yield from self.pace.drive(steps, self.evidence.span)))
