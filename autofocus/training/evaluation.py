"""The test of Burge & Geisler 2012, section 2.4: patches of photographs at known defocus."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import expit

from autofocus.arrays import Array
from autofocus.estimation.estimator import Estimator
from autofocus.estimation.layout import PATCH_PX, lay_out
from autofocus.estimation.pooling import Pool
from autofocus.estimation.posterior import Posterior
from autofocus.estimation.scale import Scale
from autofocus.optics.colour import LUMA_WEIGHTS
from autofocus.optics.renderer import Renderer, Spectrum
from autofocus.profile.schema import Profile
from autofocus.profile.store import load_profile
from autofocus.region import Region
from autofocus.training.crops import contrast, inner, random_crops
from autofocus.training.shots import deliver

PATCHES = 400
STAND_IN_OPTICS = "d700-sigma50"
"""A profile with no optics of its own is tested through these."""

_MARGIN_PX = 16
_MOST_BLUR_PX_PER_DIOPTRE = 32
_CROPS_PER_JPEG = 50
_CONFIDENCE_EDGES = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)


def optics_of(profile: Profile) -> Renderer:
    return (profile if profile.has_optics else load_profile(STAND_IN_OPTICS)).renderer()


def paper_levels(renderer: Renderer) -> Array:
    """29 levels over +-0.875 D, or over less if that much blur would not fit in a patch."""
    return (
        np.arange(-14, 15) / 16 * min(1, _MOST_BLUR_PX_PER_DIOPTRE / renderer.blur_px_per_dioptre)
    )


@dataclass(frozen=True)
class Trials:
    """The same squares at every level of defocus: `pixels` is levels by squares by pixels."""

    renderer: Renderer
    levels_dioptres: Array
    pixels: Array
    contrast: Array
    """Of each square before it was blurred."""

    @classmethod
    def render(
        cls,
        renderer: Renderer,
        photos: Sequence[Array],
        count: int = PATCHES,
        *,
        seed: int = 0,
        side_px: int = PATCH_PX,
        noise_gain: float = 1.0,
        levels_dioptres: Array | None = None,
    ) -> Self:
        """The seed alone picks the squares, of which contrast is all that is asked."""
        rng = np.random.default_rng(seed)
        levels = paper_levels(renderer) if levels_dioptres is None else levels_dioptres
        crops, _ = random_crops(photos, count, _MARGIN_PX, rng, inner_px=side_px)

        def shoot(scene: Spectrum, level: float) -> Array:
            return inner(
                deliver(renderer, renderer.blur(scene, level), rng, noise_gain), _MARGIN_PX
            )

        scenes = map(Spectrum.of, np.array_split(crops, count // _CROPS_PER_JPEG + 1))
        pixels = [np.stack([shoot(scene, level) for level in levels]) for scene in scenes]
        contrasts = np.array([contrast(grey) for grey in inner(crops, _MARGIN_PX) @ LUMA_WEIGHTS])
        return cls(renderer, levels, np.concatenate(pixels, axis=1), contrasts)

    def at(self, levels: slice) -> Self:
        return replace(
            self, levels_dioptres=self.levels_dioptres[levels], pixels=self.pixels[levels]
        )

    def read(self, estimator: Estimator) -> tuple[Posterior, Pool]:
        """The posterior of every patch, level after level, and how they pool into squares."""
        levels, count, side = self.pixels.shape[:3]
        square = lay_out(side, side, (Region(0, 0, 1, 1),))
        tops = side * np.arange(levels * count)[:, None, None] * [1, 0]
        column = self.pixels.reshape(-1, *self.pixels.shape[3:])
        logits, usable = estimator.read(column, (square.corners + tops).reshape(-1, 2))
        posterior = estimator.posterior(logits, column, Scale(None, estimator.profile.sign_known))
        return posterior, Pool(posterior, usable, square.counts.repeat(levels * count))

    def outcome(self, estimator: Estimator) -> "Outcome":
        (posterior, pool), shape = self.read(estimator), self.pixels.shape[:2]
        blurs_px = estimator.blur_px(posterior), posterior.expected_blur_px, posterior.map_blur_px
        reported, expected, most_probable = (
            pool.blur_px(each).reshape(shape) / self.renderer.blur_px_per_dioptre
            for each in blurs_px
        )
        lpmr = pool.lpmr(posterior.lpmr).reshape(shape)
        return Outcome(self.levels_dioptres, reported, expected, most_probable, lpmr)


@dataclass(frozen=True)
class Accuracy:
    """In dioptres, and a share. With no sign at all, `sign_accuracy` is a coin's 0.5."""

    half_width_68: float
    rmse: float
    sign_accuracy: float


@dataclass(frozen=True)
class ConfidenceBin:
    """Trials whose LPMR gave their sign a probability from `low` to `high`."""

    low: float
    high: float
    count: int
    predicted: float
    observed: float


@dataclass(frozen=True)
class Outcome:
    """Levels by squares: dioptres as reported and by equations 6 and 5, and LPMR."""

    levels_dioptres: Array
    magnitude: Array
    expected: Array
    most_probable: Array
    lpmr: Array

    @property
    def sign_scores(self) -> Array:
        """1 if right, 0 if wrong, and 0.5 where there is no sign to give or none was given."""
        return _sign_scores(self.lpmr, self.levels_dioptres[:, None])

    def accuracy(
        self, levels: slice = slice(None), squares: Array | slice = slice(None)
    ) -> Accuracy:
        """Over the chosen trials. Precision is the mean of each level's own half-width."""
        truth = self.levels_dioptres[levels]
        magnitudes = self.magnitude[levels, squares]
        low, high = np.percentile(magnitudes, [16, 84], axis=1)
        return Accuracy(
            float(np.mean(high - low) / 2),
            float(np.sqrt(np.mean((magnitudes - np.abs(truth)[:, None]) ** 2))),
            float(self.sign_scores[levels, squares][truth != 0].mean()),
        )

    def calibration(self) -> list[ConfidenceBin]:
        signed = self.levels_dioptres != 0
        return calibration(self.lpmr[signed], self.levels_dioptres[signed, None])


def calibration(lpmr: Array, defocus: Array) -> list[ConfidenceBin]:
    """Whether LPMR means what it says. Empty bins are left out."""
    predicted, scores = expit(np.abs(lpmr)), _sign_scores(lpmr, defocus)
    places = np.digitize(predicted, _CONFIDENCE_EDGES[1:-1])
    return [
        ConfidenceBin(
            low,
            high,
            int(members.sum()),
            float(predicted[members].mean()),
            float(scores[members].mean()),
        )
        for place, (low, high) in enumerate(pairwise(_CONFIDENCE_EDGES))
        if (members := places == place).any()
    ]


def _sign_scores(lpmr: Array, defocus: Array) -> Array:
    return np.asarray((1 + np.sign(lpmr * defocus)) / 2)
