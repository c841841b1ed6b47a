"""Testing what is learnt from sweeps on scenes that were left out."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from autofocus.arrays import Array
from autofocus.training.examples import Examples
from autofocus.training.sweep_labels import LabelledSweep

FOLDS = 3
_SAME_SCENE = 0.95  # a correlation; different scenes reach 0.7


def scene_numbers(sweeps: Sequence[LabelledSweep]) -> Array:
    """Sweeps of one scene share a number. Both learnt from and left out, it vouches for any cue."""
    numbers: list[int] = []
    for sweep in sweeps:
        alike = (n for n, other in zip(numbers, sweeps, strict=False) if _alike(sweep, other))
        numbers.append(next(alike, len(set(numbers))))
    return np.array(numbers)


def _alike(one: LabelledSweep, other: LabelledSweep) -> bool:
    same_size = len(one.look) == len(other.look)
    return same_size and bool(np.corrcoef(one.look, other.look)[0, 1] > _SAME_SCENE)


def pooled(sweeps: Sequence[LabelledSweep], numbers: Array) -> tuple[Examples, Array]:
    """All the examples, and which are mirrored.

    Whole scenes are left out in turn. With too few for that, thirds of the frame are.
    """
    examples = Examples.joined([sweep.examples for sweep in sweeps])
    if len(set(numbers)) >= FOLDS:
        scenes = np.repeat(numbers, [len(sweep.examples) for sweep in sweeps])
        examples = replace(examples, scenes=scenes)
    return examples, np.concatenate([sweep.mirrored for sweep in sweeps])


def left_out(examples: Examples, predict: Callable[[Examples, Examples], Array]) -> Array | None:
    """Each example's prediction by a fit that never saw its scene; None with too few scenes."""
    scenes, numbers = np.unique(examples.scenes, return_inverse=True)
    if len(scenes) < FOLDS:
        return None
    predictions = np.empty(len(numbers))
    for fold in range(FOLDS):
        held = numbers % FOLDS == fold
        predictions[held] = predict(examples[~held], examples[held])
    return predictions
