"""Accuracy Maximization Analysis: the linear filters that serve a Bayesian decoder best.

Stimuli are rows, filters are unit columns, and labels count classes from 0. A decoder returns
log likelihoods, with the function that carries a gradient back from them to the responses.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from autofocus.arrays import Array
from autofocus.estimation.gaussians import Gaussians, quadratic_terms


@dataclass(frozen=True)
class ResponseNoise:
    """A response is `r_max` times a dot product, with variance `fano * |response| + var0`."""

    r_max: float = 1.0
    fano: float = 0.0
    var0: float = 1e-6

    def variance(self, responses: Array) -> Array:
        return self.fano * np.abs(responses) + self.var0

    def slope(self, responses: Array) -> Array:
        slope: Array = self.fano * np.sign(responses)
        return slope


Decoded = tuple[Array, Callable[[Array], Array]]
Decoder = Callable[[Array, Array, ResponseNoise], Decoded]


def full_decoder(responses: Array, labels: Array, noise: ResponseNoise) -> Decoded:
    """Geisler, Najemnik & Ing 2009: every stimulus is a template. Quadratic in their number."""
    variance = noise.variance(responses)
    powers = np.hstack([responses**2, responses, np.ones_like(responses)])
    offsets = responses**2 / variance + np.log(variance)
    templates = np.hstack([-0.5 / variance, responses / variance, -offsets / 2])
    weights = powers @ templates.T
    weights -= weights.max(axis=1, keepdims=True)
    np.exp(np.maximum(weights, -600, out=weights), out=weights)  # so that no class sums to zero
    likelihood = weights @ np.eye(labels.max() + 1)[labels]

    def backward(gradient: Array) -> Array:
        pairs = (gradient / likelihood)[:, labels]
        pairs *= weights
        by_square, by_response, _ = np.hsplit(pairs @ templates, 3)
        second, first, total = np.hsplit(pairs.T @ powers, 3)
        scatter = second - 2 * first * responses + total * responses**2
        by_variance = (scatter / variance - total) / (2 * variance)
        as_stimulus = 2 * responses * by_square + by_response
        as_template = (first - total * responses) / variance + by_variance * noise.slope(responses)
        return np.asarray(as_stimulus + as_template)

    return np.log(likelihood), backward


def gauss_decoder(responses: Array, labels: Array, noise: ResponseNoise) -> Decoded:
    """AMA-Gauss: one Gaussian a class. Linear in the number of stimuli."""
    gaussians = Gaussians.fit(responses, labels, noise.variance(responses))
    means, precisions = gaussians.means, gaussians.precisions
    classes, size = means.shape

    def backward(gradient: Array) -> Array:
        moments = gradient.T @ quadratic_terms(responses)
        second = moments[:, : size**2].reshape(classes, size, size)
        first, total = moments[:, size**2 : -1], moments[:, -1:]
        pull = first - total * means
        scatter = second - _outer(means, first) - _outer(pull, means)
        by_mean = _apply(precisions, pull)
        by_covariance = (precisions @ scatter @ precisions - total[..., None] * precisions) / 2
        mixed = (gradient @ precisions.reshape(classes, -1)).reshape(-1, size, size)
        as_stimulus = gradient @ _apply(precisions, means) - _apply(mixed, responses)
        as_member = (
            by_mean[labels]
            + 2 * _apply(by_covariance[labels], responses - means[labels])
            + by_covariance.diagonal(axis1=1, axis2=2)[labels] * noise.slope(responses)
        )
        return np.asarray(as_stimulus + as_member / np.bincount(labels)[labels, None])

    return gaussians.log_likelihood(responses), backward


@dataclass(frozen=True)
class Task:
    """What to decode, and how.

    The cost is MAP. With the classes' `values` it is MSE, plus `map_weight` times the MAP cost.
    """

    stimuli: Array
    labels: Array
    noise: ResponseNoise = field(default_factory=ResponseNoise)
    decoder: Decoder = gauss_decoder
    values: Array | None = None
    map_weight: float = 0.0

    def posterior(self, filters: Array) -> Array:
        return np.asarray(np.exp(log_softmax(self._decode(filters)[0], axis=1)))

    def cost(self, filters: Array) -> tuple[float, Array]:
        """The mean cost, and its gradient with respect to the filters."""
        log_likelihood, backward = self._decode(filters)
        log_posterior = log_softmax(log_likelihood, axis=1)
        posterior = np.exp(log_posterior)
        truth = np.arange(len(self.labels)), self.labels
        costs, gradient = -log_posterior[truth], posterior.copy()
        gradient[truth] -= 1
        if self.values is not None:
            estimates = posterior @ self.values
            errors = estimates - self.values[self.labels]
            costs = self.map_weight * costs + errors**2
            gradient *= self.map_weight
            gradient += posterior * (2 * errors[:, None]) * (self.values - estimates[:, None])
        by_filter = self.stimuli.T @ backward(gradient) * (self.noise.r_max / len(costs))
        return float(costs.mean()), by_filter

    def _decode(self, filters: Array) -> Decoded:
        return self.decoder(self.noise.r_max * (self.stimuli @ filters), self.labels, self.noise)


def learn_filters(
    task: Task, count: int = 8, *, group: int = 2, iterations: int = 60, seed: int = 0
) -> Array:
    """Ranked filters: each group is learnt with the earlier ones frozen."""
    rng = np.random.default_rng(seed)
    # Neighbouring frequencies are nearly collinear, so the search runs in whitened coordinates.
    variances, axes = np.linalg.eigh(np.cov(task.stimuli.T))
    whitener = axes / np.sqrt(variances.clip(0) + task.noise.var0 / task.noise.r_max**2)
    filters = np.empty((len(axes), 0))
    while (missing := count - filters.shape[1]) > 0:
        # Starting with responses of large variance keeps the first steps clear of the noise.
        start = (
            rng.normal(size=(len(axes), min(group, missing))) * variances.clip(0)[:, None] ** 0.25
        )
        filters = _extend(
            task, filters, whitener, start / np.linalg.norm(start, axis=0), iterations
        )
    return filters


def _extend(task: Task, frozen: Array, whitener: Array, start: Array, iterations: int) -> Array:
    def unit_filters(coordinates: Array) -> tuple[Array, Array]:
        free = whitener @ coordinates.reshape(start.shape)
        norms = np.linalg.norm(free, axis=0)
        return free / norms, norms

    def objective(coordinates: Array) -> tuple[float, Array]:
        learning, norms = unit_filters(coordinates)
        cost, gradient = task.cost(np.hstack([frozen, learning]))
        gradient = gradient[:, frozen.shape[1] :]
        tangent = (gradient - learning * (learning * gradient).sum(axis=0)) / norms
        return cost, (whitener.T @ tangent).ravel()

    best = minimize(
        objective, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": iterations}
    )
    return np.hstack([frozen, unit_filters(best.x)[0]])


def _outer(left: Array, right: Array) -> Array:
    return np.asarray(left[:, :, None] * right[:, None, :])


def _apply(matrices: Array, vectors: Array) -> Array:
    return np.asarray(np.einsum("nab,nb->na", matrices, vectors))
