from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from autofocus.camera.sweep import SweepCamera
from autofocus.control.measure import measure_lens
from autofocus.control.measure_blur import blur_curve
from autofocus.control.measure_rig import MeasurementFailed
from autofocus.control.routine import Interrupted
from autofocus.focuser import Focuser
from autofocus.optics.lens import Lens
from autofocus.simulation.scene import photo_scene
from autofocus.simulation.settings import SimulationSettings
from tests.control.lens_rigs import SIZE, PlainCamera, after_looks, simulated, texture


def test_measures_the_simulated_d700_in_under_20_seconds_and_puts_it_back():
    camera = simulated(position=4100)
    focuser = Focuser(camera)
    found = focuser.measure_lens()

    assert camera.clock.now() < 20
    assert found.motor.travel == pytest.approx(6000, rel=0.01)
    assert found.motor.backlash == pytest.approx(90, abs=10)
    assert found.motor.min_step == 10
    assert found.latency_s == pytest.approx(0.07, abs=1 / 30)
    assert found.frame_rate_hz == pytest.approx(30)
    assert found.steps_per_s == pytest.approx(12000, rel=0.1)
    assert found.blur_px_per_step == pytest.approx(15.87 / 0.45 / 6000, rel=0.25)
    assert found.blur_curve[0] > found.blur_curve[-1]
    assert camera.position == pytest.approx(4100, abs=30)
    assert focuser.odometer.position == pytest.approx(camera.position, abs=30)


SLOW = {"travel_steps": 60_000, "steps_per_second": 4000, "noise_frames": 8}


@pytest.mark.parametrize(("start", "dioptres"), [(0, 0.3), (57_000, 1.8)])
def test_a_lens_that_takes_15_seconds_from_stop_to_stop_is_measured_in_a_minute(start, dioptres):
    camera = simulated(photo_scene(texture(), dioptres, size=SIZE), start, **SLOW)
    found = Focuser(camera).measure_lens()
    assert camera.clock.now() < 56  # simulated seconds
    assert found.motor.travel == pytest.approx(60_000, rel=0.02)
    assert found.motor.backlash == pytest.approx(90, abs=10)
    assert found.latency_s == pytest.approx(0.07, abs=1 / 30)
    assert found.blur_px_per_step == pytest.approx(15.87 / 0.45 / 60_000, rel=0.25)
    assert (camera.position, found.motor.position) == pytest.approx((start, start), abs=600)


def test_a_slow_lens_that_has_turned_round_is_put_back_when_interrupted():
    camera = simulated(photo_scene(texture(), 1.8, size=SIZE), 45_000, **SLOW)
    focuser = Focuser(camera)
    with pytest.raises(Interrupted):
        focuser.measure_lens(cancelled=lambda: camera.clock.now() > 9)
    assert camera.position == pytest.approx(45_000, abs=600)


def test_a_stray_reading_far_from_focus_does_not_bend_the_blur_curve():
    positions = 100.0 * np.arange(30)
    blur_px = np.abs(positions - 2800) / 100 + 0.8
    blur_px[2:4] = 14, 9
    tiles = [SimpleNamespace(usable=np.ones(4, bool), blur=np.full(4, px)) for px in blur_px]
    assert blur_curve(positions, tiles, 2900) == pytest.approx([0.01] * 5, rel=0.02)


def test_a_camera_whose_every_command_is_slow_is_not_taken_for_a_slow_motor():
    camera = simulated(position=4100, noise_frames=8)
    drive = camera.drive
    camera.drive = lambda steps: (camera.clock.sleep(0.5), drive(steps))
    motor = Focuser(camera).measure_lens().motor
    assert motor.travel == pytest.approx(6000, rel=0.02)
    assert motor.backlash == pytest.approx(90, abs=10)


def test_sees_a_lag_longer_than_the_camera_waits():
    camera = simulated(latency_s=0.21)
    camera.latency_s = 0.05
    found = Focuser(camera).measure_lens()
    assert found.latency_s == pytest.approx(0.21, abs=1 / 30)
    assert found.motor.backlash == pytest.approx(90, abs=10)


@pytest.mark.parametrize(
    ("travel", "start", "min_step", "backlash"),
    [(800, 0, 1, 20), (4300, 1200, 100, 0), (4300, 4300, 40, 150), (60_000, 21_000, 50, 600)],
)
def test_measures_any_camera(travel, start, min_step, backlash):
    camera = PlainCamera(travel, start, min_step, backlash)
    motor = Focuser(camera).measure_lens().motor
    assert motor.travel == pytest.approx(travel, rel=0.02)
    assert motor.backlash == pytest.approx(backlash, abs=max(backlash / 10, min_step, 3))
    assert min_step <= motor.min_step <= max(1.3 * min_step, travel / 150)
    assert camera.gears.position == pytest.approx(start, abs=max(travel / 100, min_step))


@pytest.mark.real_data
def test_a_sweep_moves_a_frame_at_a_time(data):
    camera = SweepCamera(data / "sweeps" / "macro_green_bug", start=4)
    assert Focuser(camera).measure_lens().motor == camera.motor
    assert camera.index == 4


@pytest.mark.parametrize("looks", [3, 7, 12, 30, 100])
def test_an_interruption_leaves_the_lens_where_it_was(looks):
    camera = simulated(position=4100)
    focuser = Focuser(camera)
    with pytest.raises(Interrupted):
        focuser.measure_lens(cancelled=after_looks(looks))
    assert camera.position == pytest.approx(4100, abs=90 + 60)
    assert not focuser.lens_measured


def test_a_blank_scene_is_refused_before_any_move():
    focuser = Focuser(simulated(photo_scene(np.full((*SIZE, 3), 0.3, np.float32), size=SIZE)))
    with pytest.raises(MeasurementFailed) as failure:
        focuser.measure_lens()
    assert (failure.value.code, focuser.moves) == ("low_contrast", 0)


def far_from_focus(photo):
    """An f/1.4 lens at its near stop, which spreads each point over 120 px."""
    optics = replace(SimulationSettings().optics, lens=Lens(50, 1.4))
    return simulated(photo_scene(photo, 0.5, size=SIZE), 0, optics=optics, nearest_m=0.24)


def shaded(photo):
    return (photo * np.linspace(0.6, 1, photo.shape[1])[:, None]).astype(np.float32)


def test_a_textured_scene_that_is_blurred_past_recognition_is_measured_only_when_asked():
    camera = far_from_focus(shaded(0.2 + texture() / 4))
    focuser = Focuser(camera)
    with pytest.raises(MeasurementFailed) as failure:
        focuser.measure_lens(unasked=True)
    assert (failure.value.code, focuser.moves) == ("low_contrast", 0)
    motor = focuser.measure_lens().motor
    assert motor.travel == pytest.approx(6000, rel=0.02)
    assert motor.backlash == pytest.approx(90, abs=10)
    assert camera.position == pytest.approx(0, abs=60)


def test_a_shaded_wall_is_refused_and_the_lens_put_back():
    wall = shaded(np.full((*SIZE, 3), 0.3))
    camera = simulated(photo_scene(wall, size=SIZE), 4100, noise_frames=8)
    with pytest.raises(MeasurementFailed) as failure:
        Focuser(camera).measure_lens()
    assert failure.value.code == "low_contrast"
    assert camera.position == pytest.approx(4100, abs=600)
    assert not Focuser(camera).lens_measured


def test_a_blurred_view_that_never_changes_names_both_causes():
    camera = far_from_focus(shaded(0.2 + texture() / 4))
    camera.drive = lambda steps: None
    with pytest.raises(MeasurementFailed, match=r"texture.*AF"):
        Focuser(camera).measure_lens()


def test_a_drive_that_does_nothing_is_a_fault():
    with pytest.raises(MeasurementFailed) as failure:
        Focuser(PlainCamera(4300, 2000, min_step=10**6)).measure_lens()
    assert failure.value.code == "drive_fault"


@pytest.mark.parametrize(("looks_before_end", "dioptres"), [(13, 0.85), (4, 0.98)])
def test_a_subject_that_moves_is_not_taken_for_backlash(looks_before_end, dioptres):
    steady = Focuser(simulated(position=4100, noise_frames=8))
    steady.run(measure_lens(steady.odometer, steady.estimator), 60)
    camera = simulated(position=4100, noise_frames=8)
    focuser = Focuser(camera)

    def move_subject_in_time():
        if focuser.frames > steady.frames - looks_before_end:
            camera.move_subject(dioptres)

    with pytest.raises(MeasurementFailed) as failure:
        focuser.measure_lens(cancelled=move_subject_in_time)
    assert failure.value.code == "scene_changed"
    assert not Focuser(camera).lens_measured
    assert camera.position == pytest.approx(4100, abs=90 + 60)


@pytest.mark.parametrize("stalled_call", ["frame", "drive"])
def test_a_machine_that_stalls_does_not_change_the_latency(stalled_call):
    camera, rng = simulated(noise_frames=8), np.random.default_rng(0)
    call = getattr(camera, stalled_call)

    def stalling(*arguments):
        result = call(*arguments)
        camera.clock.sleep(0.9 * (rng.random() < 0.12))
        return result

    setattr(camera, stalled_call, stalling)
    assert Focuser(camera).measure_lens().latency_s == pytest.approx(0.07, abs=1.2 / 30)
