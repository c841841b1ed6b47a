import numpy as np
import pytest
from scipy.special import expit

from autofocus.estimation.readout import SIZES_PX, sign_inputs
from autofocus.optics.colour import LUMA_WEIGHTS
from autofocus.optics.scenery import Scenery
from autofocus.training.crops import LEAST_SHARPNESS, contrast, sharpness
from autofocus.training.descent import random_network
from autofocus.training.examples import Examples, Kind
from autofocus.training.readout import fit_sign
from autofocus.training.whitening import Whitening


def test_whitening_folds_into_the_first_layer():
    rng = np.random.default_rng(0)
    inputs = (5 + rng.normal(size=(500, 6)).cumsum(axis=1)).astype(np.float32)
    whitening, network = Whitening.of(inputs), random_network([6, 8, 2], rng)
    expected = network(whitening.applied(inputs.copy()))
    np.testing.assert_allclose(whitening.folded_into(network)(inputs), expected, atol=1e-5)


def test_odds_hold_on_new_scenes_though_the_old_ones_can_be_learnt_by_heart():
    rng = np.random.default_rng(0)
    size = random_network([2, len(SIZES_PX)], rng)

    def examples(scenes):
        numbers = np.arange(scenes).repeat(100)
        signs = rng.choice([-1.0, 1.0], len(numbers))
        marks, biases = rng.normal(size=(scenes, 8)), rng.normal(0, 1.5, scenes)
        cue = signs + biases[numbers] + rng.normal(0, 0.3, len(numbers))
        colour = np.column_stack([cue, marks[numbers]]).astype(np.float32)
        luminance = rng.normal(size=(len(numbers), 2)).astype(np.float32)
        return Examples(luminance, colour, signs, numbers, np.full(len(numbers), Kind.TYPICAL))

    sign, new = fit_sign(examples(60), size, 15, rng), examples(300)
    margins = sign(sign_inputs(new.luminance, new.colour, size(new.luminance)))[:, 0] * new.blur_px
    assert (margins > 0).mean() > 0.65
    assert (margins > 0).mean() == pytest.approx(expit(np.abs(margins)).mean(), abs=0.06)


def test_scenery_has_the_faint_and_soft_patches_that_photographs_have():
    scenery = Scenery(10, np.random.default_rng(0))
    greys = [scenery.scene() @ LUMA_WEIGHTS for _ in range(150)]
    assert 0.03 < np.mean([sharpness(grey) < LEAST_SHARPNESS for grey in greys]) < 0.2
    faint, strong = np.percentile([contrast(grey) for grey in greys], [10, 90])
    assert faint < 0.2
    assert strong > 0.7
