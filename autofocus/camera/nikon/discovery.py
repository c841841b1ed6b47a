"""Finding a camera with libgphoto2, and keeping the library away from the user's own settings."""

import ctypes
import difflib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gphoto2 as gp

from autofocus.errors import BadInput, CameraError, NoCamera

D700_MODEL = "Nikon DSC D700 (PTP mode)"
PLUG_IN = "Plug it in and turn it on. `autofocus doctor` lists any faults of the set-up."
_NO_DRIVER = (
    "libgphoto2 cannot load its port driver ({}). Run `pip install --force-reinstall gphoto2`."
)

# Shoot to memory and never refocus; and do not serve properties from a cache 2 s old.
_SETTINGS = "ptp2=capturetarget=sdram\nptp2=autofocus=off\nptp2=cachetime=0\n"
_WHEEL_DRIVERS = os.environ.get("IOLIBS")


@contextmanager
def isolated_library(port: str) -> Iterator[None]:
    """Gives libgphoto2 our own settings, and only the driver for this kind of port.

    Every driver that it loads probes its devices, serial ports and disks among them. It reads its
    settings once but may write them at any time, so this process is left with no home folder.
    """
    drivers = ("ptpip.so",) if port.startswith("ptpip:") else ("usb1.so", "vusb.so")
    with TemporaryDirectory(prefix="autofocus-gphoto-") as home:
        settings = Path(home, ".gphoto", "settings")
        settings.parent.mkdir()
        settings.write_text(_SETTINGS)
        os.environ.update(HOME=home, XDG_CONFIG_HOME=home)
        if _WHEEL_DRIVERS:
            os.environ["IOLIBS"] = home
            for driver in Path(_WHEEL_DRIVERS).iterdir():
                if driver.name in drivers:
                    _load_in_place(driver)
                    Path(home, driver.name).symlink_to(driver)
        try:
            yield
        finally:
            os.environ.update(HOME=os.devnull, XDG_CONFIG_HOME=os.devnull)


def _load_in_place(driver: Path) -> None:
    """A driver finds libusb by a path relative to its own, which leads nowhere from a link."""
    try:
        ctypes.CDLL(str(driver))
    except OSError as error:
        raise CameraError(_NO_DRIVER.format(error)) from None


def library_version() -> str:
    """Raises if the library cannot load its drivers for USB and the D700."""
    with isolated_library("usb:"):
        _ports()
    _abilities(D700_MODEL)
    return f"{gp.gp_library_version(gp.GP_VERSION_SHORT)[0]}, through gphoto2 {gp.__version__}"


def locate(port: str | None, model: str | None) -> tuple[str, str]:
    """The port and model of the one camera meant, given either, both or neither."""
    if model is not None:
        _abilities(model)
    if port and port.startswith("ptpip:"):
        return port, model or D700_MODEL
    found, name = choose(attached_cameras(), port)
    return found, model or name


def attached_cameras() -> dict[str, str]:
    """Models by USB port. Mounted cards, which libgphoto2 also calls cameras, are left out."""
    with isolated_library("usb:"):
        detected = _catalogue().detect(_ports())
    return {port: model for model, port in detected if port.startswith("usb:")}


def choose(attached: dict[str, str], port: str | None) -> tuple[str, str]:
    listing = ", ".join(f"{model} at {where}" for where, model in attached.items())
    if port and port not in attached:
        hint = (
            f"Ports change at each plugging in. Use auto, or one of: {listing}."
            if attached
            else PLUG_IN
        )
        raise NoCamera(f"There is no camera at {port}. {hint}")
    if port:
        return port, attached[port]
    # A phone on its charging cable counts as a camera too.
    nikons = {where: model for where, model in attached.items() if "nikon" in model.lower()}
    candidates = nikons or attached
    if not candidates:
        raise NoCamera(f"No camera is attached. {PLUG_IN} To try a simulated one: --camera virtual")
    if len(candidates) > 1:
        raise CameraError(
            f"Several cameras are attached: {listing}. Choose one with --camera PORT."
        )
    return next(iter(candidates.items()))


def unopened_camera(port: str, model: str) -> Any:
    camera, ports = gp.Camera(), _ports()
    # The abilities come first, or opening would look for a USB camera by itself.
    camera.set_abilities(_abilities(model))
    camera.set_port_info(ports[ports.lookup_path(port)])
    return camera


def _abilities(model: str) -> Any:
    catalogue = _catalogue()
    try:
        return catalogue[catalogue.lookup_model(model)]
    except gp.GPhoto2Error:
        names = [abilities.model for abilities in catalogue]
        near = [name for name in names if set(model.lower().split()) <= set(name.lower().split())]
        near = near[:3] or difflib.get_close_matches(model, names) or [D700_MODEL]
        raise BadInput(
            f"libgphoto2 knows no model {model!r}. Give its full name, such as "
            f"{' or '.join(map(repr, near))}."
        ) from None


@cache
def _catalogue() -> Any:
    catalogue = gp.CameraAbilitiesList()
    catalogue.load()
    return catalogue


def _ports() -> Any:
    ports = gp.PortInfoList()
    try:
        ports.load()
    except gp.GPhoto2Error as error:
        raise CameraError(_NO_DRIVER.format(error.string)) from None
    return ports
