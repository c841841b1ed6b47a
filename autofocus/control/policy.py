"""From the evidence of a search to a posterior over where focus lies, and the next move."""

from dataclasses import dataclass
from functools import cache
from math import log
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.special import expit, softmax

from autofocus.arrays import Array
from autofocus.control.evidence import Evidence
from autofocus.control.gaps import gap_rows
from autofocus.estimation.network import Network
from autofocus.profile.store import SHIPPED

FORMAT_VERSION = 1
NODE_COUNT = 19
_EVEN = np.linspace(0, 1, NODE_COUNT)
NODES = 0.6 * _EVEN + 0.4 * (1 - np.cos(np.pi * _EVEN)) / 2
"""Where in each gap the network answers: closest together beside the frames already seen."""

# The network's outputs for one gap. The last four count only in the gaps beside the lens.
PEAK, IN_FOCUS, COST = (slice(n * NODE_COUNT, (n + 1) * NODE_COUNT) for n in range(3))
HERE, BEYOND, SLOPE, BACKLASH = range(3 * NODE_COUNT, 3 * NODE_COUNT + 4)
OUTPUT_COUNT = BACKLASH + 1
BACKLASH_UNIT = 0.05
_MOST_CANDIDATES = 400


@dataclass(frozen=True)
class Belief:
    """The network's answer, laid along the travel. Positions are odometer readings."""

    rows: Array
    outputs: Array
    readings: Array
    beside: int
    """The lens is between this gap and the next."""
    span: float

    @property
    def posterior(self) -> Array:
        """The probability that focus lies at each of `readings`."""
        return np.asarray(softmax(self.outputs[:, PEAK].ravel()))

    @property
    def in_focus(self) -> float:
        """The probability that the current frame is as sharp as this lens can make it."""
        return float(expit(self._here(HERE)))

    @property
    def beyond(self) -> float:
        """The probability that the subject lies past a stop."""
        return float(expit(self._here(BEYOND)))

    @property
    def log_blur_per_step(self) -> float:
        return self._here(SLOPE) + 3 - log(self.span)

    @property
    def backlash_steps(self) -> float:
        return max(self._here(BACKLASH), 0) * BACKLASH_UNIT * self.span

    def quantiles(self, *shares: float) -> Array:
        posterior = self.posterior
        return np.interp(shares, posterior.cumsum() - posterior / 2, self.readings)

    def _here(self, output: int) -> float:
        return float(self.outputs[self.beside, output] + self.outputs[self.beside + 1, output]) / 2


@dataclass(frozen=True)
class Options:
    """Every move worth considering, and what it is expected to cost from here to the end."""

    distances: Array
    in_focus: Array
    costs: Array


@dataclass(frozen=True)
class Policy:
    """`failure_cost` is how many moves a wrong `focused` is as bad as: it sets when to stop."""

    network: Network
    filters: Array
    """AMA filters as columns, over a last row of offsets."""
    failure_cost: float = 40.0

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            if arrays["format_version"] != FORMAT_VERSION:
                raise ValueError(f"{path} is not a version {FORMAT_VERSION} focus policy.")
            return cls(Network.from_arrays(arrays), arrays["filters"])

    def save(self, path: Path) -> None:
        halved = {
            name: array.astype(np.float16) for name, array in self.network.to_arrays().items()
        }
        arrays: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "filters": self.filters,
            **halved,
        }
        np.savez_compressed(path, **arrays)

    def believe(self, evidence: Evidence) -> Belief:
        rows, edges = gap_rows(evidence, self.filters)
        readings = (edges[:-1, None] + np.diff(edges)[:, None] * NODES).ravel()
        here = evidence.odometer.reading
        beside = sum(sample.reading <= here for sample in evidence.samples) - 1
        rows = self.masked(rows)
        return Belief(rows, self.network(rows), readings, beside, evidence.span)

    def masked(self, rows: Array) -> Array:
        """The inputs as the network gets them. An ablation hides some."""
        return rows

    def choose(self, evidence: Evidence, belief: Belief) -> float | None:
        """How far to move the lens, or `None` if stopping here is the better bet."""
        options = self.options(evidence, belief)
        best = options.costs.argmin()
        if self.stopping_cost(belief) <= options.costs[best]:
            return None
        return float(options.distances[best])

    def stopping_cost(self, belief: Belief) -> float:
        unsure_of_range = min(belief.beyond, 1 - belief.beyond)
        return self.failure_cost * (1 - belief.in_focus + unsure_of_range / 4)

    def options(self, evidence: Evidence, belief: Belief) -> Options:
        here, unit = evidence.odometer.reading, evidence.resolution
        unit *= np.ceil(evidence.span / unit / _MOST_CANDIDATES)
        first, last = np.rint((belief.readings[[0, -1]] - here) / unit)
        distances = unit * np.concatenate(
            [np.arange(first, 0), np.arange(1, max(last, first >= 0) + 1)]
        )
        logits, costs = (
            np.interp(here + distances, belief.readings, belief.outputs[:, head].ravel())
            for head in (IN_FOCUS, COST)
        )
        in_focus = expit(logits)
        # Costs are learnt only where the search has been, so hopeless places are ruled out.
        worthwhile = in_focus >= 0.04 * in_focus.max()
        costs = expected_cost(costs, in_focus)
        return Options(distances[worthwhile], in_focus[worthwhile], costs[worthwhile])


def expected_cost(output: Array, in_focus: Array) -> Array:
    """In moves. The network learns only what the chance of landing in focus leaves unexplained."""
    return np.asarray(3.5 + output - 2 * in_focus)


@cache
def shipped_policy() -> Policy:
    return Policy.load(SHIPPED / "policy.npz")
