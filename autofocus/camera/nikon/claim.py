"""One autofocus process to a camera. The kernel drops the claim with its process."""

import fcntl
import os
import time
from pathlib import Path
from typing import IO
from urllib.parse import quote

from autofocus.camera.nikon.errors import CameraInUse

_ORPHAN_PATIENCE_S = 10.0


def state_file(folder: Path, key: str, suffix: str) -> Path:
    return folder / f"{quote(key, safe='')}{suffix}"


def claim(folder: Path, port: str, owner_pid: int, owner_command: str) -> IO[bytes] | None:
    """Holds the port until the file is closed. Raises `CameraInUse`, naming whoever has it."""
    path = state_file(folder, port, ".lock")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("a+b", buffering=0)
    except OSError:
        # A full disk must not stop focusing, and the body itself admits only one host.
        return None
    try:
        _lock(file, port)
        file.truncate(0)
        file.write(os.fsencode(f"{owner_pid} {owner_command}"))
    except CameraInUse:
        file.close()
        raise
    except OSError:
        pass  # The lock holds without a name in it.
    return file


def _lock(file: IO[bytes], port: str) -> None:
    deadline_s = time.monotonic() + _ORPHAN_PATIENCE_S
    while True:
        try:
            return fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.seek(0)
            pid, _, command = os.fsdecode(file.read()).partition(" ")
        # When its owner was killed, the holder is only putting the camera's settings back.
        if (pid.isdecimal() and _is_running(int(pid))) or time.monotonic() > deadline_s:
            raise CameraInUse(
                f"The camera at {port} is in use by process {pid or '?'} ({command}). "
                "Send your requests to that daemon, or stop it first."
            )
        time.sleep(0.05)


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True
