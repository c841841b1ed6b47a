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

    @property
    def tolerance_px(self) -> float | None:
        """The blur that still counts as in focus, if the profile's optics say."""

    def search(self, subject: Subject, deadline_s: float = ...) -> Routine[Outcome]: ...
