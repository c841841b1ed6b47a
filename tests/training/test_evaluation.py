import numpy as np
import pytest
from scipy.special import expit

from autofocus.training.evaluation import Outcome

LEVELS = np.array([-0.5, 0, 0.5])


def outcome(errors, lpmr):
    magnitude = np.abs(LEVELS)[:, None] + errors
    return Outcome(LEVELS, magnitude, magnitude, magnitude, lpmr)


def test_precision_is_a_deviation_that_leaves_bias_to_the_rmse():
    errors = np.random.default_rng(0).normal(0.04, 0.03, (3, 20_000))
    accuracy = outcome(errors, np.zeros_like(errors)).accuracy()
    assert accuracy.half_width_68 == pytest.approx(0.03, rel=0.02)
    assert accuracy.rmse == pytest.approx(0.05, rel=0.02)


def test_sign_leaves_out_zero_defocus_and_counts_no_answer_as_a_coin():
    lpmr = np.array([[-1.0, -2], [5, 5], [0, -1]])
    assert outcome(np.zeros((3, 2)), lpmr).accuracy().sign_accuracy == 2.5 / 4


@pytest.mark.parametrize("boast", [1, 3])
def test_calibration_tells_honest_odds_from_boastful_ones(boast):
    # Log odds with mean m and variance 2m are those of an ideal observer.
    honest = np.random.default_rng(1).normal(2 * LEVELS[:, None], 2**0.5, (3, 20_000))
    bins = outcome(np.zeros_like(honest), boast * honest).calibration()
    assert sum(each.count for each in bins) == 40_000
    assert bins[-1].predicted > expit(2)
    assert all(abs(each.predicted - each.observed) < 0.02 for each in bins) == (boast == 1)
