"""Fitting the policy's network to its own practice, while more practice runs beside it."""

import gc
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from copy import deepcopy

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from autofocus.arrays import Array
from autofocus.control import belief as head
from autofocus.control.belief import NODE_COUNT, OUTPUT_COUNT
from autofocus.control.gaps import ROW_WIDTH
from autofocus.control.options import OPTION_WIDTH
from autofocus.control.policy import Policy, expected_cost
from autofocus.estimation.network import Network
from autofocus.training.descent import cosine_rate, network_gradients, random_network
from autofocus.training.policy.ablation import ABLATIONS, mask
from autofocus.training.policy.practice import Lessons, practise
from autofocus.training.policy.soap import Soap
from autofocus.training.policy.tables import Library, learn_ring_filters

_READER_HIDDEN = (256, 224, 192)
_PLANNER_HIDDEN = (64, 64)
_RIGS_PER_ROUND = 245
_ROUNDS_REMEMBERED = 16
_ROUNDS_AHEAD = 3
_BATCH = 512
_BATCHES_PER_ROUND = 50
_ABLATED_SHARE = 0.05
_FACT_WEIGHTS = (1.5, 0.5, 1, 0.15, 0.2)
_MASKS = np.array([mask(hidden) for hidden in ABLATIONS])
_libraries: list[Library] = []


def untrained_policy(library: Library, rng: np.random.Generator) -> Policy:
    return Policy(
        random_network((ROW_WIDTH, *_READER_HIDDEN, OUTPUT_COUNT), rng),
        random_network((OPTION_WIDTH, *_PLANNER_HIDDEN, 1), rng),
        learn_ring_filters([table for tables in library.outfits for table in tables[::5]]),
    )


def fit_policy(
    policy: Policy,
    library: Library,
    rounds: int,
    rng: np.random.Generator,
    after_round: Callable[[], None],
    rate: float = 2e-3,
) -> None:
    """Trains in place. A seed fixes the result, however the two processes interleave."""
    reader, planner = Soap(policy.reader, weight_decay=0.03), Soap(policy.planner, weight_decay=0.1)
    recent: deque[Lessons] = deque(maxlen=_ROUNDS_REMEMBERED)
    with ProcessPoolExecutor(1, initializer=_receive, initargs=(library,)) as pool:
        practice: deque[Future[list[Lessons]]] = deque()
        for finished in range(rounds):
            # One round waits its turn, so that the other core never does.
            while len(practice) < min(_ROUNDS_AHEAD, rounds - finished):
                practice.append(pool.submit(_practise, deepcopy(policy), int(rng.integers(2**62))))
            recent.append(Lessons.join(practice.popleft().result()))
            for step in range(_BATCHES_PER_ROUND):
                now = cosine_rate(rate, (finished + step / _BATCHES_PER_ROUND) / rounds)
                lessons = recent[rng.integers(len(recent))]
                reader.step(_reader_gradients(policy.reader, _batch(lessons, rng)), now)
                planner.step(_planner_gradients(policy.planner, lessons, rng), now)
            after_round()


def _reader_gradients(reader: Network, batch: Lessons) -> list[Array]:
    """Cross-entropy for the probabilities, and Huber's loss for the quantities."""
    first = batch.gaps.cumsum() - batch.gaps

    def loss_gradient(outputs: Array) -> Array:
        gradient = np.zeros_like(outputs)
        peak = head.peak_probabilities(outputs, first)
        below = np.minimum(batch.peak_node.astype(int), batch.gaps * NODE_COUNT - 2)
        for node in (below, below + 1):
            peak.flat[first * NODE_COUNT + node] -= 1 - np.abs(batch.peak_node - node)
        gradient[:, head.PEAK] = 0.5 * peak
        gradient[:, head.IN_FOCUS] = 0.1 * (expit(outputs[:, head.IN_FOCUS]) - batch.in_focus)
        left = first + batch.beside
        errors = (head.facts_of(outputs, left) - batch.facts).clip(-1, 1) * _FACT_WEIGHTS
        gradient[left, head.FACTS] = gradient[left + 1, head.FACTS] = errors
        # Tiny gradients turn into denormals, which slow every product that follows.
        gradient[np.abs(gradient) < 1e-9] = 0
        return gradient

    return network_gradients(reader, batch.rows, loss_gradient)


def _planner_gradients(planner: Network, lessons: Lessons, rng: np.random.Generator) -> list[Array]:
    picked = rng.choice(np.flatnonzero(np.isfinite(lessons.cost)), _BATCH)
    rows, costs = lessons.move[picked].astype(np.float32), lessons.cost[picked]
    return network_gradients(
        planner, rows, lambda outputs: (expected_cost(rows, outputs) - costs).clip(-4, 4)[:, None]
    )


def _batch(lessons: Lessons, rng: np.random.Generator) -> Lessons:
    # Decisions of one search are alike, so a batch draws on many searches.
    picked = rng.choice(len(lessons.gaps), _BATCH, replace=False)
    gaps = lessons.gaps[picked]
    rows = np.arange(gaps.sum()) + np.repeat(lessons.gaps.cumsum()[picked] - gaps.cumsum(), gaps)
    inputs = lessons.rows[rows].astype(np.float32)
    ablated = int(_ABLATED_SHARE * _BATCH)
    hidden = np.repeat(rng.integers(len(_MASKS), size=ablated), gaps[:ablated])
    inputs[: len(hidden)] *= _MASKS[hidden]
    return Lessons(
        inputs,
        lessons.in_focus[rows],
        gaps,
        lessons.beside[picked],
        lessons.peak_node[picked],
        lessons.move[picked],
        lessons.facts[picked],
        lessons.cost[picked],
    )


def _receive(library: Library) -> None:
    threadpool_limits(1)
    _libraries[:] = [library]
    gc.freeze()  # or every collection would walk the whole library


def _practise(policy: Policy, seed: int) -> list[Lessons]:
    return practise(policy, _libraries[0], _RIGS_PER_ROUND, seed)
