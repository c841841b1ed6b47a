"""Testing what is learnt from sweeps on scenes that were left out."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from autofocus.arrays import Array
from autofocus.training.examples import Examples
from autofocus.training.sweep_labels import LabelledSweep

FOLDS = 3


def pooled(sweeps: Sequence[LabelledSweep]) -> LabelledSweep:
    """Whole sweeps are left out in turn. With too few for that, thirds of the frame are."""
    examples = Examples.joined([sweep.examples for sweep in sweeps])
    if len(sweeps) >= FOLDS:
        numbers = np.repeat(np.arange(len(sweeps)), [len(sweep.examples) for sweep in sweeps])
        examples = replace(examples, scenes=numbers)
    return LabelledSweep(examples, np.concatenate([sweep.mirrored for sweep in sweeps]))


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
