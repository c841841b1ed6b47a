import asyncio
import json
from pathlib import Path

import aiohttp
import pytest

from autofocus.estimation.frames import as_pixels
from autofocus.service.events import Event
from autofocus.service.web import feed, streams
from tests.service.rig import PATIENCE_S, SIZE, wait_for
from tests.service.web.hosting import hosted


def read_part(stream):
    assert stream.readline() == b"--frame\r\n"
    assert stream.readline() == b"Content-Type: image/jpeg\r\n"
    length = int(stream.readline().removeprefix(b"Content-Length:"))
    return stream.read(length + 4)[2:-2]


def test_requests_get_the_dispatchers_own_replies(site):
    assert site.ask("focus", timeout=PATIENCE_S)["focused"]
    assert site.rig.is_sharp()
    for body in (b"", b"\xff", b'{"command": "nonsense"}', b"[" * 9000, b" " * 17_000):
        with site.open("request", body) as response:
            assert response.status == 400
            assert json.load(response) == site.rig.daemon.submit(body).result()
    site.rig.camera.plugged = False
    site.rig.await_status(connected=False)
    assert site.status_of("request", '{"command": "focus"}') == 503


def test_pictures_are_whole_and_the_photograph_is_the_saved_one(site):
    with site.open("stream.mjpg") as stream:
        assert stream.headers.get_content_type() == "multipart/x-mixed-replace"
        jpegs = [read_part(stream) for _ in range(3)]
        assert not site.rig.daemon.events.wants("estimate")
    for jpeg in (*jpegs, site.read("frame.jpg")):
        assert as_pixels(jpeg).shape[:2] == SIZE
    assert site.status_of("photo.jpg") == 404
    (file,) = site.ask("capture", focus="never")["files"]
    assert site.read("photo.jpg") == Path(file).read_bytes()


def test_a_viewer_wakes_live_view_and_leaving_lets_it_rest():
    with hosted(rest_after_s=0) as site:
        site.rig.await_status(activity="resting")
        with site.open("stream.mjpg") as stream:
            read_part(stream)
            assert not site.rig.camera.resting
        site.rig.await_status(activity="resting")


def test_a_stalled_stream_holds_nobody_up_and_is_dropped(monkeypatch):
    with hosted(max_fps=1000) as site:
        with site.open("stream.mjpg"), site.open("stream.mjpg") as reading:
            received_bytes = 0
            while received_bytes < 2_000_000:  # far more than the stalled one's buffers hold
                received_bytes += len(read_part(reading))
        wait_for(lambda: not site.rig.daemon.events.has_viewers)
        monkeypatch.setattr(streams, "STALL_LIMIT_S", 0.05)
        with site.open("stream.mjpg"):
            wait_for(lambda: not site.rig.daemon.events.has_viewers)


def test_a_page_that_shows_nothing_is_sent_two_frames_and_dropped(site, monkeypatch):
    async def listen():
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(site.url / "events") as ws,
        ):
            return [message.data async for message in ws]

    monkeypatch.setattr(streams, "STALL_LIMIT_S", 0.2)
    messages = asyncio.run(asyncio.wait_for(listen(), PATIENCE_S))
    assert json.loads(messages[0])["connected"]
    assert sum(isinstance(message, bytes) for message in messages) == 2
    wait_for(lambda: not site.rig.daemon.events.has_viewers)


def test_a_slow_viewer_keeps_only_the_newest_of_each_topic_in_order():
    viewer = feed.Viewer(frozenset({"frame", "state"}))
    for number, topic in enumerate(["frame", "state", "move", "frame", "frame"]):
        viewer.offer(Event(topic, {"number": number}))
    assert [event.body["number"] for event in asyncio.run(viewer.take())] == [1, 4]


def test_viewers_past_the_limit_are_turned_away(site, monkeypatch):
    monkeypatch.setattr(feed, "MOST_VIEWERS", 1)
    with site.open("stream.mjpg"):
        assert site.status_of("stream.mjpg") == 503
        assert site.ask("status")["ok"]


@pytest.mark.parametrize("simulated", [True, False])
def test_only_a_simulated_subject_moves_and_only_within_reason(simulated):
    with hosted(simulated=simulated) as site:
        for body in ('{"dioptres": -1}', '{"dioptres": 1e9}', '{"dioptres": NaN}', "{}", b"\xff"):
            assert site.status_of("subject", body) == 400
        assert site.status_of("subject", '{"dioptres": 1.5}') == (200 if simulated else 400)
        assert site.rig.camera.subject_dioptres() == (1.5 if simulated else 1.0)
