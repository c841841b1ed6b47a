"""Focus positions that outlast a session, because they count from the near stop."""

from typing import TypeVar

import numpy as np

from autofocus.control.measure_rig import MeasurementFailed, Rig
from autofocus.control.motor import NEAR, Odometer
from autofocus.control.routine import Interrupted, Routine, drive, look
from autofocus.control.ruler import Mark, Noise, Ruler, signature
from autofocus.errors import BadInput

_COUNTING_STEPS = 60
_MARKS = 7
_Result = TypeVar("_Result")


def move_to(odometer: Odometer, position: float) -> Routine[None]:
    """By dead reckoning. Does nothing if no move would come closer."""
    if steps := odometer.steps_to(position):
        yield from drive(steps)


def home(odometer: Odometer) -> Routine[None]:
    """Runs into the near stop, after which the position is certain."""
    yield from Rig().run_to_stop(NEAR, 2 * known_travel(odometer))


def recall_position(odometer: Odometer, position: int) -> Routine[None]:
    """Always comes from the near stop, so neither backlash nor a turned ring matters."""
    travel = known_travel(odometer)
    yield from home(odometer)
    yield from move_to(odometer, min(position, travel))


def find_position(odometer: Odometer) -> Routine[int]:
    """Where the lens is now, even if a hand has turned the ring. It is put back there.

    Counting the steps to the stop gives the stretch, and the picture gives the spot.
    """
    travel, backlash = known_travel(odometer), odometer.backlash or 0
    step = max(travel // _COUNTING_STEPS, odometer.min_step or 1)
    rig = Rig()
    still = yield from rig.hold_still()
    start, noise = Mark(0, signature(still[-1].pixels)), Noise.of(still)
    counted = yield from rig.run_to_stop(NEAR, step, growth=0)
    least, most = max(counted - step - backlash, 0), min(counted + step, travel)
    guess = min(max(counted - backlash / 2, 0), travel)
    marks = yield from returning(odometer, guess, _marks(odometer, least, most))
    telling = any(noise.differ(start.signature, mark.signature) for mark in marks)
    position = Ruler(marks, noise).align([start], least, most)[0] if telling else guess
    yield from move_to(odometer, position)
    return round(position)


def _marks(odometer: Odometer, first: float, last: float) -> Routine[list[Mark]]:
    marks = []
    for position in np.linspace(first, last, _MARKS):
        yield from move_to(odometer, position)
        marks.append(Mark(odometer.position, signature((yield from look()).pixels)))
    return marks


def returning(odometer: Odometer, position: float, routine: Routine[_Result]) -> Routine[_Result]:
    """Runs a routine, and sends the lens to `position` if that fails or is interrupted."""
    try:
        return (yield from routine)
    except (Interrupted, MeasurementFailed):
        yield from move_to(odometer, position)
        raise


def known_travel(odometer: Odometer) -> int:
    if odometer.travel is None:
        raise BadInput(
            "This lens has not been measured yet. Point the camera at something textured, "
            "wait until `autofocus status` says that it is measured, and try again."
        )
    return odometer.travel
