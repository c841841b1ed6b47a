"""Checks of the installation and the computer that need no camera."""

import os
import platform
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from importlib import metadata, util
from pathlib import Path
from typing import Literal

from platformdirs import user_data_path, user_state_path

from autofocus.camera.child import Child, ChildLost
from autofocus.camera.nikon.connection import WORKER
from autofocus.camera.nikon.holders import running_holders
from autofocus.errors import AutofocusError
from autofocus.estimation.estimator import Estimator
from autofocus.files import try_writing
from autofocus.profile.store import profile_folders

_STILL_IMAGE_CLASS = "06"
_LOADING_LIMIT_S = 30.0


@dataclass(frozen=True)
class Check:
    name: str
    verdict: Literal["ok", "note", "failed"]
    detail: str


def check_setup() -> list[Check]:
    system = f"{platform.system()} {platform.machine()}"
    versions = f"{metadata.version('autofocus')} on Python {platform.python_version()}, {system}"
    return [
        Check("autofocus", "ok", versions),
        _library(),
        *map(_profile, profile_folders()),
        _plots(),
        _folder("data folder", user_data_path("autofocus")),
        _folder("state folder", user_state_path("autofocus")),
        *usb_permissions(),
        _holders(),
    ]


def usb_permissions(root: Path = Path("/")) -> Iterator[Check]:
    """Linux lists USB devices to anyone, but opens them only to those with the right."""
    for kind in sorted(root.glob("sys/bus/usb/devices/*/*/bInterfaceClass")):
        if kind.read_text().strip() != _STILL_IMAGE_CLASS:
            continue
        bus, number, vendor = (
            (kind.parents[1] / name).read_text().strip()
            for name in ("busnum", "devnum", "idVendor")
        )
        node = root / f"dev/bus/usb/{int(bus):03d}/{int(number):03d}"
        if os.access(node, os.R_OK | os.W_OK):
            yield Check("USB permission", "ok", f"{node} can be opened")
        else:
            rule = f'SUBSYSTEM=="usb", ATTR{{idVendor}}=="{vendor}", MODE="0660", GROUP="plugdev"'
            yield Check(
                "USB permission",
                "failed",
                f"You may not open {node}. Put `{rule}` in /etc/udev/rules.d/90-autofocus.rules, "
                "join the plugdev group, log in again and plug the camera in again.",
            )


def _library() -> Check:
    try:
        with closing(Child(WORKER)) as worker:
            return Check(
                "libgphoto2", "ok", worker.call("library_version", limit_s=_LOADING_LIMIT_S)
            )
    except (ChildLost, AutofocusError):
        cure = "Run `pip install --force-reinstall gphoto2`."
        return Check("libgphoto2", "failed", f"It or one of its drivers does not load. {cure}")


def _profile(name: str) -> Check:
    try:
        Estimator.load(name)
    except AutofocusError as error:
        # Only the profile that every camera falls back on is needed to focus.
        return Check(f"profile {name}", "failed" if name == "generic" else "note", str(error))
    return Check(f"profile {name}", "ok", "loads")


def _plots() -> Check:
    if util.find_spec("matplotlib"):
        return Check("plots", "ok", "matplotlib is installed")
    return Check("plots", "note", "Maps and plots need `pip install 'autofocus[plots]'`.")


def _folder(name: str, folder: Path) -> Check:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        try_writing(folder)
    except OSError as error:
        cure = "Free some space, or correct its permissions."
        return Check(name, "failed", f"Cannot write in {folder}: {error.strerror}. {cure}")
    return Check(name, "ok", str(folder))


def _holders() -> Check:
    if holders := running_holders():
        return Check("other programs", "note", f"These may hold a camera: {'; '.join(holders)}.")
    return Check("other programs", "ok", "none that is known to hold a camera")
