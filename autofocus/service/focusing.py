"""The daemon's `Focuser`."""

import logging
from math import inf

from autofocus import lenses
from autofocus.arrays import Frame
from autofocus.camera.protocol import Camera, Identity, Lagging
from autofocus.control.controller import Outcome
from autofocus.control.routine import Moved, Routine
from autofocus.estimation.estimator import Estimator
from autofocus.focuser import Focuser
from autofocus.region import Subject
from autofocus.service.events import EventHub
from autofocus.service.lag import LagWatch
from autofocus.service.replies import explain
from autofocus.service.requests import subject_to_wire

_log = logging.getLogger(__name__)


class DaemonFocuser(Focuser):
    """Publishes how each search of a routine ends, and keeps the stored latency true."""

    def __init__(
        self, camera: Camera, estimator: Estimator, events: EventHub, identity: Identity | None
    ) -> None:
        super().__init__(camera, estimator, getattr(camera, "motor", None))
        self._events, self._identity = events, identity
        self._lag_watch = None
        if isinstance(camera, Lagging):
            self._lag_watch = LagWatch(camera, self.clock, super()._frame, self._store_latency)

    def search(
        self, subject: Subject, deadline_s: float = inf, precise: bool = False
    ) -> Routine[Outcome]:
        outcome = yield from super().search(subject, deadline_s, precise)
        ending = {"reason": outcome.reason, "message": explain(outcome.reason)}
        region = subject_to_wire(outcome.region)
        self._events.publish("search", {**ending, "region": region, "decisions": outcome.decisions})
        return outcome

    def _frame(self, wait_s: float | None) -> Frame:
        if self._lag_watch and wait_s is None:
            return self._lag_watch.frame()
        return super()._frame(wait_s)

    def _drive(self, steps: int) -> Moved:
        moved = super()._drive(steps)
        if self._lag_watch:
            self._lag_watch.note_move()
        return moved

    def _store_latency(self, latency_s: float) -> None:
        _log.info("Frames lag the lens by only %.0f ms. Waiting less from now on.", 1e3 * latency_s)
        try:
            if self._identity:
                lenses.save_latency(self._identity, latency_s)
        except OSError as error:
            _log.warning("The corrected latency is in use, but could not be stored: %s", error)
