import json

import numpy as np
import pytest

from autofocus.profile.store import load_profile
from autofocus.simulation.laboratory import flat_shot, sensitivity
from tests.calibration.commands import calibrate, column
from tests.dng import write_dng

D700 = load_profile("d700-sigma50").sensor
WAVELENGTHS_NM = range(410, 700, 30)
TRUE = np.array([sensitivity(D700, nm) for nm in WAVELENGTHS_NM])
CURVES = "wavelength,red,green,blue\n" + "".join(
    f"{nm},{red},{green},{blue}\n"
    for nm, (red, green, blue) in zip(WAVELENGTHS_NM, TRUE, strict=True)
)


def curves(result):
    return np.transpose([column(result["sensitivities"], key) for key in ("red", "green", "blue")])


def shoot(folder, gain=10, stray=0):
    """A lamp that is brighter in the red, at two shutter speeds."""
    rng, lines = np.random.default_rng(0), ["File,Wavelength (nm),Radiance (W/sr/m2),Exposure (s)"]
    for nm, response in zip(WAVELENGTHS_NM, TRUE, strict=True):
        radiance, speed = nm / 500, 15 if nm < 550 else 30
        flat = flat_shot(D700, gain * response * radiance / speed + stray, rng, 128)
        write_dng(folder / f"{nm}.dng", flat, pitch_um=8.46)
        lines.append(f"{nm}.dng,{nm},{radiance},1/{speed}")
    (folder / "shots.csv").write_text("\n".join(lines))
    return folder / "shots.csv"


def test_monochromatic_shots_give_the_sensitivities(tmp_path):
    result = calibrate("spectral", shoot(tmp_path), "--profile", "mine")
    assert curves(result) == pytest.approx(TRUE, abs=0.002)
    assert 0 < max(column(result["sensitivities"], "error")) < 0.002
    assert load_profile("mine").sensor.green == pytest.approx(TRUE[:, 1], abs=0.002)


@pytest.mark.parametrize("stray", [0, 0.05])
def test_stray_light_gets_a_warning(stray, tmp_path, capsys):
    calibrate("spectral", shoot(tmp_path, stray=stray))
    assert ("stray light" in capsys.readouterr().err) == bool(stray)


def test_shots_may_be_listed_on_the_command_line(tmp_path):
    table = shoot(tmp_path)
    table.write_text("\n".join(line.partition(",")[2] for line in table.read_text().splitlines()))
    shots = sorted(tmp_path.glob("*.dng"))
    assert curves(calibrate("spectral", table, *shots)) == pytest.approx(TRUE, abs=0.002)
    assert "10 rows, but 9 shots" in calibrate("spectral", table, *shots[1:], status=2)


@pytest.mark.parametrize(("setting", "name"), [("iso", "ISO"), ("f_number", "f-number")])
def test_a_setting_that_changes_and_is_not_in_the_table_is_refused(setting, name, tmp_path):
    table, flat = shoot(tmp_path), flat_shot(D700, 0.1, np.random.default_rng(0), 128)
    for nm, value in (410, 4), (440, 8):
        write_dng(tmp_path / f"{nm}.dng", flat, **{setting: value})
    assert f"440.dng: its {name} is 8" in calibrate("spectral", table, status=2)


def test_finished_curves_take_no_shots(tmp_path):
    (tmp_path / "curves.csv").write_text(CURVES)
    assert "no shots" in calibrate("spectral", tmp_path / "curves.csv", "410.dng", status=2)


@pytest.mark.parametrize(("gain", "cause"), [(30, "clipped"), (0.02, "too dark")])
def test_badly_exposed_shots_are_refused(gain, cause, tmp_path):
    assert cause in calibrate("spectral", shoot(tmp_path, gain), status=2)


@pytest.mark.parametrize(
    "text",
    [
        CURVES,
        "\ufeff" + CURVES.replace("\n", "\r\n"),
        CURVES.replace(",", ";").replace(".", ","),
        CURVES.replace(",", "\t"),
        "Wavelength response of my D700,,,\n\n" + CURVES + ",,,\n",
        CURVES.replace("wavelength,red,green,blue", '"Lambda [nm]", R, G, B'),
        CURVES.replace("0.0031", "3.1e-3").replace("410,", "410 nm,"),
        "\n".join([CURVES.splitlines()[0], *CURVES.splitlines()[:0:-1]]),
        CURVES.replace("blue\n", "blue\nnm,W/m2,-,-\n"),
    ],
    ids=[
        "clean",
        "windows",
        "european",
        "tabs",
        "title",
        "headings",
        "numbers",
        "descending",
        "units",
    ],
)
def test_csv_as_people_save_it_reads_like_a_clean_one(text, tmp_path):
    (tmp_path / "curves.csv").write_bytes(text.encode())
    assert curves(calibrate("spectral", tmp_path / "curves.csv")) == pytest.approx(TRUE)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CURVES.replace("0.0031", "n/a"), "line 2: red is 'n/a'"),
        (CURVES.replace(".", ","), "semicolons"),
        (CURVES.replace("red,green,blue", "blue,green,red"), "order of the columns"),
        (CURVES.replace("410", "0.41"), "nanometres"),
        (CURVES.replace("blue", "ir"), "no column headed blue"),
        (CURVES.partition("\n")[2], "no header row"),
        (CURVES[:100], "curves.csv"),
        ("wavelength,radiance,exposure\n", "too few wavelengths"),
        ("wavelength,aperture\n400,2.8\n", "no column headed radiance"),
    ],
    ids=lambda text: text[-12:],
)
def test_a_faulty_table_gets_its_cause(text, cause, tmp_path):
    (tmp_path / "curves.csv").write_text(text)
    assert cause in calibrate("spectral", tmp_path / "curves.csv", status=2)


def test_a_figure_that_cannot_be_written_does_not_hide_the_result(tmp_path):
    (tmp_path / "curves.csv").write_text(CURVES)
    (tmp_path / "mine" / "spectral-fit.png").mkdir(parents=True)
    options = ("--profile", tmp_path / "mine", "--base", "d700-sigma50")
    result = calibrate("spectral", tmp_path / "curves.csv", *options)
    assert (curves(result), result["plot"]) == (pytest.approx(TRUE), None)


def test_rawtoaces_json_is_imported_in_its_own_channel_order(tmp_path):
    samples = dict(zip(WAVELENGTHS_NM, TRUE[:, ::-1].tolist(), strict=True))
    spectra = {"index": {"main": ["B", "G", "R"]}, "data": {"main": samples}}
    (tmp_path / "a.json").write_text(json.dumps({"spectral_data": spectra}))
    sensor = ("--pixel-pitch", 8.46, "--sensor-size", "4256x2832")
    calibrate("spectral", tmp_path / "a.json", "--profile", "mine", *sensor)
    profile = load_profile("mine")
    assert profile.sensor.red == pytest.approx(TRUE[:, 0])
    assert profile.origins["sensor.red"] == "published: a.json"
    (tmp_path / "a.json").write_text("{}")
    assert "rawtoaces" in calibrate("spectral", tmp_path / "a.json", status=2)


@pytest.mark.real_data
def test_the_published_d700_curves_peak_where_the_paper_says(data):
    result = calibrate("spectral", data / "optics" / "d700_sensitivity.json")
    peaks = np.take(column(result["sensitivities"], "wavelength_nm"), curves(result).argmax(axis=0))
    assert peaks == pytest.approx([600, 530, 450], abs=15)
