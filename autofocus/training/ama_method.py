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

_MAP_WEIGHT = 1 / 8
"""Against squared error in shares of the range. Less trades sign for precision."""


def fit_ama(power: Array, labels: Array, levels_px: Array, channels: Array) -> AmaMethod:
    """`power` is what `radial_power` gives for `channels`, and `labels` index `levels_px`."""
    task = Task(stimuli(power).astype(float), labels, NOISE)
    return _learn(task, levels_px, channels, group=2)


def _learn(task: Task, levels_px: Array, channels: Array, group: int) -> AmaMethod:
    filters = learn_filters(task, group=group, iterations=20 * group)
    gaussians = Gaussians.fit(task.stimuli @ filters, task.labels, NOISE.var0)
    return AmaMethod(levels_px, channels, filters, gaussians)


def labelled_power(trials: Trials, profile: Profile, channels: Array) -> tuple[Array, Array, Array]:
    """The power, labels and levels that `fit_ama` takes."""
    power = [radial_power(Patches(level, profile), channels) for level in trials.pixels]
    labels = np.arange(len(power)).repeat(len(power[0]))
    levels_px = trials.levels_dioptres * trials.renderer.blur_px_per_dioptre
    return np.concatenate(power), labels, levels_px


def ama_for_optics(
    profile: Profile, pictures: Sequence[Array], count: int, seeds: Iterable[int]
) -> AmaMethod:
    """From `count` patches a seed, at the test's 29 levels and midway between them.

    Trained at the 29 alone, it misreads any other defocus. The MAP cost alone, which is blind to
    how far off an error is, leaves the magnitude imprecise.
    """
    renderer = profile.renderer()
    shares = np.linspace(-1, 1, 57)
    levels = shares * paper_levels(renderer)[-1]

    def sample(seed: int) -> tuple[Array, ...]:
        trials = Trials.render(renderer, pictures, count, seed=seed, levels_dioptres=levels)
        return labelled_power(trials, profile, RED_GREEN)[:2]

    power, labels = map(np.concatenate, zip(*map(sample, seeds), strict=True))
    task = Task(
        stimuli(power).astype(float), labels, NOISE, values=np.abs(shares), map_weight=_MAP_WEIGHT
    )
    return _learn(task, levels * renderer.blur_px_per_dioptre, RED_GREEN, group=4)


def ama_for_any_camera(batches: Iterable[Batch]) -> AmaMethod:
    """On luminance alone, with each patch counted to the nearest of 24 sizes of blur."""
    channels, sizes_px = LUMA_WEIGHTS[None], SIZES_PX[1::3]
    rows = ((radial_power(batch.patches, channels), batch.blur_px) for batch in batches)
    power, blur_px = map(np.concatenate, zip(*rows, strict=True))
    nearest = np.abs(np.abs(blur_px)[:, None] - sizes_px).argmin(axis=1)
    seen, labels = np.unique(nearest, return_inverse=True)
    return fit_ama(power, labels, sizes_px[seen], channels)
