"""The queue for the camera. Each job gets one reply by its deadline, whatever the camera does."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from math import exp2

from autofocus.errors import AutofocusError
from autofocus.service.replies import Busy, Cancelled, Message, focus_reply, refusal
from autofocus.service.requests import CameraRequest, Focus

MOST_WAITING = 32
_MARGIN_S = 0.05
"""A reply leaves this long before the client's time limit, so as to arrive within it. Work ends
as long again before that, so that the reply tells how it really ended."""
_HANDOVERS = 8
"""Threads that a request and its reply wait for. A busy machine may wake each of them late."""
_TICK_S = 0.02
_LATENESS_HALF_LIFE_S = 30.0


@dataclass(eq=False)
class Job:
    request: CameraRequest
    reply: Future[Message]
    arrived_s: float = field(default_factory=time.monotonic)
    cancelled: bool = False
    moves: int = 0
    frames: int = 0
    lateness_s: float = 0.0
    """How late this machine has lately been in waking a thread."""

    @property
    def deadline_s(self) -> float:
        transit_s = min(_HANDOVERS * self.lateness_s, self.request.timeout / 4)
        return self.arrived_s + self.request.timeout - max(self._margin_s, transit_s)

    @property
    def remaining_s(self) -> float:
        return max(self.deadline_s - self._margin_s - time.monotonic(), 1e-3)

    @property
    def _margin_s(self) -> float:
        return min(_MARGIN_S, self.request.timeout / 50)

    def is_abandoned(self) -> bool:
        return self.cancelled or self.reply.done()

    def answer(self, message: Message) -> None:
        """The first answer is the reply. Later ones are dropped."""
        with suppress(InvalidStateError):
            self.reply.set_result(message)

    def fail(self, error: AutofocusError) -> None:
        if isinstance(self.request, Focus) and error.code in ("timeout", "cancelled"):
            seconds = time.monotonic() - self.arrived_s
            self.answer(focus_reply(error.code, self.moves, self.frames, seconds))
        else:
            self.answer(refusal(error))


class _Lateness:
    """The worst delay that has been noted, fading with time."""

    def __init__(self) -> None:
        self._worst_s = self._noted_s = 0.0

    @property
    def recent_s(self) -> float:
        return self._worst_s * exp2((self._noted_s - time.monotonic()) / _LATENESS_HALF_LIFE_S)

    def note(self, delay_s: float) -> None:
        self._worst_s, self._noted_s = max(self.recent_s, delay_s), time.monotonic()


class JobQueue:
    """First come, first served. `overdue` gives the error for a job that misses its deadline."""

    def __init__(self, overdue: Callable[[Job], AutofocusError]) -> None:
        self.current: Job | None = None
        self._overdue = overdue
        self._waiting: deque[Job] = deque()
        self._changed = threading.Condition()
        self._refusal: AutofocusError | None = None
        self._lateness = _Lateness()
        threading.Thread(target=self._expire_jobs, name="deadlines", daemon=True).start()

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def closed(self) -> bool:
        return self._refusal is not None

    @property
    def next_request(self) -> CameraRequest | None:
        with self._changed:
            return self._waiting[0].request if self._waiting else None

    def put(self, job: Job) -> None:
        with self._changed:
            if self._refusal:
                job.answer(refusal(self._refusal))
            elif len(self._waiting) >= MOST_WAITING:
                job.fail(Busy(f"{MOST_WAITING} requests already wait for the camera. Try later."))
            else:
                job.lateness_s = self._lateness.recent_s
                self._waiting.append(job)
                self._changed.notify_all()

    def advance(self) -> Job | None:
        """Make the next job current, if there is one."""
        with self._changed:
            self.current = self._waiting.popleft() if self._waiting else None
            return self.current

    def finish(self) -> None:
        with self._changed:
            self.current = None
            self._changed.notify_all()

    def wait(self, seconds: float) -> bool:
        """Sleep until a job arrives or the queue closes. Returns whether either happened."""
        with self._changed:
            return self._changed.wait_for(lambda: bool(self._waiting) or self.closed, seconds)

    def fail_waiting(self, error: AutofocusError) -> int:
        with self._changed:
            count = len(self._waiting)
            while self._waiting:
                self._waiting.popleft().fail(error)
            return count

    def cancel(self) -> int:
        """Cancel every job, and count them. The current one replies once it has stopped."""
        with self._changed:
            running = self.current is not None and not self.current.is_abandoned()
            if self.current:
                self.current.cancelled = True
            return running + self.fail_waiting(Cancelled("The request was cancelled."))

    def close(self, error: AutofocusError) -> None:
        """Cancel every job, and refuse later ones with `error`."""
        with self._changed:
            self._refusal = error
            self.cancel()
            self._changed.notify_all()

    def _expire_jobs(self) -> None:
        with self._changed:
            while (jobs := self._unanswered()) or not self.closed:
                for job in jobs:
                    job.lateness_s = self._lateness.recent_s
                first = min(jobs, key=lambda job: job.deadline_s, default=None)
                if first is None:
                    self._changed.wait()
                elif (wait_s := first.deadline_s - time.monotonic()) > 0:
                    due_s = time.monotonic() + (tick_s := min(wait_s, _TICK_S))
                    self._changed.wait(tick_s)
                    self._lateness.note(time.monotonic() - due_s)
                else:
                    first.fail(self._overdue(first))
                    if first in self._waiting:
                        self._waiting.remove(first)

    def _unanswered(self) -> list[Job]:
        return [job for job in (self.current, *self._waiting) if job and not job.reply.done()]
