from io import BytesIO

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image, JpegImagePlugin

from autofocus.optics.colour import linear_from_srgb, srgb_from_linear
from autofocus.optics.liveview import LiveView, develop
from autofocus.optics.renderer import Spectrum
from autofocus.optics.sensor import FULL_SCALE, RGGB_SITES, mosaic
from autofocus.optics.textures import KINDS, generated_scene
from autofocus.profile.store import load_profile

LIVE = load_profile("d700-sigma50").renderer()
RAW = load_profile("d700-sigma50-raw").renderer()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_blur_circle_has_its_geometric_size():
    assert 0.033 * LIVE.blur_px_per_dioptre * 36_000 / 640 == pytest.approx(30, rel=0.03)
    point = np.zeros((81, 81, 3))
    point[40, 40] = 1
    spot = LIVE.blur(point, 40 / LIVE.blur_px_per_dioptre)[..., 1]
    assert spot.sum() == pytest.approx(1, abs=1e-4)
    assert (spot > spot[30:50, 30:50].mean() / 2).sum() == pytest.approx(np.pi * 20**2, rel=0.05)


@pytest.mark.parametrize(("renderer", "box_transfer"), [(RAW, 1), (LIVE, np.sinc(0.125))])
def test_a_grating_keeps_the_contrast_that_the_otf_gives(renderer, box_transfer):
    wave = np.cos(2 * np.pi * 0.125 * (np.arange(64) + 0.5))
    blurred = renderer.blur(np.broadcast_to(wave[:, None], (16, 64, 3)), 0.4)
    expected = wave[:, None] * renderer.otf(np.array(0.125), 0.4).T * box_transfer
    assert blurred[8] == pytest.approx(expected, abs=0.001)


def test_light_does_not_wrap_round_the_frame():
    scene = np.zeros((71, 142, 3))
    scene[:, :20] = 1
    assert np.abs(LIVE.blur(scene, 1.0)[:, -10:]).max() < 0.002


def test_batches_and_grey_scenes_blur_like_single_colour_ones(rng):
    scenes = rng.random((2, 33, 47, 3))
    single = LIVE.blur(scenes[1], 0.2)
    assert LIVE.blur(Spectrum.of(scenes), 0.2)[1] == pytest.approx(single, abs=1e-5)
    assert LIVE.blur(scenes[1, ..., 1:2], 0.2) == pytest.approx(single[..., 1:2], abs=1e-5)


def test_the_mosaic_is_rggb():
    assert mosaic(np.broadcast_to([1, 2, 3], (2, 4, 3))).tolist() == [[1, 2, 1, 2], [2, 3, 2, 3]]


@pytest.mark.parametrize("level", [0.01, 0.5])
def test_raw_noise_follows_equation_3_with_the_papers_figures(level, rng):
    counts = RAW.raw(np.full((512, 512, 3), level), rng)
    for row, column, channel in RGGB_SITES:
        alpha, floor = [(0.54, 265), (0.41, 54.3), (0.87, 89.3)][channel]
        variance = alpha * level * FULL_SCALE + floor
        assert counts[row::2, column::2].var() == pytest.approx(variance, rel=0.03)


def test_live_view_noise_falls_with_the_photosites_averaged(rng):
    view = LiveView(contrast=0, sharpening=0)
    pixels = develop(np.full((200, 200, 3), 0.2), view, LIVE.sensor, rng, noise_gain=400)
    variance = 400 * (0.41 * 0.2 * FULL_SCALE + 54.3) / (6.65**2 / 2)
    green = linear_from_srgb(pixels[..., 1] / 255) * FULL_SCALE
    assert green.var() == pytest.approx(variance, rel=0.05)


def test_sharpening_overshoots_at_an_edge_and_leaves_flat_areas_alone(rng):
    edge = np.full((16, 16, 3), 0.1)
    edge[:, 8:] = 0.5
    view = LiveView(contrast=0, noise_gain=0)
    row = develop(edge, view, LIVE.sensor, rng)[8, :, 1]
    dark, light = np.rint(255 * srgb_from_linear(np.array([0.1, 0.5])))
    assert (row[0], row[-1]) == (dark, light)
    assert row[7] < dark - 5 < light + 5 < row[8]
    assert develop(edge, replace(view, contrast=1), LIVE.sensor, rng)[8, 0, 1] < dark


def test_a_frame_is_a_422_jpeg_with_the_profiles_tables(rng):
    frame = Image.open(BytesIO(LIVE.render(rng.random((426, 640, 3)), 0.1, rng)))
    assert frame.size == (640, 426)
    assert JpegImagePlugin.get_sampling(frame) == 1
    assert tuple(frame.quantization[0]) == LIVE.live_view.luma_table


@pytest.mark.real_data
def test_the_tables_are_those_of_a_real_preview(data, rng):
    frame = Image.open(BytesIO(LIVE.render(rng.random((32, 32, 3)), 0, rng)))
    with Image.open(data / "camera" / "liveview_1.jpg") as real:
        assert frame.quantization == real.quantization


@pytest.mark.parametrize("kind", KINDS)
def test_generated_scenes_are_seeded_and_sharp(kind):
    scene, again = (generated_scene(np.random.default_rng(3), 64, 96, kind) for _ in range(2))
    assert scene.shape == (64, 96, 3)
    assert np.array_equal(scene, again)
    assert 0 <= scene.min() < scene.max() <= 1
    sharp, soft = (np.diff(LIVE.blur(scene, each), axis=1).var() for each in (0, 0.5))
    assert sharp > 2 * soft
