import os

import pytest

from autofocus.files import write_atomically


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize(("private", "mode"), [(False, 0o644), (True, 0o600)])
def test_a_new_file_follows_the_umask_unless_it_is_private(tmp_path, private, mode):
    write_atomically(tmp_path / "file", b"new", private=private)
    assert (tmp_path / "file").stat().st_mode & 0o777 == mode


def test_a_replaced_file_stays_as_closed_as_it_was(tmp_path):
    path = tmp_path / "file"
    path.touch(mode=0o600)
    write_atomically(path, b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


def test_a_failed_write_leaves_no_draft(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(IsADirectoryError) as failure:
        write_atomically(tmp_path / "folder", b"new")
    assert failure.value.filename == str(tmp_path / "folder")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]
