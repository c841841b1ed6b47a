"""A small fully connected network, evaluated with NumPy alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count, takewhile
from typing import Self

import numpy as np

from autofocus.arrays import Array


@dataclass(frozen=True)
class Network:
    """Rectified layers and a linear output, all float32. Weights are inputs by outputs."""

    weights: list[Array]
    biases: list[Array]

    def __call__(self, inputs: Array) -> Array:
        return self.activations(inputs)[-1]

    def activations(self, inputs: Array) -> list[Array]:
        """The inputs, then each layer's output."""
        layers = [inputs.astype(np.float32, copy=False)]
        for weight, bias in zip(self.weights, self.biases, strict=True):
            output = layers[-1] @ weight
            output += bias
            if len(layers) < len(self.weights):
                np.maximum(output, 0, out=output)
            layers.append(output)
        return layers

    def scaled(self, factor: float) -> Self:
        """A network whose outputs are this many times larger."""
        weights, biases = ([*each[:-1], each[-1] * factor] for each in (self.weights, self.biases))
        return type(self)(weights, biases)

    def to_arrays(self) -> dict[str, Array]:
        return {f"weight_{n}": weight for n, weight in enumerate(self.weights)} | {
            f"bias_{n}": bias for n, bias in enumerate(self.biases)
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        layers = list(takewhile(lambda n: f"weight_{n}" in arrays, count()))
        return cls(
            [arrays[f"weight_{n}"].astype(np.float32) for n in layers],
            [arrays[f"bias_{n}"].astype(np.float32) for n in layers],
        )
