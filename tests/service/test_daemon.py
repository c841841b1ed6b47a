import errno
import gc
import math
import weakref
from concurrent.futures import Future
from dataclasses import replace

import pytest

from autofocus import lenses
from autofocus.camera.nikon.errors import ManualFocus, TooHot
from autofocus.errors import BadProfile, DriveFault
from autofocus.service import jobs, loop, measuring
from autofocus.service.daemon import Daemon
from autofocus.service.recording import recorder
from autofocus.service.replies import explain
from autofocus.service.requests import Focus
from autofocus.service.settings import Settings
from tests.service.rig import PATIENCE_S, TestCamera, measurement, running, wait_for


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    for name in ("_RECONNECT_S", "_RETRY_S", "_CHECK_S", "_RESTING_POLL_S"):
        monkeypatch.setattr(loop, name, 0.02)
    monkeypatch.setattr(measuring, "_TEXTURE_RETRY_S", 0.02)


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"region": "auto"},
        {"region": [[0, 0, 0.4, 0.5, 3], [0.5, 0.5, 0.4, 0.5]]},
        {"precise": True},
    ],
)
def test_focus_sharpens_the_subject(rig, fields):
    assert not rig.is_sharp()
    reply = rig.focus(**fields)
    assert (reply["focused"], reply["reason"]) == (True, None)
    assert reply["moves"] == len(rig.camera.moves)
    assert rig.is_sharp()
    states = [event.body["state"] for event in rig.events if event.topic == "state"]
    assert list(dict.fromkeys(states)) == ["idle", "scanning", "focused"]
    assert rig.ask("status")["counters"]["last_time_to_focus_s"] > 0


def test_a_blank_scene_fails_with_advice(rig):
    rig.camera.scene.exposure = 0
    reply = rig.focus()
    assert (reply["ok"], reply["focused"], reply["reason"]) == (True, False, "low_contrast")
    assert "add light" in reply["message"]
    assert rig.ask("status")["state"] == "failed"


def test_drive_moves_once_and_reports_stops(rig):
    assert rig.ask("drive", steps=-300)["hit_stop"] is False
    assert rig.ask("drive", steps=-20_000) | {"steps": 0} == {
        "ok": True,
        "steps": 0,
        "hit_stop": True,
        "position": 0,
    }
    assert rig.error("drive", steps=1) == "drive_fault"
    assert rig.camera.moves == [-300, -20_000, 1]


def test_estimates_are_published_for_the_frames(rig):
    events = []
    unsubscribe = rig.daemon.events.subscribe(events.append, ["frame", "estimate"])
    rig.await_frames(4)
    unsubscribe()
    frame = next(event for event in events if event.topic == "frame")
    estimate = events[events.index(frame) + 1].body
    assert frame.jpeg.startswith(b"\xff\xd8")
    assert estimate["frame"] == frame.body["frame"]
    assert len(estimate["regions"]) == len(estimate["blur"]) == len(estimate["lpmr"]) == 12
    expected_px = abs(rig.camera.true_defocus()) * 15.87
    assert sorted(estimate["blur"])[6] == pytest.approx(expected_px, rel=0.4)


@pytest.mark.parametrize("reuse_s", [0, 60])
def test_an_estimate_stands_for_later_frames_but_never_past_a_move(reuse_s):
    events = []
    with running(reuse_estimate_s=reuse_s) as rig:
        rig.daemon.events.subscribe(events.append, ["estimate", "move"])
        rig.await_frames(4)
        rig.ask("drive", steps=-300)
        rig.await_frames(4)
    move = [event.topic for event in events].index("move")
    for stretch in (events[:move], events[move + 1 :]):
        frames = [event.body["frame"] for event in stretch]
        assert frames == list(range(frames[0], frames[-1] + 1))
        sources = [event.body["estimated_frame"] for event in stretch]
        assert sources == (frames[:1] * len(frames) if reuse_s else frames)


def test_clients_that_ask_at_once_are_served_in_order(rig):
    rig.camera.hang()
    replies = [rig.send("drive", steps=steps, timeout=PATIENCE_S) for steps in (-100, -200, -300)]
    assert rig.ask("status")["waiting"] == 3
    rig.camera.gate.set()
    assert [reply.result(PATIENCE_S)["steps"] for reply in replies] == [-100, -200, -300]
    assert rig.camera.moves == [-100, -200, -300]


def test_a_full_queue_refuses_and_cancel_empties_it(rig):
    rig.camera.hang()
    waiting = [rig.send("focus", timeout=PATIENCE_S) for _ in range(jobs.MOST_WAITING)]
    assert rig.error("focus") == "busy"
    assert rig.ask("cancel")["cancelled"] == jobs.MOST_WAITING
    assert {reply.result(0)["reason"] for reply in waiting} == {"cancelled"}


def test_cancel_ends_the_run_under_way(rig):
    def cancel_on_scanning(event):
        if event.body["state"] == "scanning":
            rig.send("cancel")

    rig.daemon.events.subscribe(cancel_on_scanning, ["state"])
    assert rig.focus()["reason"] == "cancelled"
    assert rig.ask("status")["state"] == "idle"


def test_a_hung_camera_delays_no_reply_and_makes_no_late_move(rig):
    rig.camera.hang()
    focus, drive = rig.send("focus", timeout=0.05), rig.send("drive", steps=500, timeout=0.05)
    assert focus.result(PATIENCE_S)["reason"] == "timeout"
    assert drive.result(PATIENCE_S)["error"]["code"] == "timeout"
    assert rig.ask("status")["ok"]
    rig.camera.gate.set()
    rig.await_frames(3)
    assert rig.camera.moves == []


def test_it_waits_for_a_camera_and_survives_losing_it():
    camera = TestCamera()
    camera.plugged = False
    with running(camera) as rig:
        assert rig.focus()["error"] == {
            "code": "no_camera",
            "message": "No camera is attached. Plug it in.",
            "exit_status": 3,
        }
        camera.plugged = True
        assert rig.ask("drive", steps=-20_000)["position"] == 0
        camera.plugged = False
        assert rig.await_status(connected=False)["problem"]["code"] == "no_camera"
        camera.turn_ring(2000)
        camera.plugged = True
        assert rig.await_status(connected=True)["counters"]["reconnects"] == 1
        assert rig.ask("drive", steps=200)["position"] is None
        assert rig.focus()["focused"]
        assert rig.is_sharp()
    assert camera.closed == 2


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        (TooHot("Too hot."), "too_hot"),
        (b"\xff\xd8 not a picture", "bad_frame"),
        (ZeroDivisionError(), "internal_error"),
    ],
)
def test_faulty_frames_move_nothing_and_the_daemon_carries_on(rig, fault, code):
    rig.camera.fault = fault
    wait_for(lambda: (rig.daemon.status()["problem"] or {}).get("code") == code)
    reply = rig.focus()
    assert code in (reply.get("reason"), reply.get("error", {}).get("code"))
    assert rig.camera.moves == []
    rig.camera.fault = None
    assert rig.focus()["focused"]
    assert rig.ask("status")["problem"] is None


def test_a_lens_that_will_not_move_is_explained(rig):
    rig.camera.drive_fault = ManualFocus("Switch the lens to A.")
    assert rig.focus()["error"]["message"] == "Switch the lens to A."
    rig.camera.drive_fault = DriveFault("The motor is jammed.")
    assert rig.focus()["message"] == "The motor is jammed."
    assert rig.ask("status")["connected"]


def test_a_lost_camera_leaves_nothing_behind(rig):
    session = weakref.ref(rig.daemon._loop.session)
    gc.collect()  # it is now among the oldest objects
    rig.camera.plugged = False
    rig.await_status(connected=False)
    rig.camera.plugged = True
    rig.await_status(connected=True)
    rig.await_frames(1)
    assert session() is None


def test_live_view_rests_until_it_is_needed():
    with running(rest_after_s=0) as rig:
        wait_for(lambda: rig.camera.resting)
        assert rig.focus()["focused"]
        wait_for(lambda: rig.camera.resting)
        unsubscribe = rig.daemon.events.subscribe(lambda _: None, ["frame"])
        rig.await_frames(3)
        unsubscribe()
        wait_for(lambda: rig.camera.resting)
        rig.camera.plugged = False
        rig.await_status(connected=False)


def test_a_new_lens_is_measured_once_there_is_texture_and_yields_to_focus(monkeypatch):
    camera = TestCamera()
    camera.scene.exposure = 0
    with running(camera, measured=False, max_fps=10_000) as rig:
        assert wait_for(lambda: rig.daemon.status()["lens_problem"])["code"] == "low_contrast"
        assert camera.moves == []
        replies = []

        def interrupt(_):
            if len(camera.moves) >= 3 and not replies:
                replies.append(rig.send("focus", timeout=PATIENCE_S))

        monkeypatch.setattr(measuring, "QUIET_S", 0)
        rig.daemon.events.subscribe(interrupt, ["move"])
        camera.scene.exposure = 1
        assert wait_for(lambda: replies)[0].result(PATIENCE_S)["focused"]
        rig.await_status(lens_measured=True, state="focused", activity="watching")
        assert rig.is_sharp()


@pytest.mark.parametrize(
    ("fields", "goes_back"),
    [({"command": "focus"}, False), ({"command": "drive", "steps": 10}, True)],
)
def test_only_a_focus_request_spares_measuring_the_way_back(fields, goes_back):
    camera, replies, positions = TestCamera(), [], []
    camera.scene.exposure = 0
    with running(camera, measured=False, max_fps=10_000) as rig:
        start = camera.position

        def on_event(event):
            if event.topic == "move" and camera.position == 0 and not replies:
                replies.append(rig.send(**fields, timeout=PATIENCE_S))
            elif event.topic == "state" and event.body["activity"] == fields["command"]:
                positions.append(camera.position)

        rig.daemon.events.subscribe(on_event, ["move", "state"])
        camera.scene.exposure = 1
        assert wait_for(lambda: replies)[0].result(PATIENCE_S)["ok"]
    assert positions[0] == pytest.approx(start if goes_back else 0, abs=200)


def test_the_profile_follows_the_lens(rig):
    assert rig.ask("status")["profile"] == "d700-sigma50"
    rig.ask("mode", mode="manual")
    other = replace(rig.camera.identity(), lens="Another", focal_length_mm=105)
    rig.camera.identity = lambda: other
    status = rig.await_status(profile="generic")
    assert (status["camera"]["lens"], status["lens_measured"]) == ("Another", False)
    assert rig.error("focus") == "wrong_mode"
    rig.await_frames(3)
    assert rig.camera.moves == []


def test_a_named_profile_is_kept_and_checked_at_once():
    with running(profile="generic") as rig:
        assert rig.ask("status")["profile"] == "generic"
    for name in ("missing", "d700-sigma50-raw"):
        with pytest.raises(BadProfile, match=name):
            Daemon(TestCamera().open, Settings(profile=name))


def test_continuous_mode_follows_pauses_and_resumes():
    with running(mode="continuous", max_fps=1000) as rig:
        rig.await_status(state="focused")
        assert rig.is_sharp()
        assert rig.ask("pause")["pause_state"] == "paused"
        rig.await_status(activity="watching")
        moves = len(rig.camera.moves)
        rig.camera.move_subject(1.6)
        rig.await_frames(40)
        assert len(rig.camera.moves) == moves
        rig.ask("resume")
        wait_for(lambda: rig.is_sharp() and rig.daemon.status()["state"] == "focused")
        rig.ask("drive", steps=1500)
        rig.await_frames(40)
        assert rig.ask("status")["pause_state"] == "paused"
        assert not rig.is_sharp()
        assert rig.ask("mode", mode="single")["state"] == "idle"
        assert rig.error("pause") == "wrong_mode"


def test_continuous_mode_logs_a_failure_and_its_end_once_each(caplog):
    caplog.set_level("INFO", "autofocus")
    with running(mode="continuous") as rig:
        rig.await_status(state="focused")
        rig.camera.scene.exposure, exposure = 0.0, rig.camera.scene.exposure
        rig.await_status(reason="low_contrast")
        rig.camera.scene.exposure = exposure
        rig.await_status(state="focused")
    failed, mended = (line for line in caplog.messages if line.startswith("Continuous focus"))
    assert explain("low_contrast") in failed
    assert "in focus again" in mended


def test_continuous_mode_focuses_again_when_the_camera_returns():
    with running(mode="continuous") as rig:
        rig.await_status(state="focused")
        rig.camera.plugged = False
        rig.await_status(connected=False)
        rig.camera.turn_ring(-1500)
        rig.camera.plugged = True
        rig.await_status(connected=True, state="focused")
        assert rig.is_sharp()


def test_named_positions_bring_the_lens_back(rig):
    place = rig.camera.position
    saved = rig.ask("positions", action="save", name="door")["positions"]
    assert math.isclose(saved["door"], place, abs_tol=100)
    rig.camera.turn_ring(-2000)
    rig.ask("positions", action="recall", name="door")
    assert math.isclose(rig.camera.position, place, abs_tol=100)
    assert rig.ask("positions", action="delete", name="door")["positions"] == {}
    assert rig.error("positions", action="recall", name="door") == "bad_request"


def test_stopping_answers_whatever_waits():
    with running() as rig:
        rig.camera.hang()
        waiting = rig.send("focus", timeout=PATIENCE_S)
    assert waiting.result(0)["ok"]
    assert rig.error("focus") == "no_daemon"


def test_a_full_disk_stops_neither_starting_nor_measuring(monkeypatch, tmp_path):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device", "file")

    monkeypatch.setattr(recorder, "FileIO", full)
    monkeypatch.setattr(lenses, "write_atomically", full)
    with running(measured=False, record=str(tmp_path), max_fps=10_000) as rig:
        assert "No space" in rig.await_status(lens_measured=True)["recording"]["stopped"]
        assert rig.error("positions", action="save", name="door") == "cannot_save"
        assert rig.focus()["focused"]
        assert rig.camera.closed == 0


@pytest.mark.parametrize(("stored_s", "true_s"), [(0.35, 0.07), (1.5, 0.07), (0.3, 0.3)])
def test_a_latency_stored_too_long_corrects_itself(stored_s, true_s):
    camera = TestCamera(latency_s=true_s)
    camera.latency_s = 0.15
    lenses.save_measurement(camera.identity(), replace(measurement(), latency_s=stored_s))
    with running(camera, measured=False) as rig:
        for dioptres in (0.3, 1.8, 0.6):
            camera.move_subject(dioptres)
            assert rig.focus()["focused"]
    stored = lenses.load_measurement(camera.identity())
    assert stored.latency_s == pytest.approx(true_s, abs=1 / 30)
    assert true_s <= camera.latency_s <= true_s + 2 / 30


def test_replies_leave_earlier_on_a_machine_that_wakes_threads_late():
    def allowed_s(lateness_s):
        job = jobs.Job(Focus(timeout=3), Future(), arrived_s=0, lateness_s=lateness_s)
        return job.deadline_s

    assert [allowed_s(late_s) for late_s in (0, 0.05, 60)] == pytest.approx([2.95, 2.6, 2.25])
