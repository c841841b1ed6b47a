import json
import os
from contextlib import closing
from pathlib import Path

import pytest

from autofocus.calibration.doctor_camera import experiments
from autofocus.calibration.doctor_setup import usb_permissions
from autofocus.camera.nikon.camera import open_nikon
from autofocus.cli import doctor
from autofocus.cli.main import main
from autofocus.control.motor import Motor
from autofocus.focuser import Focuser
from autofocus.simulation.camera import SimulatedCamera
from autofocus.simulation.scene import photo_scene
from autofocus.simulation.settings import SimulationSettings
from autofocus.simulation.virtual.body import SERIAL
from autofocus.simulation.virtual.faults import Fault
from autofocus.simulation.virtual.handle import VirtualBody
from autofocus.simulation.virtual.ptp import Operation
from tests.camera.helpers import texture

SIZE = (192, 256)
IN_FOCUS = 2980


def scene():
    return photo_scene(texture(size=SIZE), size=SIZE)


@pytest.fixture(scope="module")
def body():
    settings = SimulationSettings(latency_s=0, steps_per_second=60_000)
    with VirtualBody(scene(), settings, IN_FOCUS) as body:
        yield body


def run(capsys, *arguments):
    status = main(["doctor", "--json", *map(str, arguments)])
    return status, json.loads(capsys.readouterr().out)


def test_each_experiment_finds_what_the_virtual_body_does(body):
    before = body.state().properties
    with closing(open_nikon(body.port)) as camera:
        camera.latency_s = 0
        steps = experiments(Focuser(camera, motor=Motor(6000, IN_FOCUS, 10, 90)))
        found = {name: step() for name, step in steps.items() if name not in ("lens", "focus")}

    assert found["start"]["viewfinder_from_card"].endswith("0x00000001")
    assert found["stream"]["distinct_frames_per_s"] > 0
    header = bytes.fromhex(found["stream"]["header"])
    assert (len(header), header[:8].hex()) == (64, "010000c010a00b10")
    levels = found["zoom"].values()
    scales = [1, *(6.65 / each for each in (4, 3, 2, 1.5, 1, 0.5))]
    assert [level["scale"] for level in levels] == pytest.approx(scales, rel=0.07)
    assert {level["subsampling"] for level in levels} == {"4:2:2"}
    assert found["zoom"]["5"]["adds_detail"]
    assert not found["restart"]["keeps_zoom"]
    assert found["hand_held_drive"] == {"moves_the_lens": True}
    cases = ("set_during_live_view", "set_before_tripod", "set_before_hand_held")
    assert [found["iris"][case]["closes"] for case in cases] == [False, True, True]
    assert list(found["stops"].values()) == ["at_stop"] * 4
    assert list(found["exit"].values()) == ["memory", "card"]
    assert SERIAL not in json.dumps(found)

    after = body.state()
    assert after.properties == before
    assert after.position == pytest.approx(IN_FOCUS, abs=10)
    assert after.operations[Operation.CAPTURE] == 0


def test_the_report_has_the_motor_and_no_home_folder(capsys, monkeypatch, tmp_path):
    camera = SimulatedCamera(scene())
    monkeypatch.setattr(doctor, "_examine", lambda *_: (doctor._measure(camera), None))
    monkeypatch.chdir(tmp_path)
    Path("autofocus-doctor.json").write_text("an earlier report")
    status, printed = run(capsys)
    assert (status, printed["report"]) == (0, "autofocus-doctor-2.json")
    assert Path("autofocus-doctor.json").read_text() == "an earlier report"

    text = Path(printed["report"]).read_text()
    assert str(Path.home()) not in text
    report = json.loads(text)
    assert report["format_version"] == 1
    assert report["camera"]["lens"]["travel_steps"] == pytest.approx(6000, rel=0.02)
    assert report["camera"]["lens"]["backlash_steps"] == pytest.approx(90, abs=10)
    assert report["camera"]["focus"]["focused"]


def test_a_camera_that_does_not_open_is_reported_with_the_checks(body, capsys, tmp_path):
    body.inject(Fault.UNPLUGGED)
    Path(os.environ["XDG_DATA_HOME"], "autofocus").touch()
    status, printed = run(capsys, "--camera", body.port, "--output", tmp_path / "report.json")
    body.clear()
    assert (status, printed["camera_error"]["code"], printed["report"]) == (3, "no_camera", None)
    verdicts = {check["name"]: check["verdict"] for check in printed["checks"]}
    assert (verdicts["libgphoto2"], verdicts["data folder"]) == ("ok", "failed")


def test_an_existing_report_is_never_overwritten(capsys, tmp_path):
    status, printed = run(capsys, "--camera", "sim", "--output", tmp_path)
    assert status == 2
    assert "exists already" in printed["error"]["message"]


def test_a_report_that_cannot_be_written_is_refused_before_measuring(capsys, tmp_path):
    (tmp_path / "file").touch()
    status, printed = run(capsys, "--camera", "sim", "--output", tmp_path / "file" / "report.json")
    assert status == 2
    assert "Cannot write in" in printed["error"]["message"]


def test_a_usb_camera_that_cannot_be_opened_gets_its_udev_rule(tmp_path):
    for name, number, kind in (("1-1", 5, "06"), ("1-2", 6, "03")):
        device = tmp_path / "sys/bus/usb/devices" / name
        (device / f"{name}:1.0").mkdir(parents=True)
        (device / f"{name}:1.0/bInterfaceClass").write_text(f"{kind}\n")
        for attribute, value in {"busnum": 1, "devnum": number, "idVendor": "04b0"}.items():
            (device / attribute).write_text(f"{value}\n")
    (check,) = usb_permissions(tmp_path)
    assert check.verdict == "failed"
    assert 'ATTR{idVendor}=="04b0"' in check.detail

    (tmp_path / "dev/bus/usb/001").mkdir(parents=True)
    (tmp_path / "dev/bus/usb/001/005").touch()
    assert [check.verdict for check in usb_permissions(tmp_path)] == ["ok"]
