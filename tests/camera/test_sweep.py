import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from autofocus.camera.gears import Gears
from autofocus.camera.sweep import SweepCamera, frame_files
from autofocus.control.motor import Motor
from autofocus.errors import BadInput, NoCamera


@pytest.fixture
def folder(tmp_path):
    for index in range(11):
        Image.new("RGB", (8, 8), (index,) * 3).save(tmp_path / f"f{index}.png")
    return tmp_path


def test_frames_sort_naturally_and_other_files_are_passed_over(tmp_path):
    for name in ("f10.JPG", "F2.jpg", "f1.png", "._f1.jpg", "notes.txt", "f².jpg"):
        (tmp_path / name).touch()
    assert [path.name for path in frame_files(tmp_path)] == [
        "f1.png",
        "F2.jpg",
        "f10.JPG",
        "f².jpg",
    ]


def test_backlash_swallows_the_start_of_a_reversal(folder):
    camera = SweepCamera(folder, start=5, backlash=100)
    assert camera.motor == Motor(travel=1000, position=500, min_step=100, backlash=100)
    indices = []
    for steps in (200, -100, -100, 200):
        camera.drive(steps)
        indices.append(camera.index)
    assert indices == [7, 7, 6, 7]
    assert np.all(camera.frame() == 7)


def test_unusable_folders_are_refused_with_the_cause(folder):
    with pytest.raises(BadInput, match="no frame 11"):
        SweepCamera(folder, start=11)
    with pytest.raises(BadInput, match="Cannot list"):
        SweepCamera(folder / "missing")
    (folder / "empty").mkdir()
    with pytest.raises(BadInput, match="no pictures"):
        SweepCamera(folder / "empty")
    (folder / "empty" / "only.jpg").touch()
    with pytest.raises(BadInput, match="at least two"):
        SweepCamera(folder / "empty")


def test_a_frame_that_has_gone_is_named(folder):
    (folder / "a.jpg").touch()
    camera = SweepCamera(folder)
    (folder / "a.jpg").unlink()
    with pytest.raises(NoCamera, match=r"a\.jpg"):
        camera.frame()


@given(st.lists(st.integers(-1500, 1500)), st.integers(0, 200))
def test_gears_lose_steps_only_to_play_or_to_a_stop(moves, backlash):
    gears = Gears(travel=1000, position=400, backlash=backlash)
    for steps in moves:
        before, play = gears.position, gears.play(steps)
        if gears.turn(steps):
            assert gears.position == (1000 if steps > 0 else 0)
        else:
            assert abs(gears.position - before) == max(abs(steps) - play, 0)
        assert 0 <= gears.slack <= backlash
