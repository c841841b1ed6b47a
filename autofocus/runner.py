"""Running control routines on a camera: the one place where requests become I/O."""

from collections.abc import Callable
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from autofocus.arrays import Frame
from autofocus.camera.protocol import Camera, Clocked, Decoding, Lagging, Magnifier
from autofocus.clock import Clock, WallClock
from autofocus.control.motor import Odometer
from autofocus.control.relay import Relay
from autofocus.control.routine import Drive, Interrupted, Look, Moved, Request, Routine, Seen
from autofocus.errors import BadFrame, BadInput, CameraError, DriveFault, EndStop, StepTooSmall
from autofocus.estimation.frames import as_pixels

_Result = TypeVar("_Result")
_MOST_BAD_FRAMES_RUNNING = 10


def checked_timeout(timeout: object) -> float:
    if not (isinstance(timeout, Real) and float(timeout) > 0):
        raise BadInput(f"The timeout must be a positive number of seconds, not {timeout!r}.")
    return float(timeout)


class Runner:
    """Counts frames and moves, keeps the odometer, and tells `observer` of every answer."""

    def __init__(self, camera: Camera, odometer: Odometer) -> None:
        self.camera = camera
        self.odometer = odometer
        clock = camera.clock if isinstance(camera, Clocked) else None
        self.clock: Clock = clock if isinstance(clock, Clock) else WallClock()
        self.observer: Callable[[Request, Any], None] | None = None
        self.moves = self.frames = self.bad_frames = 0
        self.last_bad_frame: str | None = None
        self._magnified = False
        self._decoder = camera if isinstance(camera, Decoding) else None

    def run(
        self,
        routine: Routine[_Result],
        timeout: float,
        cancelled: Callable[[], bool] | None = None,
    ) -> _Result:
        """Answer a routine until it returns. It is told, at a `Look`, when time is up."""
        deadline_s = self.clock.now() + checked_timeout(timeout)

        def reason_to_stop() -> str | None:
            if relay.interrupted:
                return None
            if cancelled and cancelled():
                return "cancelled"
            return "timeout" if self.clock.now() >= deadline_s else None

        try:
            relay = Relay(routine)
            while relay.request:
                try:
                    answer = self._answer(relay.request, reason_to_stop)
                except Interrupted as interruption:
                    relay.interrupt(interruption)
                else:
                    relay.answer(answer)
            return relay.result
        finally:
            if self._magnified and isinstance(self.camera, Magnifier):
                self._magnified = False
                self.camera.magnify(None)

    def drive(self, steps: int) -> Moved:
        """Move the lens by hand, keeping track of where it is."""
        if steps == 0:
            return Moved(0)
        moved: Moved = self._answer(Drive(steps), lambda: None)
        return moved

    def _answer(self, request: Request, reason_to_stop: Callable[[], str | None]) -> Any:
        answer: Seen | Moved | bool
        if isinstance(request, Look):
            answer = self._look(request, reason_to_stop)
        elif isinstance(request, Drive):
            answer = self._drive(int(request.steps))
        elif answer := isinstance(self.camera, Magnifier):
            self._magnified = request.region is not None
            self.camera.magnify(request.region)
        if self.observer:
            self.observer(request, answer)
        return answer

    def _look(self, request: Look, reason_to_stop: Callable[[], str | None]) -> Seen:
        for _ in range(_MOST_BAD_FRAMES_RUNNING):
            if reason := reason_to_stop():
                raise Interrupted(reason)
            try:
                frame = self._frame(request.wait_s)
                # Routines keep frames, and many cameras fill the same array every time.
                frame = frame.copy() if isinstance(frame, np.ndarray) else frame
                pixels = self._decoder.decoded_pixels(frame) if self._decoder else None
                seen = Seen(as_pixels(frame if pixels is None else pixels), self.clock.now(), frame)
            except BadFrame as error:
                self.last_bad_frame = str(error)
                self.bad_frames += 1
            else:
                self.frames += 1
                return seen
        raise Interrupted(BadFrame.code)

    def _frame(self, wait_s: float | None) -> Frame:
        camera = self.camera
        if wait_s is None or not isinstance(camera, Lagging):
            return camera.frame()
        usual_s, camera.latency_s = camera.latency_s, wait_s
        try:
            return camera.frame()
        finally:
            camera.latency_s = usual_s

    def _drive(self, steps: int) -> Moved:
        began_s = self.clock.now()
        hit_stop = too_small = False
        self.moves += 1
        try:
            self.camera.drive(steps)
        except EndStop:
            hit_stop = True
        except StepTooSmall:
            too_small = True
        except CameraError as error:
            if not isinstance(error, DriveFault):
                self.odometer.forget_position()  # the move may or may not have been made
            raise
        moved = Moved(steps, hit_stop, too_small, self.clock.now() - began_s)
        self.odometer.record(moved)
        return moved
