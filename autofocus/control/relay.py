"""Taking turns with a routine, for whoever answers its requests or passes them on."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from autofocus.control.routine import Interrupted, Request, Routine

_Result = TypeVar("_Result")


class Relay(Generic[_Result]):
    """Starts the routine. `request` is what it waits for, and None once it has a `result`."""

    request: Request | None
    result: _Result

    def __init__(self, routine: Routine[_Result]) -> None:
        self._routine = routine
        self.interrupted = False
        self.answer(None)

    def answer(self, answer: object) -> None:
        self._resume(self._routine.send, answer)

    def interrupt(self, interruption: Interrupted) -> None:
        self.interrupted = True
        self._resume(self._routine.throw, interruption)

    def _resume(self, resume: Callable[[Any], Request], value: object) -> None:
        try:
            self.request = resume(value)
        except StopIteration as finished:
            self.request, self.result = None, finished.value
