"""Labelled patches to learn from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Self

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.features import colour_features, luminance_features
from autofocus.estimation.flattened import Flattened
from autofocus.estimation.patches import Patches


class Kind(IntEnum):
    """All teach the sign. Its odds are set on the typical, and two depths have no one size."""

    TYPICAL = 0
    UNUSUAL = 1
    TWO_DEPTHS = 2


@dataclass(frozen=True)
class Batch:
    """`blur_px` has the sign of the defocus. Patches of one scene share a number in `scenes`."""

    patches: Patches
    blur_px: Array
    scenes: Array
    kind: Kind = Kind.TYPICAL


@dataclass(frozen=True)
class Examples:
    """Batches reduced to features. `colour` has no columns unless a sign is to be learnt."""

    luminance: Array
    colour: Array
    blur_px: Array
    scenes: Array
    kinds: Array

    @classmethod
    def of(cls, batches: Iterable[Batch], *, signed: bool) -> Self:
        def reduced(batch: Batch) -> "Examples":
            patches = batch.patches
            spectra = Flattened.of(patches.pixels, is_mosaic=patches.is_mosaic, colour=signed)
            colour = colour_features(spectra) if signed else np.empty((len(patches), 0))
            kinds = np.full(len(patches), batch.kind)
            return cls(luminance_features(spectra), colour, batch.blur_px, batch.scenes, kinds)

        return cls.joined([reduced(batch) for batch in batches])

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> Self:
        columns = ([getattr(part, column.name) for part in parts] for column in fields(cls))
        return cls(*map(np.concatenate, columns))

    def __getitem__(self, rows: Array | slice) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))

    def __len__(self) -> int:
        return len(self.blur_px)
