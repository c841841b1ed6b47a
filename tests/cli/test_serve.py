"""The daemon as a process of its own, on the virtual body through the real libgphoto2."""

import json
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from autofocus.camera.nikon.properties import Property
from autofocus.cli import demo
from autofocus.cli.main import main
from autofocus.errors import AutofocusError
from autofocus.simulation.virtual.faults import Fault
from autofocus.simulation.virtual.handle import VirtualBody
from tests.service.rig import IN_FOCUS, PATIENCE_S, small_scene, wait_for
from tools.daemons import AUTOFOCUS, private_environment, served

CARD, MEMORY = 0, 1


@pytest.fixture(scope="module")
def body():
    with VirtualBody(small_scene()) as body:
        yield body


def medium(body):
    return body.state().properties[Property.RECORDING_MEDIA]


def test_it_waits_focuses_shoots_recovers_and_restores_the_card(body, private_home):
    body.inject(Fault.UNPLUGGED)
    with served(private_home, "--camera", body.port) as daemon:
        focus = ["focus", "--address", daemon.address, "--timeout", str(PATIENCE_S)]
        daemon.wait_until(lambda status: status.problem)
        assert main(focus) == 3
        body.clear()
        assert main(focus) == 0
        assert abs(body.true_defocus()) < IN_FOCUS
        shot = daemon.client.capture(focus="never")
        assert Path(shot.files[0]).read_bytes().startswith(b"\xff\xd8")

        daemon.client.mode("manual")
        moves = len(body.state().moves)
        body.inject(Fault.UNPLUG_DURING_MOVE, times=1)
        with pytest.raises(AutofocusError, match="cable"):
            daemon.client.drive(-700)
        body.clear()
        daemon.wait_until(lambda status: status.connected)
        wait_for(lambda: medium(body) == MEMORY)
        assert len(body.state().moves) == moves + 1

        body.inject(Fault.SILENT)
        daemon.client.mode("single")
        assert daemon.client.focus(timeout=0.3).reason == "timeout"
        body.clear()
        daemon.process.terminate()
        assert daemon.process.wait(PATIENCE_S) == 0
    assert medium(body) == CARD
    assert "Traceback" not in daemon.log.read_text()


def test_a_rival_is_refused_and_a_killed_daemon_loses_nothing(body, private_home, capsys):
    options = ("--camera", body.port, "--mode", "manual")
    with ExitStack() as stack:
        first = stack.enter_context(served(private_home, *options, "--record", f"{private_home}/r"))
        first.wait_until(lambda status: status.counters["frames"] > 3)
        rival = subprocess.run(
            [*AUTOFOCUS, "serve", *options],
            env=private_environment(private_home),
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
        )
        assert rival.returncode == 3
        assert f"process {first.process.pid}" in rival.stderr
        for process in first.processes()[::-1]:
            process.kill()
        first.process.wait()
        assert medium(body) == MEMORY
        stranded = body.press_shutter()[0].data

        second = stack.enter_context(served(private_home, *options))
        status = second.wait_until(lambda status: status.counters["rescued_pictures"])
        assert stranded in [path.read_bytes() for path in Path(status.photos_folder).rglob("*.*")]
        second.process.send_signal(signal.SIGINT)
        assert second.process.wait(PATIENCE_S) == 0
    assert medium(body) == CARD
    assert main(["replay", f"{private_home}/r", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["frames"] >= 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--camera webcam", "not a camera"),
        ("--camera usb:999,999 --model D7OO", "no model"),
        ("--camera sim --profile missing", "no profile"),
        ("--camera sim --config missing.yaml", "missing.yaml"),
        # The camera is refused too, so nothing listens even if the keys go unchecked.
        ("--camera webcam --address tcp://0.0.0.0:5555", "autofocus keys"),
    ],
)
def test_it_refuses_to_start_with_bad_settings(options, cause, capsys):
    assert main(["serve", *options.split()]) == 2
    assert cause in capsys.readouterr().err


def test_the_demo_ends_by_itself_with_the_truth_about_each_run(monkeypatch, capsys):
    monkeypatch.setattr(demo, "_await_ready", lambda *_: None)  # measuring would take 15 s
    monkeypatch.setattr(demo, "_FOCUS_LIMIT_S", PATIENCE_S)
    status = main(["demo", "--json"])
    result = json.loads(capsys.readouterr().out)
    assert len(result["runs"]) == 3
    for run in result["runs"]:
        assert abs(run["true_defocus"]) < IN_FOCUS < abs(run["defocus_before"])
    assert status == (0 if result["confirmed"] else 1)
