"""The virtual body's own process. In libgphoto2's, calls that hold the GIL would deadlock it."""

from operator import attrgetter
from typing import Any

from autofocus.camera.child import serve
from autofocus.clock import WallClock
from autofocus.simulation.scene import Scene
from autofocus.simulation.settings import SimulationSettings
from autofocus.simulation.simulator import Simulator
from autofocus.simulation.virtual.body import Body
from autofocus.simulation.virtual.wire import Responder


class Bench:
    """What `VirtualBody` reaches by name."""

    body: Body
    responder: Responder

    def build(
        self, scene: Scene | None, settings: SimulationSettings, position: float | None
    ) -> int:
        self.body = Body(Simulator(scene, settings, WallClock(), position))
        # Painting the scene takes a while, and libgphoto2 will not wait long for a reply.
        self.body.simulator.frame_numbered(0)
        self.responder = Responder(self.body)
        return self.responder.port

    def invoke(self, path: str, *arguments: object) -> Any:
        with self.responder.lock:
            return attrgetter(path)(self)(*arguments)

    def close(self) -> None:
        """The sockets go with the process."""


if __name__ == "__main__":
    serve(Bench())
