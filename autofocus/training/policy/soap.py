"""SOAP (Vyas et al. 2024): Adam, run in the eigenbasis of each layer's gradients.

The policy's inputs are strongly correlated, which slows plain Adam several times over.
"""

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.network import Network
from autofocus.training.descent import Adam

_STEPS_PER_SAMPLE = 3
_STEPS_PER_REFRESH = 30


class Soap:
    """Updates a network in place, from gradients ordered as its weights and then its biases."""

    def __init__(self, network: Network, weight_decay: float) -> None:
        self._weights = network.weights
        self._weight_decay = weight_decay
        self._changes = [np.zeros_like(weight) for weight in network.weights]
        self._adam = Adam(self._changes + network.biases)
        self._moments = [[np.zeros((n, n), np.float32) for n in w.shape] for w in self._weights]
        self._bases: list[list[Array]] = []
        self._steps = 0

    def step(self, gradients: list[Array], rate: float) -> None:
        by_weight, by_bias = gradients[: len(self._weights)], gradients[len(self._weights) :]
        if self._steps % _STEPS_PER_SAMPLE == 0:
            for (left, right), gradient in zip(self._moments, by_weight, strict=True):
                left += 0.03 * (gradient @ gradient.T - left + 1e-15)
                right += 0.03 * (gradient.T @ gradient - right + 1e-15)
        if self._steps % _STEPS_PER_REFRESH == 0:
            self._refresh()
        self._steps += 1
        rotated = [
            left.T @ gradient @ right
            for (left, right), gradient in zip(self._bases, by_weight, strict=True)
        ]
        self._adam.step(rotated + by_bias, rate)
        for weight, change, (left, right) in zip(
            self._weights, self._changes, self._bases, strict=True
        ):
            weight *= 1 - rate * self._weight_decay
            weight += left @ change @ right.T
            change[:] = 0

    def _refresh(self) -> None:
        if not self._bases:
            self._bases = [
                [np.linalg.eigh(m)[1][:, ::-1].copy() for m in pair] for pair in self._moments
            ]
        for moments, bases in zip(self._moments, self._bases, strict=True):
            for moment, basis in zip(moments, bases, strict=True):
                # One round of power iteration turns the basis gently, so Adam's moments still fit.
                turned, triangle = np.linalg.qr(
                    moment @ basis + 1e-6 * moment.trace() / len(moment) * basis
                )
                basis[:] = turned * np.where(triangle.diagonal() < 0, -1, 1)
