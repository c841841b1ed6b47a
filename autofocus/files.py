"""The user's paths, and writing so that a crash leaves the old file or the new, never half."""

import errno
import os
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile

from autofocus.errors import BadInput


def expand_home(path: str | Path) -> Path:
    """`~` is the home folder. Unlike `Path.expanduser`, it takes `~notes` for a plain name."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def write_atomically(path: Path, data: bytes, *, private: bool = False) -> None:
    """A new file's permissions follow the umask. One that is replaced gains none."""
    path.parent.mkdir(parents=True, exist_ok=True)
    mode = 0o600 if private else path.stat().st_mode & 0o666 if path.exists() else 0o666
    draft = path.with_name(f".draft-{os.urandom(8).hex()}")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # not the draft's name
    finally:
        draft.unlink(missing_ok=True)
    with suppress(OSError):  # the file is in place, so this is no failure to write it
        sync_folder(path.parent)


def keep_numbered_copy(path: Path) -> None:
    """Copies a file that is about to be replaced to NAME.1, or else NAME.2 and so on."""
    if path.exists():
        copies = (path.with_name(f"{path.name}.{number}") for number in count(1))
        write_atomically(next(copy for copy in copies if not copy.exists()), path.read_bytes())


def sync_folder(folder: Path) -> None:
    """A new file's name is on the disk only once its folder has been synced."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # as some network shares answer
            raise
    finally:
        os.close(descriptor)


def try_writing(folder: Path) -> None:
    """Raises the `OSError` that a file in the folder would meet, a full disk included."""
    with TemporaryFile(dir=folder, buffering=0) as file:
        file.write(b"\0")


def check_writable(folder: Path) -> None:
    """Call this before long work, whose result would be lost. The folder need not exist yet."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    try:
        try_writing(existing)
    except OSError as error:
        raise BadInput(
            f"Cannot write in {existing}: {error.strerror}. Choose another folder."
        ) from None


def check_replaceable(path: Path, mark: bytes, kind: str) -> None:
    """A slip such as `--map *.jpg` names a photograph, so only a file with our `mark` may go."""
    if path.exists() and not (path.is_file() and mark in path.read_bytes()):
        raise BadInput(f"{path} exists already, and is no {kind} of ours. Name another file.")
    check_writable(path.parent)
