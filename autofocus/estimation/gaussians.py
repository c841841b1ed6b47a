"""One Gaussian over filter responses for each level of defocus."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from autofocus.arrays import Array


@dataclass(frozen=True)
class Gaussians:
    """The likelihoods of Burge & Geisler 2012, section 2.4. Levels are the first axis."""

    means: Array
    covariances: Array

    @classmethod
    def fit(cls, responses: Array, labels: Array, noise_variances: Array | float = 0.0) -> Self:
        """Sample means and covariances, with each class's mean noise on the diagonal."""
        noise = np.broadcast_to(noise_variances, responses.shape)
        classes = [labels == label for label in range(labels.max() + 1)]
        return cls(
            np.array([responses[members].mean(axis=0) for members in classes]),
            np.array(
                [
                    np.cov(responses[members].T, bias=True) + np.diag(noise[members].mean(axis=0))
                    for members in classes
                ]
            ),
        )

    def to_arrays(self) -> dict[str, Array]:
        return {"means": self.means, "covariances": self.covariances}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(arrays["means"], arrays["covariances"])

    @cached_property
    def precisions(self) -> Array:
        return np.linalg.inv(self.covariances)

    @cached_property
    def _coefficients(self) -> Array:
        """Each log density as a linear function of `quadratic_terms`: one product does them all."""
        linear = np.einsum("kab,kb->ka", self.precisions, self.means)
        constant = -((linear * self.means).sum(axis=1) + np.linalg.slogdet(self.covariances)[1]) / 2
        return np.column_stack([-self.precisions.reshape(len(linear), -1) / 2, linear, constant]).T

    def log_likelihood(self, responses: Array) -> Array:
        """Responses by levels, up to a constant."""
        return quadratic_terms(responses) @ self._coefficients


def quadratic_terms(responses: Array) -> Array:
    """Each row's products in pairs, then the row itself, then 1."""
    products = responses[:, :, None] * responses[:, None, :]
    return np.column_stack(
        [products.reshape(len(responses), -1), responses, np.ones(len(responses))]
    )
