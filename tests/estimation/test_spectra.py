import numpy as np
import pytest
from scipy import ndimage

from autofocus.estimation.spectra import (
    basis,
    cross_power,
    laplacian,
    ring_cross_power,
    rings,
    transform,
    white_noise_power,
)

NOISE = np.random.default_rng(0).standard_normal((300, 64, 64), np.float32)


def test_matrix_products_give_the_power_of_a_windowed_fft():
    waves = basis(20, 0.15, 1)
    spectrum = transform(NOISE[:2], waves)
    power = np.abs(np.fft.fft2(NOISE[:2] * np.outer(waves[0], waves[0]))) ** 2
    mirrored = np.roll(power[:, ::-1], 1, axis=1)
    expected = (power + mirrored)[:, :20, :20].reshape(2, -1) / 2
    np.testing.assert_allclose(cross_power(spectrum, spectrum), expected, rtol=1e-3, atol=1e-9)


def test_ring_cross_power_is_each_pairs_cross_power_in_rings():
    planes, waves = NOISE[:12].reshape(3, 4, 64, 64), basis(20, 0.15, 1)
    spectra = transform(planes, waves)
    pairs = (0, 0), (1, 1), (2, 2), (0, 1), (1, 2), (0, 2)
    expected = [cross_power(spectra[a], spectra[b]) @ rings(20) for a, b in pairs]
    np.testing.assert_allclose(ring_cross_power(planes, waves, rings(20)), expected, atol=1e-8)


def test_the_laplacian_is_right_inside_its_rim():
    expected = -ndimage.laplace(NOISE[1])
    np.testing.assert_allclose(
        laplacian(NOISE[:3], 1)[1, 1:-1, 1:-1], expected[1:-1, 1:-1], atol=1e-5
    )


@pytest.mark.parametrize("step_px", [1, 2])
def test_the_power_of_white_noise_is_as_predicted(step_px):
    waves = basis(28, 0.15, step_px)
    spectrum = transform(laplacian(NOISE, step_px), waves)
    ratios = cross_power(spectrum, spectrum).mean(axis=0) / white_noise_power(waves, step_px)
    assert ratios.mean() == pytest.approx(1, abs=0.01)
    assert np.abs(ratios - 1).max() < 0.3
