"""Programs that take a camera for themselves, and how to make each let go."""

import subprocess
from pathlib import PurePath

_UNMOUNT = "run `gio mount -s gphoto2`"
_QUIT_MACOS = "quit Photos, Preview and Image Capture, then run `killall ptpcamerad`; it restarts"
_CURES = {
    "gvfsd-gphoto2": _UNMOUNT,
    "ptpcamerad": _QUIT_MACOS,
    "PTPCamera": "run `killall PTPCamera`",
    **dict.fromkeys(("gphoto2", "gphotofs", "entangle", "darktable", "digikam"), "quit it"),
}


def running_holders() -> list[str]:
    """One line for each such program that is running. Nothing is ever stopped from here."""
    try:
        listing = subprocess.run(
            ["ps", "-A", "-o", "pid=", "-o", "comm="], capture_output=True, timeout=5, check=True
        ).stdout.decode(errors="replace")
    except (OSError, subprocess.SubprocessError):
        return []
    processes = (line.strip().partition(" ") for line in listing.splitlines())
    names = ((pid, PurePath(command.strip()).name) for pid, _, command in processes)
    return [f"{name} (process {pid}): {_CURES[name]}" for pid, name in names if name in _CURES]


def held_message(port: str) -> str:
    opening = f"Another program holds the camera at {port}."
    if holders := running_holders():
        return f"{opening} It may be {'; or '.join(holders)}."
    return (
        f"{opening} Quit any tethering program. On Linux the desktop may have mounted it: "
        f"{_UNMOUNT}. On macOS, {_QUIT_MACOS}."
    )
