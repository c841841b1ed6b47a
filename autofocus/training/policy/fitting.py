"""Fitting the policy's network to its own practice, while more practice runs beside it."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from copy import deepcopy
from functools import partial

import numpy as np
from scipy.special import expit

from autofocus.arrays import Array
from autofocus.control import policy as head
from autofocus.control.gaps import ROW_WIDTH
from autofocus.control.policy import NODE_COUNT, OUTPUT_COUNT, Policy, expected_cost
from autofocus.training.descent import Adam, cosine_rate, network_gradients, random_network
from autofocus.training.policy.practice import Lessons, practise
from autofocus.training.policy.tables import Table, learn_ring_filters

_HIDDEN = (256, 192, 192)
_DECISIONS_PER_ROUND = 5000
_ROUNDS_REMEMBERED = 24
_BATCH = 256
_BATCHES_PER_ROUND = 100
_sweeps: list[list[Table]] = []


def untrained_policy(sweeps: list[list[Table]], rng: np.random.Generator) -> Policy:
    filters = learn_ring_filters([tables[0] for tables in sweeps])
    return Policy(random_network((ROW_WIDTH, *_HIDDEN, OUTPUT_COUNT), rng), filters)


def fit_policy(
    policy: Policy,
    sweeps: list[list[Table]],
    rounds: int,
    rng: np.random.Generator,
    after_round: Callable[[], None],
    rate: float = 1.5e-3,
) -> None:
    """Trains in place. The same seed gives the same policy, however the two processes interleave."""
    network = policy.network
    optimiser = Adam(network.weights + network.biases, weight_decay=0.03)
    recent: deque[Lessons] = deque(maxlen=_ROUNDS_REMEMBERED)
    with ProcessPoolExecutor(1, initializer=_receive, initargs=(sweeps,)) as pool:
        practice = pool.submit(_practise, deepcopy(policy), int(rng.integers(2**62)))
        for finished in range(rounds):
            recent.append(practice.result())
            practice = pool.submit(_practise, deepcopy(policy), int(rng.integers(2**62)))
            for step in range(_BATCHES_PER_ROUND):
                batch = _batch(recent[rng.integers(len(recent))], rng)
                gradients = network_gradients(network, batch.rows, partial(loss_gradient, batch))
                progress = (finished + step / _BATCHES_PER_ROUND) / rounds
                optimiser.step(gradients, cosine_rate(rate, progress))
            after_round()


def loss_gradient(batch: Lessons, outputs: Array) -> Array:
    """Cross-entropy for the probabilities, and Huber's loss for the quantities."""
    first = batch.gaps.cumsum() - batch.gaps
    gradient = np.zeros_like(outputs)

    odds = np.exp(outputs[:, head.PEAK].clip(-30, 30))
    peak = odds / np.repeat(np.add.reduceat(odds.sum(axis=1), first), batch.gaps)[:, None]
    for row, node, weight in _either_side(first, batch.peak_node, batch.gaps):
        peak[row, node] -= weight
    gradient[:, head.PEAK] = 0.5 * peak

    in_focus = expit(outputs[:, head.IN_FOCUS])
    gradient[:, head.IN_FOCUS] = 0.1 * (in_focus - batch.in_focus)

    costs = expected_cost(outputs[:, head.COST], in_focus)
    chosen = _either_side(first, batch.chosen_node, batch.gaps)
    error = sum(weight * costs[row, node] for row, node, weight in chosen) - batch.cost
    for row, node, weight in chosen:
        gradient[row, head.COST.start + node] += 0.6 * weight * np.nan_to_num(error).clip(-4, 4)

    left = first + batch.beside
    facts = (outputs[left, head.HERE :] + outputs[left + 1, head.HERE :]) / 2
    facts[:, :2] = expit(facts[:, :2])
    errors = (facts - batch.facts).clip(-1, 1) * (1.5, 0.5, 0.2, 0.1)
    gradient[left, head.HERE :] = gradient[left + 1, head.HERE :] = errors
    # Tiny gradients turn into denormals, which slow every product that follows.
    gradient[np.abs(gradient) < 1e-9] = 0
    return gradient


def _either_side(first: Array, nodes: Array, gaps: Array) -> list[tuple[Array, Array, Array]]:
    """Row, node and weight of the two nodes about each fractional index."""
    below = np.minimum(nodes.astype(int), gaps * NODE_COUNT - 2)
    return [
        (first + index // NODE_COUNT, index % NODE_COUNT, 1 - np.abs(nodes - index))
        for index in (below, below + 1)
    ]


def _batch(lessons: Lessons, rng: np.random.Generator) -> Lessons:
    # Decisions of one search are alike, so a batch draws on many searches.
    picked = rng.choice(len(lessons.gaps), _BATCH, replace=False)
    gaps = lessons.gaps[picked]
    rows = np.arange(gaps.sum()) + np.repeat(lessons.gaps.cumsum()[picked] - gaps.cumsum(), gaps)
    return Lessons(
        lessons.rows[rows],
        lessons.in_focus[rows],
        gaps,
        lessons.beside[picked],
        lessons.peak_node[picked],
        lessons.chosen_node[picked],
        lessons.cost[picked],
        lessons.facts[picked],
    )


def _receive(sweeps: list[list[Table]]) -> None:
    _sweeps[:] = sweeps


def _practise(policy: Policy, seed: int) -> Lessons:
    return practise(policy, _sweeps, _DECISIONS_PER_ROUND, seed)
