"""Rendering and tabulating the sweeps that the policy practises on, on two cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.estimator import Estimator
from autofocus.training.policy.rendering import random_optics, render_sweep
from autofocus.training.policy.tables import Library, Table, tabulate

SWEEPS_PER_BATCH = 50
_SWEEPS_PER_LENS = 5
_photos: list[Array] = []


def build_library(
    photos: Sequence[Array], batches: int, after_batch: Callable[[], None]
) -> Library:
    sweeps: list[list[Table]] = []
    with ProcessPoolExecutor(2, initializer=_receive, initargs=(photos,)) as pool:
        for batch in pool.map(_batch, range(batches)):
            sweeps += batch
            after_batch()
    return Library(sweeps)


def _receive(photos: Sequence[Array]) -> None:
    _photos[:] = photos


def _batch(number: int) -> list[list[Table]]:
    rng, estimator = np.random.default_rng([0, number]), Estimator.load("generic")
    sweeps = []
    for _ in range(SWEEPS_PER_BATCH // _SWEEPS_PER_LENS):
        optics = random_optics(rng)
        sweeps += [
            tabulate(render_sweep(_photos, optics, rng), estimator) for _ in range(_SWEEPS_PER_LENS)
        ]
    return sweeps
