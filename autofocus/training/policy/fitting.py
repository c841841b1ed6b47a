"""Fitting the policy's network to its own practice, while more practice runs beside it."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from copy import deepcopy
from functools import partial

import numpy as np
from scipy.special import expit

from autofocus.arrays import Array
from autofocus.control import belief as head
from autofocus.control.belief import NODE_COUNT, OUTPUT_COUNT
from autofocus.control.gaps import ROW_WIDTH
from autofocus.control.policy import Policy, expected_cost
from autofocus.training.descent import cosine_rate, network_gradients, random_network
from autofocus.training.policy.ablation import ABLATIONS, mask
from autofocus.training.policy.practice import Lessons, practise
from autofocus.training.policy.soap import Soap
from autofocus.training.policy.tables import Library, learn_ring_filters

_HIDDEN = (256, 224, 192)
_RIGS_PER_ROUND = 500
_ROUNDS_REMEMBERED = 16
_BATCH = 512
_BATCHES_PER_ROUND = 50
_ABLATED_SHARE = 0.05
_MASKS = np.array([mask(hidden) for hidden in ABLATIONS])
_libraries: list[Library] = []


def untrained_policy(library: Library, rng: np.random.Generator) -> Policy:
    filters = learn_ring_filters([tables[0] for tables in library.sweeps])
    return Policy(random_network((ROW_WIDTH, *_HIDDEN, OUTPUT_COUNT), rng), filters)


def fit_policy(
    policy: Policy,
    library: Library,
    rounds: int,
    rng: np.random.Generator,
    after_round: Callable[[], None],
    rate: float = 2e-3,
) -> None:
    """Trains in place. A seed fixes the result, however the two processes interleave."""
    network = policy.network
    optimiser = Soap(network, weight_decay=0.03)
    recent: deque[Lessons] = deque(maxlen=_ROUNDS_REMEMBERED)
    with ProcessPoolExecutor(1, initializer=_receive, initargs=(library,)) as pool:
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
    errors = (head.facts_of(outputs, left) - batch.facts).clip(-1, 1) * (1.5, 0.5, 1, 0.15, 0.2)
    gradient[left, head.FACTS] = gradient[left + 1, head.FACTS] = errors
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
    inputs = lessons.rows[rows]
    ablated = int(_ABLATED_SHARE * _BATCH)
    hidden = np.repeat(rng.integers(len(_MASKS), size=ablated), gaps[:ablated])
    inputs[: len(hidden)] *= _MASKS[hidden]
    return Lessons(
        inputs,
        lessons.in_focus[rows],
        gaps,
        lessons.beside[picked],
        lessons.peak_node[picked],
        lessons.chosen_node[picked],
        lessons.facts[picked],
        lessons.cost[picked],
    )


def _receive(library: Library) -> None:
    _libraries[:] = [library]


def _practise(policy: Policy, seed: int) -> Lessons:
    return practise(policy, _libraries[0], _RIGS_PER_ROUND, seed)
