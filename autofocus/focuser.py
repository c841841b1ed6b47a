"""Focusing any camera from Python."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from math import inf
from pathlib import Path
from typing import Any

from autofocus import lenses
from autofocus.camera.protocol import Camera, Lagging, identity_of
from autofocus.control.controller import Controller, Outcome
from autofocus.control.measure import LensMeasurement, measure_lens
from autofocus.control.measure_timing import MARGIN_S
from autofocus.control.memory import LensMemory
from autofocus.control.motor import Motor, Odometer
from autofocus.control.routine import Routine
from autofocus.control.search import Decision
from autofocus.errors import BadFrame, BadInput, DriveFault
from autofocus.estimation.estimator import Estimator
from autofocus.region import Region, Subject, as_subject, heaviest, regions_of
from autofocus.runner import Runner, checked_timeout


@dataclass(frozen=True)
class FocusResult:
    focused: bool
    reason: str | None
    """`None` on success, and otherwise a short stable code."""
    moves: int
    frames: int
    seconds: float
    region: Region
    decisions: list[Decision] = field(repr=False)
    detail: str | None = None
    """What was wrong with the drive, or with the frames."""

    def __bool__(self) -> bool:
        return self.focused


class Focuser(Runner):
    """Focuses one camera, and learns its lens as it goes. For one thread at a time."""

    def __init__(
        self,
        camera: Camera,
        profile: str | Path | Estimator | None = "generic",
        motor: Motor | None = None,
    ) -> None:
        if isinstance(camera, type) or not isinstance(camera, Camera):
            raise BadInput(f"{camera!r:.80} is not an object with frame() and drive(steps).")
        if not isinstance(motor, Motor | None):
            raise BadInput(f"Give the motor as Motor(travel=..., ...), not as {motor!r:.80}.")
        super().__init__(camera, Odometer())
        self.estimator = (
            profile if isinstance(profile, Estimator) else Estimator.load(profile or "generic")
        )
        self.controller = Controller(self.estimator, self.odometer)
        if (identity := identity_of(camera)) and (stored := lenses.load_measurement(identity)):
            self.adopt(stored)
        self.odometer.learn(motor or Motor())

    def focus(
        self,
        region: Subject | Sequence[float] | None = None,
        timeout: float = 3.0,
        *,
        precise: bool = False,
        cancelled: Callable[[], bool] | None = None,
    ) -> FocusResult:
        """Focus on a region (the centre by default), several weighted ones, or `"auto"`.

        On failure the lens is left where it started, or somewhere measurably sharper.
        """
        subject = Region() if region is None else as_subject(region)
        began_s, moves, frames, detail = self.clock.now(), self.moves, self.frames, None
        try:
            search = self.controller.search(subject, began_s + checked_timeout(timeout), precise)
            outcome = self.run(search, timeout, cancelled)
        except (DriveFault, BadFrame) as fault:
            asked = heaviest(regions_of(subject) or [Region()])
            outcome, detail = Outcome(False, fault.code, asked, []), str(fault)
        return FocusResult(
            outcome.focused,
            outcome.reason,
            self.moves - moves,
            self.frames - frames,
            self.clock.now() - began_s,
            outcome.region,
            outcome.decisions,
            detail or (self.last_bad_frame if outcome.reason == BadFrame.code else None),
        )

    def search(
        self, subject: Subject, deadline_s: float = inf, precise: bool = False
    ) -> Routine[Outcome]:
        """`focus` as a routine, to be part of another."""
        return self.controller.search(subject, deadline_s, precise)

    def measure_lens(
        self,
        timeout: float = 120.0,
        cancelled: Callable[[], bool] | None = None,
        *,
        unasked: bool = False,
    ) -> LensMeasurement:
        """Measure the motor and put the lens back. It is stored if the camera can name the lens.

        `unasked` leaves the lens alone unless there is texture in view already.
        """
        routine = measure_lens(self.odometer, self.estimator, unasked=unasked)
        measurement = self.run(routine, timeout, cancelled)
        self.adopt(measurement)
        if identity := identity_of(self.camera):
            lenses.save_measurement(identity, measurement)
        return measurement

    def adopt(self, measurement: LensMeasurement) -> None:
        self.odometer.learn(measurement.motor)
        if measurement.blur_curve:
            self.controller.memory.adopt(measurement.blur_curve)
        if measurement.latency_s is not None and isinstance(self.camera, Lagging):
            # The measurement is good to a frame, so a wait within that of it is left alone.
            frame_s = 1 / (measurement.frame_rate_hz or inf)
            if abs(measurement.latency_s - self.camera.latency_s) > frame_s:
                self.camera.latency_s = measurement.latency_s + MARGIN_S

    @property
    def lens_measured(self) -> bool:
        motor = self.odometer.motor
        return None not in (motor.travel, motor.min_step, motor.backlash)

    @property
    def blur_px_per_step(self) -> float | None:
        return self.controller.memory.blur_px_per_step

    def knowledge(self) -> dict[str, Any]:
        """What is known of the lens, as plain JSON, so that a replay can start from it."""
        odometer = {
            name: [None if end == inf else end for end in value]
            if isinstance(value, tuple)
            else value
            for name, value in asdict(self.odometer).items()
        }
        return {"odometer": odometer, "memory": asdict(self.controller.memory)}

    def restore(self, knowledge: dict[str, Any]) -> None:
        for name, value in knowledge["odometer"].items():
            if isinstance(value, list):
                value = tuple(inf if end is None else end for end in value)
            setattr(self.odometer, name, value)
        self.controller.memory = LensMemory(**knowledge["memory"])
