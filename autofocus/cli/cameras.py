"""From a `--camera` argument to a camera. Each back end is imported only when it is chosen."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from ipaddress import IPv4Address
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from autofocus.camera.protocol import OpenCamera
from autofocus.clock import Clock, WallClock
from autofocus.errors import BadInput
from autofocus.files import expand_home

if TYPE_CHECKING:
    from autofocus.simulation.camera import SimulatedCamera
    from autofocus.simulation.scene import Scene
    from autofocus.simulation.virtual.handle import VirtualBody

_CHOICES = (
    "auto, a gphoto2 port such as usb:001,005 or ptpip:127.0.0.1:15740:15740, "
    "sim, virtual, sim:PHOTO, virtual:PHOTO, or sweep:DIR"
)
CameraSpec = Annotated[str, Parameter(help=f"Which camera: {_CHOICES}.")]
CameraModel = Annotated[
    str | None, Parameter(help="gphoto2's name for the model. For ptpip the default is the D700.")
]


@dataclass(frozen=True)
class CameraOpener:
    """Call it for an open camera, and again after closing that one to reconnect."""

    open: Callable[[], OpenCamera]
    simulator: SimulatedCamera | VirtualBody | None = None

    def __call__(self) -> OpenCamera:
        return self.open()


@contextmanager
def camera_opener(
    spec: str = "auto",
    model: str | None = None,
    rescue_folder: Path | None = None,
    clock: Clock | None = None,
) -> Iterator[CameraOpener]:
    """`rescue_folder` takes pictures found in a body's memory. `clock` is for `sim` alone."""
    kind, _, argument = spec.strip().partition(":")
    kind = kind.lower()
    if kind == "sweep" and argument:
        yield _sweep(argument)
    elif kind == "sim":
        yield _simulated(_scene(argument), clock or WallClock())
    else:
        from autofocus.camera.nikon.camera import NikonOpener
        from autofocus.camera.nikon.connection import Address

        with ExitStack() as cleanup:
            body = cleanup.enter_context(_virtual(_scene(argument))) if kind == "virtual" else None
            port = body.port if body else _port(kind, argument, spec)
            opener = NikonOpener(Address(port, model, rescue_folder))
            yield CameraOpener(cleanup.enter_context(closing(opener)), body)


def _sweep(folder: str) -> CameraOpener:
    from autofocus.camera.sweep import SweepCamera

    camera = SweepCamera(folder)
    return CameraOpener(lambda: camera)


def _simulated(scene: Scene | None, clock: Clock) -> CameraOpener:
    from autofocus.simulation.camera import SimulatedCamera
    from autofocus.simulation.settings import live_settings

    camera = SimulatedCamera(scene, live_settings(), clock)
    return CameraOpener(lambda: camera, camera)


def _virtual(scene: Scene | None) -> VirtualBody:
    from autofocus.simulation.virtual.handle import VirtualBody

    return VirtualBody(scene)


def _scene(photo: str) -> Scene | None:
    if not photo:
        return None
    from autofocus.simulation.scene import photo_scene
    from autofocus.training.photos import load_photo

    return photo_scene(load_photo(expand_home(photo)))


def _port(kind: str, argument: str, spec: str) -> str | None:
    """libgphoto2's own spelling of a port, so that one camera has one name. None means any."""
    if kind in ("auto", "usb") and not argument:
        return None
    if kind == "usb" and (usb := re.fullmatch(r"([0-9]{1,3}), ?([0-9]{1,3})", argument)):
        return f"usb:{int(usb[1]):03d},{int(usb[2]):03d}"
    if kind != "ptpip":
        raise BadInput(f"{spec!r} is not a camera. Give {_CHOICES}.")
    try:
        host, *given = argument.split(":")
        command, event = map(int, [*given, *["15740"] * (2 - len(given))])
        if not (0 < command < 65536 and 0 < event < 65536):
            raise ValueError
        return f"ptpip:{IPv4Address(host)}:{command}:{event}"
    except ValueError:
        raise BadInput(
            f"{spec!r} is not a PTP/IP port. Give an IPv4 address, not a name, then the command "
            "and event ports: ptpip:127.0.0.1:15740:15740."
        ) from None
