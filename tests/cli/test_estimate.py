import csv
import json

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import ExifTags, Image

from autofocus.cli.main import main
from autofocus.estimation.estimator import Estimator
from autofocus.estimation.frames import as_pixels
from autofocus.estimation.maps import blur_map
from autofocus.estimation.pictures import reading_of
from autofocus.imagefiles.reader import read_picture
from autofocus.optics.textures import generated_scene
from autofocus.profile.store import load_profile
from tests.dng import write_dng

D700 = ("--profile", "d700-sigma50")
CENTRE = ("--region", "0.2,0.2,0.6,0.6")


@pytest.fixture(scope="module")
def scene():
    return generated_scene(np.random.default_rng(3), 426, 640, "leaves")


@pytest.fixture
def frame(scene, tmp_path):
    path = tmp_path / "frame.jpg"
    renderer = load_profile("d700-sigma50").renderer()
    path.write_bytes(renderer.render(scene, -0.5, np.random.default_rng(0)))
    return path


@pytest.fixture
def first_region(capsys):
    def run(*arguments):
        assert main(["estimate", *map(str, arguments), *CENTRE, "--json"]) == 0
        (image,) = json.loads(capsys.readouterr().out)["images"]
        return image["regions"][0] | {"note": image["note"]}

    return run


def resave(path, size=None, model=None, **shot):
    exif = Image.Exif()
    if model:
        exif[ExifTags.Base.Model] = model
    exif.get_ifd(ExifTags.IFD.Exif).update({ExifTags.Base[tag]: shot[tag] for tag in shot})
    with Image.open(path) as image:
        image.resize(size or image.size).save(path, exif=exif, quality=95)


def test_a_live_view_frame_gets_dioptres(frame, first_region):
    found = first_region(frame, *D700)
    assert found["magnitude"] == pytest.approx(0.5, abs=0.02)
    assert found["note"] is None


def test_a_stated_aperture_rescales_the_dioptres(frame, first_region):
    resave(frame, FNumber=5.6)
    found = first_region(frame, *D700)
    assert found["magnitude"] == pytest.approx(1.0, abs=0.05)
    assert found["sign"] == 0
    assert "f/5.6" in found["note"]


@pytest.mark.parametrize("change", [{"size": (960, 639)}, {"model": "Canon EOS 550D"}])
def test_a_file_that_does_not_fit_gets_blur_only(frame, first_region, change):
    resave(frame, **change)
    found = first_region(frame, *D700)
    assert (found["magnitude"], found["sign"]) == (None, 0)
    assert found["blur"] > 7
    assert found["note"].startswith("Blur only")


def test_a_raw_file_takes_its_scale_from_its_pixel_pitch(scene, tmp_path, first_region):
    profile = load_profile("d700-sigma50-raw")
    real = replace(profile, sensor=replace(profile.sensor, samples_per_degree=None))
    mosaic = real.renderer().render(scene, 0.6, np.random.default_rng(0))
    path = tmp_path / "shot.dng"
    write_dng(path, mosaic, f_number=10, focal_length_mm=50, pitch_um=8.46)
    assert first_region(path, "--profile", profile.name)["magnitude"] == pytest.approx(
        0.6, abs=0.015
    )
    unprofiled = first_region(path)
    assert unprofiled["blur"] == pytest.approx(0.6 * real.blur_px_per_dioptre, rel=0.03)
    assert unprofiled["magnitude"] is None


def test_the_focus_distance_settles_the_sign_and_gives_metres(frame, first_region):
    found = first_region(frame, *D700, "--focus-distance", "4")
    assert found["sign"] == -1
    assert found["lpmr"] < -5
    assert found["distance_m"] == pytest.approx(1 / (0.25 + 0.5), rel=0.03)


def test_bad_files_are_named_and_the_others_still_done(frame, tmp_path, capsys):
    cut, tiny = tmp_path / "cut.jpg", tmp_path / "tiny.png"
    cut.write_bytes(frame.read_bytes()[:2000])
    Image.new("L", (20, 20)).save(tiny)
    assert main(["estimate", str(cut), str(tiny), str(frame), "absent.jpg"]) == 2
    out, err = capsys.readouterr()
    assert "60 of 60" in out
    assert all(name in err for name in ("cut.jpg", "tiny.png", "absent.jpg"))


def test_csv_has_a_row_a_tile_and_no_formulas(frame, monkeypatch, capsys):
    monkeypatch.chdir(frame.parent)
    frame.rename("=1+1.jpg")
    assert main(["estimate", "=1+1.jpg", "--csv"]) == 0
    rows = list(csv.DictReader(capsys.readouterr().out.splitlines()))
    assert len(rows) == 60
    assert (rows[0]["file"], rows[0]["magnitude"]) == ("./=1+1.jpg", "")


def test_a_map_at_stride_1_agrees_with_tiles_and_leaves_out_what_is_transparent(frame):
    pixels = np.dstack(
        [as_pixels(frame.read_bytes())[:66, :140], np.full((66, 140), 255, np.uint8)]
    )
    pixels[:, 135:, 3] = 0
    Image.fromarray(pixels).save(path := frame.with_suffix(".png"))
    reading = reading_of(read_picture(path), Estimator.load(), "best")
    blur_px = blur_map(reading, 1)
    assert blur_px.shape == (3, 77)
    np.testing.assert_allclose(blur_px[0, ::64], reading.estimate().blur, atol=1e-3)
    assert np.isnan(blur_px).all(axis=0).tolist() == [False] * 72 + [True] * 5


def test_a_map_is_drawn(frame, tmp_path):
    arguments = [str(frame), *D700, "--map", str(tmp_path / "map.png"), "--stride", "400"]
    assert main(["estimate", *arguments]) == 0
    assert read_picture(tmp_path / "map.png").pixels.shape[1] > 640


def test_a_map_never_replaces_another_photograph(frame, tmp_path):
    other = tmp_path / "other.jpg"
    other.write_bytes(frame.read_bytes())
    assert main(["estimate", "--map", str(other), str(frame)]) == 2
    assert other.read_bytes() == frame.read_bytes()


@pytest.mark.parametrize(
    "arguments",
    [
        ["--stride", "0"],
        ["--focus-distance", "nan", *D700],
        ["--focus-distance", "2"],
        ["--region", "0.9,0,0.5,1"],
        ["--map", "frame.jpg"],
        ["--json", "--csv"],
    ],
)
def test_bad_usage_changes_nothing(frame, monkeypatch, arguments):
    monkeypatch.chdir(frame.parent)
    before = frame.read_bytes()
    assert main(["estimate", str(frame), *arguments]) == 2
    assert frame.read_bytes() == before
