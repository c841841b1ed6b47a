"""From the evidence of a search to a posterior over where focus lies, and the next move."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.special import expit

from autofocus.arrays import Array
from autofocus.control.belief import COST, IN_FOCUS, Beliefs
from autofocus.control.checks import corroborated
from autofocus.control.evidence import Evidence
from autofocus.control.gaps import describe
from autofocus.estimation.network import Network
from autofocus.profile.store import SHIPPED

FORMAT_VERSION = 1
_LEAST_PROMISE = 0.1
_PROBE_NODES = 3
_WORTH_REVISITING = 0.4
LEAST_CONFIDENCE = 0.85
_HIGH_CONFIDENCE = 0.95
_PATIENT_LOOKS = 8
_UNTHINKABLE = 20.0
_SOFT_WEIGHT = 2.5


@dataclass(frozen=True)
class Moves:
    """For each search, its best move and what that should cost from here to the end, in moves."""

    distances: Array
    costs: Array
    nodes: Array
    stopping_costs: Array

    def distance(self, search: int) -> float | None:
        """How far to move the lens, or `None` if stopping here is the better bet."""
        stop = self.stopping_costs[search] <= self.costs[search]
        return None if stop else float(self.distances[search])


@dataclass(frozen=True)
class Policy:
    """`failure_cost` is how many moves a wrong `focused` is as bad as: it sets when to stop."""

    network: Network
    filters: Array
    """AMA filters as columns, over a last row of offsets."""
    failure_cost: float = 16.0

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            if arrays["format_version"] != FORMAT_VERSION:
                raise ValueError(f"{path} is not a version {FORMAT_VERSION} focus policy.")
            return cls(Network.from_arrays(arrays), arrays["filters"])

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {"format_version": FORMAT_VERSION, "filters": self.filters}
        arrays |= {name: a.astype(np.float16) for name, a in self.network.to_arrays().items()}
        np.savez_compressed(path, **arrays)

    def believe(self, searches: Sequence[Evidence]) -> Beliefs:
        gaps = describe(searches, self.filters)
        spans = np.array([evidence.span for evidence in searches])
        return Beliefs(gaps, self.network(gaps.rows), spans)

    def choose(
        self, searches: Sequence[Evidence], beliefs: Beliefs, whim: Array | float = 0.0
    ) -> Moves:
        """`whim` is taken off the cost of the move to each node, to make training explore."""
        owner, first = beliefs.gaps.owner, beliefs.gaps.first
        here, unit, least, steady = np.array(
            [
                (
                    each.odometer.reading,
                    each.resolution,
                    each.least_move,
                    each.odometer.min_step is not None,
                )
                for each in searches
            ]
        ).T
        offsets = (beliefs.readings - here[owner, None]) / unit[owner, None]
        distances = np.rint(offsets) * unit[owner, None]
        nodes = beliefs.node_at(here[owner, None] + distances, owner[:, None])
        below = nodes.astype(int)
        above = np.minimum(below + 1, nodes.size - 1)
        logits, costs = (
            values[below] + (nodes - below) * (values[above] - values[below])
            for values in (beliefs.outputs[:, head].ravel() for head in (IN_FOCUS, COST))
        )
        in_focus = np.where(np.abs(distances) < least[owner, None], 0, expit(logits))
        # A frame seen already is worth a second visit only if it may be the one to stay on.
        clearance = np.abs((here[owner, None] + distances)[..., None] - beliefs.gaps.seen[:, None])
        revisit = clearance.min(axis=2) < (steady * unit / 2)[owner, None]
        in_focus[revisit & (in_focus < _WORTH_REVISITING)] = 0
        costs = expected_cost(costs, in_focus)
        # Costs are learnt only where searches go, so hopeless places are ruled out.
        most = np.maximum.reduceat(in_focus.max(axis=1), first)
        promising = in_focus > _LEAST_PROMISE * most[owner, None]
        # Just beside focus is allowed too: a little blur is easier to read than none.
        beside = maximum_filter1d(promising, 2 * _PROBE_NODES + 1, axis=1)
        costs[~beside | (in_focus == 0)] = np.inf
        scores = costs - whim
        best_gaps = np.lexsort([scores.min(axis=1), owner])[first]
        best = best_gaps, scores[best_gaps].argmin(axis=1)

        cheapest = np.minimum.reduceat(costs.min(axis=1), first)
        return Moves(
            distances[best], cheapest, nodes[best], self._stopping_costs(searches, beliefs)
        )

    def _stopping_costs(self, searches: Sequence[Evidence], beliefs: Beliefs) -> Array:
        unsure_of_range = np.minimum(beliefs.beyond, 1 - beliefs.beyond)
        risks = 1 - beliefs.in_focus + _SOFT_WEIGHT * beliefs.soft + unsure_of_range / 4
        costs = self.failure_cost * risks * [_care(evidence) for evidence in searches]
        # A hard subject makes going on look dear, which is no reason to stop early while unsure.
        for index in np.flatnonzero(costs < _UNTHINKABLE).tolist():
            if _too_soon(searches[index], beliefs.in_focus[index]):
                costs[index] = _UNTHINKABLE
        return np.asarray(costs)


def _too_soon(evidence: Evidence, in_focus: float) -> bool:
    # Unmeasured backlash can be as wide as a fine tolerance.
    doubtful = evidence.tolerance_px and evidence.odometer.min_step is None
    least = _HIGH_CONFIDENCE if doubtful else LEAST_CONFIDENCE
    return evidence.looks < _PATIENT_LOOKS and not (in_focus >= least and corroborated(evidence))


def _care(evidence: Evidence) -> float:
    """A strange motor or a fine tolerance earns more moves. Going in circles earns fewer."""
    fine = evidence.tolerance_px is not None
    if evidence.odometer.min_step is None:
        care, patience = (3.1 if fine else 5.5), 0.75 ** max(evidence.looks - 14, 0)
    else:
        care = (1.55 if evidence.began_homed else 1.9) if fine else 1.0
        patience = 0.7 ** max(evidence.repeats - 1, evidence.looks - 11, 0)
    return care * patience


def expected_cost(output: Array, in_focus: Array) -> Array:
    """In moves. The network learns only what the chance of landing in focus leaves unexplained."""
    return np.asarray(3.5 + output - 2.0 * in_focus)


@cache
def shipped_policy() -> Policy:
    return Policy.load(SHIPPED / "policy.npz")
