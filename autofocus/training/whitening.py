"""Decorrelating a network's inputs while it learns.

Neighbouring rings rise and fall together, and the evidence is in the small ripples between them,
which gradient descent would otherwise find last.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.network import Network

STRENGTH = 0.6
"""From 0, which only standardises, to 1, which makes noise as loud as signal."""
_MOST_ROWS = 50_000


@dataclass(frozen=True)
class Whitening:
    mean: Array
    matrix: Array

    @classmethod
    def of(cls, inputs: Array, strength: float = STRENGTH) -> Self:
        sample = inputs[:: len(inputs) // _MOST_ROWS + 1].astype(float)
        mean, spread = sample.mean(axis=0), sample.std(axis=0) + 1e-3
        sample = (sample - mean) / spread
        variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
        gains = (variances + 0.01) ** (-strength / 2)
        gains /= np.sqrt(np.mean(variances * gains**2))
        matrix = (axes * gains) @ axes.T / spread[:, None]
        return cls(mean.astype(np.float32), matrix.astype(np.float32))

    def applied(self, inputs: Array) -> Array:
        """In place, since they may fill a gigabyte."""
        for chunk in np.array_split(inputs, len(inputs) // _MOST_ROWS + 1):
            chunk[:] = (chunk - self.mean) @ self.matrix
        return inputs

    def folded_into(self, network: Network) -> Network:
        """A network that reads plain inputs as `network` reads whitened ones."""
        weight = self.matrix @ network.weights[0]
        bias = network.biases[0] - self.mean @ weight
        return Network([weight, *network.weights[1:]], [bias, *network.biases[1:]])
