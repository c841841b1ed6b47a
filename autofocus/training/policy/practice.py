"""Searching in many random worlds at once, and keeping each decision with the truth beside it.

The policy learns from the positions that it would itself visit. Positions drawn about the true
peak would give the answer away.
"""

from dataclasses import dataclass, fields
from functools import partial
from typing import Self

import numpy as np

from autofocus.arrays import Array
from autofocus.control.belief import BACKLASH_UNIT, LOG_USUAL_RANGE_PX, NODE_COUNT, Beliefs
from autofocus.control.evidence import Evidence
from autofocus.control.memory import MOST_RUNS
from autofocus.control.motor import FAR, NEAR
from autofocus.control.policy import Moves, Policy
from autofocus.training.policy.subjects import Subjects
from autofocus.training.policy.tables import Library
from autofocus.training.policy.world import Rig

_SEARCHES_PER_RIG = MOST_RUNS + 1
_MOST_DECISIONS = 16
_EXPLORATION = 0.25
_LOOK_AHEAD = 0.6
"""The lambda of Q(lambda)."""


@dataclass
class Lessons:
    """Decisions laid end to end. The first two arrays have a row a gap; the rest, a decision.

    The wide ones are at half precision, since they must pass between processes.
    """

    rows: Array
    in_focus: Array
    gaps: Array
    beside: Array
    peak_node: Array
    move: Array
    facts: Array
    cost: Array
    """NaN where the move was never made."""

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))


def practise(policy: Policy, library: Library, rig_count: int, seed: int) -> list[Lessons]:
    """Each rig serves a few searches, so that the use of memory is learnt too."""
    rng = np.random.default_rng(seed)
    rigs = [Rig.random(rng) for _ in range(rig_count)]
    outfits = library.draw_outfits(rig_count, rng)
    # Some rigs serve one search for each `Focuser`, and the rest keep what they learn.
    forgetful = rng.random(rig_count) < 0.35
    parts = []
    for _ in range(_SEARCHES_PER_RIG):
        parts += _search(policy, Subjects(rigs, library, outfits, rng), rng)
        # A lens keeps its motor, but a new aperture or a new kind of subject can soften it.
        changed = forgetful | (rng.random(rig_count) < 0.3)
        outfits = np.where(changed, library.draw_outfits(rig_count, rng), outfits)
        for index in np.flatnonzero(forgetful):
            rigs[index].forget()
    return parts


def _search(policy: Policy, subjects: Subjects, rng: np.random.Generator) -> list[Lessons]:
    rigs = subjects.rigs
    searches = [
        Evidence(rig.place(focus, rng), rig.memory, rig.tolerance_px, textured=True)
        for rig, focus in zip(rigs, subjects.nearest_peaks, strict=True)
    ]
    active = np.arange(len(rigs))
    turns: list[tuple[Array, Lessons, Moves]] = []
    while len(active) and len(turns) < _MOST_DECISIONS:
        batch = [searches[index] for index in active]
        for evidence, cues in zip(batch, subjects.cues(active), strict=True):
            evidence.add(cues)
        beliefs = policy.believe(batch)
        moves = policy.choose(batch, beliefs, partial(_whim, rng))
        turns.append((active, _lesson(subjects, active, batch, beliefs, moves), moves))
        # Carrying on now and then shows what stopping missed.
        going = (moves.least_costs < moves.stopping_costs) | (rng.random(len(active)) < 0.08)
        going &= np.isfinite(moves.costs)
        for n in np.flatnonzero(~going & (beliefs.beyond < 0.5)):
            batch[n].teach(beliefs.log_blur_per_step[n], beliefs.backlash_steps[n])
        for n in np.flatnonzero(going):
            evidence, rig = batch[n], rigs[active[n]]
            moved = rig.drive(evidence.odometer.steps_by(float(moves.distances[n])))
            evidence.odometer.record(moved)
            evidence.note(moved)
            turns[-1][1].cost[n] = rig.cost_of(moved.steps)
        active = active[going]
    _add_later_costs(turns, len(rigs))
    return [lesson for _, lesson, _ in turns]


def _whim(rng: np.random.Generator, owner: Array) -> Array:
    heat = np.where(rng.random(owner.max(initial=0) + 1) < _EXPLORATION, 0.35, 0.03)
    return np.asarray(heat[owner] * rng.gumbel(size=len(owner)))


def _add_later_costs(turns: list[tuple[Array, Lessons, Moves]], count: int) -> None:
    """Q(lambda) with off-policy corrections (Harutyunyan et al. 2016), so whims cost nothing."""
    ahead = np.full(count, np.nan)
    for active, lesson, moves in reversed(turns):
        lesson.cost += ahead[active]
        surprise = np.nan_to_num(lesson.cost - moves.costs).clip(-3, 3)
        going_on = moves.least_costs + _LOOK_AHEAD * surprise
        stops = moves.stopping_costs <= moves.least_costs
        ahead[active] = np.minimum(np.where(stops, moves.stopping_costs, going_on), 20)


def _lesson(
    subjects: Subjects, active: Array, batch: list[Evidence], beliefs: Beliefs, moves: Moves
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
    needed = subjects.peak(active, position) - position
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
        rows=gaps.rows.astype(np.float16),
        in_focus=subjects.in_focus(active[owner], landings),
        gaps=np.bincount(gaps.owner),
        beside=gaps.beside - gaps.first,
        peak_node=np.maximum(beliefs.node_at(target - 0.01, each) - gaps.first * NODE_COUNT, 0),
        move=moves.rows.astype(np.float16),
        facts=np.column_stack(facts).astype(np.float32),
        cost=np.full(len(active), np.nan),
    )
