"""Rendering and tabulating the sweeps that the policy practises on, on two cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from autofocus.arrays import Array
from autofocus.estimation.estimator import Estimator
from autofocus.training.policy.outfits import Outfit
from autofocus.training.policy.rendering import render_sweep
from autofocus.training.policy.tables import Library, Table, tabulate

_OUTFITS_PER_BATCH = 10
_SWEEPS_PER_OUTFIT = 5
_photos: list[Array] = []


def build_library(
    photos: Sequence[Array], batches: int, after_batch: Callable[[], None]
) -> Library:
    outfits: list[list[Table]] = []
    with ProcessPoolExecutor(2, initializer=_receive, initargs=(photos,)) as pool:
        for batch in pool.map(_batch, range(batches)):
            outfits += batch
            after_batch()
    return Library(outfits)


def _receive(photos: Sequence[Array]) -> None:
    threadpool_limits(1)
    _photos[:] = photos


def _batch(number: int) -> list[list[Table]]:
    rng, estimator = np.random.default_rng([0, number]), Estimator.load("generic")
    outfits = []
    for _ in range(_OUTFITS_PER_BATCH):
        outfit = Outfit.random(rng)
        sweeps = [render_sweep(_photos, outfit, rng) for _ in range(_SWEEPS_PER_OUTFIT)]
        outfits.append([table for sweep in sweeps for table in tabulate(sweep, estimator)])
    return outfits
