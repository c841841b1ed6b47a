"""Batches of simulated patches, each labelled with its blur."""

from collections.abc import Iterator

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.layout import PATCH_PX
from autofocus.estimation.patches import Patches
from autofocus.estimation.readout import SIZES_PX
from autofocus.optics.renderer import Spectrum
from autofocus.profile.schema import Profile
from autofocus.training.crops import LEAST_SHARPNESS, chart_crops, inner
from autofocus.training.examples import Batch, Kind
from autofocus.training.hazards import hazardous, recoloured
from autofocus.training.scenes import Scenes
from autofocus.training.shots import Shot, any_lens, any_shot, own_shot

_CROPS_PER_SHOT = 16
_BLURS_PER_SHOT = 4
BATCH = _CROPS_PER_SHOT * _BLURS_PER_SHOT
_SHOTS_PER_LENS = 50
_MARGIN_PX = 8
_SECOND_DEPTH_PX = 8
"""The deviation of a second surface's blur from the first's."""


def rendered_batches(
    profile: Profile, scenes: Scenes, count: int, rng: np.random.Generator
) -> Iterator[Batch]:
    """Through the profile's optics, or if it has none through ever-changing ones.

    Blur is continuous, so that no estimator can gain from knowing the levels of a test.
    """
    for number in range(count):
        if profile.has_optics:
            yield _own_batch(profile, scenes, rng)
        else:
            if number % _SHOTS_PER_LENS == 0:
                lens = any_lens(rng)
            yield _any_batch(profile, any_shot(lens, rng), scenes, rng)


def _own_batch(profile: Profile, scenes: Scenes, rng: np.random.Generator) -> Batch:
    """Soft patches are kept: with known optics, the zeros of the OTF tell blur from softness."""
    shot, is_hazardous = own_shot(profile.renderer(), rng), rng.random() < 0.27
    from_photos = bool(scenes.photos) and rng.random() < (0.6 if is_hazardous else 0.72)
    crops, sources = scenes.crops(_CROPS_PER_SHOT, _MARGIN_PX, rng, from_photos=from_photos)
    if is_hazardous and rng.random() < 0.15:
        return _two_depth_batch(profile, shot, crops, sources, scenes, rng)
    if is_hazardous:
        return _flat_batch(profile, shot, hazardous(crops, rng), sources, Kind.UNUSUAL, rng)
    kind = Kind.TYPICAL if from_photos or not scenes.photos else Kind.UNUSUAL
    return _flat_batch(profile, shot, crops, sources, kind, rng)


def _any_batch(profile: Profile, shot: Shot, scenes: Scenes, rng: np.random.Generator) -> Batch:
    """With unknown optics a soft patch is as good as blurred, so its label would be wrong."""
    if rng.random() < 0.09:
        charts = chart_crops(_CROPS_PER_SHOT, _MARGIN_PX, rng)
        return _flat_batch(profile, shot, charts, np.arange(len(charts)), Kind.UNUSUAL, rng)
    from_photos = bool(scenes.photos) and rng.random() < 0.85
    crops, sources = scenes.crops(
        _CROPS_PER_SHOT, _MARGIN_PX, rng, from_photos=from_photos, least_sharpness=LEAST_SHARPNESS
    )
    return _flat_batch(profile, shot, crops, sources, Kind.TYPICAL, rng)


def _flat_batch(
    profile: Profile, shot: Shot, crops: Array, sources: Array, kind: Kind, rng: np.random.Generator
) -> Batch:
    scene, blurs_px = shot.scene(crops), _random_blurs_px(profile, rng)
    frames = [shot.take(scene, float(blur), rng) for blur in blurs_px]
    labels_px = np.tile(blurs_px, len(crops))
    return Batch(_patches(profile, frames, rng), labels_px, sources.repeat(len(frames)), kind)


def _two_depth_batch(
    profile: Profile,
    shot: Shot,
    crops: Array,
    sources: Array,
    scenes: Scenes,
    rng: np.random.Generator,
) -> Batch:
    """Each square behind a part of the next, and labelled by whichever covers more of it."""
    covers = scenes.covers(*crops.shape[:2])
    fronts = recoloured(np.roll(crops, 1, axis=0), rng) * covers
    layers = shot.scene(crops), shot.scene(fronts), Spectrum.of(covers)
    blurs_px = _random_blurs_px(profile, rng)[:, None].repeat(2, axis=1)
    blurs_px[:, 1] += rng.normal(0, _SECOND_DEPTH_PX, len(blurs_px))
    frames = [shot.take_two(*layers, pair, rng) for pair in blurs_px]
    larger = inner(covers, _MARGIN_PX).mean(axis=(1, 2, 3)).round().astype(int)
    patches, labels_px = _patches(profile, frames, rng), blurs_px.T[larger].ravel()
    return Batch(patches, labels_px, sources.repeat(len(frames)), Kind.TWO_DEPTHS)


def _patches(profile: Profile, frames: list[Array], rng: np.random.Generator) -> Patches:
    """Square after square, each at all of its blurs."""
    # A region may lie anywhere on the grid of JPEG blocks, but a mosaic must start on red.
    top, left = _MARGIN_PX + rng.choice([0, 0, 0, -4, -2, 2], 2)
    squares = np.stack(
        [each[:, top : top + PATCH_PX, left : left + PATCH_PX] for each in frames], 1
    )
    return Patches(squares.reshape(-1, *squares.shape[2:]), profile)


def _random_blurs_px(profile: Profile, rng: np.random.Generator) -> Array:
    """Spread evenly over the read-out's sizes and a little past; or, more often, within 1 D.

    If a sign is to be learnt, they come in pairs that differ in nothing else.
    """
    places = rng.uniform(0, len(SIZES_PX) + 2, _BLURS_PER_SHOT)
    sizes = np.interp(places, np.arange(len(SIZES_PX) + 3), [*SIZES_PX, 46, 54, 64])
    if profile.blur_px_per_dioptre:
        near = rng.uniform(0, min(profile.blur_px_per_dioptre, SIZES_PX[-1]), len(sizes))
        sizes = np.where(rng.random(len(sizes)) < 0.8, near, sizes)
    blurs_px = np.asarray(sizes * rng.choice([-1, 1], len(sizes)), np.float32)
    if profile.sign_known:
        blurs_px[1::2] = -blurs_px[::2]
    return blurs_px
