"""When Live View may be started again. Each start swings the mirror and warms the sensor."""

from collections import deque

from autofocus.camera.nikon.errors import POWER_CYCLE, CameraBusy, LiveViewRefused, Stalled, TooHot
from autofocus.clock import Clock
from autofocus.errors import CameraError

_FIRST_WAIT_S = 1.0
_LONGEST_COOLING_S = 60.0
_BUSY_STARTS_BEFORE_RECONNECTING = 3
_MOST_RESTARTS = 3
_RESTART_WINDOW_S = 10.0


class Restarts:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._endings_s: deque[float] = deque(maxlen=_MOST_RESTARTS + 1)
        self._refusal: CameraError | None = None
        self._not_before_s = 0.0
        self._cooling_s = _FIRST_WAIT_S
        self._busy_starts = 0
        self.count = 0

    def check(self) -> None:
        """Raises the last refusal again until it is time for another try."""
        if self._refusal and self._clock.now() < self._not_before_s:
            raise type(self._refusal)(*self._refusal.args)

    def started(self) -> None:
        self._refusal, self._cooling_s, self._busy_starts = None, _FIRST_WAIT_S, 0

    def refused(self, error: CameraError) -> None:
        wait_s = _FIRST_WAIT_S
        if isinstance(error, TooHot):
            wait_s, self._cooling_s = self._cooling_s, min(2 * self._cooling_s, _LONGEST_COOLING_S)
        self._refusal, self._not_before_s = error, self._clock.now() + wait_s
        self._busy_starts = self._busy_starts + 1 if isinstance(error, CameraBusy) else 0
        if self._busy_starts >= _BUSY_STARTS_BEFORE_RECONNECTING:
            raise Stalled(str(error))

    def ended(self) -> None:
        """Live View stopped, or had to be stopped, while it was wanted."""
        self.count += 1
        self._endings_s.append(self._clock.now())
        if len(self._endings_s) > _MOST_RESTARTS:
            self._refusal = LiveViewRefused(f"Live View keeps ending. {POWER_CYCLE}")
            self._not_before_s = self._endings_s[0] + _RESTART_WINDOW_S
