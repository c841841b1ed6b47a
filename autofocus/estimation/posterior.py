"""Posteriors over blur, and what Burge & Geisler read from them (equations 5 to 8)."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from autofocus.arrays import Array

_LEAST_MASS = 1e-12


@dataclass(frozen=True)
class Posterior:
    """Rows of log probabilities, each up to a constant.

    Levels are blur diameters with the sign of the defocus. If none is negative, there is no sign.
    """

    levels_px: Array
    logits: Array

    @property
    def is_signed(self) -> bool:
        return bool(self.levels_px.min() < 0)

    @cached_property
    def probabilities(self) -> Array:
        # The floor keeps the exponentials out of the denormal range, which is slow.
        odds = np.exp(np.maximum(self.logits - self.logits.max(axis=1, keepdims=True), -60))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    @property
    def map_blur_px(self) -> Array:
        """Equation 5."""
        return np.asarray(np.abs(self.levels_px)[self.logits.argmax(axis=1)])

    @property
    def expected_blur_px(self) -> Array:
        """Equation 6."""
        return np.asarray(self.probabilities @ np.abs(self.levels_px), float)

    @property
    def median_blur_px(self) -> Array:
        """Not in the paper. Unlike the mean, it is not dragged off by a faint far tail."""
        sizes_px, merge = _sizes(tuple(self.levels_px.tolist()))
        masses = self.probabilities @ merge
        # Each size's mass is spread evenly between the midpoints to its neighbours.
        edges_px = np.concatenate([sizes_px[:1], (sizes_px[1:] + sizes_px[:-1]) / 2, sizes_px[-1:]])
        below_half = ((0.5 - masses.cumsum(axis=1)) / masses + 1).clip(0, 1)
        return np.asarray(edges_px[0] + below_half @ np.diff(edges_px), float)

    @property
    def lpmr(self) -> Array:
        """Equation 7. Its sign is equation 8."""
        if not self.is_signed:
            return np.zeros(len(self.logits))
        sides = np.array([self.levels_px >= 0, self.levels_px <= 0], self.probabilities.dtype)
        nearer, farther = np.log(sides @ self.probabilities.T + _LEAST_MASS, dtype=float)
        return np.asarray(nearer - farther)

    def without_sign(self) -> "Posterior":
        sizes_px, merge = _sizes(tuple(self.levels_px.tolist()))
        return Posterior(sizes_px, np.log(self.probabilities @ merge))

    def up_to(self, highest_px: float) -> "Posterior":
        """Rules out the sign of any blur that would put its subject beyond infinity.

        The mass moves to the opposite sign, so a wrong focus distance never changes the blur.
        """
        sizes_px = np.unique(np.abs(self.levels_px))
        levels_px = np.union1d(-sizes_px, sizes_px)
        allowed = np.where(self.levels_px > highest_px, -self.levels_px, self.levels_px)
        moves = (allowed[:, None] == levels_px).astype(float)
        if not self.is_signed:
            moves = (moves + (-self.levels_px[:, None] == levels_px)) / 2
        return Posterior(levels_px, np.log(self.probabilities @ moves + _LEAST_MASS**2))


@lru_cache(maxsize=16)
def _sizes(levels_px: tuple[float, ...]) -> tuple[Array, Array]:
    """The distinct sizes of blur, and the matrix that adds up the two signs of each."""
    sizes_px, size_of_level = np.unique(np.abs(levels_px), return_inverse=True)
    return sizes_px, np.eye(len(sizes_px), dtype=np.float32)[size_of_level]
