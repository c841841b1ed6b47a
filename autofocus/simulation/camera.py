"""The simulator as a `Camera`, with no library or process in between."""

import math
from functools import cached_property

from autofocus.camera.nikon.properties import lens_name
from autofocus.camera.protocol import Identity, Photograph
from autofocus.errors import EndStop, StepTooSmall
from autofocus.region import Region
from autofocus.simulation.imager import View
from autofocus.simulation.motor import Ending
from autofocus.simulation.simulator import Simulator

_CAPTURE_S = 0.3


class SimulatedCamera(Simulator):
    """Each `frame` waits, on the simulator's clock, for one that it has not yet delivered."""

    _moved_s = -math.inf
    _delivered = -1

    @cached_property
    def latency_s(self) -> float:
        """How long `frame` waits after a move. It may be set; the true lag stays as it is."""
        return self.settings.latency_s

    def frame(self) -> bytes:
        rate = self.settings.frames_per_second
        earliest_s = max(self.clock.now(), self._moved_s + self.latency_s)
        self._delivered = max(math.ceil(earliest_s * rate), self._delivered + 1)
        self.clock.sleep(self._delivered / rate - self.clock.now())
        return self.frame_numbered(self._delivered)

    def drive(self, steps: int) -> None:
        if steps == 0:
            return
        move = self.lens.start(steps, self.clock.now())
        poll_s = self.settings.poll_s
        self.clock.sleep(max(math.ceil(move.seconds / poll_s), 1) * poll_s)
        if move.ending is Ending.TOO_SMALL:
            raise StepTooSmall(f"The motor cannot make a move as small as {steps} steps.")
        self._moved_s = self.clock.now()
        if move.ending is Ending.AT_STOP:
            raise EndStop("The lens ran into a stop.")

    def identity(self) -> Identity:
        lens = self.settings.optics.lens
        focal_mm, f_number = lens.focal_length_mm, lens.f_number
        name = lens_name(self.settings.lens_id, (focal_mm, focal_mm), (f_number, f_number))
        # Measurements are stored by identity, and these must never be taken for a real lens's.
        return Identity("Simulated D700", name, focal_mm, f_number)

    def magnify(self, region: Region | None) -> None:
        if region is None:
            self.view = View()
        else:
            self.zoom(1.0, region.x + region.width / 2, region.y + region.height / 2)
        self._moved_s = self.clock.now()

    def capture(self) -> list[Photograph]:
        photographs = self.shoot()
        self.clock.sleep(_CAPTURE_S)
        return photographs

    def rest(self) -> None:
        """A simulated sensor never warms."""

    def close(self) -> None:
        """Nothing is held open."""
