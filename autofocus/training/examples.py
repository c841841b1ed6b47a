"""Labelled patches to learn from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.features import colour_features, luminance_features
from autofocus.estimation.flattened import Flattened
from autofocus.estimation.layout import PATCH_PX
from autofocus.estimation.patches import Patches
from autofocus.estimation.readout import SIZES_PX
from autofocus.optics.textures import generated_scene
from autofocus.profile.schema import Profile
from autofocus.training.crops import LEAST_SHARPNESS, chart_crops, random_crops
from autofocus.training.photos import shrink
from autofocus.training.shots import any_lens, any_shot, own_shot

_CROPS_PER_SHOT = 16
_BLURS_PER_SHOT = 4
BATCH = _CROPS_PER_SHOT * _BLURS_PER_SHOT
_SHOTS_PER_LENS = 50
_MARGIN_PX = 8
_GENERATED_PX = 192
_PHOTO_SCALES = (1.0, 1.0, 1.0, 1.0, 0.85, 0.7)


@dataclass(frozen=True)
class Batch:
    """`blur_px` has the sign of the defocus. Patches of one scene share a number in `scenes`."""

    patches: Patches
    blur_px: Array
    scenes: Array


@dataclass(frozen=True)
class Examples:
    """Batches reduced to features. `colour` has no columns unless a sign is to be learnt."""

    luminance: Array
    colour: Array
    blur_px: Array
    scenes: Array

    @classmethod
    def of(cls, batches: Iterable[Batch], *, signed: bool) -> Self:
        def row(batch: Batch) -> tuple[Array, ...]:
            patches = batch.patches
            spectra = Flattened.of(patches.pixels, is_mosaic=patches.is_mosaic, colour=signed)
            colour = colour_features(spectra) if signed else np.empty((len(patches), 0))
            return luminance_features(spectra), colour, batch.blur_px, batch.scenes

        rows = map(row, batches)
        return cls(*(np.concatenate(column) for column in zip(*rows, strict=True)))


class Scenes:
    """Photographs at several sizes, and generated scenes for what photographs seldom show."""

    def __init__(self, photos: Sequence[Array], generated: int, rng: np.random.Generator) -> None:
        self._photo_count = len(photos)
        sizes = {scale: [shrink(photo, scale) for photo in photos] for scale in set(_PHOTO_SCALES)}
        self._photos = [photo for scale in _PHOTO_SCALES for photo in sizes[scale]]
        self.generated = [
            generated_scene(rng, _GENERATED_PX, _GENERATED_PX) for _ in range(generated)
        ]

    def crops(self, count: int, margin_px: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Sharp squares, turned and flipped at random, and the number of each one's scene."""
        from_photos = bool(self._photos) and rng.random() < 0.85
        pictures = self._photos if from_photos else self.generated
        crops, sources = random_crops(
            pictures, count, margin_px, rng, least_sharpness=LEAST_SHARPNESS
        )
        # Swapping red with blue also hides whatever colour error the photographs' own lenses had.
        flips = tuple(axis for axis in (1, 2, 3) if rng.random() < 0.5)
        crops = np.flip(crops.swapaxes(1, 2) if rng.random() < 0.5 else crops, flips)
        return crops, sources % self._photo_count if from_photos else sources + self._photo_count


def rendered_batches(
    profile: Profile, scenes: Scenes, count: int, rng: np.random.Generator, *, charts: bool = False
) -> Iterator[Batch]:
    """Through the profile's optics, or if it has none through ever-changing ones.

    Blur is continuous, so that no estimator can gain from knowing the levels of a test.
    `charts` puts speckle and chequers in place of the scenes.
    """
    for number in range(count):
        if profile.has_optics:
            shot = own_shot(profile.renderer(), rng)
        else:
            if number % _SHOTS_PER_LENS == 0:
                lens = any_lens(rng)
            shot = any_shot(lens, rng)
        if charts:
            crops = chart_crops(_CROPS_PER_SHOT, _MARGIN_PX, rng)
            sources = np.arange(_CROPS_PER_SHOT)
        else:
            crops, sources = scenes.crops(_CROPS_PER_SHOT, _MARGIN_PX, rng)
        scene, blurs_px = shot.scene(crops), _random_blurs_px(profile, rng)
        # A region may lie anywhere on the grid of JPEG blocks, but a mosaic must start on red.
        top, left = _MARGIN_PX + rng.choice([0, 0, 0, -4, -2, 2], 2)
        window = np.s_[:, top : top + PATCH_PX, left : left + PATCH_PX]
        frames = [shot.take(scene, float(blur), rng) for blur in blurs_px]
        yield Batch(
            Patches(np.concatenate([frame[window] for frame in frames]), profile),
            blurs_px.repeat(_CROPS_PER_SHOT),
            np.tile(sources, _BLURS_PER_SHOT),
        )


def _random_blurs_px(profile: Profile, rng: np.random.Generator) -> Array:
    """Spread evenly over the read-out's sizes and a little past; or, more often, within 1 D."""
    places = rng.uniform(0, len(SIZES_PX) + 2, _BLURS_PER_SHOT)
    sizes = np.interp(places, np.arange(len(SIZES_PX) + 3), [*SIZES_PX, 46, 54, 64])
    if profile.blur_px_per_dioptre:
        near = rng.uniform(0, min(profile.blur_px_per_dioptre, SIZES_PX[-1]), len(sizes))
        sizes = np.where(rng.random(len(sizes)) < 0.7, near, sizes)
    return np.asarray(sizes * rng.choice([-1, 1], len(sizes)), np.float32)
