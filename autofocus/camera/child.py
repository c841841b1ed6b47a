"""An object in a child process, whose every call is bounded in time."""

import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any

from autofocus.errors import AutofocusError

_GRACE_S = 5.0
# One thread and one heap keep a child small.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}


class ChildLost(Exception):
    """The process hung or crashed, and is gone. The message says which."""


class Child:
    """Runs a module that calls `serve`. Any thread may call, one at a time."""

    def __init__(self, module: str) -> None:
        self._pipe, far_end = Pipe()
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(far_end.fileno())],
                pass_fds=[far_end.fileno()],
                # libgphoto2 prints socket errors, and closes descriptor 0.
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | _ENVIRONMENT,
                start_new_session=True,
            )
        self._lock = threading.Lock()
        self._calls = 0
        self._busy_until_s = 0.0

    @property
    def pid(self) -> int:
        return self._process.pid

    def call(self, method: str, *arguments: object, limit_s: float) -> Any:
        with self._lock:
            self._calls += 1
            # A call that Ctrl-C abandoned is left to finish: a transfer cut short can jam a body.
            self._busy_until_s = max(self._busy_until_s, time.monotonic()) + limit_s
            try:
                self._pipe.send((self._calls, method, arguments, limit_s))
                result, error = self._reply()
            except TimeoutError:
                self._end(0)
                raise ChildLost(f"did not answer within {limit_s:g} s") from None
            except (EOFError, OSError):
                self._end(0)
                raise ChildLost(f"crashed (status {self._process.returncode})") from None
            self._busy_until_s = 0.0
        if error:
            raise error
        return result

    def close(self) -> None:
        with self._lock:
            self._end(_GRACE_S)

    def _reply(self) -> tuple[Any, Exception | None]:
        while self._pipe.poll(max(self._busy_until_s - time.monotonic(), 0)):
            number, result, error = self._pipe.recv()
            if number == self._calls:
                return result, error
        raise TimeoutError

    def _end(self, patience_s: float) -> None:
        self._pipe.close()
        try:
            self._process.wait(patience_s)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()


def serve(target: Any, closing_limit_s: float = _GRACE_S) -> None:
    """Answers a `Child`'s calls, and closes `target` once the parent has gone, even by kill -9."""
    # A service manager signals every process at once, and the parent still needs this one.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    with Connection(int(sys.argv[1])) as pipe, suppress(EOFError, OSError):
        while True:
            call, method, arguments, limit_s = pipe.recv()
            # An unhandled alarm ends a process that hangs when no parent is left to kill it.
            signal.setitimer(signal.ITIMER_REAL, limit_s + _GRACE_S)
            outcome = _attempt(getattr(target, method), arguments)
            signal.setitimer(signal.ITIMER_REAL, 0)
            pipe.send((call, *outcome))
    signal.setitimer(signal.ITIMER_REAL, closing_limit_s)
    target.close()


def _attempt(method: Any, arguments: tuple[object, ...]) -> tuple[Any, Exception | None]:
    try:
        return method(*arguments), None
    except AutofocusError as error:
        return None, error
    except Exception:
        return None, RuntimeError(f"In a child process:\n{traceback.format_exc()}")
