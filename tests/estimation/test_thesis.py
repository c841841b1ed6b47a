import numpy as np
import pytest

from autofocus.estimation.estimator import Estimator
from autofocus.optics.textures import generated_scene
from autofocus.profile.store import load_profile

METHODS = ["subspace", "support", "gabor", "restoration"]
SCENE = generated_scene(np.random.default_rng(7), 192, 256, "leaves")


def median_blur(estimator, profile, blur_px):
    renderer = load_profile(profile).renderer()
    frame = renderer.render(SCENE, blur_px / renderer.blur_px_per_dioptre, np.random.default_rng(1))
    estimate = estimator.estimate(frame)
    assert estimate.usable.any()
    assert not estimate.sign.any()
    return np.median(estimate.blur[estimate.usable])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("profile", ["d700-sigma50-raw", "d700-sigma50"])
def test_known_blur_is_recovered(method, profile):
    estimator = Estimator.load(profile, method)
    sizes_px = [2.5, -6.3, 9.6, -13.5, 18.2]
    found_px = [median_blur(estimator, profile, size_px) for size_px in sizes_px]
    assert found_px == pytest.approx([abs(size_px) for size_px in sizes_px], abs=1.5)


@pytest.mark.parametrize("method", METHODS[1:])
def test_unknown_optics_give_blur_but_no_dioptres(method):
    estimator = Estimator.load("generic", method)
    assert median_blur(estimator, "d700-sigma50", 8) == pytest.approx(8, abs=1.5)
    assert np.isnan(estimator.estimate(SCENE).magnitude).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("level", [0, 128])
def test_a_blank_frame_is_unusable_and_its_blur_finite(method, level):
    estimate = Estimator.load("d700-sigma50", method).estimate(np.full((64, 128), level, np.uint8))
    assert not estimate.usable.any()
    assert np.isfinite(estimate.blur).all()
