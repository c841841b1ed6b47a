"""Rendered sweeps reduced to cues, so that an episode costs a look-up instead of a rendering."""

from bisect import bisect
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
import simplejpeg
from scipy.interpolate import CubicSpline
from scipy.signal import find_peaks

from autofocus.arrays import Array
from autofocus.control import cues as cue
from autofocus.control.gaps import FILTER_COUNT, spectrum_shape
from autofocus.control.stopping import LEAST_PEAK
from autofocus.estimation.estimator import Estimator
from autofocus.region import Region
from autofocus.training.ama import Task, learn_filters
from autofocus.training.policy.outfits import SIDE_PX
from autofocus.training.policy.rendering import RenderedSweep, crop, placed

_LEAST_PROMINENCE = np.log(1.7)
"""A peak that stands out less is a shoulder of its neighbour, and no surface of its own."""
_LEAST_DIP = np.log(0.7)
_UPSAMPLING = 6


@dataclass(frozen=True)
class Table:
    """One subject through focus. Positions are pixels of blur."""

    focus_px: Array
    cues: Array
    fine_px: Array
    sharpness: Array
    """Log of the share of the peak, at `fine_px`."""
    surfaces_px: Array
    noise: Array
    """How much each cue varies from one frame to the next."""

    @cached_property
    def sharpest_blur_px(self) -> float:
        """What the estimator reads at the peak."""
        return float(
            np.expm1(np.interp(self.surfaces_px, self.focus_px, self.cues[:, cue.BLUR]).min())
        )

    @cached_property
    def valleys_px(self) -> Array:
        """The dullest place between each two surfaces."""
        peaks = pairwise(self.fine_px.searchsorted(self.surfaces_px))
        return self.fine_px[[near + self.sharpness[near:far].argmin() for near, far in peaks]]

    @cached_property
    def lopsidedness(self) -> float:
        """From 0 for one symmetric peak to 1."""
        if len(self.surfaces_px) > 1:
            return 1.0
        offsets_px = np.linspace(-10, 10, 41)
        around = np.exp(np.interp(self.surfaces_px[0] + offsets_px, self.fine_px, self.sharpness))
        return float(np.clip(abs(around - around[::-1]).max() / 0.3 - 0.3, 0, 1))

    @cached_property
    def misleads(self) -> bool:
        """Whether plain blur reads as little, as it does with stripes and the discs of lights."""
        blurs_px = abs(self.focus_px[:, None] - self.surfaces_px).min(axis=1)
        plain = (blurs_px > 5) & (blurs_px < 20)
        return bool(np.mean(np.expm1(self.cues[plain, cue.BLUR]) < 0.55 * blurs_px[plain]) > 0.3)

    @cached_property
    def has_decoy(self) -> bool:
        """Whether a faint surface, far from the subject, makes the region read as sharp."""
        dull = np.interp(self.focus_px, self.fine_px, self.sharpness) < LEAST_PEAK
        blurs = self.cues[:, cue.BLUR]
        away = abs(self.focus_px - self.surfaces_px[0]) > 6
        return bool(np.any(dull & away & (blurs < np.log1p(self.sharpest_blur_px + 1))))

    @cached_property
    def interest(self) -> float:
        """How often to practise on it. Lopsided and misleading peaks teach the most.

        Edited photographs are soft far more often than the things that people focus on.
        """
        seen = self.cues[:, cue.SHARPNESS]
        in_a_dip = np.interp(self.surfaces_px, self.focus_px, seen).max() < seen.max() + _LEAST_DIP
        lessons = 1 + self.lopsidedness * (len(self.surfaces_px) == 1)
        softness = 1 + min((self.sharpest_blur_px / 3.2) ** 6, 9)
        return float(
            lessons * (2.5 if in_a_dip else 1 + max(self.misleads, self.has_decoy)) / softness
        )

    def row_at(self, focus_px: Array) -> Array:
        """Fractional rows, kept clear of the ends that interpolation needs."""
        rows = np.arange(1, len(self.focus_px) - 2)
        return np.asarray(np.interp(focus_px, self.focus_px[1:-2], rows))


class Library:
    """Every table, grouped by the outfit that it was taken with."""

    def __init__(self, outfits: list[list[Table]]) -> None:
        self.outfits = [tables for tables in outfits if tables]
        tables = [table for outfit in self.outfits for table in outfit]
        self._cues = np.concatenate([table.cues for table in tables])
        first_rows = accumulate((len(table.cues) for table in tables), initial=0)
        self._first_rows = [[next(first_rows) for _ in outfit] for outfit in self.outfits]
        self._odds = {
            plain: [
                list(accumulate(t.interest / (1 + 8 * plain * t.lopsidedness) for t in outfit))
                for outfit in self.outfits
            ]
            for plain in (False, True)
        }
        self._interest = np.cumsum([odds[-1] for odds in self._odds[False]])

    def draw_outfits(self, count: int, rng: np.random.Generator) -> Array:
        return np.asarray(self._interest.searchsorted(rng.random(count) * self._interest[-1]))

    def draw_table(self, outfit: int, rng: np.random.Generator, plain: bool) -> tuple[Table, int]:
        """A table and its first row. `plain` favours those with one clean peak."""
        odds = self._odds[plain][outfit]
        index = bisect(odds, rng.random() * odds[-1])
        return self.outfits[outfit][index], self._first_rows[outfit][index]

    def at(self, rows: Array) -> Array:
        """The cues at fractional rows, by Catmull-Rom interpolation."""
        below = rows.astype(int)
        t = rows - below
        weights = [
            ((2 - t) * t - 1) * t,
            (3 * t - 5) * t * t + 2,
            ((4 - 3 * t) * t + 1) * t,
            (t - 1) * t * t,
        ]
        neighbours = self._cues[below[:, None] + np.arange(-1, 3)]
        return np.asarray(np.einsum("kn,nkc->nc", np.array(weights) / 2, neighbours))


def tabulate(sweep: RenderedSweep, estimator: Estimator) -> list[Table]:
    """A table for each window that has something to focus on."""
    cues = np.empty((*sweep.sharpness.shape, cue.CUE_COUNT), np.float32)
    for frame, jpeg in enumerate(sweep.jpegs):
        pixels = simplejpeg.decode_jpeg(jpeg, "GRAY")[..., 0]
        windows = sweep.windows[:, frame]
        regions = [Region(*placed(window)[[1, 0, 3, 2]] / SIDE_PX) for window in windows]
        blurs_px = estimator.estimate(pixels, regions).blur
        for row, window, blur_px in zip(cues, windows, blurs_px, strict=True):
            row[frame] = cue.patch_cues(crop(pixels, window), blur_px, 0)
    tables = (_table(sweep.focus_px, *each) for each in zip(cues, sweep.sharpness, strict=True))
    return [table for table in tables if table]


def _table(focus_px: Array, cues: Array, sharpness: Array) -> Table | None:
    seen = cues[:, cue.SHARPNESS] - cues[:, cue.SHARPNESS].max()
    disagreement = np.abs(np.exp(seen) - np.exp(sharpness - sharpness.max()))
    # The unclipped truth about lights is needed only where their discs really move the peak.
    if disagreement[seen > -0.7].max() > 0.15 and seen[sharpness.argmax()] > _LEAST_DIP:
        sharpness = seen
    frames = np.arange(len(focus_px))
    fine_px = np.interp(np.arange(frames[-1] * _UPSAMPLING) / _UPSAMPLING, frames, focus_px)
    fine = CubicSpline(focus_px, sharpness)(fine_px)
    fine -= fine.max()
    peaks, _ = find_peaks(fine, height=LEAST_PEAK, prominence=_LEAST_PROMINENCE)
    inside = len(peaks) and abs(fine_px[peaks]).max() < 60
    if not (inside and cue.has_texture(cues[sharpness.argmax()])):
        return None
    # Fourth differences remove the curve and leave the noise, 8.4 times over.
    noise = np.median(np.abs(np.diff(cues, 4, axis=0)), axis=0) / 8.4
    return Table(focus_px, cues, fine_px, fine, fine_px[peaks], noise)


def learn_ring_filters(tables: list[Table]) -> Array:
    """AMA filters that tell blur from a region's spectrum, scaled to unit responses."""
    single = [table for table in tables if len(table.surfaces_px) == 1][:600]
    shapes = spectrum_shape(np.concatenate([table.cues for table in single])).astype(float)
    blurs_px = np.concatenate([abs(table.focus_px - table.surfaces_px[0]) for table in single])
    labels = np.digitize(blurs_px, [0.8, 1.6, 2.5, 3.7, 5.5, 8, 12, 18, 27, 40, 60])
    filters = learn_filters(Task(shapes, labels), FILTER_COUNT, iterations=30)
    responses = shapes @ filters
    scaled = np.vstack([filters, -responses.mean(axis=0)]) / responses.std(axis=0)
    return np.asarray(scaled, np.float32)
