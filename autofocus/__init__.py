"""Live autofocus for tethered cameras.

Names load on first use, so that a ZeroMQ client never pays for NumPy or libgphoto2.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from autofocus.camera.protocol import Camera as Camera
    from autofocus.control.motor import Motor as Motor
    from autofocus.errors import AutofocusError as AutofocusError
    from autofocus.errors import EndStop as EndStop
    from autofocus.estimation.estimator import Estimate as Estimate
    from autofocus.estimation.estimator import Estimator as Estimator
    from autofocus.focuser import Focuser as Focuser
    from autofocus.focuser import FocusResult as FocusResult
    from autofocus.region import Region as Region
    from autofocus.service.client import Client as Client

_HOMES = {
    "AutofocusError": "errors",
    "Camera": "camera.protocol",
    "Client": "service.client",
    "EndStop": "errors",
    "Estimate": "estimation.estimator",
    "Estimator": "estimation.estimator",
    "FocusResult": "focuser",
    "Focuser": "focuser",
    "Motor": "control.motor",
    "Region": "region",
}
__all__ = list(_HOMES)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module 'autofocus' has no attribute {name!r}")
    return getattr(import_module(f"autofocus.{_HOMES[name]}"), name)
