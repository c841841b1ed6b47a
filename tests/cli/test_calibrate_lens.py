import json
from dataclasses import asdict, replace
from pathlib import Path

import pytest

from autofocus.cli import cameras
from autofocus.cli.main import main
from autofocus.focuser import Focuser
from autofocus.profile.store import profile_for
from tests.control.lens_rigs import simulated


@pytest.fixture
def camera(monkeypatch):
    """A small simulator on its own clock, in place of the one that runs in real time."""
    camera = simulated(position=4100)
    monkeypatch.setattr(cameras, "_simulated", lambda *_: cameras.CameraOpener(lambda: camera))
    return camera


def test_one_command_measures_records_and_trains(camera, capsys):
    assert main(["calibrate", "lens", "--camera", "sim", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)

    assert result["travel"] == pytest.approx(6000, rel=0.02)
    assert camera.clock.now() < 60
    assert camera.position == pytest.approx(4100, abs=30)
    assert len(list(Path(result["sweeps"][0]).glob("*.jpg"))) > 16
    assert Focuser(camera).lens_measured
    name, identity = result["training"]["profile"], camera.identity()
    assert profile_for(**asdict(identity)) == name
    assert profile_for(**asdict(replace(identity, f_number=8.0))) == "generic"


@pytest.mark.parametrize(
    "options", [["--profile", "../up"], ["--scenes", "-1"], ["--record", __file__]]
)
def test_a_mistake_is_found_before_the_lens_moves(camera, options):
    assert main(["calibrate", "lens", "--camera", "sim", *options]) == 2
    assert camera.clock.now() == 0
