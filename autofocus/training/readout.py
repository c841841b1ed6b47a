"""Fitting the networks of the `best` method to any labelled patches."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, softmax

from autofocus.arrays import Array
from autofocus.estimation.network import Network
from autofocus.estimation.readout import SIZES_PX, Readout, sign_inputs
from autofocus.training.descent import Adam, cosine_rate, network_gradients, random_network
from autofocus.training.examples import Examples

_BATCH = 256
_LABEL_SPREAD = 0.7
"""In steps of `SIZES_PX`. Smooth targets let the expected size fall between two of them."""

Tick = Callable[[], None]
"""Called once an epoch."""


def fit_readout(
    examples: Examples, epochs: int, rng: np.random.Generator, tick: Tick = lambda: None
) -> Readout:
    size = fit_size(examples, epochs, rng, tick)
    if not examples.colour.size:
        return Readout(size)
    return Readout(size, fit_sign(examples, size, epochs // 3 + 1, rng, tick))


def fit_size(
    examples: Examples, epochs: int, rng: np.random.Generator, tick: Tick = lambda: None
) -> Network:
    steps = np.arange(len(SIZES_PX), dtype=np.float32)
    places = np.interp(np.abs(examples.blur_px), SIZES_PX, steps).astype(np.float32)

    def gradient(logits: Array, rows: Array) -> Array:
        targets = np.maximum(-0.5 * ((places[rows, None] - steps) / _LABEL_SPREAD) ** 2, -30)
        logits = np.maximum(logits - logits.max(axis=1, keepdims=True), -30)  # no denormals
        return np.asarray(softmax(logits, axis=1) - softmax(targets, axis=1))

    layers = (192, 128, 128, len(SIZES_PX))
    return _descend(examples.luminance, gradient, layers, epochs, 0.1, rng, tick)


def fit_sign(
    examples: Examples,
    size: Network,
    epochs: int,
    rng: np.random.Generator,
    tick: Tick = lambda: None,
) -> Network:
    """A network is too sure of the scenes it learnt from, so it is tempered on ones left out."""
    inputs = sign_inputs(examples.luminance, examples.colour, size(examples.luminance))
    positive = (examples.blur_px > 0).astype(np.float32)

    def fit(chosen: Array) -> Network:
        targets = positive[chosen, None]
        return _descend(
            inputs[chosen],
            lambda log_odds, rows: expit(log_odds) - targets[rows],
            (96, 64, 1),
            epochs,
            0.5,
            rng,
            tick,
        )

    left_out = np.unique(examples.scenes, return_inverse=True)[1] % 3 == 1
    trust = _trust(fit(~left_out)(inputs[left_out])[:, 0], positive[left_out])
    network = fit(np.ones(len(inputs), bool))
    network.weights[-1] *= trust
    network.biases[-1] *= trust
    return network


def _trust(log_odds: Array, positive: Array) -> float:
    """The factor on the log odds that predicts these signs best."""
    margins = log_odds * (2 * positive - 1)
    best = minimize_scalar(lambda trust: np.logaddexp(0, -trust * margins).sum(), bounds=(0, 1.5))
    return float(best.x)


def _descend(
    inputs: Array,
    gradient: Callable[..., Array],
    layers: tuple[int, ...],
    epochs: int,
    weight_decay: float,
    rng: np.random.Generator,
    tick: Tick,
) -> Network:
    """Learns on standardised inputs, and then folds the standardisation into the first layer."""
    mean, spread = inputs.mean(axis=0, dtype=float), inputs.std(axis=0, dtype=float) + 1e-3
    inputs = (inputs - mean.astype(np.float32)) / spread.astype(np.float32)
    network = random_network([inputs.shape[1], *layers], rng)
    adam = Adam(network.weights + network.biases, weight_decay)
    for epoch in range(epochs):
        batches = np.array_split(rng.permutation(len(inputs)), len(inputs) // _BATCH + 1)
        for number, rows in enumerate(batches):
            gradients = network_gradients(network, inputs[rows], partial(gradient, rows=rows))
            adam.step(gradients, cosine_rate(3e-3, (epoch + number / len(batches)) / epochs))
        tick()
    network.weights[0] /= spread[:, None]
    network.biases[0] -= mean @ network.weights[0]
    return network
