import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from autofocus.control import cues as cue


def noise(sigma, level=120, seed=0):
    return level + np.random.default_rng(seed).normal(0, sigma, (128, 128))


def test_white_noise_reads_its_variance_in_every_ring():
    cues = cue.patch_cues(noise(10), 1, 0)
    densities = np.exp(cues[cue.RINGS] + 2 * cues[cue.LEVEL])
    assert densities[6:] == pytest.approx(100, rel=0.3)


def test_sharpness_ignores_exposure_and_falls_with_blur():
    picture = gaussian_filter(noise(200), 1.5)
    assert cue.log_sharpness(picture / 2) == pytest.approx(cue.log_sharpness(picture), abs=0.05)
    assert cue.log_sharpness(gaussian_filter(picture, 1)) < cue.log_sharpness(picture) - 0.3


@pytest.mark.parametrize(
    ("picture", "textured"),
    [
        (noise(0), False),
        (noise(6, level=20), False),
        (noise(1) + np.linspace(-60, 60, 128), False),
        (gaussian_filter(noise(150), 10), True),
        (noise(40), True),
        (noise(1) + 6 * np.sin(np.arange(128) * 1.5), True),
    ],
    ids=["flat", "dark noise", "shading", "heavy blur", "fine grain", "faint stripes"],
)
def test_texture_is_told_from_shading_and_noise(picture, textured):
    assert cue.has_texture(cue.patch_cues(picture, 1, 0)) == textured
