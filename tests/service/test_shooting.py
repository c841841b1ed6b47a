import errno
import os
import shutil
import stat
from pathlib import Path
from types import SimpleNamespace

import pytest

from autofocus.camera.protocol import Photograph
from autofocus.region import Region
from autofocus.service.photos import CannotSave, PhotoStore
from autofocus.simulation.scene import photo_layer
from tests.service.rig import PATIENCE_S, SIZE, TestCamera, picture, running, small_scene, wait_for

SHOT = [Photograph("DSC_1.JPG", b"jpeg"), Photograph("DSC_1.NEF", b"raw")]


@pytest.fixture
def full_disk(monkeypatch):
    """Fails each sync in the folders that it lists, as a disk that fills late does."""
    folders, fsync = [], os.fsync

    def failing(descriptor):
        files = (path for folder in folders for path in folder.iterdir())
        if any(os.path.samestat(path.stat(), os.fstat(descriptor)) for path in files):
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", failing)
    return folders


def capture(rig, **fields):
    return rig.ask("capture", focus_timeout=PATIENCE_S, **fields)


def test_capture_focuses_then_saves_every_file(tmp_path):
    with running(TestCamera(raw_and_jpeg=True), photos=str(tmp_path)) as rig:
        reply = capture(rig, name="été")
        assert reply["focus"]["focused"]
        assert rig.is_sharp()
        assert reply["files"] == [str(tmp_path / f"été_0001.{kind}") for kind in ("jpg", "nef")]
        assert Path(reply["files"][0]).read_bytes().startswith(b"\xff\xd8")
        rig.await_frames(2)


def test_a_failed_focus_shoots_only_if_asked(rig):
    rig.camera.scene.exposure = 0
    reply = capture(rig)
    assert (reply["shot"], reply["files"], reply["focus"]["reason"]) == (False, [], "low_contrast")
    assert capture(rig, shoot_unfocused=True)["shot"]


def test_a_time_lapse_refocuses_only_when_needed(rig):
    assert capture(rig, focus="if_needed")["focus"]["focused"]
    moves = len(rig.camera.moves)
    for exposure in (1, 0.6, 1.2):
        rig.camera.scene.exposure = exposure
        assert capture(rig, focus="if_needed")["focus"] is None
    assert len(rig.camera.moves) == moves
    rig.camera.move_subject(1.12)
    rig.await_frames(4)
    assert capture(rig, focus="if_needed")["focus"]["focused"]
    assert rig.is_sharp()


def test_no_room_stops_the_shutter(rig, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5e6))
    rig.camera.capture = lambda: pytest.fail("the shutter fired")
    assert "5 MB free" in capture(rig)["error"]["message"]
    assert rig.focus()["focused"]


def test_a_failed_write_is_kept_and_retried(tmp_path, full_disk):
    with running(photos=str(tmp_path)) as rig:
        rig.camera.capture = lambda: SHOT
        full_disk.append(tmp_path)
        assert "holds it" in capture(rig, focus="never")["error"]["message"]
        assert "still waits" in capture(rig, focus="never")["error"]["message"]
        assert rig.ask("status")["unsaved_photos"] == 1
        full_disk.clear()
        wait_for(lambda: not rig.daemon.status()["unsaved_photos"])
    saved = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert saved == {"photo_0001.jpg": b"jpeg", "photo_0001.nef": b"raw"}


def test_closing_saves_elsewhere_what_still_waits(tmp_path, full_disk, private_home):
    store = PhotoStore(tmp_path)
    full_disk.append(tmp_path)
    with pytest.raises(CannotSave):
        store.save(SHOT, tmp_path, "photo")
    store.close()
    assert [path.read_bytes() for path in private_home.rglob("*.nef")] == [b"raw"]


def test_a_share_that_cannot_sync_folders_still_takes_photographs(tmp_path, monkeypatch):
    def files_only(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", files_only)
    store = PhotoStore(tmp_path)
    files = store.save(SHOT, store.new_folder("stack"), "photo")
    assert [path.read_bytes() for path in files] == [b"jpeg", b"raw"]


def test_nothing_is_overwritten_and_the_camera_names_no_place(tmp_path):
    (tmp_path / "photo_0007.jpg").write_bytes(b"mine")
    shot = [Photograph("../a.JPG", b"1"), Photograph("b.jpg", b"2"), Photograph("x./../y", b"3")]
    files = PhotoStore(tmp_path).save(shot, tmp_path, "photo")
    names = ["photo_0008.jpg", "photo_0008-2.jpg", "photo_0008.bin"]
    assert files == [tmp_path / name for name in names]
    assert (tmp_path / "photo_0007.jpg").read_bytes() == b"mine"


def test_a_stack_is_numbered_from_near_to_far_and_covers_both_depths(tmp_path):
    left, right = Region(0.05, 0.3, 0.3, 0.4), Region(0.65, 0.3, 0.3, 0.4)
    near = photo_layer(picture()[::-1], 1.3, outline=Region(0, 0, 0.5, 1), size=SIZE)
    camera, seen = TestCamera(small_scene(in_front=[near])), []
    with running(camera, photos=str(tmp_path), max_fps=1000) as rig:
        rig.daemon.events.subscribe(
            lambda _: seen.append((rig.is_sharp(left), rig.is_sharp(right))), ["photo"]
        )
        reply = rig.ask("stack", name="bug")
    names = [f"bug_0001/bug_{number + 1:04d}.jpg" for number in range(len(seen))]
    assert reply["files"] == [str(tmp_path / name) for name in names]
    assert seen.index((True, False)) < seen.index((False, True))
