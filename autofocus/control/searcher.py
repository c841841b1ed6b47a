"""What the routines that build on a single-shot search need from a `Focuser`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from autofocus.control.controller import Outcome
    from autofocus.control.motor import Odometer
    from autofocus.control.routine import Routine
    from autofocus.estimation.estimator import Estimator
    from autofocus.region import Subject


class Searcher(Protocol):
    @property
    def odometer(self) -> Odometer: ...

    @property
    def estimator(self) -> Estimator: ...

    @property
    def blur_px_per_step(self) -> float | None: ...

    def search(self, subject: Subject, deadline_s: float = ...) -> Routine[Outcome]: ...
