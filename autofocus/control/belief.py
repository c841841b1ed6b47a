"""The network's answers, laid along the travel, for a batch of searches."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, softmax

from autofocus.arrays import Array
from autofocus.control.gaps import Gaps

_OUTWARD = np.array([0.025, 0.06, 0.11, 0.18, 0.27, 0.39, 0.53, 0.69, 0.85, 1])
_NODES = np.concatenate([-_OUTWARD[::-1], [0], _OUTWARD])
"""Where the network answers: from a gap's best guess, where they crowd, out to each of its ends."""
NODE_COUNT = len(_NODES)

# The network's outputs for one gap. The facts count only in the two gaps beside the lens.
PEAK, IN_FOCUS, COST = (slice(n * NODE_COUNT, (n + 1) * NODE_COUNT) for n in range(3))
FACTS = slice(COST.stop, COST.stop + 5)
OUTPUT_COUNT = FACTS.stop
BACKLASH_UNIT = 0.05
LOG_USUAL_RANGE_PX = 3.0


@dataclass(frozen=True)
class Beliefs:
    """Properties have one entry a search. Positions are odometer readings."""

    gaps: Gaps
    outputs: Array
    spans: Array

    @cached_property
    def readings(self) -> Array:
        """Gaps by nodes."""
        edges, guesses = self.gaps.edges, self.gaps.guesses[:, None]
        across = guesses + _NODES * np.where(_NODES < 0, guesses, 1 - guesses)
        return np.asarray(edges[:, :1] + np.diff(edges) * across)

    @cached_property
    def facts(self) -> Array:
        return facts_of(self.outputs, self.gaps.beside)

    @property
    def in_focus(self) -> Array:
        """The probability that the current frame is as sharp as this lens can make it."""
        return self.facts[:, 0]

    @property
    def beyond(self) -> Array:
        """The probability that the subject lies past a stop."""
        return self.facts[:, 1]

    @property
    def soft(self) -> Array:
        """The probability that the current frame is not just imperfect, but plainly soft."""
        return self.facts[:, 2]

    @property
    def log_blur_per_step(self) -> Array:
        return np.asarray(self.facts[:, 3] + LOG_USUAL_RANGE_PX - np.log(self.spans))

    @property
    def backlash_steps(self) -> Array:
        return np.asarray(np.maximum(self.facts[:, 4], 0) * BACKLASH_UNIT * self.spans)

    def posterior(self, search: int) -> tuple[Array, Array]:
        """Readings, and the probability that focus lies about each."""
        own = self.gaps.owner == search
        return self.readings[own].ravel(), softmax(self.outputs[own, PEAK].ravel())

    def quantiles(self, search: int, *shares: float) -> Array:
        readings, probabilities = self.posterior(search)
        return np.asarray(np.interp(shares, probabilities.cumsum() - probabilities / 2, readings))

    def node_at(self, readings: Array, searches: Array) -> Array:
        """Where readings fall among all the nodes, as fractional indices within their search's."""
        # Laying the searches end to end along one axis lets one call serve them all.
        edges, first = self.gaps.edges, self.gaps.first
        lows, highs = edges[first, 0], edges[np.append(first[1:], len(edges)) - 1, 1]
        shifts = (highs - lows + 1).cumsum() - highs
        axis = (self.readings + shifts[self.gaps.owner, None]).ravel()
        inside = np.clip(readings, lows[searches], highs[searches] - 1e-3) + shifts[searches]
        return np.asarray(np.interp(inside, axis, np.arange(len(axis))))


def facts_of(outputs: Array, beside: Array) -> Array:
    """Three probabilities, then the lens's blur range and its backlash: see `Beliefs`."""
    facts: Array = (outputs[beside, FACTS] + outputs[beside + 1, FACTS]) / 2
    facts[:, :3] = expit(facts[:, :3])
    return facts
