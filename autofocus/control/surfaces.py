"""Choosing among the surfaces of a subject, once a search has focused on one of them."""

from collections.abc import Sequence
from functools import partial
from math import log

import numpy as np

from autofocus.arrays import Array
from autofocus.control import cues as cue
from autofocus.control.evidence import Evidence
from autofocus.control.search import Search
from autofocus.control.sight import cues_of_all, cues_of_each
from autofocus.control.stopping import LEAST_PEAK
from autofocus.estimation.estimator import Estimator
from autofocus.region import Region

# The middle and the four sides, as shares of the region.
_PARTS = (
    (0.27, 0.27, 0.46, 0.46),
    (0, 0, 0.45, 1),
    (0.55, 0, 0.45, 1),
    (0, 0, 1, 0.45),
    (0, 0.55, 1, 0.45),
)
_LEAST_COARSE_CONTRASTS = np.log([0.02, 0.07, 0.07, 0.07, 0.07])
"""Beside the sharpest part's. Less will do in the middle, since that is where the user pointed."""
_COARSE = slice(cue.RINGS.start, cue.RINGS.start + 3)
_LEFT_BLURRED = log(1 + 7)
_CRISP = log(1 + 2)
_CRISP_ENOUGH = log(1 + 4.5)


def passed_over(
    estimator: Estimator, regions: Sequence[Region], search: Search
) -> tuple[Region, Evidence] | None:
    """A surface with a better claim than the one in focus, and what the frames say of it."""
    pixels = search.frames[-1][1]
    if len(regions) == 1:
        rival, outweighs = _blurred_part(estimator, regions[0], pixels), False
    else:
        rival, outweighs = _blurred_region(estimator, regions, pixels)
    if rival is None:
        return None
    evidence = search.evidence.reread(search.frames, partial(cues_of_all, estimator, [rival]))
    # The frames in hand may have shown it sharp already, and too slight to count.
    best = evidence.sharpest
    whole = search.evidence.samples[evidence.samples.index(best)]
    if best.cues[cue.BLUR] < _CRISP and not _weighs_enough(regions, search, whole.sharpness):
        return None
    return (rival, evidence) if outweighs or _lies_nearer(evidence) else None


def counts(regions: Sequence[Region], first: Search, second: Search) -> bool:
    """Whether the second search, which has focused too, found a surface worth staying on."""
    # What is soft wherever the lens goes was never a surface.
    if second.evidence.samples[-1].cues[cue.BLUR] > _CRISP_ENOUGH:
        return False
    return _weighs_enough(regions, first, first.measure(second.frames[-1][1])[cue.SHARPNESS])


def _weighs_enough(regions: Sequence[Region], first: Search, sharpness: float) -> bool:
    """Among several regions, the user's weights have decided that."""
    return len(regions) > 1 or bool(sharpness - first.evidence.samples[-1].sharpness > LEAST_PEAK)


def _blurred_part(estimator: Estimator, region: Region, pixels: Array) -> Region | None:
    x, y, width, height = region.x, region.y, region.width, region.height
    parts = [Region(x + a * width, y + b * height, w * width, h * height) for a, b, w, h in _PARTS]
    now = np.array(cues_of_each(estimator, parts, pixels))
    sharp, blurred = now[:, cue.BLUR].argmin(), now[:, cue.BLUR].argmax()
    # Blur spares the coarsest detail, which tells whether the part could rival the rest.
    rivals = (now[blurred, _COARSE] - now[sharp, _COARSE]).mean() > _LEAST_COARSE_CONTRASTS[blurred]
    found = now[sharp, cue.BLUR] < _CRISP and rivals and _is_left_blurred(now[blurred])
    return parts[blurred] if found else None


def _blurred_region(
    estimator: Estimator, regions: Sequence[Region], pixels: Array
) -> tuple[Region | None, bool]:
    """The heaviest blurred one if it weighs as much as all the sharp ones, and whether more."""
    now = list(zip(regions, cues_of_each(estimator, regions, pixels), strict=True))
    blurred = [region for region, cues in now if _is_left_blurred(cues)]
    rival = max(blurred, key=lambda region: region.weight, default=None)
    sharp_weight = sum(region.weight for region, cues in now if cues[cue.BLUR] <= _LEFT_BLURRED)
    if rival is None or not 0 < sharp_weight <= rival.weight:
        return None, False
    return rival, rival.weight > sharp_weight


def _is_left_blurred(cues: Array) -> bool:
    return bool(cues[cue.BLUR] > _LEFT_BLURRED and cue.has_texture(cues))


def _lies_nearer(evidence: Evidence) -> bool:
    """Whether it sharpens toward the camera or, failing any gain, has dulled the other way."""
    here, best = evidence.samples[-1], evidence.sharpest
    if best.sharpness - here.sharpness > 0.02:
        return best.reading < here.reading
    return any(sample.reading > here.reading for sample in evidence.samples)
