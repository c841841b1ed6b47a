import numpy as np
import pytest

from autofocus.estimation.pooling import Pool
from autofocus.estimation.posterior import Posterior

SIGNED = Posterior(np.array([-4.0, -2, 0, 2, 4]), np.log([[0.1, 0.1, 0.1, 0.3, 0.4]]) + 7)


def test_equations_5_to_7_by_hand():
    assert SIGNED.map_blur_px == [4]
    assert SIGNED.expected_blur_px == pytest.approx([2.8])
    assert SIGNED.lpmr == pytest.approx([np.log(0.8 / 0.3)])


def test_the_median_falls_between_levels_and_ignores_a_faint_tail():
    levels = np.array([0.0, 1, 2, 3, 40])
    posterior = Posterior(levels, np.log([[1e-9, 0.3, 0.6, 1e-9, 0.1]]))
    assert posterior.median_blur_px == pytest.approx([1.5 + 0.2 / 0.6])


def test_dropping_the_sign_keeps_the_blur():
    unsigned = SIGNED.without_sign()
    assert unsigned.lpmr == [0]
    assert unsigned.expected_blur_px == pytest.approx([2.8])


@pytest.mark.parametrize(
    ("posterior", "odds"), [(SIGNED, 0.4 / 0.7), (SIGNED.without_sign(), 0.3 / 0.8)]
)
def test_nothing_lies_beyond_infinity(posterior, odds):
    limited = posterior.up_to(3)
    assert limited.lpmr == pytest.approx([np.log(odds)])
    assert limited.expected_blur_px == pytest.approx([2.8])


def test_a_region_hears_only_its_usable_patches_unless_it_has_none():
    posterior = Posterior(SIGNED.levels_px, SIGNED.logits.repeat(5, axis=0))
    pool = Pool(posterior, np.array([True, False, True, False, False]), np.array([3, 2]))
    assert pool.usable.tolist() == [True, False]
    assert pool.blur_px(np.array([1, 30, 7, 5, 5])) == pytest.approx([3, 5])
    assert pool.lpmr(np.array([1, -9, 1, 0, 0])) == pytest.approx([2**0.5, 0])
