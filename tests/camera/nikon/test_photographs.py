"""No photograph is lost."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from autofocus.camera.nikon import properties as nikon
from autofocus.camera.nikon.errors import LinkLost, TooHot
from autofocus.camera.nikon.pictures import PictureStore
from autofocus.camera.nikon.properties import Property
from autofocus.camera.protocol import Photograph
from autofocus.simulation.virtual.faults import Fault
from autofocus.simulation.virtual.ptp import Operation
from tests.camera.helpers import difference, wait_until

OWNER = """
import sys, pathlib
from autofocus.camera.nikon.camera import NikonOpener
from autofocus.camera.nikon.connection import Address
from autofocus.region import Region
camera = NikonOpener(Address(sys.argv[1], None, pathlib.Path(sys.argv[2])))()
camera.magnify(Region())
camera.frame()
camera.capture()
print(camera.connection.pid, flush=True)
sys.stdin.read()
"""


def saved(folder):
    return sorted(path.read_bytes() for path in folder.glob("[!.]*"))


def contents(photographs):
    return sorted(photograph.data for photograph in photographs)


@contextmanager
def owner(body, rescue_folder):
    """Another program that has the camera, and a shot that it has not yet saved."""
    command = [sys.executable, "-c", OWNER, body.port, str(rescue_folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield process, int(process.stdout.readline())


def test_a_shot_brings_raw_and_jpeg_and_live_view_resumes(body, camera, sent, rescue_folder):
    before = camera.frame()
    body.inject(Fault.BUSY_SHUTTER, times=3)
    shots = [camera.capture(), camera.capture()]
    assert [[Path(file.name).suffix for file in shot] for shot in shots] == [[".jpg", ".nef"]] * 2
    assert difference(shots[1][0].data, before) < 3
    assert body.state().properties[Property.LIVE_VIEW_STATUS] == 1
    assert body.state().in_memory == 0
    camera.close()
    assert sent(Operation.REFOCUS_AND_CAPTURE) == 0
    assert [path for path in rescue_folder.rglob("*") if path.is_file()] == []


def test_the_users_gphoto_settings_are_neither_obeyed_nor_changed(
    body, connect, sent, private_home
):
    text = "ptp2=autofocus=on\nptp2=capturetarget=card\n"
    files = [
        private_home / ".gphoto/settings",
        Path(os.environ["XDG_CONFIG_HOME"], "gphoto/settings"),
    ]
    for file in files:
        file.parent.mkdir()
        file.write_text(text)
    camera = connect()
    assert len(camera.capture()) == 2
    assert (sent(Operation.CAPTURE), sent(Operation.REFOCUS_AND_CAPTURE)) == (1, 0)
    assert not body.state().host_control
    camera.close()
    assert [file.read_text() for file in files] == [text, text]


def test_a_body_too_hot_for_live_view_still_shoots(body, camera):
    body.inject(Fault.TOO_HOT)
    assert len(camera.capture()) == 2
    with pytest.raises(TooHot):
        camera.frame()


def test_pictures_taken_by_hand_are_saved_or_go_to_the_card(body, camera, rescue_folder, caplog):
    while_idle = body.press_shutter()
    wait_until(lambda: camera.counters["rescued_pictures"] == 2)
    assert str(rescue_folder) in caplog.text

    camera.rest()
    on_card = body.state().on_card
    body.press_shutter()
    assert body.state().on_card == on_card + 2

    camera.frame()
    at_the_last_moment = body.press_shutter()
    camera.close()
    assert saved(rescue_folder) == contents(while_idle + at_the_last_moment)


def test_a_download_cut_by_an_unplug_is_finished_later(body, camera, connect, rescue_folder):
    body.inject(Fault.UNPLUG_DURING_DOWNLOAD, times=1)
    with pytest.raises(LinkLost):
        camera.capture()
    camera.close()
    assert body.state().in_memory == 2
    body.clear()
    assert connect().frame()
    assert sorted(path.suffix for path in rescue_folder.glob("[!.]*")) == [".jpg", ".nef"]


def test_the_body_is_restored_at_once_when_its_owner_is_killed(body, connect, rescue_folder):
    connect().close()
    before = body.state().properties
    with owner(body, rescue_folder) as (process, _):
        process.kill()
    wait_until(lambda: body.state().properties == before and len(saved(rescue_folder)) == 2)
    assert connect().frame()


def test_the_next_start_restores_it_when_every_process_was_killed(body, connect, rescue_folder):
    before = body.state().properties
    with owner(body, rescue_folder) as (process, worker_pid):
        os.kill(worker_pid, signal.SIGKILL)
        process.kill()
    left_behind = body.state().properties
    assert left_behind[Property.RECORDING_MEDIA] == nikon.MEMORY
    assert left_behind[Property.LIVE_VIEW_STATUS] == 1
    meanwhile = body.press_shutter()

    camera = connect()
    assert body.state().properties == before
    assert len(saved(rescue_folder)) == 4
    assert set(contents(meanwhile)) < set(saved(rescue_folder))
    assert camera.frame()


def test_a_disk_that_takes_nothing_does_not_stop_the_camera(body, connect, rescue_folder):
    rescue_folder.touch()
    Path(os.environ["XDG_STATE_HOME"], "autofocus").touch()
    before = body.state().properties
    camera = connect()
    camera.frame()
    assert len(camera.capture()) == 2
    camera.close()
    assert body.state().properties == before


def test_a_picture_that_cannot_be_written_goes_elsewhere_or_is_kept(tmp_path, monkeypatch):
    blocked = tmp_path / "blocked"
    blocked.touch()
    store = PictureStore(blocked)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    store.rescue(Photograph("../a.jpg", b"first"))
    (elsewhere,) = store.news()
    assert (elsewhere.parent.parent, elsewhere.read_bytes()) == (tmp_path, b"first")

    monkeypatch.setattr(tempfile, "tempdir", str(blocked))
    store.rescue(Photograph("b.jpg", b"second"))
    assert (store.news(), len(store.unsaved)) == ([], 1)
    blocked.unlink()
    store.rescue()
    assert saved(blocked) == [b"second"]
