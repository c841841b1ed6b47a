"""The virtual body's Live View: its frames, zoom and focus drive."""

import math
import struct
from collections import deque

from autofocus.camera.nikon import properties as nikon
from autofocus.simulation.motor import Ending, Move
from autofocus.simulation.simulator import Simulator
from autofocus.simulation.virtual.faults import Fault, Faults
from autofocus.simulation.virtual.ptp import Reply, Result

SENSOR_PX_PER_FRAME_PX = (math.inf, 4.0, 3.0, 2.0, 1.5, 1.0, 0.5)
"""By zoom level, taking digiCamControl's percentages literally."""

_HEADER_BYTES = 64
_STARTING_S = 0.1
_SLOW_MOVE_S = 1.4
_NEARER = 1
_ENDINGS = {
    Ending.DONE: Result.OK,
    Ending.AT_STOP: Result.STEP_END,
    Ending.TOO_SMALL: Result.STEP_TOO_SMALL,
}
_DRIVE_REFUSALS = {
    Fault.NO_DRIVE: Result.UNSUPPORTED,
    Fault.BUSY_DRIVE: Result.BUSY,
    Fault.MANUAL_FOCUS: Result.INVALID_STATUS,
    Fault.INVALID_STATUS: Result.INVALID_STATUS,
}


class LiveView:
    def __init__(self, simulator: Simulator, faults: Faults) -> None:
        self._simulator = simulator
        self._faults = faults
        self.running = False
        self.zoom_level = nikon.WHOLE_FRAME
        self.moves: deque[int] = deque(maxlen=1000)
        self._centre = (0.5, 0.5)
        self._busy_until_s = 0.0
        self._verdict = Result.OK
        self._frame = (-1, b"")

    @property
    def busy(self) -> bool:
        return self._simulator.clock.now() < self._busy_until_s

    def start(self) -> Result:
        if not self.running:
            self.running, self._centre = True, (0.5, 0.5)
            self.set_zoom(nikon.WHOLE_FRAME)
            self._occupy(_STARTING_S, Result.OK)
        return Result.OK

    def end(self) -> Result:
        if self._faults.strikes(Fault.BUSY_ENDING):
            return Result.BUSY
        if not self.running and Fault.REFUSES_ENDING in self._faults:
            return Result.NOT_LIVE
        self.running = False
        return Result.OK

    def ready(self) -> Result:
        """Busy, and then once the verdict on the last move."""
        if self.busy or Fault.BUSY_STARTING in self._faults:
            return Result.BUSY
        verdict, self._verdict = self._verdict, Result.OK
        return verdict

    def set_zoom(self, level: int) -> None:
        self.zoom_level = level
        self._simulator.zoom(SENSOR_PX_PER_FRAME_PX[level], *self._centre)

    def aim(self, x_px: int, y_px: int) -> Result:
        if not self.running:
            return Result.NOT_LIVE
        self._centre = (x_px / nikon.D700_IMAGE_PX[0], y_px / nikon.D700_IMAGE_PX[1])
        self.set_zoom(self.zoom_level)
        return Result.OK

    def frame(self) -> Reply:
        if self._faults.strikes(Fault.LIVE_VIEW_ENDS):
            self.running = False
        if not self.running or self._faults.strikes(Fault.NEVER_LIVE):
            return Result.NOT_LIVE
        if self.busy or self._faults.strikes(Fault.BUSY_FRAMES):
            return Result.BUSY
        simulator = self._simulator
        number = math.floor(simulator.clock.now() * simulator.settings.frames_per_second)
        frozen = self._frame[1] and self._faults.strikes(Fault.FROZEN)
        if number != self._frame[0] and not frozen:
            self._frame = (number, simulator.frame_numbered(number))
        sizes = struct.pack(">4H", *simulator.scene.size[::-1], *nikon.D700_IMAGE_PX)
        return sizes.ljust(_HEADER_BYTES, b"\0") + self._damaged(self._frame[1])

    def drive(self, direction: int, steps: int) -> Result:
        if not self.running:
            return Result.NOT_LIVE
        if self.busy:
            return Result.BUSY
        for fault, refusal in _DRIVE_REFUSALS.items():
            if self._faults.strikes(fault):
                return refusal
        self.moves.append(-steps if direction == _NEARER else steps)
        move = self._move(self.moves[-1])
        verdict = _ENDINGS[move.ending]
        if not move.seconds and Fault.REFUSES_AT_ONCE in self._faults:
            return verdict
        if verdict is Result.STEP_END and Fault.STOP_CALLED_TOO_SMALL in self._faults:
            verdict = Result.STEP_TOO_SMALL
        slow = self._faults.strikes(Fault.SLOW_DRIVE)
        self._occupy(max(move.seconds, _SLOW_MOVE_S * slow), verdict)
        return Result.OK

    def _move(self, steps: int) -> Move:
        if self._faults.strikes(Fault.DEAD_DRIVE):
            return Move(Ending.DONE)
        if self._faults.strikes(Fault.ALWAYS_TOO_SMALL):
            return Move(Ending.TOO_SMALL)
        return self._simulator.lens.start(steps, self._simulator.clock.now())

    def _occupy(self, seconds: float, verdict: Result) -> None:
        self._busy_until_s, self._verdict = self._simulator.clock.now() + seconds, verdict

    def _damaged(self, jpeg: bytes) -> bytes:
        middle = len(jpeg) // 2
        if self._faults.strikes(Fault.CUT_FRAMES):
            return jpeg[:middle]
        if self._faults.strikes(Fault.CUT_AFTER_FF):
            return jpeg[:middle] + b"\xff"
        if self._faults.strikes(Fault.TORN_FRAMES):
            return jpeg[:middle] + jpeg[middle + middle // 2 :]
        if self._faults.strikes(Fault.STRAY_MARKER):
            return b"\xff\xd8\xff\x00stray" + jpeg
        return jpeg
