"""Gradient descent for `Network` and for filters, in NumPy."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.network import Network


class Adam:
    """Kingma & Ba 2015, with decoupled weight decay. Updates its parameters in place."""

    def __init__(self, parameters: Sequence[Array], weight_decay: float = 0.0) -> None:
        self._parameters = parameters
        self._weight_decay = weight_decay
        self._means = [np.zeros_like(parameter) for parameter in parameters]
        self._squares = [np.zeros_like(parameter) for parameter in parameters]
        self._steps = 0

    def step(self, gradients: Sequence[Array], rate: float) -> None:
        self._steps += 1
        corrected_rate = float(rate * (1 - 0.99**self._steps) ** 0.5 / (1 - 0.9**self._steps))
        for parameter, gradient, mean, square in zip(
            self._parameters, gradients, self._means, self._squares, strict=True
        ):
            # The offsets keep a dead unit's moments out of the denormal range, which is slow.
            mean += 0.1 * (gradient - mean + 1e-20)
            square += 0.01 * (gradient * gradient - square + 1e-16)
            parameter *= 1 - float(rate) * self._weight_decay
            parameter -= corrected_rate * mean / np.sqrt(square)


def random_network(sizes: Sequence[int], rng: np.random.Generator) -> Network:
    """He initialisation, with a quiet last layer so that learning starts from the prior."""
    weights = [
        rng.normal(0, np.sqrt(2 / inputs), (inputs, outputs)).astype(np.float32)
        for inputs, outputs in pairwise(sizes)
    ]
    weights[-1] *= 0.1
    return Network(weights, [np.zeros(size, np.float32) for size in sizes[1:]])


def network_gradients(
    network: Network, inputs: Array, loss_gradient: Callable[[Array], Array]
) -> list[Array]:
    """Gradients of the mean loss, ordered as `network.weights + network.biases`.

    `loss_gradient` maps the outputs to each sample's gradient with respect to them.
    """
    *layers, outputs = network.activations(inputs)
    gradient = (loss_gradient(outputs) / len(inputs)).astype(np.float32, copy=False)
    for_weights: list[Array] = []
    for_biases: list[Array] = []
    for depth in reversed(range(len(layers))):
        for_weights.insert(0, layers[depth].T @ gradient)
        for_biases.insert(0, gradient.sum(axis=0))
        if depth:
            gradient = gradient @ network.weights[depth].T
            gradient *= layers[depth] > 0
    return for_weights + for_biases


def cosine_rate(peak_rate: float, progress: float) -> float:
    """A short warm-up, then a cosine down to zero as `progress` goes from 0 to 1."""
    return float(peak_rate * min(1.0, 0.02 + progress * 50) * (1 + np.cos(np.pi * progress)) / 2)
