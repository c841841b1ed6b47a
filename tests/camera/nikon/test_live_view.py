"""Bad frames, and a Live View that ends or will not start, through the real libgphoto2."""

from itertools import pairwise

import psutil
import pytest

from autofocus.camera.nikon import properties as nikon
from autofocus.camera.nikon.errors import CameraBusy, LiveViewRefused, Stalled, TooHot
from autofocus.camera.nikon.properties import Property, explain_prohibitions
from autofocus.camera.nikon.restarts import Restarts
from autofocus.camera.nikon.stream import Stream
from autofocus.clock import SimulatedClock
from autofocus.region import Region
from autofocus.simulation.camera import SimulatedCamera
from autofocus.simulation.virtual.faults import Fault
from autofocus.simulation.virtual.ptp import Operation
from tests.camera.helpers import difference, small_scene, wait_until


def test_bad_frames_are_dropped_without_restarting_live_view(body, camera, sent):
    good = camera.frame()
    for fault, times, dropped in (
        (Fault.BUSY_FRAMES, 3, 0),
        (Fault.BUSY_FRAMES, 20, 1),
        (Fault.CUT_FRAMES, 2, 2),
        (Fault.CUT_AFTER_FF, 2, 2),
        (Fault.TORN_FRAMES, 2, 2),
        (Fault.STRAY_MARKER, 1, 0),
    ):
        before = camera.counters["dropped_frames"]
        body.inject(fault, times)
        assert difference(camera.frame(), good) < 3, fault
        assert camera.counters["dropped_frames"] - before == dropped, fault
    assert sent(Operation.START_LIVE_VIEW) == 0


def test_no_frame_comes_twice_and_none_is_read_from_freed_memory(connect, monkeypatch, sent):
    monkeypatch.setenv("MALLOC_PERTURB_", "165")
    camera = connect()
    frames = [camera.frame() for _ in range(8)]
    assert all(first != second for first, second in pairwise(frames))
    assert camera.counters["dropped_frames"] == 0

    sent.reset()
    camera.frame()
    # The library leaks with each description, and the tree of settings would ask for them all.
    assert sent(Operation.GET_DESCRIPTION) == 0


def test_a_frozen_stream_is_never_taken_for_the_result_of_a_move(body, camera, sent, impatient):
    body.inject(Fault.FROZEN)
    camera.drive(1000)
    with pytest.raises(Stalled, match="off and on"):
        camera.frame()
    assert sent(Operation.START_LIVE_VIEW) == 1


@pytest.mark.parametrize("exposure", [0, 1000])
def test_a_black_or_blown_out_view_is_not_a_stall(exposure, impatient):
    source = SimulatedCamera(small_scene())
    source.scene.exposure = exposure
    blank = source.frame()
    stream = Stream(lambda: blank)
    assert [stream.next_frame(0), stream.next_frame(0)] == [blank, blank]


def test_zoom_and_area_are_applied_again_after_live_view_ends(body, camera):
    camera.magnify(Region(0.1, 0.1, 0.2, 0.2))
    magnified = camera.frame()
    for restarts, end in enumerate(
        (body.end_live_view, lambda: body.inject(Fault.LIVE_VIEW_ENDS, 1)), start=1
    ):
        end()
        assert difference(camera.frame(), magnified) < 5
        assert camera.counters["live_view_restarts"] == restarts


def test_a_refused_zoom_out_gives_no_magnified_frame(body, camera):
    whole = camera.frame()
    camera.magnify(Region())
    body.inject(Fault.REFUSES_WRITES)
    with pytest.raises(CameraBusy, match="zoom"):
        camera.magnify(None)
    body.clear()
    assert difference(camera.frame(), whole) < 3


def test_a_refusal_gives_every_cure_and_is_not_retried_in_a_loop(body, camera, sent):
    body.prohibit(1 << 8 | 1 << 14 | 1 << 31)
    for _ in range(20):
        with pytest.raises(LiveViewRefused, match=r"charge it.*insert one.*P, A, S or M"):
            camera.frame()
    assert sent(Operation.START_LIVE_VIEW) == 0
    assert sent(Operation.SET_VALUE) < 20
    assert body.state().properties[Property.RECORDING_MEDIA] == nikon.CARD


@pytest.mark.parametrize("bit", range(32))
def test_every_prohibition_has_an_instruction(bit):
    cause, cure = explain_prohibitions(1 << bit).split(": ")[1].split("; ")
    assert cause
    assert cure


def test_a_hot_body_rests_and_comes_back(body, camera):
    body.inject(Fault.TOO_HOT)
    with pytest.raises(TooHot, match="let it cool"):
        camera.frame()
    body.clear()

    def has_a_frame():
        try:
            return camera.frame()
        except TooHot:
            return None

    wait_until(has_a_frame)


def test_a_body_that_stays_busy_as_it_starts_is_left_on_its_card(body, connect):
    camera = connect()
    body.inject(Fault.BUSY_STARTING)
    with pytest.raises(CameraBusy, match="Live View did not start"):
        camera.frame()
    assert body.state().properties[Property.RECORDING_MEDIA] == nikon.CARD


def seconds_refused(restarts, clock):
    for seconds in range(1000):
        try:
            restarts.check()
        except LiveViewRefused:
            clock.sleep(1)
        else:
            return seconds
    return None


def test_the_wait_doubles_while_the_body_stays_hot():
    clock = SimulatedClock()
    restarts, waits = Restarts(clock), []
    for _ in range(8):
        restarts.refused(TooHot("hot"))
        waits.append(seconds_refused(restarts, clock))
    assert waits == [1, 2, 4, 8, 16, 32, 60, 60]


def test_restarts_are_limited_to_three_in_ten_seconds():
    clock = SimulatedClock()
    restarts, waits = Restarts(clock), []
    for _ in range(4):
        restarts.ended()
        waits.append(seconds_refused(restarts, clock))
    assert waits == [0, 0, 0, 10]


def test_endless_busy_answers_end_in_a_reconnection():
    restarts = Restarts(SimulatedClock())
    restarts.refused(CameraBusy("busy"))
    restarts.refused(CameraBusy("busy"))
    with pytest.raises(Stalled):
        restarts.refused(CameraBusy("busy"))


def test_the_leaking_library_gets_a_new_process_and_the_camera_carries_on(
    camera, sent, monkeypatch
):
    monkeypatch.setattr("autofocus.camera.nikon.camera._IDENTITIES_PER_WORKER", 1)
    camera.frame()
    first_pid, identity = camera.connection.pid, camera.identity()
    assert (camera.identity(), camera.connection.pid) == (identity, first_pid)
    camera.rest()
    assert camera.identity() == identity
    assert camera.connection.pid != first_pid
    assert not psutil.pid_exists(first_pid)
    assert camera.frame()
    assert sent(Operation.DRIVE_FOCUS) == 0
