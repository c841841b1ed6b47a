"""Searching in many random worlds at once, and keeping each decision with the truth beside it.

The policy learns from the positions that it would itself visit. Positions drawn about the true
peak would give the answer away.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from autofocus.arrays import Array
from autofocus.control.belief import BACKLASH_UNIT, LOG_USUAL_RANGE_PX, NODE_COUNT, Beliefs
from autofocus.control.evidence import Evidence
from autofocus.control.motor import FAR, NEAR
from autofocus.control.policy import Policy
from autofocus.training.policy.subjects import Subjects
from autofocus.training.policy.tables import Library
from autofocus.training.policy.world import Rig

_SEARCHES_PER_RIG = 4
_MOST_DECISIONS = 18
_EXPLORATION = 0.2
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
    facts: Array
    cost: Array
    """NaN where the move was never made."""

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))


def practise(policy: Policy, library: Library, rig_count: int, seed: int) -> Lessons:
    """Each rig serves a few searches, so that the use of memory is learnt too."""
    rng = np.random.default_rng(seed)
    rigs = [Rig.random(rng) for _ in range(rig_count)]
    sweeps = library.draw_sweeps(rig_count, rng)
    parts = []
    for _ in range(_SEARCHES_PER_RIG):
        parts += _search(policy, Subjects(rigs, library, sweeps, rng), rng)
        # A lens keeps its motor, but its softness differs from one subject to the next.
        fresh = rng.random(rig_count)
        sweeps = np.where(fresh < 0.8, library.draw_sweeps(rig_count, rng), sweeps)
        for index in np.flatnonzero(fresh < 0.5):
            rigs[index].forget()
    return Lessons.join(parts)


def _search(policy: Policy, subjects: Subjects, rng: np.random.Generator) -> list[Lessons]:
    rigs = subjects.rigs
    searches = [
        Evidence(rig.place(focus, rng), rig.memory, rig.tolerance_px, textured=True)
        for rig, focus in zip(rigs, subjects.best_position, strict=True)
    ]
    active = np.arange(len(rigs))
    turns: list[tuple[Array, Lessons, Array]] = []
    while len(active) and len(turns) < _MOST_DECISIONS:
        batch = [searches[index] for index in active]
        for evidence, cues in zip(batch, subjects.cues(active), strict=True):
            evidence.add(cues)
        beliefs = policy.believe(batch)
        heat = np.where(rng.random(len(active)) < _EXPLORATION, 0.4, 0.02)[beliefs.gaps.owner, None]
        moves = policy.choose(batch, beliefs, heat * rng.gumbel(size=beliefs.readings.shape))
        values = np.minimum(moves.costs, moves.stopping_costs)
        turns.append((active, _lesson(subjects, active, batch, beliefs, moves.nodes), values))
        # Carrying on now and then shows what stopping missed.
        going = (moves.costs < moves.stopping_costs) | (rng.random(len(active)) < 0.08)
        going &= np.isfinite(moves.costs)
        for n in np.flatnonzero(~going & (beliefs.beyond < 0.5)):
            batch[n].teach(beliefs.log_blur_per_step[n], beliefs.backlash_steps[n])
        for n in np.flatnonzero(going):
            evidence, rig = batch[n], rigs[active[n]]
            moved = rig.drive(evidence.odometer.steps_by(float(moves.distances[n])))
            evidence.odometer.record(moved)
            evidence.note(moved)
            turns[-1][1].cost[n] = 1 + _COST_OF_FULL_TRAVEL * abs(moved.steps) / rig.gears.travel
        active = active[going]

    ahead = np.full(len(rigs), np.nan)
    for active, lesson, values in reversed(turns):
        lesson.cost += ahead[active]
        surprise = np.nan_to_num(lesson.cost - values).clip(-3, 3) * (values > 1)
        ahead[active] = np.minimum(values, 20) + _LOOK_AHEAD * surprise
    return [lesson for _, lesson, _ in turns]


def _lesson(
    subjects: Subjects, active: Array, batch: list[Evidence], beliefs: Beliefs, chosen: Array
) -> Lessons:
    gaps, rigs = beliefs.gaps, [subjects.rigs[index] for index in active]
    reading, position, near_loss, far_loss, travel, backlash, range_px = np.array(
        [
            (
                evidence.odometer.reading,
                rig.gears.position,
                *(rig.gears.play(way) - evidence.odometer.slack(way) for way in (NEAR, FAR)),
                rig.gears.travel,
                rig.gears.backlash,
                rig.setting_px[-1],
            )
            for rig, evidence in zip(rigs, batch, strict=True)
        ]
    ).T
    # Where the lens would really end up if sent to each node, and the node that would focus it.
    owner = gaps.owner[:, None]
    distances = beliefs.readings - reading[owner]
    went = np.abs(distances) - np.where(distances > 0, far_loss[owner], near_loss[owner])
    landings = position[owner] + np.sign(distances) * np.maximum(went, 0)
    needed = subjects.best_position[active] - position
    target = reading + needed + np.sign(needed) * np.where(needed > 0, far_loss, near_loss)
    each = np.arange(len(active))
    facts = [
        subjects.in_focus(active, position),
        subjects.beyond[active],
        subjects.soft(active, position),
        np.log(range_px / travel * beliefs.spans) - LOG_USUAL_RANGE_PX,
        np.minimum(backlash / beliefs.spans / BACKLASH_UNIT, 4),
    ]
    return Lessons(
        rows=gaps.rows,
        in_focus=subjects.in_focus(active[owner], landings),
        gaps=np.bincount(gaps.owner),
        beside=gaps.beside - gaps.first,
        peak_node=np.maximum(beliefs.node_at(target - 0.01, each) - gaps.first * NODE_COUNT, 0),
        chosen_node=np.maximum(chosen - gaps.first * NODE_COUNT, 0),
        facts=np.column_stack(facts).astype(np.float32),
        cost=np.full(len(active), np.nan),
    )
