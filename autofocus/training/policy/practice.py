"""Running the real search in random worlds, and keeping each decision with the truth beside it.

The policy learns from the positions that it would itself visit. Positions drawn about the true
peak would give the answer away.
"""

from dataclasses import dataclass, field, fields
from typing import Self

import numpy as np

from autofocus.arrays import Array
from autofocus.control.evidence import Evidence
from autofocus.control.motor import FAR, NEAR
from autofocus.control.policy import BACKLASH_UNIT, NODE_COUNT, Belief, Policy
from autofocus.control.routine import Drive, Seen
from autofocus.control.search import Search
from autofocus.training.policy.ablation import ABLATIONS, Ablated
from autofocus.training.policy.tables import Table
from autofocus.training.policy.world import Rig, Subject

_EXPLORATION = 0.2
_MOST_DECISIONS = 11
_COST_OF_FULL_TRAVEL = 0.25
_LOOK_AHEAD = 0.5
"""The lambda of TD(lambda)."""


@dataclass
class Lessons:
    """Decisions laid end to end. The first two arrays have a row a gap; the rest, a decision."""

    rows: Array
    in_focus: Array
    gaps: Array
    beside: Array
    peak_node: Array
    chosen_node: Array
    cost: Array
    facts: Array
    """Whether the lens is in focus, whether the subject is out of range, slope and backlash."""

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))


@dataclass(frozen=True, kw_only=True)
class _Student(Ablated):
    """A policy that sometimes tries another move, and notes what it saw and did."""

    rig: Rig
    subject: Subject
    rng: np.random.Generator
    notes: list[tuple[Belief, Array, Array, float, float, float]] = field(default_factory=list)

    def choose(self, evidence: Evidence, belief: Belief) -> float | None:
        options, rng = self.options(evidence, belief), self.rng
        going, stopping = options.costs.min(), self.stopping_cost(belief)
        exploring = rng.random() < _EXPLORATION
        heat = (0.35 if exploring else 0.03) * rng.gumbel(size=len(options.costs))
        distance = float(options.distances[(options.costs - heat).argmin()])
        here = evidence.odometer.reading
        landings = self._landings(evidence, np.append(belief.readings, here))
        self.notes.append(
            (
                belief,
                landings,
                np.array(self._facts(evidence, landings[-1])),
                here + distance,
                min(going, stopping),
                1 + _COST_OF_FULL_TRAVEL * abs(distance) / self.rig.gears.travel,
            )
        )
        if len(self.notes) >= _MOST_DECISIONS or (stopping <= going and rng.random() > 0.1):
            return None
        return distance

    def _landings(self, evidence: Evidence, readings: Array) -> Array:
        """Where the lens would really end up if sent to each reading."""
        gears, odometer = self.rig.gears, evidence.odometer
        distances = readings - odometer.reading
        near, far = (gears.play(way) - odometer.slack(way) for way in (NEAR, FAR))
        went = np.maximum(abs(distances) - np.where(distances > 0, far, near), 0)
        return np.asarray((gears.position + np.sign(distances) * went).clip(0, gears.travel))

    def _facts(self, evidence: Evidence, position: float) -> tuple[float, ...]:
        rig, span = self.rig, evidence.span
        slope = np.log(rig.setting_px[-1] / rig.gears.travel * span) - 3
        here = self.subject.in_focus[rig.station(np.asarray(position))]
        return here, self.subject.beyond, slope, min(rig.gears.backlash / span / BACKLASH_UNIT, 4)

    def lessons(self) -> Lessons:
        beliefs, landings, facts, targets, values, prices = zip(*self.notes, strict=True)
        # The last decision's move was never made, so it teaches nothing of cost.
        costs = np.full(len(beliefs), np.nan)
        ahead = values[-1]
        for turn in reversed(range(len(costs) - 1)):
            costs[turn] = prices[turn] + ahead
            blended = values[turn] + _LOOK_AHEAD * np.clip(costs[turn] - values[turn], -3, 3)
            ahead = values[turn] if values[turn] < 1 else blended
        best = self.subject.best_position
        stations = self.rig.station(np.concatenate([places[:-1] for places in landings]))
        return Lessons(
            rows=np.concatenate([belief.rows for belief in beliefs]),
            in_focus=self.subject.in_focus[stations].reshape(-1, NODE_COUNT),
            gaps=np.array([len(belief.rows) for belief in beliefs]),
            beside=np.array([belief.beside for belief in beliefs]),
            peak_node=np.array([_node(best, places[:-1]) for places in landings]),
            chosen_node=np.array(
                [_node(t, b.readings) for t, b in zip(targets, beliefs, strict=True)]
            ),
            cost=costs,
            facts=np.array(facts, np.float32),
        )


def _node(value: float, values: Array) -> float:
    """Where a value falls among rising ones, as a fractional index. Ties give their middle."""
    around = np.interp([value - 0.01, value + 0.01], values, np.arange(len(values)))
    return float(around.mean())


def practise(policy: Policy, sweeps: list[list[Table]], decisions: int, seed: int) -> Lessons:
    """At least this many decisions. Each rig serves a few searches, so that memory is learnt too."""
    rng = np.random.default_rng(seed)
    parts: list[Lessons] = []
    while decisions > 0:
        rig, tables = Rig.random(rng), sweeps[rng.integers(len(sweeps))]
        hidden = str(rng.choice(ABLATIONS)) if rng.random() < 0.05 else None
        for _ in range(rng.choice([1, 1, 1, 1, 2, 3, 6])):
            subject = Subject(rig, tables[rng.integers(len(tables))], rng)
            student = _Student(
                policy.network, policy.filters, hidden=hidden, rig=rig, subject=subject, rng=rng
            )
            _attempt(student)
            if student.notes:
                parts.append(student.lessons())
                decisions -= len(student.notes)
    return Lessons.join(parts)


def _attempt(student: _Student) -> None:
    rig, rng, travel = student.rig, student.rng, student.rig.gears.travel
    near_focus = np.clip(student.subject.best_position + rng.normal(0, 0.03 * travel), 0, travel)
    start = rng.choice([rng.uniform(0, travel), 0, travel, near_focus], p=[0.56, 0.16, 0.18, 0.1])
    odometer = rig.place(start, rng)
    evidence = Evidence(odometer, rig.memory, rig.tolerance_px)
    routine = Search(student, evidence, measure=lambda cues: cues).run()
    request = next(routine)
    try:
        while len(student.notes) < _MOST_DECISIONS:
            if isinstance(request, Drive):
                odometer.record(moved := rig.drive(request.steps))
                request = routine.send(moved)
            else:
                request = routine.send(Seen(student.subject.cues(), 0.0))
    except StopIteration:
        pass
