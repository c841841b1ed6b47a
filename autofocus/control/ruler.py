"""Reading the lens's position from the picture, since no body reports it.

A frame's signature is its contrast at several scales in several tiles. While the scene stands
still it depends on the lens alone, so signatures taken along the travel make a ruler.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from autofocus.arrays import Array
from autofocus.control.routine import Seen

_TILES = 3
_OCTAVES = 5
_WORKING_PX = 720
_CONTRAST_FLOOR = 1e-5  # about a third of a grey level, below which JPEG decides what is left
_LEAST_NOISE = 0.003
_ROOM_MARKS = 6
SIGNIFICANT = 5.0  # two frames of an unchanged scene are about 1.4 apart


def signature(pixels: Array) -> Array:
    """Log gradient energy over squared mean level, for each octave and tile."""
    level = (pixels[..., 1] if pixels.ndim == 3 else pixels).astype(np.float32)
    while min(level.shape) > _WORKING_PX:
        level = _halve(level)
    energies: list[Array] = []
    while len(energies) < _OCTAVES and min(level.shape) > _TILES:
        corner = level[:-1, :-1]
        energy = np.square(level[1:, :-1] - corner) + np.square(level[:-1, 1:] - corner)
        energies.append(_tile_means(energy))
        level = _halve(level)
        if len(energies) == 1:
            brightness = _tile_means(level)
    contrast = np.array(energies, float) / (np.square(brightness) + 1)
    return np.asarray(np.log(contrast + _CONTRAST_FLOOR).reshape(len(energies), -1))


def _halve(level: Array) -> Array:
    even = level[: len(level) // 2 * 2, : level.shape[1] // 2 * 2]
    rows = even[::2] + even[1::2]
    return np.asarray((rows[:, ::2] + rows[:, 1::2]) / 4)


def _tile_means(values: Array) -> Array:
    height, width = (size // _TILES for size in values.shape)
    tiles = values[: height * _TILES, : width * _TILES].reshape(_TILES, height, _TILES, width)
    return np.asarray(tiles.mean(axis=(1, 3)))


@dataclass(frozen=True)
class Noise:
    """How much each entry of a signature varies while the lens stands still."""

    deviation: Array

    @classmethod
    def of(cls, frames: Sequence[Seen]) -> Self:
        signatures = [signature(seen.pixels) for seen in frames]
        variance = np.var(signatures, axis=0, ddof=min(1, len(signatures) - 1))
        # A few frames estimate one entry's variance badly, so its octave lends support.
        pooled = (variance + variance.mean(axis=1, keepdims=True)) / 2
        return cls(np.sqrt(pooled + _LEAST_NOISE**2))

    def distance(self, one: Array, other: Array) -> float:
        """Root mean square difference, in standard deviations."""
        return float(np.sqrt(np.mean(np.square((one - other) / self.deviation))))

    def differ(self, one: Array, other: Array) -> bool:
        return self.distance(one, other) > SIGNIFICANT

    def is_sharper(self, one: Array, other: Array) -> bool:
        return bool(np.sum((one - other) / self.deviation) > 0)


@dataclass(frozen=True)
class Mark:
    """A signature, and the count of steps at which it was seen."""

    steps: float
    signature: Array


class Ruler:
    """Marks from one pass in one direction, so that backlash plays no part in their spacing."""

    def __init__(self, marks: Sequence[Mark], noise: Noise) -> None:
        self._noise = noise
        self.steps = np.array([mark.steps for mark in marks], float)
        self._columns = np.array([self._whiten(mark.signature) for mark in marks]).T
        self.changes = np.sqrt(np.mean(np.square(np.diff(self._columns)), axis=0))
        """The distance between neighbouring marks: how finely the ruler reads there."""
        self.spacing = float(self.steps[1] - self.steps[0])

    def finest(self, least: float, most: float) -> float:
        """The mark, between these, from which the picture changes most on the way to the next."""
        steps = self.steps[:-1]
        return float(steps[np.argmax(self.changes * ((least <= steps) & (steps <= most)))])

    def finest_inside(self) -> float:
        """With room on both sides for a backlash that is not yet known."""
        room = min(0.3 * self.steps[-1], _ROOM_MARKS * self.spacing)
        return self.finest(room, self.steps[-1] - room)

    def align(self, marks: Sequence[Mark], least: float, most: float) -> tuple[float, float]:
        """The offset within bounds that, added to the marks' steps, best fits them to the ruler.

        Also returns the distance that remains. Several marks settle what one cannot: on which
        side of focus a blurred frame was taken.
        """
        for _ in range(2):
            offsets, spacing = np.linspace(least, most, 201, retstep=True)
            errors = np.mean([self._errors(mark, offsets) for mark in marks], axis=0)
            best = float(offsets[np.argmin(errors)])
            least, most = max(least, best - float(spacing)), min(most, best + float(spacing))
        return best, float(np.sqrt(errors.min()))

    def change_between(self, one: float, other: float) -> float:
        """How far apart the pictures at two readings are."""
        return float(np.sqrt(np.mean(np.square(np.diff(self._at(np.array([one, other])))))))

    def _errors(self, mark: Mark, offsets: Array) -> Array:
        misfits = self._at(mark.steps + offsets).T - self._whiten(mark.signature)
        return np.asarray(np.mean(np.square(misfits), axis=1))

    def _at(self, steps: Array) -> Array:
        return np.array([np.interp(steps, self.steps, column) for column in self._columns])

    def _whiten(self, signature: Array) -> Array:
        return np.asarray((signature / self._noise.deviation).ravel())
