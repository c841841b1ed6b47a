"""Stepping today's controller through one recorded run, to see where it would have differed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from autofocus.control.relay import Relay
from autofocus.control.routine import (
    Drive,
    Interrupted,
    Look,
    Magnify,
    Moved,
    Request,
    Routine,
    Seen,
)
from autofocus.control.search import Decision
from autofocus.focuser import Focuser
from autofocus.service.requests import WireSubject

_INTERRUPTIONS = ("timeout", "cancelled", "bad_frame")


@dataclass(frozen=True, slots=True)
class Difference:
    frame: int | None
    """The last frame seen before the two parted."""
    recorded: str
    today: str


@dataclass
class Run:
    kind: str
    region: WireSubject
    recorded_reason: str | None = None
    """`None` means focused; `cut_short`, that the recording ends during the run."""
    frames: list[int] = field(default_factory=list)
    moves: list[int] = field(default_factory=list)
    """The steps of each move that the lens was really given."""
    reason: str | None = None
    """Today's. `diverged` if today's controller wanted frames that were never taken."""
    decisions: Sequence[Decision] = ()
    differences: list[Difference] = field(default_factory=list)


class Rerun:
    """Answers the routine with what really happened, for as long as that answers its requests.

    Another size of move does not end the comparison, as the routine is told the real one.
    """

    def __init__(self, run: Run, focuser: Focuser, routine: Routine[Any]) -> None:
        self._run, self._focuser, self._routine = run, focuser, routine
        self._relay, self._diverged = Relay(routine), False
        self._note_outcome()

    def saw(self, number: int, seen: Seen) -> None:
        if self._expects(Look, "look"):
            self._answer(seen)
        self._run.frames.append(number)

    def moved(self, moved: Moved) -> None:
        self._interrupt_if_recorded()
        recorded = _in_words(Drive(moved.steps))
        if self._expects(Drive, recorded):
            self._compare(recorded, _in_words(self._relay.request))
            self._focuser.odometer.record(moved)
            self._answer(moved)
        self._run.moves.append(moved.steps)

    def magnified(self, done: bool) -> None:
        self._interrupt_if_recorded()
        if self._expects(Magnify, "magnify"):
            self._answer(done)

    def end(self) -> None:
        self._interrupt_if_recorded()
        run = self._run
        if run.recorded_reason not in (None, *_INTERRUPTIONS) and self._relay.request is not None:
            # The camera failed or the recording ended, which is no decision to compare.
            run.reason = run.recorded_reason
        elif self._expects(type(None), _outcome(run.recorded_reason)) and run.kind == "focus":
            self._compare(_outcome(run.recorded_reason), _outcome(run.reason))
        self._routine.close()

    def _interrupt_if_recorded(self) -> None:
        """The clock is not replayed. A run was cut where it did something else than look."""
        reason = self._run.recorded_reason
        last_look = isinstance(self._relay.request, Look) and not self._relay.interrupted
        if reason in _INTERRUPTIONS and last_look and not self._diverged:
            self._relay.interrupt(Interrupted(reason))
            self._note_outcome()

    def _expects(self, kind: type, recorded: str) -> bool:
        if not self._diverged and not isinstance(self._relay.request, kind):
            self._diverged = True
            today = (
                _in_words(self._relay.request)
                if self._relay.request
                else _outcome(self._run.reason)
            )
            self._compare(recorded, today)
            if self._relay.request:
                self._run.reason = "diverged"
        return not self._diverged

    def _compare(self, recorded: str, today: str) -> None:
        if recorded != today:
            frame = self._run.frames[-1] if self._run.frames else None
            self._run.differences.append(Difference(frame, recorded, today))

    def _answer(self, answer: object) -> None:
        self._relay.answer(answer)
        self._note_outcome()

    def _note_outcome(self) -> None:
        if self._relay.request is None:
            outcome = self._relay.result
            self._run.reason = outcome.reason if outcome else self._run.recorded_reason
            self._run.decisions = outcome.decisions if outcome else ()


def _in_words(request: Request | None) -> str:
    if isinstance(request, Drive):
        return f"move {request.steps:+d}"
    return type(request).__name__.lower()


def _outcome(reason: str | None) -> str:
    return f"stop ({reason or 'focused'})"
