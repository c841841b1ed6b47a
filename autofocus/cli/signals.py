"""Ending a long-running command cleanly, whenever it is asked to."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue


class StopRequest:
    """A signal only leaves a note here, so it can never cut a start or a clean-up in half."""

    def __init__(self) -> None:
        self.made = False
        self._bell: SimpleQueue[None] = SimpleQueue()  # unlike an Event, safe in a signal handler

    def make(self, *_: object) -> None:
        self.made = True
        self._bell.put(None)

    def wait(self, seconds: float) -> bool:
        with suppress(Empty):
            self._bell.get(not self.made, seconds)
        return self.made


@contextmanager
def stop_on_signals() -> Iterator[StopRequest]:
    stop = StopRequest()
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
        numbers.append(signal.SIGHUP)
    previous = {number: signal.signal(number, stop.make) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            # A second Ctrl-C must not spoil an exit that is already under way.
            signal.signal(number, signal.SIG_IGN if stop.made else handler)
