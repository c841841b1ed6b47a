from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage
from scipy.optimize import brentq

from autofocus.optics.lens import Lens
from autofocus.optics.otf import monochromatic_otf
from autofocus.optics.sensor import Sensor, expose
from autofocus.optics.textures import generated_scene
from autofocus.profile.store import load_profile
from autofocus.simulation.laboratory import StarChart, flat_shot, star_shot
from tests.calibration.commands import calibrate, column
from tests.dng import write_dng

SENSOR = Sensor(8.46, 4256, 2832)
LENS = Lens(50, 8, (450, 550, 650), (0.03, 0, 0.045), (0.01, 0.015, 0.02))
CHART = StarChart()


@pytest.fixture
def save(tmp_path):
    def save(mosaic, name="star", f_number=8):
        shot = {"focal_length_mm": 50, "f_number": f_number, "pitch_um": 8.46}
        return write_dng(tmp_path / f"{name}.dng", mosaic, black=256, white=16383, **shot)

    return save


def shoot(defocus, chart=CHART, wavelength_nm=None, lens=LENS):
    return star_shot(lens, SENSOR, chart, defocus, np.random.default_rng(0), wavelength_nm)


@pytest.mark.parametrize(
    ("defocus", "chart"), [(-0.4, CHART), (0.4, replace(CHART, spokes=25, squash=0.04, turn=2))]
)
def test_white_light_gives_each_channels_aberrations_on_either_side_of_focus(defocus, chart, save):
    result = calibrate(
        "star", save(shoot(defocus, chart)), "--defocus", 1.2 * defocus, "--profile", "mine"
    )
    green = result["readings"][1]
    assert green["spokes"] == chart.spokes
    assert (green["x_px"], green["y_px"]) == pytest.approx((202.8, 193.9), abs=1)
    profile = load_profile("mine")
    assert profile.lens.focus_shift_dioptres == pytest.approx([0.0165, 0, 0.024], abs=0.003)
    assert profile.lens.spherical_um == pytest.approx([0.0175, 0.014, 0.01], abs=0.003)
    assert profile.sensor.pixel_blur_px == pytest.approx(12**-0.5, abs=0.1)
    assert profile.sign_known
    assert profile.made_for.f_number == 8


def test_a_fast_lens_near_focus_gives_each_channels_mean_focus_shift(save):
    d700 = load_profile("d700-sigma50")
    shot = star_shot(d700.lens, d700.sensor, CHART, 0.1, np.random.default_rng(0))
    result = calibrate("star", save(shot, f_number=2.8), "--defocus", 0.1, "--base", d700.name)
    shifts = d700.sensor.weights @ d700.lens.focus_shift_dioptres
    found = column(result["aberrations"], "focus_shift_dioptres")
    assert found == pytest.approx(shifts - shifts[1], abs=0.002)


def test_a_shot_too_near_focus_for_its_colour_error_is_refused(save):
    d700 = load_profile("d700-sigma50")
    shot = star_shot(d700.lens, d700.sensor, CHART, 0.055, np.random.default_rng(0))
    options = ["--defocus", 0.055, "--base", d700.name]
    assert "too near focus" in calibrate("star", save(shot, f_number=2.8), *options, status=2)


def test_monochromatic_shots_give_aberrations_by_wavelength(save):
    d700 = load_profile("d700-sigma50").sensor
    rng = np.random.default_rng(0)
    shots = [save(star_shot(LENS, d700, CHART, -0.4, rng, nm), nm) for nm in (650, 450, 550)]
    result = calibrate("star", *shots, "--defocus", -0.4, "--wavelengths", "650nm,450nm,550 nm")
    assert column(result["aberrations"], "light") == ["450 nm", "550 nm", "650 nm"]
    shifts = column(result["aberrations"], "focus_shift_dioptres")
    assert shifts == pytest.approx(LENS.focus_shift_dioptres, abs=0.003)
    assert 0 < max(column(result["aberrations"], "focus_shift_error")) < 0.003


def test_a_perfect_lens_reverses_where_wave_optics_says_and_tells_no_sign(save):
    shot = save(shoot(-0.4, lens=Lens(50, 8)))
    green = calibrate("star", shot, "--defocus", -0.4, "--profile", "mine")["readings"][1]
    reversal = brentq(
        lambda f: monochromatic_otf([f * 50 / 0.00846], 0.4, 0.05 / 8, 530)[0], 0, 0.1
    )
    assert green["reversal_cycles_per_px"] == pytest.approx(reversal, rel=0.01)
    assert not load_profile("mine").sign_known


def test_a_star_is_found_off_centre_among_clutter(save):
    rng = np.random.default_rng(1)
    scene = expose(0.6 * generated_scene(rng, 600, 900, "leaves"), SENSOR, rng)
    scene[160:560, 60:460] = shoot(0.1)
    green = calibrate("star", save(scene))["readings"][1]
    assert (green["x_px"], green["y_px"], green["spokes"]) == pytest.approx(
        (262.8, 353.9, 36), abs=0.9
    )


def test_the_printed_target_measures_a_known_blur(tmp_path):
    calibrate("star", "--target", tmp_path / "star.png")
    page = np.asarray(Image.open(tmp_path / "star.png").convert("L").reduce(9), float)
    photograph = 2000 + 150 * ndimage.gaussian_filter(page, 1.5)
    photograph += np.random.default_rng(0).normal(0, 50, page.shape)
    tifffile.imwrite(tmp_path / "star.tif", np.dstack([photograph] * 3).astype(np.uint16))
    green = calibrate("star", tmp_path / "star.tif")["readings"][1]
    half_height = np.sqrt(np.log(2) / 2) / (np.pi * np.hypot(1.5, 12**-0.5))
    assert green["mtf50_cycles_per_px"] == pytest.approx(half_height, rel=0.03)
    assert "exists" in calibrate("star", "--target", tmp_path / "star.png", status=2)
    calibrate("star", "--target", tmp_path / "star.pdf")
    assert (tmp_path / "star.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.real_data
def test_a_real_star_gives_a_plausible_mtf(data):
    green = calibrate("star", data / "camera" / "siemens_star_mono16.tif")["readings"][1]
    assert green["spokes"] == 36
    assert 0.15 < green["mtf50_cycles_per_px"] < 0.4
    assert green["reversal_cycles_per_px"] is None


@pytest.mark.parametrize("kind", ["flat", "black", "leaves", "stripes", "text"])
def test_a_picture_of_something_else_is_refused(kind, save):
    rng = np.random.default_rng(2)
    if kind in ("flat", "black"):
        mosaic = flat_shot(SENSOR, 0.4, rng, 300) * (kind == "flat")
    else:
        mosaic = expose(0.6 * generated_scene(rng, 300, 300, kind), SENSOR, rng)
    assert "no Siemens star" in calibrate("star", save(mosaic), status=2)


@pytest.mark.parametrize(
    ("defocus", "white", "claimed", "cause"),
    [
        (-0.4, 1.3, -0.4, "clipped"),
        (-0.4, 0.004, -0.4, "too dark"),
        (-0.02, 0.6, -0.4, "too near focus"),
        (-0.4, 0.6, -1.5, "not 1.5"),
    ],
)
def test_an_unusable_star_is_refused_with_the_cause(defocus, white, claimed, cause, save):
    shot = save(shoot(defocus, replace(CHART, white=white)))
    assert cause in calibrate("star", shot, "--defocus", claimed, status=2)


def test_missing_or_clashing_settings_are_refused(save):
    first, second = save(shoot(0.1)), save(shoot(0.1), "other", f_number=4)
    assert "--defocus" in calibrate("star", first, "--profile", "mine", status=2)
    assert "f-number is 4" in calibrate("star", first, second, status=2)
    assert "needs 2 numbers" in calibrate("star", first, second, "--wavelengths", 500, status=2)
    in_millimetres = ["--defocus", "-0,4", "--pixel-pitch", 0.00846]
    assert "micrometres" in calibrate("star", first, *in_millimetres, status=2)
    assert "two folders" in calibrate("star", first, "--defocus=1", "--profile=50 f/2", status=2)


def test_a_sinusoidal_star_does_not_pass_for_spherical_aberration(save):
    class Sinusoidal(StarChart):
        def reflectance(self):
            y, x = np.mgrid[-400:400, -400:400] + 0.5
            wave = np.sin(36 * np.arctan2(y, x)) * (np.hypot(x, y) < 380)
            return np.float32(0.3 + 0.25 * wave)

    shot = save(shoot(-0.2, Sinusoidal()))
    assert "sinusoidal" in calibrate("star", shot, "--defocus", -0.2, status=2)


def test_the_defocus_advised_for_a_fast_lens_leaves_spokes_to_see(save):
    shot = save(shoot(-0.01, lens=Lens(50, 2)), f_number=2)
    assert "about 0.17 dioptres" in calibrate("star", shot, "--defocus", -0.02, status=2)
