import json

import numpy as np
import pytest
from PIL import Image

from autofocus.cli.main import main
from autofocus.optics.colour import srgb_from_linear
from autofocus.optics.textures import generated_scene


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("photos"), np.random.default_rng(5)
    for number in range(2):
        levels = 255 * srgb_from_linear(generated_scene(rng, 160, 260, "leaves"))
        Image.fromarray(levels.round().astype(np.uint8)).save(folder / f"{number}.png")
    return str(folder)


def test_the_report_sets_ours_beside_the_papers(photos, tmp_path, capsys):
    arguments = ["--profile", "d700-sigma50-raw", "--photos", photos, "--patches", "12"]
    assert main(["evaluate", *arguments, "--report", str(tmp_path), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["half_width_68"] < 0.02
    assert found["rmse"] < 0.05
    assert found["sign_accuracy"] > 0.8
    assert found["paper"].keys() <= found["protocols"]["15_levels"].keys()
    signs = {point["lens"]: point["sign_accuracy"] for point in found["chromatic_curve"]}
    assert signs["none"] < 0.6 < 0.9 < signs["human eye"]
    assert len(list(tmp_path.glob("*.png"))) == 6


def test_a_profile_without_optics_is_tested_through_others(photos, capsys):
    assert main(["evaluate", "--profile", "generic", "--photos", photos, "--patches", "10"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert "simulated as d700-sigma50" in lines[0]
    assert ["sign", "78.4%", "50.0%"] in [line.split() for line in lines]


def test_photographs_without_texture_are_refused(tmp_path, capsys):
    arguments = ["evaluate", "--profile", "generic", "--photos", str(tmp_path), "--patches", "10"]
    assert main(arguments) == 2
    assert "holds no photographs" in capsys.readouterr().err
    Image.new("RGB", (200, 200), "grey").save(tmp_path / "wall.png")
    assert main(arguments) == 2
    assert "5% contrast" in capsys.readouterr().err
