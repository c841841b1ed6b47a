"""Starting a virtual body, and reaching into it as a photographer or a fault would."""

from typing import Any, Self

from autofocus.camera.child import Child, ChildLost
from autofocus.camera.nikon.properties import Property
from autofocus.camera.protocol import Photograph
from autofocus.errors import NoCamera
from autofocus.region import Region
from autofocus.simulation.scene import Scene
from autofocus.simulation.settings import SimulationSettings, live_settings
from autofocus.simulation.virtual.body import BodyState
from autofocus.simulation.virtual.faults import Fault

_LIMIT_S = 60.0


class VirtualBody:
    """A D700 at the gphoto2 port `port`, until closed. Any thread may call it."""

    def __init__(
        self,
        scene: Scene | None = None,
        settings: SimulationSettings | None = None,
        position: float | None = None,
    ) -> None:
        settings = settings or live_settings()
        self._process = Child("autofocus.simulation.virtual.process")
        self.pid = self._process.pid
        number = self._call("build", scene, settings, position)
        self.port = f"ptpip:127.0.0.1:{number}:{number}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._process.close()

    def true_defocus(self, region: Region = Region()) -> float:
        return float(self._invoke("body.simulator.true_defocus", region))

    def subject_dioptres(self) -> float:
        return float(self._invoke("body.simulator.subject_dioptres"))

    def move_subject(self, dioptres: float) -> None:
        self._invoke("body.simulator.move_subject", dioptres)

    def turn_ring(self, steps: float) -> None:
        self._invoke("body.simulator.turn_ring", steps)

    def state(self) -> BodyState:
        state: BodyState = self._invoke("body.state")
        return state

    def inject(self, fault: Fault | str, times: int | None = None) -> None:
        """Switches a fault on until it is cleared, or for the next `times` that it applies."""
        if Fault(fault) is Fault.UNPLUGGED:
            self._invoke("responder.unplug")
        else:
            self._invoke("body.faults.inject", Fault(fault), times)

    def clear(self, fault: Fault | str | None = None) -> None:
        """Switches one fault off, or all of them."""
        self._invoke("body.faults.clear", fault and Fault(fault))

    def prohibit(self, mask: int) -> None:
        """Ends Live View and bars it for these reasons, until called with 0."""
        self._invoke("body.prohibit", mask)

    def end_live_view(self) -> None:
        """As when its time limit runs out."""
        self._invoke("body.live_view.end")

    def press_shutter(self) -> list[Photograph]:
        """Shoots by hand, to the card or to the memory, whichever is selected."""
        return list(self._invoke("body.press_shutter"))

    def set_property(self, setting: Property, value: int) -> None:
        """As from the body's own controls. Of them all, only the f-number changes the picture."""
        self._invoke("body.set_property", setting, value)

    def change_lens(self, lens_id: int) -> None:
        """Mounts a lens with another id and the same optics, which ends Live View."""
        self.end_live_view()
        self.set_property(Property.LENS_ID, lens_id)

    def _invoke(self, path: str, *arguments: object) -> Any:
        return self._call("invoke", path, *arguments)

    def _call(self, method: str, *arguments: object) -> Any:
        try:
            return self._process.call(method, *arguments, limit_s=_LIMIT_S)
        except ChildLost as lost:
            raise NoCamera(f"The virtual camera {lost}. Start it again.") from None
