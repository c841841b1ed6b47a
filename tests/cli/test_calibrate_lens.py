import json
import os
import shutil
import signal
import sys
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec import structs

from autofocus.calibration.lens import equipment, record_sweep
from autofocus.cli import calibrate_lens, cameras
from autofocus.cli.main import main
from autofocus.estimation.estimator import Estimator
from autofocus.estimation.readout import load_readout
from autofocus.estimation.trained import save_arrays
from autofocus.focuser import Focuser
from autofocus.lenses import load_measurement
from autofocus.profile.store import load_profile, profile_for, save_profile, user_folder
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


@pytest.mark.usefixtures("brief")
def test_blur_per_step_is_stored_as_the_new_filters_read_it(camera, monkeypatch, capsys):
    class Doubling(Estimator):
        def blur_px(self, posterior):
            return 2 * super().blur_px(posterior)

    monkeypatch.setattr(calibrate_lens, "_starting_estimator", lambda *_: Doubling.load("generic"))
    assert main(["calibrate", "lens", "--camera", "sim", "--json"]) == 0
    stored = load_measurement(camera.identity()).blur_px_per_step
    assert stored == pytest.approx(15.87 / 0.45 / 6000, rel=0.25)
    assert json.loads(capsys.readouterr().out)["blur_px_per_step"] == pytest.approx(stored)


@pytest.fixture
def brief(monkeypatch):
    """Short sweeps and little learning, for tests of the steps around them."""
    monkeypatch.setattr("autofocus.calibration.lens._STRIDE_PX", 1.4)
    monkeypatch.setattr("autofocus.training.sweep_sign._SAMPLES", 1)
    monkeypatch.setattr("autofocus.training.sweep_size._UPDATES", 1)


def answer(monkeypatch, *lines):
    """A terminal at which these lines are typed."""
    terminal = SimpleNamespace(isatty=lambda: True, readline=iter(lines).__next__)
    monkeypatch.setattr(sys, "stdin", terminal)


def earlier_profile(camera, name):
    generic = load_profile("generic")
    shutil.copytree(generic.folder, user_folder(name))
    made_for = equipment(camera.identity())
    return save_profile(structs.replace(generic, name=name, made_for=made_for))


@pytest.mark.usefixtures("brief")
def test_a_bad_scene_is_asked_for_again_and_the_end_of_input_keeps_the_rest(
    camera, monkeypatch, capsys
):
    def spoil_the_second(*arguments):
        folder = record_sweep(*arguments)
        if folder.name == "sweep-2":
            sorted(folder.iterdir())[0].write_bytes(b"")
        return folder

    monkeypatch.setattr(calibrate_lens, "record_sweep", spoil_the_second)
    answer(monkeypatch, "\n", "\n", "\n", "")
    assert main(["calibrate", "lens", "--camera", "sim", "--json"]) == 0
    output = capsys.readouterr()
    result = json.loads(output.out)
    assert [Path(each).name for each in result["sweeps"]] == ["sweep-1", "sweep-3"]
    assert result["training"]["sweeps"] == 2
    assert "left out" in output.err


def test_the_end_of_input_at_the_first_prompt_moves_nothing(camera, monkeypatch):
    answer(monkeypatch, "")
    assert main(["calibrate", "lens", "--camera", "sim"]) == 1
    assert camera.clock.now() == 0


def test_a_late_ctrl_c_is_not_lost(camera, monkeypatch, capsys):
    monkeypatch.setattr(Focuser, "measure_lens", lambda *_: os.kill(os.getpid(), signal.SIGINT))
    numbers = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
    handlers = [signal.getsignal(number) for number in numbers]
    try:
        assert main(["calibrate", "lens", "--camera", "sim"]) == 1
    finally:
        for number, handler in zip(numbers, handlers, strict=True):
            signal.signal(number, handler)
    assert "cancelled" in capsys.readouterr().err


@pytest.mark.usefixtures("brief")
def test_starts_over_from_damaged_filters_and_records_no_more_than_it_can_learn(
    camera, monkeypatch
):
    (earlier_profile(camera, "earlier").folder / "best.npz").write_bytes(b"")
    monkeypatch.setattr(calibrate_lens, "MOST_FRAMES_IN_ALL", 30)
    assert main(["calibrate", "lens", "--camera", "sim", "--scenes=9", "--profile=later"]) == 0
    assert "1 focus sweep(s), starting from generic" in load_profile("later").description
    assert profile_for(**asdict(camera.identity())) == "later"


@pytest.mark.usefixtures("brief")
def test_starts_from_generic_when_the_frames_are_not_those_of_the_fitting_profile(camera):
    d700 = load_profile("d700-sigma50")
    view = structs.replace(d700.live_view, width_px=160, height_px=120)
    smaller = structs.replace(d700, name="small", live_view=view)
    saved = save_profile(structs.replace(smaller, made_for=equipment(camera.identity())))
    save_arrays(saved, "best", load_readout(d700).to_arrays())
    assert main(["calibrate", "lens", "--camera", "sim", "--profile=mine"]) == 0
    assert "starting from generic" in load_profile("mine").description


@pytest.mark.usefixtures("brief")
def test_a_sweep_at_another_aperture_is_left_out(camera, monkeypatch, capsys):
    def stop_down_for_the_second(*arguments):
        folder = record_sweep(*arguments)
        if folder.name == "sweep-2":
            camera.identity = partial(replace, camera.identity(), f_number=8.0)
        return folder

    monkeypatch.setattr(calibrate_lens, "record_sweep", stop_down_for_the_second)
    assert main(["calibrate", "lens", "--camera", "sim", "--scenes=2", "--json"]) == 0
    output = capsys.readouterr()
    assert json.loads(output.out)["training"]["sweeps"] == 1
    assert "aperture has changed" in output.err


@pytest.mark.parametrize(
    "options",
    [["--profile", "../up"], ["--profile", "generic"], ["--scenes", "-1"], ["--record", __file__]],
)
def test_a_mistake_is_found_before_the_lens_moves(camera, options):
    assert main(["calibrate", "lens", "--camera", "sim", *options]) == 2
    assert camera.clock.now() == 0
