"""Turning a move of any length into Nikon drive commands, none of them carried out twice."""

import math
import time
from collections.abc import Callable
from enum import Enum, auto

from autofocus.camera.nikon.errors import POWER_CYCLE
from autofocus.errors import DriveFault, EndStop, StepTooSmall

LONGEST_COMMAND_STEPS = 32767
_FIRST_COMMAND_STEPS = 3000
_COMMAND_S = 0.7
"""The library waits 1 s for a move. After that it cannot say whether the lens met a stop."""

_TIMEABLE_S = 0.1
_BUSY_PATIENCE_S = 1.0
_RETRY_S = 0.05
_WIDEST_DEAD_BAND_STEPS = 50
_WIDEST_CLAIMED_DEAD_BAND_STEPS = 500
"""A body that calls a longer move too small has met a stop."""


class Answer(Enum):
    DONE = auto()
    AT_STOP = auto()
    TOO_SMALL = auto()
    BUSY = auto()
    NOT_LIVE = auto()
    UNDER_WAY = auto()
    UNEXPLAINED = auto()
    """A stop, a step too small or a bad state: the library gives one code for all three."""


class Drive:
    """`send` issues one command, and returns once the lens is still."""

    def __init__(self, send: Callable[[int], tuple[Answer, float]]) -> None:
        self._send = send
        self._longest_steps = _FIRST_COMMAND_STEPS
        self._least_that_worked = math.inf
        self._doubtful_stop = 0

    def move(self, steps: int) -> None:
        """Zero sends nothing: the library would send it as one step toward infinity."""
        while steps:
            # Equal parts, so that no remainder falls into the dead band.
            part = round(steps / math.ceil(abs(steps) / self._longest_steps))
            self._command(part)
            steps -= part

    def _command(self, steps: int) -> None:
        answer, seconds = self._send_when_ready(steps)
        if answer in (Answer.TOO_SMALL, Answer.UNEXPLAINED):
            raise self._diagnose(steps, answer)
        self._doubtful_stop = 0
        if answer is Answer.AT_STOP:
            raise EndStop("The lens ran into a stop.")
        self._least_that_worked = min(self._least_that_worked, abs(steps))
        if seconds > _TIMEABLE_S:
            in_time = round(abs(steps) * _COMMAND_S / seconds)
            least = 4 * _WIDEST_DEAD_BAND_STEPS
            self._longest_steps = min(max(in_time, least), LONGEST_COMMAND_STEPS)

    def _send_when_ready(self, steps: int) -> tuple[Answer, float]:
        """Repeats a command only when the body's answer says that it was not carried out."""
        deadline_s = time.monotonic() + _BUSY_PATIENCE_S
        while True:
            overdue = time.monotonic() > deadline_s
            answer, seconds = self._send(steps)
            if answer not in (Answer.BUSY, Answer.NOT_LIVE):
                return answer, seconds
            if overdue:
                raise DriveFault(f"The camera is too busy to drive the lens. {POWER_CYCLE}")
            time.sleep(_RETRY_S)

    def _diagnose(self, steps: int, answer: Answer) -> Exception:
        """Some bodies call a move into a stop too small, and some give no reason."""
        claimed = answer is Answer.TOO_SMALL
        dead_band_steps = _WIDEST_CLAIMED_DEAD_BAND_STEPS if claimed else _WIDEST_DEAD_BAND_STEPS
        if abs(steps) < min(dead_band_steps, self._least_that_worked):
            return StepTooSmall(f"The camera refused a move of {steps} steps as too small.")
        if self._doubtful_stop * steps < 0:
            return DriveFault(
                "The lens moves in neither direction. Check that the lens and the body are both "
                f"set to AF, and that the lens is seated. {POWER_CYCLE}"
            )
        self._doubtful_stop = steps
        return EndStop("The lens would go no farther.")
