import errno
import json
from contextlib import closing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autofocus.service.events import EventHub
from autofocus.service.recording import recorder as recorder_module
from autofocus.service.recording.entries import FrameEntry
from autofocus.service.recording.reader import BadRecording, open_footage
from autofocus.service.recording.recorder import Recorder
from tests.service.rig import running

FRAMES = [bytes([number]) * (40 + number) for number in range(6)]


def record(folder, frames=FRAMES, limit_bytes=10**6):
    with closing(Recorder(folder, limit_bytes)) as recorder:
        events = EventHub()
        events.subscribe(recorder)
        for number, frame in enumerate(frames):
            events.publish("frame", {"frame": number}, frame)
            events.publish("state", {"state": "idle"})
    return recorder


def frames_of(path):
    with open_footage(path) as footage:
        return [footage.frame(e) for e in footage.entries() if isinstance(e, FrameEntry)]


def test_a_recording_is_never_overwritten(tmp_path):
    first, second = record(tmp_path).path, record(tmp_path, FRAMES[:2]).path
    assert first.with_suffix(".mjpg").read_bytes() == b"".join(FRAMES)
    assert frames_of(first) == FRAMES
    record(tmp_path, frames=[])
    assert frames_of(second) == frames_of(tmp_path) == FRAMES[:2]


def test_the_limit_covers_the_whole_folder(tmp_path):
    record(tmp_path, limit_bytes=1800)
    assert "size limit" in record(tmp_path, limit_bytes=1800).status()["stopped"]
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 1800
    assert frames_of(tmp_path) in [FRAMES[:count] for count in range(1, 6)]


@given(st.integers(0, 800), st.integers(0, 260))
def test_files_cut_anywhere_give_every_whole_frame(tmp_path_factory, log_bytes, frame_bytes):
    log = record(tmp_path_factory.mktemp("r")).path
    text, movie = log.read_bytes(), log.with_suffix(".mjpg")
    text = text[: text.index(b"\n") + log_bytes]
    pictures = movie.read_bytes()[:frame_bytes]
    log.write_bytes(text)
    movie.write_bytes(pictures)
    logged = sum(b"offset" in line and line.endswith(b"}") for line in text.splitlines())
    assert frames_of(log) == [frame for frame in FRAMES[:logged] if frame in pictures]


@given(st.integers(0, 800), st.binary(min_size=1, max_size=4))
def test_a_damaged_log_is_read_or_refused(tmp_path_factory, place, junk):
    log = record(tmp_path_factory.mktemp("r")).path
    text = log.read_bytes()
    log.write_bytes(text[:place] + junk + text[place + len(junk) :])
    with suppress(BadRecording):
        assert len(frames_of(log)) <= len(FRAMES)


def test_a_newer_format_is_refused(tmp_path):
    log = record(tmp_path).path
    log.write_text(json.dumps({"event": "recording", "version": 2}) + "\n")
    with pytest.raises(BadRecording, match="version 2"):
        frames_of(log)


def test_a_full_disk_ends_the_recording_and_not_the_focusing(tmp_path, monkeypatch):
    def fill(file, data):
        file.write(data[: len(data) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    with running(record=str(tmp_path)) as rig:
        rig.await_frames(3)
        monkeypatch.setattr(recorder_module, "_write_all", fill)
        assert rig.focus()["focused"]
        assert "No space left" in rig.ask("status")["recording"]["stopped"]
    frames = frames_of(tmp_path)
    assert len(frames) >= 2
    assert all(frame.endswith(b"\xff\xd9") for frame in frames)
