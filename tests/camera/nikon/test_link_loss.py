"""Cables that come out, bodies that fall silent, and a library that hangs or crashes."""

import os
import signal
import threading

import pytest

from autofocus.camera.nikon import connection
from autofocus.camera.nikon import properties as nikon
from autofocus.camera.nikon.errors import LinkLost
from autofocus.camera.nikon.properties import Property
from autofocus.simulation.virtual.faults import Fault
from autofocus.simulation.virtual.ptp import Operation
from tests.camera.helpers import wait_until


def is_restored(body):
    state = body.state()
    settings = (Property.RECORDING_MEDIA, Property.LIVE_VIEW_MODE, Property.LIVE_VIEW_STATUS)
    expected = [nikon.CARD, nikon.HAND_HELD, 0]
    return [state.properties[each] for each in settings] == expected and not state.host_control


@pytest.mark.parametrize(
    "fault", [Fault.UNPLUGGED, Fault.UNPLUG_DURING_FRAME, Fault.RESET_DURING_FRAME]
)
def test_after_an_unplug_a_new_connection_sets_the_body_up_again(body, camera, connect, fault):
    body.inject(fault, times=1)
    for call in (camera.frame, camera.identity, camera.capture):
        with pytest.raises(LinkLost, match="cable"):
            call()
    camera.close()
    body.clear()
    again = connect()
    assert is_restored(body)
    assert again.frame()


def test_a_move_cut_off_by_an_unplug_is_never_sent_again(body, camera, connect, sent):
    body.inject(Fault.UNPLUG_DURING_MOVE, times=1)
    with pytest.raises(LinkLost):
        camera.drive(-700)
    body.clear()
    camera.close()
    connect().frame()
    assert sent(Operation.DRIVE_FOCUS) == 1


@pytest.mark.parametrize(
    ("fault", "times"),
    [(Fault.SILENT, None), (Fault.STALL_DURING_FRAME, 1), (Fault.NEVER_LIVE, None)],
)
def test_a_call_that_does_not_return_is_cut_off(body, camera, fault, times, monkeypatch):
    if fault is not Fault.SILENT:  # which is left to the library's own time-out
        monkeypatch.setattr(connection, "QUICK_S", 0.7)
    body.inject(fault, times)
    with pytest.raises(LinkLost):
        camera.frame()
    body.clear()
    camera.close()
    assert is_restored(body)
    with pytest.raises(ProcessLookupError):
        os.kill(camera.connection.pid, 0)


def test_a_crash_inside_the_library_spares_its_caller(body, camera):
    os.kill(camera.connection.pid, signal.SIGSEGV)
    with pytest.raises(LinkLost, match="crashed"):
        camera.frame()
    camera.close()
    assert is_restored(body)


def test_ctrl_c_lets_the_running_call_finish(body, camera, sent):
    def interrupt_the_move():
        wait_until(lambda: sent(Operation.DRIVE_FOCUS))
        os.kill(camera.connection.pid, signal.SIGINT)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    body.inject(Fault.SLOW_DRIVE, times=1)
    threading.Thread(target=interrupt_the_move).start()
    with pytest.raises(KeyboardInterrupt):
        camera.drive(300)
    assert camera.identity().f_number == 2.8
    camera.close()
    assert is_restored(body)
    assert (sent(Operation.OPEN_SESSION), sent(Operation.CLOSE_SESSION)) == (0, 1)


def test_calls_from_several_threads_never_overlap(camera):
    identities = []
    asker = threading.Thread(target=lambda: identities.extend(camera.identity() for _ in range(30)))
    asker.start()
    while asker.is_alive():
        camera.frame()
    assert identities == [camera.identity()] * 30
    assert camera.counters["dropped_frames"] == 0
