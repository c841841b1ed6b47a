import json
from pathlib import Path
from unittest.mock import Mock

import pytest

import autofocus as af
from autofocus.cli.main import main
from autofocus.service.addresses import parse_address
from autofocus.service.server import Server
from tests.service.rig import running


@pytest.fixture
def rig():
    with running() as rig, Server(rig.daemon, parse_address(None)):
        yield rig


@pytest.fixture
def run(capsys):
    def run(line):
        status, (out, err) = main(line.split()), capsys.readouterr()
        return status, json.loads(out) if "--json" in line else out + err

    return run


def test_focus_exits_by_its_outcome(rig, run):
    status, text = run("focus --timeout 60 --region 0,0,0.5,0.5,2 --region 0.5,0.5,0.5,0.5")
    assert (status, text[:10], rig.is_sharp()) == (0, "Focused in", True)
    rig.camera.scene.exposure = 0
    status, reply = run("focus --timeout 60 --json")
    assert (status, reply["reason"]) == (1, "low_contrast")
    rig.camera.plugged = False
    assert run("focus --timeout 60") == (3, "autofocus: No camera is attached. Plug it in.\n")
    assert "Plug it in" in run("status")[1]


def test_the_small_commands(rig, run):
    assert run("drive -200") == (0, "Moved -200 steps.\n")
    assert rig.camera.moves == [-200]
    assert "of 12 regions usable" in run("watch --count 2")[1]
    assert "Simulated D700" in run("status")[1]
    assert run("cancel") == (0, "Cancelled 0 requests.\n")
    assert "door" in run("positions save door")[1]
    assert list(run("positions --json")[1]["positions"]) == ["door"]
    assert run("mode continuous --region auto --json")[1]["region"] == "auto"
    assert "paused" in run("mode pause")[1]


def test_the_client_takes_a_region_as_bare_numbers(rig):
    with af.Client() as client:
        assert client.mode("continuous", (0, 0, 0.5, 1)).region == [0, 0, 0.5, 1]
        with pytest.raises(af.AutofocusError, match="outside the frame"):
            client.focus([100, 100, 64, 64])


@pytest.mark.parametrize("command", ["focus", "stack", "estimate a.jpg"])
def test_a_negative_region_is_not_taken_for_an_option(run, command):
    status, text = run(f"{command} --region -0.1,0,1,1")
    assert (status, "outside the frame" in text) == (2, True)


def test_a_time_lapse_carries_on_past_a_failed_shot(rig, run):
    shots, capture = [], rig.camera.capture

    def flaky():
        shots.append(None)
        return [] if len(shots) == 2 else capture()

    rig.camera.capture = flaky
    status, result = run("capture --every 0.05 --count 3 --timeout 50 --name day --json")
    assert status == 1
    assert [shot["shot"] for shot in result["shots"]] == [True, False, True]
    assert [Path(file).name for file in result["files"]] == ["day_0001.jpg", "day_0002.jpg"]


def test_a_time_lapse_stopped_before_its_first_shot_is_no_success(run, monkeypatch):
    monkeypatch.setattr(af.Client, "capture", Mock(side_effect=KeyboardInterrupt))
    status, result = run("capture --every 1 --json")
    assert (status, result["shot"]) == (1, False)


def test_stack_prints_its_files(rig, run):
    status, text = run("stack --name flat")
    assert status == 0
    assert Path(text.splitlines()[0]).is_file()


def test_keys_makes_a_folder_for_each_client(run):
    folder = Path(run("keys laptop --json")[1]["client"])
    assert {"client.key_secret", "daemon.key"} <= {path.name for path in folder.iterdir()}
