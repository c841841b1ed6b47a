"""Noticing that a region in focus also holds something nearer that is not."""

from collections.abc import Sequence
from functools import partial
from math import log

import numpy as np

from autofocus.arrays import Array
from autofocus.control import cues as cue
from autofocus.control.evidence import Evidence, Sample
from autofocus.control.sight import cues_of_all, cues_of_each
from autofocus.estimation.estimator import Estimator
from autofocus.region import Region

# The four sides and the middle, as shares of the region.
_PARTS = (
    (0, 0, 0.45, 1),
    (0.55, 0, 0.45, 1),
    (0, 0, 1, 0.45),
    (0, 0.55, 1, 0.45),
    (0.27, 0.27, 0.46, 0.46),
)
_PLAINLY_BLURRED = log(1 + 6)
_SHARP = log(1 + 2)
_COARSE = slice(cue.RINGS.start, cue.RINGS.start + 3)
_LEAST_COARSE_CONTRAST = log(0.07)


def nearer_part(
    estimator: Estimator, region: Region, evidence: Evidence, frames: Sequence[tuple[Sample, Array]]
) -> tuple[Region, Evidence] | None:
    """A blurred part of the region, with what the search's frames say of it, if it lies nearer."""
    parts = [
        Region(
            region.x + x * region.width,
            region.y + y * region.height,
            w * region.width,
            h * region.height,
        )
        for x, y, w, h in _PARTS
    ]
    now = np.array(cues_of_each(estimator, parts, frames[-1][1]))
    sharp, blurred = now[:, cue.BLUR].argmin(), now[:, cue.BLUR].argmax()
    # Blur spares the coarsest detail, which tells whether the part could rival the rest.
    contrast = (now[blurred, _COARSE] - now[sharp, _COARSE]).mean()
    if not (
        now[sharp, cue.BLUR] < _SHARP
        and now[blurred, cue.BLUR] > _PLAINLY_BLURRED
        and contrast > _LEAST_COARSE_CONTRAST
        and cue.has_texture(now[blurred])
    ):
        return None
    of_part = evidence.reread(frames, partial(cues_of_all, estimator, [parts[blurred]]))
    samples = of_part.samples
    # The part should sharpen toward the camera.
    offsets = [np.sign(sample.reading - samples[-1].reading) for sample in samples]
    gains = [sample.sharpness - samples[-1].sharpness for sample in samples]
    best = int(np.argmax(gains))
    nearer = offsets[best] < 0 if gains[best] > 0.02 else max(offsets) > 0
    return (parts[blurred], of_part) if nearer else None
