"""The network's answers, laid along the travel, for a batch of searches."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from autofocus.arrays import Array
from autofocus.control.gaps import Gaps

_OUTWARD = np.array([0.025, 0.06, 0.11, 0.18, 0.27, 0.39, 0.53, 0.69, 0.85, 1])
_NODES = np.concatenate([-_OUTWARD[::-1], [0], _OUTWARD])
"""Where the network answers: from a gap's best guess, where they crowd, out to each of its ends."""
NODE_COUNT = len(_NODES)

# The network's outputs for one gap. The facts count only in the two gaps beside the lens.
PEAK, IN_FOCUS = (slice(n * NODE_COUNT, (n + 1) * NODE_COUNT) for n in range(2))
FACTS = slice(IN_FOCUS.stop, IN_FOCUS.stop + 5)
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

    @cached_property
    def probabilities(self) -> Array:
        """That focus lies about each of `readings`."""
        return peak_probabilities(self.outputs, self.gaps.first)

    @cached_property
    def cumulative(self) -> Array:
        """A running total of `probabilities`, so that search n runs from n to n + 1."""
        probabilities = self.probabilities.ravel()
        return np.asarray(probabilities.cumsum(dtype=float) - probabilities / 2)

    def posterior(self, search: int) -> tuple[Array, Array]:
        """Readings, and the probability that focus lies about each."""
        own = self.gaps.owner == search
        return self.readings[own].ravel(), self.probabilities[own].ravel()

    def quantiles(self, shares: Array) -> Array:
        """Searches by shares: the readings that focus is so likely to be nearer than."""
        first = self.gaps.first * NODE_COUNT
        ends = (self.cumulative[nodes, None] for nodes in (first, np.roll(first, -1) - 1))
        totals = np.clip(np.arange(len(first))[:, None] + shares, *ends)
        return np.asarray(np.interp(totals, self.cumulative, self.readings.ravel()))

    def node_at(self, readings: Array, searches: Array) -> Array:
        """Where readings fall among all the nodes, as fractional indices within their search's."""
        # Laying the searches end to end along one axis lets one call serve them all.
        edges, first = self.gaps.edges, self.gaps.first
        lows, highs = edges[first, 0], edges[np.append(first[1:], len(edges)) - 1, 1]
        shifts = (highs - lows + 1).cumsum() - highs
        axis = (self.readings + shifts[self.gaps.owner, None]).ravel()
        inside = np.clip(readings, lows[searches], highs[searches] - 1e-3) + shifts[searches]
        return np.asarray(np.interp(inside, axis, np.arange(len(axis))))


def peak_probabilities(outputs: Array, first: Array) -> Array:
    """A softmax over all the nodes of each search, whose gaps begin at `first`."""
    odds = np.exp(outputs[:, PEAK].clip(-30, 30))
    totals = np.add.reduceat(odds.sum(axis=1), first)
    return np.asarray(odds / totals.repeat(np.diff(first, append=len(odds)))[:, None])


def facts_of(outputs: Array, beside: Array) -> Array:
    """Three probabilities, then the lens's blur range and its backlash: see `Beliefs`."""
    facts: Array = (outputs[beside, FACTS] + outputs[beside + 1, FACTS]) / 2
    facts[:, :3] = expit(facts[:, :3])
    return facts
