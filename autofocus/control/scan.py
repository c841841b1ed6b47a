"""One search of continuous mode, with the checks that earlier frames of the subject allow."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from autofocus.control.controller import Outcome
from autofocus.control.regain import Regain
from autofocus.control.relay import Relay
from autofocus.control.routine import Interrupted, Look, Routine, Seen
from autofocus.control.searcher import Searcher
from autofocus.control.trim import Trail, can_trim, sightings_along, trim
from autofocus.control.vigil import Vigil
from autofocus.region import Subject

_SEARCH_S = 3.0


@dataclass
class Scan:
    focuser: Searcher
    regain: Regain | None
    is_cancelled: Callable[[], bool]
    """Ends the search, which puts the lens back."""
    may_polish: Callable[[], bool]
    """Allows each move after the search."""
    interrupted: bool = False
    """By whoever runs this routine."""
    _trail: Trail = field(default_factory=list)

    def run(self, subject: Subject, seen: Seen) -> Routine[tuple[Outcome, Vigil | None]]:
        """From a current frame. There is a vigil if the subject ends in focus."""
        search = self.focuser.search(subject, seen.time_s + _SEARCH_S)
        outcome = yield from self._supervise(Relay(search), seen)
        if not outcome.focused:
            return outcome, None
        regain = self.regain if outcome.region == subject else None
        seen = self._trail[-1][1]
        if regain and (last := (yield from regain.look_further(seen, self._may_move))) is not seen:
            seen = self._noted(last)
        if regain and regain.is_done:
            # A new keyframe might be a shade softer, and that would add up from search to search.
            return outcome, Vigil(self.focuser.estimator, outcome.region, regain.in_focus)
        vigil = Vigil(self.focuser.estimator, outcome.region, seen.pixels)
        if self._may_move() and can_trim(self.focuser):
            sightings = sightings_along(self._trail, vigil)
            yield from trim(self.focuser, vigil, sightings, seen, self._may_move)
        return outcome, vigil

    def _may_move(self) -> bool:
        return not self.interrupted and self.may_polish()

    def _supervise(self, search: Relay[Outcome], seen: Seen) -> Routine[Outcome]:
        self._noted(seen)
        if search.request == Look():  # the frame in hand is current, and a new one takes time
            search.answer(seen)
        while search.request:
            try:
                answer = yield search.request
            except Interrupted as interruption:
                self.interrupted = True
                search.interrupt(interruption)
                continue
            if not isinstance(answer, Seen):
                search.answer(answer)
            elif self.is_cancelled() and not search.interrupted:
                search.interrupt(Interrupted("cancelled"))
            else:
                search.answer(self._noted(answer))
        return search.result

    def _noted(self, seen: Seen) -> Seen:
        self._trail.append((self.focuser.odometer.reading, seen))
        if not self.regain:
            return seen
        self.regain.note(seen)
        return replace(seen, known_sharp=self.regain.is_done)
