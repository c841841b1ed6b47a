"""Reading a subject's cues from a frame, with the estimator's magnitude and LPMR among them."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from autofocus.arrays import Array
from autofocus.control import cues as cue
from autofocus.control.discs import log_compactness
from autofocus.control.lights import as_lamps
from autofocus.control.routine import Seen
from autofocus.estimation.estimator import Estimator
from autofocus.region import Region, heaviest


def shrunk(seen: Seen, longest_px: float) -> Seen:
    """The frame at no more than this size, by a whole factor."""
    factor = ceil(max(seen.pixels.shape[:2]) / longest_px)
    if factor <= 1:
        return seen
    return replace(seen, pixels=block_means(seen.pixels, factor), shrunk_by=factor)


def block_means(pixels: Array, factor: int) -> Array:
    height, width = (side // factor * factor for side in pixels.shape[:2])
    rows = np.zeros_like(pixels[:height:factor], np.uint32)
    for offset in range(factor):
        rows += pixels[offset:height:factor]
    totals = sum(
        (rows[:, offset:width:factor] for offset in range(factor)), np.uint32(factor**2 // 2)
    )
    return np.asarray(totals // factor**2, pixels.dtype)


def cues_of_each(estimator: Estimator, regions: Sequence[Region], pixels: Array) -> list[Array]:
    estimate = estimator.estimate(pixels, regions)
    return [
        _cues(grey_of(region, pixels), blur, lpmr)
        for region, blur, lpmr in zip(regions, estimate.blur, estimate.lpmr, strict=True)
    ]


def cues_of_all(estimator: Estimator, regions: Sequence[Region], pixels: Array) -> Array:
    """Weighted regions as one subject."""
    parts = np.array(cues_of_each(estimator, regions, pixels), float)
    weights = np.array([region.weight for region in regions]) / heaviest(regions).weight
    weights = weights / weights.sum()
    # Energies add, so that two regions at different depths give two peaks and not one between.
    cues: Array = np.log(weights @ np.exp(parts)).astype(np.float32)
    # Blur is that of the edges which make up the energy, or no frame would ever read as sharp.
    shares = weights * np.exp(parts[:, cue.SHARPNESS] - cues[cue.SHARPNESS])
    cues[[cue.BLUR, cue.LPMR]] = shares @ parts[:, [cue.BLUR, cue.LPMR]]
    return cues


def cues_of_lights(region: Region, pixels: Array) -> Array:
    """For a climb, with the lights' compactness in place of sharpness."""
    grey = grey_of(region, pixels)
    cues = cue.patch_cues(grey, 0.0, 0.0)
    cues[cue.SHARPNESS] = log_compactness(grey)
    return cues


def grey_of(region: Region, pixels: Array) -> Array:
    return cue.luminance(patch_of(region, pixels))


def patch_of(region: Region, pixels: Array, least_px: int = cue.LEAST_REGION_PX) -> Array:
    return pixels[region.pixels(pixels.shape[0], pixels.shape[1], least_px)]


def _cues(grey: Array, blur_px: float, lpmr: float) -> Array:
    lamps = as_lamps(grey)
    return cue.patch_cues(*lamps, 0.0) if lamps else cue.patch_cues(grey, blur_px, lpmr)
