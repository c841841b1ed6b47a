"""From the evidence of a search to a posterior over where focus lies, and the next move."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any, Self

import numpy as np

from autofocus.arrays import Array
from autofocus.control.belief import Beliefs
from autofocus.control.evidence import Evidence
from autofocus.control.gaps import ROW_WIDTH, describe
from autofocus.control.options import list_options
from autofocus.control.stopping import stopping_costs
from autofocus.estimation.network import Network
from autofocus.estimation.trained import nested, part
from autofocus.files import write_atomically
from autofocus.profile.store import SHIPPED

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Moves:
    """One entry a search. Costs are in moves, from here to the end."""

    distances: Array
    rows: Array
    """Each chosen move, as `options` describes it."""
    costs: Array
    least_costs: Array
    """Less than `costs` only where a whim chose. Infinite where no move is open."""
    stopping_costs: Array

    def distance(self, search: int) -> float | None:
        """How far to move the lens, or `None` if stopping here is the better bet."""
        stop = self.stopping_costs[search] <= self.least_costs[search]
        return None if stop else float(self.distances[search])


@dataclass(frozen=True)
class Policy:
    """`reader` turns frames into a belief, and `planner` prices each move that it leaves open."""

    reader: Network
    planner: Network
    filters: Array
    """AMA filters as columns, over a last row of offsets."""
    failure_cost: float = 14.0
    """How many moves a wrong `focused` is as bad as: it sets when to stop."""

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            if arrays["format_version"] != FORMAT_VERSION:
                raise ValueError(f"{path} is not a version {FORMAT_VERSION} focus policy.")
            reader, planner = (Network.from_arrays(part(arrays, n)) for n in ("reader", "planner"))
            return cls(reader, planner, arrays["filters"])

    def save(self, path: Path) -> None:
        networks = nested(reader=self.reader.to_arrays(), planner=self.planner.to_arrays())
        arrays: dict[str, Any] = {name: a.astype(np.float16) for name, a in networks.items()}
        file = BytesIO()
        np.savez_compressed(file, format_version=FORMAT_VERSION, filters=self.filters, **arrays)
        write_atomically(path, file.getvalue())

    def believe(self, searches: Sequence[Evidence]) -> Beliefs:
        gaps = describe(searches, self.filters)
        spans = np.array([evidence.span for evidence in searches])
        return Beliefs(gaps, self.reader(gaps.rows), spans)

    def choose(
        self,
        searches: Sequence[Evidence],
        beliefs: Beliefs,
        whim: Callable[[Array], Array | float] = lambda owner: 0.0,
    ) -> Moves:
        """`whim` takes something off each option's cost, to make training explore."""
        options, count = list_options(searches, beliefs), len(searches)
        prices = expected_cost(options.rows, self.planner(options.rows))
        able, first = np.unique(options.owner, return_index=True)
        best = np.lexsort([prices - whim(options.owner), options.owner])[first]

        distances, rows = np.zeros(count), np.zeros((count, options.rows.shape[1]), np.float32)
        costs, least_costs = np.full((2, count), np.inf)
        distances[able], rows[able] = options.distances[best], options.rows[best]
        costs[able] = prices[best]
        np.minimum.at(least_costs, options.owner, prices)
        stopping = stopping_costs(searches, beliefs, self.failure_cost)
        return Moves(distances, rows, costs, least_costs, stopping)


def expected_cost(options: Array, outputs: Array) -> Array:
    """The planner learns only what the chance of landing in focus leaves unexplained."""
    return np.asarray(3.5 + outputs[:, 0] - 2 * options[:, ROW_WIDTH])


@cache
def shipped_policy() -> Policy:
    return Policy.load(SHIPPED / "policy.npz")
