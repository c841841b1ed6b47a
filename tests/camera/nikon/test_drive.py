"""Every answer that a drive command can get, through the real libgphoto2."""

import pytest

from autofocus.camera.nikon.drive import LONGEST_COMMAND_STEPS, Answer, Drive
from autofocus.camera.nikon.errors import ManualFocus, UnsupportedCamera
from autofocus.control.motor import Motor
from autofocus.errors import DriveFault, EndStop, StepTooSmall
from autofocus.focuser import Focuser
from autofocus.region import Region
from autofocus.simulation.settings import IN_FOCUS_DIOPTRES
from autofocus.simulation.virtual.faults import Fault
from autofocus.simulation.virtual.ptp import Operation
from tests.camera.helpers import difference, sharpness, wait_until


@pytest.fixture
def moves(body):
    """The drive commands carried out since the test began."""
    before = len(body.state().moves)
    return lambda: body.state().moves[before:]


def test_equal_moves_are_both_made_and_zero_is_never_sent(camera, moves):
    for steps in (-300, -300, 0):
        camera.drive(steps)
    assert moves() == [-300, -300]


def test_a_stop_and_a_small_step_are_told_apart_however_the_body_reports_them(body, camera):
    with pytest.raises(StepTooSmall):
        camera.drive(5)
    with pytest.raises(EndStop):
        camera.drive(4000)
    for fault in (Fault.REFUSES_AT_ONCE, Fault.STOP_CALLED_TOO_SMALL):
        body.clear()
        body.inject(fault)
        with pytest.raises(EndStop):
            camera.drive(2500)
        with pytest.raises(StepTooSmall):
            camera.drive(-5)


def test_a_long_first_move_that_is_called_too_small_has_met_a_stop():
    drive = Drive(lambda steps: (Answer.TOO_SMALL, 0.0))
    with pytest.raises(StepTooSmall):
        drive.move(100)
    with pytest.raises(EndStop):
        drive.move(1500)


def test_a_move_refused_as_busy_or_outside_live_view_is_made_once(body, camera, moves):
    body.inject(Fault.BUSY_DRIVE, times=2)
    camera.drive(200)
    body.end_live_view()
    camera.drive(-300)
    assert moves() == [200, -300]

    body.inject(Fault.BUSY_DRIVE)
    with pytest.raises(DriveFault, match="too busy"):
        camera.drive(400)
    assert moves() == [200, -300]


def test_a_move_that_outlasts_the_library_is_awaited_and_not_sent_again(body, camera, sent):
    body.inject(Fault.SLOW_DRIVE, times=1)
    camera.drive(200)
    camera.drive(100)
    assert sent(Operation.DRIVE_FOCUS) == 2


def test_a_lens_that_will_not_move_is_a_fault_with_a_cause(body, camera, sent):
    start = body.state().position
    body.inject(Fault.MANUAL_FOCUS)
    with pytest.raises(ManualFocus, match=r"manual.*Switch the lens"):
        camera.drive(500)
    assert sent(Operation.DRIVE_FOCUS) == 0

    body.clear()
    body.inject(Fault.ALWAYS_TOO_SMALL)
    with pytest.raises(EndStop):
        camera.drive(32767)
    with pytest.raises(DriveFault, match="neither direction"):
        camera.drive(-32767)
    assert sent(Operation.DRIVE_FOCUS) == 2

    body.clear()
    body.inject(Fault.INVALID_STATUS)
    with pytest.raises(EndStop):
        camera.drive(500)
    with pytest.raises(DriveFault, match="neither direction"):
        camera.drive(-500)

    body.inject(Fault.NO_DRIVE)
    with pytest.raises(UnsupportedCamera, match="does not have one"):
        camera.drive(500)
    assert body.state().position == start


def test_a_drive_that_does_nothing_shows_only_in_the_frames(body, camera, moves):
    before = camera.frame()
    body.inject(Fault.DEAD_DRIVE)
    camera.drive(1500)
    assert moves() == [1500]
    assert difference(camera.frame(), before) < 3


def test_focus_comes_back_after_the_ring_is_turned_by_hand(body, camera):
    focuser = Focuser(camera, "generic", Motor(6000, 3000, 10, 90))
    sharp = sharpness(camera.frame())
    body.turn_ring(1500)
    wait_until(lambda: sharpness(camera.frame()) < sharp / 3)
    assert focuser.focus(Region(0, 0, 1, 1), timeout=30).focused
    assert abs(body.true_defocus()) < 2 * IN_FOCUS_DIOPTRES


@pytest.mark.parametrize("steps_per_second", [1000, 12_000, 1_000_000])
@pytest.mark.parametrize("steps", [-50_000, 3001, 200_001])
def test_long_moves_go_as_commands_that_the_library_can_wait_for(steps, steps_per_second):
    commands = []

    def send(part):
        commands.append(part)
        return Answer.DONE, abs(part) / steps_per_second

    Drive(send).move(steps)
    assert sum(commands) == steps
    assert all(100 <= abs(part) <= LONGEST_COMMAND_STEPS for part in commands)
    assert all(abs(part) < steps_per_second for part in commands[1:])
