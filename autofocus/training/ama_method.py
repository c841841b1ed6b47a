"""Training the `ama` method: filters first, then a Gaussian for each level."""

from collections.abc import Iterable, Sequence

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.ama import RED_GREEN, AmaMethod, radial_power, stimuli
from autofocus.estimation.gaussians import Gaussians
from autofocus.estimation.patches import Patches
from autofocus.estimation.readout import SIZES_PX
from autofocus.optics.colour import LUMA_WEIGHTS
from autofocus.profile.schema import Profile
from autofocus.training.ama import ResponseNoise, Task, learn_filters
from autofocus.training.evaluation import Trials, paper_levels
from autofocus.training.examples import Batch

NOISE = ResponseNoise(var0=1e-3)
"""In squared log power. It keeps the filters from resting on differences too fine to hold."""


def fit_ama(
    power: Array, labels: Array, levels_px: Array, channels: Array, group: int = 2
) -> AmaMethod:
    """`power` is what `radial_power` gives for `channels`, and `labels` index `levels_px`."""
    task = Task(stimuli(power).astype(float), labels, NOISE)
    filters = learn_filters(task, group=group, iterations=20 * group)
    gaussians = Gaussians.fit(task.stimuli @ filters, labels, NOISE.var0)
    return AmaMethod(levels_px, channels, filters, gaussians)


def labelled_power(trials: Trials, profile: Profile, channels: Array) -> tuple[Array, Array, Array]:
    """The power, labels and levels that `fit_ama` takes."""
    power = [radial_power(Patches(level, profile), channels) for level in trials.pixels]
    labels = np.arange(len(power)).repeat(len(power[0]))
    levels_px = trials.levels_dioptres * trials.renderer.blur_px_per_dioptre
    return np.concatenate(power), labels, levels_px


def ama_for_optics(profile: Profile, pictures: Sequence[Array], count: int, seed: int) -> AmaMethod:
    """Filters from 29 levels, and Gaussians at those and midway between them.

    With Gaussians at the 29 alone, the test's score is better and any other defocus is misread.
    """
    renderer = profile.renderer()
    levels = np.linspace(-1, 1, 57) * paper_levels(renderer)[-1]
    trials = Trials.render(renderer, pictures, count, seed=seed, levels_dioptres=levels)
    power, labels, levels_px = labelled_power(trials, profile, RED_GREEN)
    coarse = labels % 2 == 0
    filters = fit_ama(power[coarse], labels[coarse] // 2, levels_px[::2], RED_GREEN, 4).filters
    gaussians = Gaussians.fit(stimuli(power) @ filters, labels, NOISE.var0)
    return AmaMethod(levels_px, RED_GREEN, filters, gaussians)


def ama_for_any_camera(batches: Iterable[Batch]) -> AmaMethod:
    """On luminance alone, with each patch counted to the nearest of 24 sizes of blur."""
    channels, sizes_px = LUMA_WEIGHTS[None], SIZES_PX[1::3]
    rows = ((radial_power(batch.patches, channels), batch.blur_px) for batch in batches)
    power, blur_px = map(np.concatenate, zip(*rows, strict=True))
    nearest = np.abs(np.abs(blur_px)[:, None] - sizes_px).argmin(axis=1)
    seen, labels = np.unique(nearest, return_inverse=True)
    return fit_ama(power, labels, sizes_px[seen], channels)
