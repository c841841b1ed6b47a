"""Fitting the networks of the `best` method to any labelled patches."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, softmax

from autofocus.arrays import Array
from autofocus.estimation.network import Network
from autofocus.estimation.readout import SIZES_PX, Readout, sign_inputs
from autofocus.training.descent import Adam, cosine_rate, network_gradients, random_network
from autofocus.training.examples import Examples, Kind
from autofocus.training.whitening import STRENGTH, Whitening

FOLDS = 5
"""With fewer, the fits that are judged know much less than the last, which is left too modest."""

_BATCH = 512
_CHUNK = 8192
_LABEL_SPREAD = 0.7
"""In steps of `SIZES_PX`. Smooth targets let the expected size fall between two of them."""

Tick = Callable[[], None]
"""Called once an epoch."""


def fit_readout(
    examples: Examples, epochs: int, rng: np.random.Generator, tick: Tick = lambda: None
) -> Readout:
    """It ticks `epochs` times for the size, and half as often for each fit of a sign."""
    size = fit_size(examples, epochs, rng, tick)
    if not examples.colour.size:
        return Readout(size)
    return Readout(size, fit_sign(examples, size, epochs // 2, rng, tick))


def fit_size(
    examples: Examples, epochs: int, rng: np.random.Generator, tick: Tick = lambda: None
) -> Network:
    steps = np.arange(len(SIZES_PX), dtype=np.float32)
    places = np.interp(np.abs(examples.blur_px), SIZES_PX, steps).astype(np.float32)

    def gradient(logits: Array, rows: Array) -> Array:
        targets = np.maximum(-0.5 * ((places[rows, None] - steps) / _LABEL_SPREAD) ** 2, -30)
        logits = np.maximum(logits - logits.max(axis=1, keepdims=True), -30)  # no denormals
        return np.asarray(softmax(logits, axis=1) - softmax(targets, axis=1))

    whitening = Whitening.of(examples.luminance)
    inputs = whitening.applied(examples.luminance.copy())
    network = random_network([inputs.shape[1], 192, 128, 128, len(SIZES_PX)], rng)
    flat = np.flatnonzero(examples.kinds != Kind.TWO_DEPTHS)
    _descend(network, inputs, gradient, _batches(flat, 1, epochs, rng, tick), weight_decay=0.25)
    return whitening.folded_into(network)


def fit_sign(
    examples: Examples,
    size: Network,
    epochs: int,
    rng: np.random.Generator,
    tick: Tick = lambda: None,
    whitening_strength: float = STRENGTH,
) -> Network:
    """A network is too sure of the scenes it learnt from, so its odds are cross-validated.

    Neighbouring examples are learnt together. Where they are one square on both sides of focus,
    all that is the scene's own then cancels from the gradient.
    """
    inputs = inputs_for_sign(examples, size)
    whitening = Whitening.of(inputs, whitening_strength)
    inputs = whitening.applied(inputs)
    positive = (examples.blur_px > 0).astype(np.float32)

    def gradient(log_odds: Array, rows: Array) -> Array:
        return np.asarray(expit(log_odds) - positive[rows, None])

    def fit(chosen: Array) -> Network:
        network = random_network([inputs.shape[1], 96, 64, 1], rng)
        batches = _batches(np.flatnonzero(chosen), 2, epochs, rng, tick)
        _descend(network, inputs, gradient, batches, weight_decay=0.6)
        return network

    typical, margins = examples.kinds == Kind.TYPICAL, []
    scenes = np.unique(examples.scenes[typical])
    for fold in range(min(FOLDS, len(scenes))):
        held = np.isin(examples.scenes, scenes[fold::FOLDS])
        judged = held & typical
        margins.append(fit(~held)(inputs[judged])[:, 0] * (2 * positive[judged] - 1))
    factor, network = trust(np.concatenate(margins)), fit(np.ones(len(inputs), bool))
    return whitening.folded_into(network.scaled(factor))


def inputs_for_sign(examples: Examples, size: Network) -> Array:
    chunks = (examples[start : start + _CHUNK] for start in range(0, len(examples), _CHUNK))
    return np.concatenate(
        [sign_inputs(each.luminance, each.colour, size(each.luminance)) for each in chunks]
    )


def trust(margins: Array) -> float:
    """The factor that makes the best odds of these log odds on the true sign."""
    best = minimize_scalar(
        lambda factor: np.logaddexp(0, -factor * margins).sum(dtype=float), bounds=(0, 1.5)
    )
    return float(best.x)


def _batches(
    rows: Array, together: int, epochs: int, rng: np.random.Generator, tick: Tick
) -> Iterator[tuple[Array, float]]:
    """Shuffled rows, in runs of `together`, and the share of all batches that came before."""
    runs = rows[: len(rows) // together * together].reshape(-1, together)
    for epoch in range(epochs):
        batches = np.array_split(rng.permutation(runs), len(rows) // _BATCH + 1)
        for number, batch in enumerate(batches):
            yield batch.ravel(), (epoch + number / len(batches)) / epochs
        tick()


def _descend(
    network: Network,
    inputs: Array,
    gradient: Callable[..., Array],
    batches: Iterator[tuple[Array, float]],
    weight_decay: float,
) -> None:
    adam = Adam(network.weights + network.biases, weight_decay)
    for rows, progress in batches:
        gradients = network_gradients(network, inputs[rows], partial(gradient, rows=rows))
        adam.step(gradients, cosine_rate(3e-3, progress))
