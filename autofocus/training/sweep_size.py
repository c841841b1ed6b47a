"""The filters that read the size of blur in one lens's sweeps."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.network import Network
from autofocus.estimation.posterior import Posterior
from autofocus.estimation.readout import SIZES_PX
from autofocus.training.descent import Adam, cosine_rate, network_gradients
from autofocus.training.examples import Examples
from autofocus.training.sweep_folds import left_out

_NEAR_FOCUS_PX = 12.0  # a search is decided here, and the labels beyond it are partly guessed
_FEWEST_TO_CHOOSE = 100
_WORTH_CHANGING = 0.85
_GOOD_FIT = 0.15  # below this misfit, the scenes' own softness decides which network scores better
_WORTH_TUNING = 0.6  # the search learnt how the shipped filters read, and a small gain costs moves
_BATCH = 256
_UPDATES = 200
_RATE = 1e-4


@dataclass(frozen=True)
class LearntSize:
    network: Network
    source: str
    error_px: float


def learn_size(
    known: Sequence[tuple[str, Network]], own: int, examples: Examples, rng: np.random.Generator
) -> LearntSize:
    """The first of the named networks that fits well, tuned if that pays.

    If none does, it is the one numbered `own`, unless another clearly fits better.
    """
    source, start = known[_best_fit([network for _, network in known], own, examples)]

    def error_px(predictions: Array) -> float:
        return float(np.median(np.abs(predictions - np.abs(examples.blur_px))))

    before = error_px(_blur_px(start, examples))
    tuned, enough_px = _tune(start, examples, rng), _WORTH_TUNING * before
    # Most tunings fall short even on the scenes that they saw, which spares the folds.
    if error_px(_blur_px(tuned, examples)) <= enough_px:
        unseen = left_out(examples, lambda seen, held: _blur_px(_tune(start, seen, rng), held))
        if unseen is not None and error_px(unseen) <= enough_px:
            return LearntSize(tuned, f"{source}, tuned", error_px(unseen))
    return LearntSize(start, source, before)


def _best_fit(networks: Sequence[Network], own: int, examples: Examples) -> int:
    near = examples[np.abs(examples.blur_px) < _NEAR_FOCUS_PX]
    if len(near) < _FEWEST_TO_CHOOSE:
        return own
    misfits = [_misfit(network, near) for network in networks]
    misfits[own] *= _WORTH_CHANGING
    return int(np.argmin(np.maximum(misfits, _GOOD_FIT)))


def _blur_px(network: Network, examples: Examples) -> Array:
    return Posterior(SIZES_PX, network(examples.luminance)).median_blur_px


def _misfit(network: Network, examples: Examples) -> float:
    """The share of variance unexplained. It ignores scale, which the labels took from one rival."""
    sizes = np.log1p([_blur_px(network, examples), np.abs(examples.blur_px)])
    return float(1 - max(np.corrcoef(sizes)[0, 1], 0) ** 2)


def _tune(start: Network, examples: Examples, rng: np.random.Generator) -> Network:
    """Halfway from what the network said to the labels, so that a few scenes cannot undo it."""
    network = deepcopy(start)
    adam = Adam(network.weights + network.biases)
    for update in range(_UPDATES):
        rows = rng.integers(len(examples), size=_BATCH)
        inputs, sizes_px = examples.luminance[rows], np.abs(examples.blur_px[rows, None])
        labels = _probabilities(-np.square((SIZES_PX - sizes_px) / (0.4 + 0.1 * sizes_px)) / 2)
        targets = (labels + _probabilities(start(inputs))) / 2
        gradients = network_gradients(network, inputs, partial(_cross_entropy_gradient, targets))
        adam.step(gradients, cosine_rate(_RATE, update / _UPDATES))
    return network


def _cross_entropy_gradient(targets: Array, logits: Array) -> Array:
    return np.asarray(_probabilities(logits) - targets)


def _probabilities(logits: Array) -> Array:
    return Posterior(SIZES_PX, logits).probabilities
