import shutil

import numpy as np
import pytest
import simplejpeg
from msgspec.structs import replace
from scipy.special import expit

from autofocus import Estimator, Region
from autofocus.errors import BadFrame, BadInput, BadProfile
from autofocus.estimation.frames import as_pixels
from autofocus.optics.textures import generated_scene
from autofocus.profile.store import SHIPPED, load_profile
from tools.study_sign import on_builtin_scene
from tools.textbook import Textbook

LIVE_VIEW, RAW = "d700-sigma50", "d700-sigma50-raw"


def shoot(profile, scene, dioptres):
    return load_profile(profile).renderer().render(scene, dioptres, np.random.default_rng(0))


@pytest.fixture(scope="module")
def jpeg(scene):
    return shoot(LIVE_VIEW, scene, 0.4)


@pytest.mark.parametrize("method", ["best", "ama"])
@pytest.mark.parametrize("profile", [LIVE_VIEW, RAW])
@pytest.mark.parametrize("dioptres", [-0.7, -0.29, 0.21, 0.55])
def test_known_defocus_is_recovered(scene, profile, method, dioptres):
    estimate = Estimator.load(profile, method).estimate(shoot(profile, scene[:192], dioptres))
    assert estimate.usable.all()
    assert np.median(estimate.magnitude) == pytest.approx(abs(dioptres), abs=0.03)
    if profile == RAW:
        assert np.sign(estimate.lpmr.sum()) == np.sign(dioptres)


@pytest.mark.parametrize("blur_px", [3, 8, 16, 28])
def test_generic_gives_blur_and_guesses_at_nothing_else(scene, blur_px):
    frame = shoot(LIVE_VIEW, scene, blur_px / load_profile(LIVE_VIEW).blur_px_per_dioptre)
    estimate = Estimator.load("generic").estimate(frame)
    assert np.median(estimate.blur) == pytest.approx(blur_px, rel=0.15)
    assert np.isnan(estimate.magnitude).all()
    assert not estimate.sign.any()
    assert not estimate.lpmr.any()


def test_the_default_regions_tile_the_frame_row_by_row(jpeg):
    estimator = Estimator.load(LIVE_VIEW)
    tiled = estimator.estimate(jpeg)
    assert len(tiled.regions) == len(tiled.blur) == 60
    assert tiled.regions[11] == Region(0.1, 64 / 426, 0.1, 64 / 426)
    asked = estimator.estimate(as_pixels(jpeg), tiled.regions[::-7])
    np.testing.assert_allclose(asked.blur, tiled.blur[::-7], atol=1e-3)
    np.testing.assert_allclose(asked.lpmr, tiled.lpmr[::-7], atol=1e-2)


def test_regions_of_any_size_see_their_own_part(scene):
    left, right = (as_pixels(shoot(LIVE_VIEW, scene, dioptres)) for dioptres in (0.25, 0.75))
    frame = np.hstack([left[:, :320], right[:, 320:]])
    regions = [Region(0, 0, 0.5, 1), Region(0.6, 0.2, 0.3, 0.4), Region(0.999, 0.999, 0.001, 0.001)]
    estimator = Estimator.load(LIVE_VIEW)
    assert estimator.estimate(frame, regions).magnitude == pytest.approx(
        [0.25, 0.75, 0.75], abs=0.05
    )
    assert len(estimator.estimate(frame, []).blur) == 0


@pytest.mark.parametrize("method", ["best", "ama"])
@pytest.mark.parametrize(("level", "noise"), [(0, 0), (255, 0), (128, 2), (30, 5), (128, 8)])
def test_blank_noisy_and_shaded_frames_are_unusable(method, level, noise):
    shading = np.linspace(1, 1.2, 640)[:, None]
    levels = level * shading + np.random.default_rng(1).normal(0, noise, (426, 640, 3))
    frame = simplejpeg.encode_jpeg(levels.clip(0, 255).astype(np.uint8), 75)
    estimate = Estimator.load(LIVE_VIEW, method).estimate(frame)
    assert not estimate.usable.any()
    assert np.isfinite(estimate.blur).all()
    assert not estimate.sign.any()
    assert not estimate.lpmr.any()


@pytest.mark.parametrize("light", [0, 0.002, 0.2, 0.8])
def test_a_blank_shaded_mosaic_is_unusable(light):
    wall = np.full((256, 256, 3), light) * np.linspace(1, 1.2, 256)[:, None]
    estimate = Estimator.load(RAW).estimate(shoot(RAW, wall, 0.3))
    assert not estimate.usable.any()
    assert not estimate.lpmr.any()


def test_texture_as_fine_as_noise_is_usable_and_sharp():
    speckle = np.random.default_rng(2).integers(256, size=(128, 128), dtype=np.uint8)
    estimate = Estimator.load().estimate(speckle)
    assert estimate.usable.all()
    assert estimate.blur.max() < 2.5  # the most that a sharp texture reads


def test_a_grey_frame_has_no_sign(jpeg):
    estimate = Estimator.load(LIVE_VIEW).estimate(as_pixels(jpeg)[..., 1])
    assert not estimate.lpmr.any()
    assert np.median(estimate.magnitude) == pytest.approx(0.4, abs=0.03)


def test_frames_of_other_sizes_are_rescaled_or_get_no_dioptres(jpeg):
    estimator, pixels = Estimator.load(LIVE_VIEW), as_pixels(jpeg)
    halved = estimator.estimate(pixels[::2, ::2])
    assert np.median(halved.magnitude) == pytest.approx(0.4, abs=0.05)
    assert not halved.lpmr.any()
    other = estimator.estimate(np.vstack([pixels, pixels[:54]]))
    assert np.isnan(other.magnitude).all()
    assert not other.sign.any()


def test_the_fast_ama_agrees_with_the_textbook(jpeg):
    estimator = Estimator.load(LIVE_VIEW, "ama")
    expected = Textbook(estimator.method).blur_px(jpeg)
    np.testing.assert_allclose(estimator.estimate(jpeg).blur, expected, atol=0.1)


def test_live_view_signs_are_as_sure_as_they_say():
    """Odds hold over many scenes. Any one has a bias of its own."""
    estimator, rng = Estimator.load(LIVE_VIEW), np.random.default_rng(3)
    scene = np.block([[[generated_scene(rng, 64, 64)] for _ in range(10)] for _ in range(6)])
    margins = np.concatenate(
        [
            estimator.estimate(shoot(LIVE_VIEW, scene, dioptres)).lpmr * np.sign(dioptres)
            for dioptres in np.linspace(-0.8, 0.8, 10)
        ]
    )
    assert (margins > 0).mean() == pytest.approx(expit(np.abs(margins)).mean(), abs=0.08)


def test_lamps_and_vivid_colours_do_not_make_the_sign_sure_and_wrong():
    lpmr, defocus = on_builtin_scene(Estimator.load(LIVE_VIEW), positions=12)
    sure = np.abs(lpmr) > np.log(4)
    assert sure.sum() > 30
    assert np.mean(lpmr[sure] * defocus[sure] > 0) > 0.75


def test_frames_that_cannot_be_read_are_refused(jpeg):
    with pytest.raises(BadFrame, match="at least 64x64"):
        Estimator.load().estimate(np.zeros((63, 640), np.uint8))
    with pytest.raises(BadFrame, match="mosaics"):
        Estimator.load(RAW).estimate(jpeg)
    with pytest.raises(BadInput, match="best, ama"):
        Estimator.load("generic", "phase")


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda path: path.unlink(), "no filters"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (lambda path: shutil.copy(path.with_name("ama.npz"), path), "damaged"),
        (lambda path: np.savez(path, format_version=9, fingerprint=""), "format 9"),
        (lambda path: shutil.copy(SHIPPED / "generic" / "best.npz", path), "has changed"),
    ],
)
def test_unfit_arrays_are_refused_with_the_command_that_retrains_them(tmp_path, harm, cause):
    folder = shutil.copytree(SHIPPED / LIVE_VIEW, tmp_path / "mine")
    harm(folder / "best.npz")
    with pytest.raises(BadProfile, match=f"{cause}.*autofocus train"):
        Estimator.load(folder)


def test_the_sign_may_be_switched_off_after_training_but_not_on(jpeg):
    unsigned = Estimator.load(replace(load_profile(LIVE_VIEW), sign_known=False)).estimate(jpeg)
    assert not unsigned.lpmr.any()
    assert unsigned.blur == pytest.approx(Estimator.load(LIVE_VIEW).estimate(jpeg).blur, rel=1e-3)
    with pytest.raises(BadProfile, match=r"trained with no sign.*autofocus train"):
        Estimator.load(replace(load_profile("generic"), sign_known=True))


@pytest.mark.real_data
def test_a_real_frame_is_sharp_where_it_looks_sharp(data):
    frame = (data / "camera" / "liveview_1.jpg").read_bytes()
    curtain, foreground = Region(0.2, 0, 0.3, 0.2), Region(0.5, 0.45, 0.4, 0.3)
    sharp, blurred = Estimator.load().estimate(frame, [curtain, foreground]).blur
    assert sharp < 3
    assert blurred > 15


@pytest.mark.parametrize("regions", [Region(), [(0, 0, 1)], "auto"])
def test_regions_that_are_not_a_list_of_region_are_refused(regions):
    with pytest.raises(BadInput, match=r"[Rr]egion"):
        Estimator.load().estimate(np.zeros((64, 64), np.uint8), regions)
