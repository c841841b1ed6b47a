"""Reading a subject's cues from a frame, with the estimator's magnitude and LPMR among them."""

from collections.abc import Sequence

import numpy as np

from autofocus.arrays import Array
from autofocus.control import cues as cue
from autofocus.control.lights import as_lamps
from autofocus.estimation.estimator import Estimator
from autofocus.region import Region


def cues_of_each(estimator: Estimator, regions: Sequence[Region], pixels: Array) -> list[Array]:
    estimate = estimator.estimate(pixels, regions)
    height_px, width_px = pixels.shape[:2]
    return [
        _cues(pixels[region.pixels(height_px, width_px, cue.LEAST_REGION_PX)], blur, lpmr)
        for region, blur, lpmr in zip(regions, estimate.blur, estimate.lpmr, strict=True)
    ]


def cues_of_all(estimator: Estimator, regions: Sequence[Region], pixels: Array) -> Array:
    """Weighted regions as one subject."""
    parts = np.array(cues_of_each(estimator, regions, pixels), float)
    weights = np.array([region.weight for region in regions])
    weights = weights / weights.sum()
    # Energies add, so that two regions at different depths give two peaks and not one between.
    cues: Array = np.log(weights @ np.exp(parts)).astype(np.float32)
    cues[cue.LPMR] = weights @ parts[:, cue.LPMR]
    return cues


def _cues(patch: Array, blur_px: float, lpmr: float) -> Array:
    grey = cue.luminance(patch)
    lamps = as_lamps(grey)
    return cue.patch_cues(*lamps, 0.0) if lamps else cue.patch_cues(grey, blur_px, lpmr)
