import re
import sys

import numpy as np
import pytest
import tifffile
from PIL import Image

from autofocus.optics.sensor import Sensor, expose
from autofocus.optics.textures import generated_scene
from autofocus.profile.store import load_profile, profile_folders
from autofocus.simulation.laboratory import flat_shot
from tests.calibration.commands import calibrate, column
from tests.dng import write_dng

SENSOR = Sensor(8.46, 4256, 2832)
RNG = np.random.default_rng(0)
MOSAICS = [flat_shot(SENSOR, level, RNG, 512) for level in np.geomspace(0.005, 0.8, 8)]


@pytest.fixture(scope="module")
def flats(tmp_path_factory):
    """14-bit GRBG files with a black level."""
    folder = tmp_path_factory.mktemp("flats")
    shot = {"order": "GRBG", "black": 600, "white": 16383, "pitch_um": 8.46, "iso": 200}
    return [
        write_dng(folder / f"{index}.dng", each[:, 1:-1], **shot)
        for index, each in enumerate(MOSAICS)
    ]


def test_dng_flats_give_the_papers_figures_within_their_stated_errors(flats):
    result = calibrate("noise", *flats, "--profile", "mine")
    alphas, errors = (np.array(column(result["channels"], key)) for key in ("alpha", "alpha_error"))
    assert alphas == pytest.approx([0.54, 0.41, 0.87], rel=0.03)
    assert (np.abs(alphas - SENSOR.noise_alpha) < 3 * errors).all()
    assert (errors < 0.02 * alphas).all()
    assert column(result["channels"], "variance") == pytest.approx([265, 54.3, 89.3], rel=0.15)
    profile = load_profile("mine")
    assert profile.sensor.noise_alpha == pytest.approx(alphas, rel=1e-4)
    assert profile.origins["sensor.noise_alpha"].startswith("measured")
    assert profile.origins["sensor.red"] == "assumed"
    assert Image.open(result["plot"]).width > 500


def test_tiffs_with_their_own_levels_and_hot_pixels_give_the_same(tmp_path):
    for index, mosaic in enumerate(MOSAICS):
        counts = np.rint(mosaic / 4 + 256).astype(np.uint16)
        counts[200:300:41, 200:300:37] = 16000
        tifffile.imwrite(tmp_path / f"{index}.tif", counts)
    result = calibrate("noise", *tmp_path.iterdir(), "--black", 256, "--white", 16640)
    assert column(result["channels"], "alpha") == pytest.approx(SENSOR.noise_alpha, rel=0.03)
    assert result["profile"] is None


@pytest.mark.parametrize(
    ("mosaic", "iso", "cause"),
    [
        (flat_shot(SENSOR, 1.01, RNG, 128), 200, "bad.dng: .* clipped"),
        (flat_shot(SENSOR, 0.0001, RNG, 128), 200, "bad.dng: it is too dark"),
        (expose(0.1 + generated_scene(RNG, 128, 128, "leaves") / 2, SENSOR, RNG), 200, "texture"),
        (MOSAICS[3], 1600, "bad.dng: its ISO is 1600"),
    ],
)
def test_an_unusable_flat_is_refused_and_nothing_is_saved(flats, mosaic, iso, cause, tmp_path):
    bad = write_dng(tmp_path / "bad.dng", mosaic, iso=iso)
    assert re.search(cause, calibrate("noise", *flats, bad, "--profile", "mine", status=2))
    assert "mine" not in profile_folders()


@pytest.mark.parametrize("gamma", [0.45, 0.8])
def test_flats_with_a_tone_curve_are_refused(tmp_path, gamma):
    toned = [65535 * (each / 65535) ** gamma for each in MOSAICS[2:]]
    paths = [write_dng(tmp_path / f"{n}.dng", each[:256, :256]) for n, each in enumerate(toned)]
    assert "not linear" in calibrate("noise", *paths, status=2)


def test_a_larger_sensor_than_the_bases_replaces_its_size(flats):
    calibrate("noise", *flats, "--profile", "small", "--sensor-size", "300x200")
    calibrate("noise", *flats, "--profile", "mine", "--base", "small")
    assert load_profile("mine").sensor.width_px == 512


def test_too_few_exposures_are_refused(flats):
    assert "Too few exposures" in calibrate("noise", *flats[::4], status=2)
    assert "Too few exposures" in calibrate("noise", *[flats[0]] * 5, status=2)
    assert "No files" in calibrate("noise", status=2)


def test_files_that_are_not_linear_or_not_described_are_refused(tmp_path):
    Image.new("RGB", (99, 99), "grey").save(tmp_path / "a.jpg")
    assert "not linear" in calibrate("noise", tmp_path / "a.jpg", status=2)
    tifffile.imwrite(tmp_path / "a.tif", flat_shot(SENSOR, np.array([0.2, 0.4, 0.3]), RNG, 128)[1:])
    assert "--bayer" in calibrate("noise", tmp_path / "a.tif", status=2)
    described = ("noise", tmp_path / "a.tif", "--bayer", "GBRG", "--profile", "mine")
    assert "--pixel-pitch" in calibrate(*described, status=2)
    assert "out of range" in calibrate(*described, "--pixel-pitch", "nan", status=2)


def test_a_shipped_profile_is_only_ever_a_base(flats, tmp_path):
    assert "--base" in calibrate("noise", *flats, "--profile", "d700-sigma50", status=2)
    calibrate("noise", *flats, "--profile", tmp_path / "mine", "--base", "d700-sigma50")
    profile = load_profile(tmp_path / "mine")
    assert (profile.name, profile.sensor.width_px) == ("mine", 4256)
    assert profile.lens == load_profile("d700-sigma50").lens


def test_without_matplotlib_the_extra_is_named_and_the_measurement_kept(flats, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    assert "autofocus[plots]" in calibrate("noise", *flats, "--plot", "fit.png", status=1)
    capsys.readouterr()
    assert calibrate("noise", *flats, "--profile", "mine")["plot"] is None
    assert "autofocus[plots]" in capsys.readouterr().err
    assert "mine" in profile_folders()


def test_photosites_of_unequal_gain_do_not_raise_alpha(tmp_path):
    rng = np.random.default_rng(1)
    gains = rng.normal(1, 0.007, (512, 512, 1)) * np.ones(3)
    paths = [
        write_dng(tmp_path / f"{level}.dng", expose(level * gains, SENSOR, rng))
        for level in np.geomspace(0.005, 0.8, 8)
    ]
    channels = calibrate("noise", *paths, "--plot", tmp_path / "fit.png")["channels"]
    assert column(channels, "alpha") == pytest.approx(SENSOR.noise_alpha, rel=0.04)
    assert column(channels, "gain_spread") == pytest.approx([0.007] * 3, rel=0.05)


def tiffs(folder, black, white, kind=np.uint16, **options):
    for index, mosaic in enumerate(MOSAICS):
        counts = np.rint(black + mosaic * ((white - black) / 65535)).astype(kind)
        tifffile.imwrite(folder / f"{index}.tif", counts, **options)
    return sorted(folder.glob("*.tif"))


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_a_12_bit_tiffs_levels_and_order_are_as_stored(orientation, tmp_path):
    tags = [("Orientation", "H", 1, orientation)]
    paths = tiffs(tmp_path, 200, 4095, bitspersample=12, extratags=tags)
    channels = calibrate("noise", *paths, "--black", 200)["channels"]
    assert column(channels, "alpha") == pytest.approx(SENSOR.noise_alpha, rel=0.03)


def test_levels_that_the_files_contradict_are_refused(tmp_path):
    paths = tiffs(tmp_path, 2048, 65535)
    assert "black is higher than stated" in calibrate("noise", *paths, status=2)
    assert "does not suit" in calibrate("noise", *paths, "--white", 16383, status=2)
    assert "no known white" in calibrate("noise", *tiffs(tmp_path, 0, 4095, np.int16), status=2)


def test_a_profile_does_not_quietly_lose_its_measurements_or_its_camera(flats, caplog):
    start = ("noise", *flats, "--profile", "mine", "--base", "d700-sigma50")
    calibrate(*start)
    assert not caplog.text
    calibrate(*start)
    assert "afresh" in caplog.text
    path = profile_folders()["mine"] / "profile.yaml"
    path.write_text(path.read_text().replace("Simulated Body", "D750"))
    calibrate("noise", *flats, "--profile", "mine")
    assert "from D750 to Simulated Body" in caplog.text
