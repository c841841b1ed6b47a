"""Publishing the searches that no client asked for, such as continuous mode's."""

from math import inf

from autofocus.camera.protocol import Camera
from autofocus.control.controller import Outcome
from autofocus.control.routine import Routine
from autofocus.estimation.estimator import Estimator
from autofocus.focuser import Focuser
from autofocus.region import Subject
from autofocus.service.events import EventHub
from autofocus.service.replies import explain
from autofocus.service.requests import region_to_wire


class PublishingFocuser(Focuser):
    """Routines call `search`, and keep its outcome to themselves. Requests call `focus`."""

    def __init__(self, camera: Camera, estimator: Estimator, events: EventHub) -> None:
        super().__init__(camera, estimator, getattr(camera, "motor", None))
        self._events = events

    def search(
        self, subject: Subject, deadline_s: float = inf, precise: bool = False
    ) -> Routine[Outcome]:
        moves_before = self.moves
        outcome = yield from super().search(subject, deadline_s, precise)
        body = {
            "reason": outcome.reason,
            "message": explain(outcome.reason),
            "moves": self.moves - moves_before,
            "region": region_to_wire(outcome.region),
            "decisions": outcome.decisions,
        }
        self._events.publish("search", body)
        return outcome
