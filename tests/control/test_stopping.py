import numpy as np
import pytest

from autofocus.control import cues as cue
from autofocus.control.evidence import Evidence
from autofocus.control.memory import LensMemory
from autofocus.control.motor import Motor, Odometer
from autofocus.control.routine import Moved
from autofocus.control.stopping import proven


def seen(*frames, min_step=100):
    """Evidence from frames given as position and sharpness, on a travel of 3,000 steps."""
    odometer = Odometer(Motor(3000, frames[0][0], min_step, 0))
    evidence = Evidence(odometer, LensMemory())
    for position, sharpness in frames:
        if steps := odometer.steps_to(position):
            odometer.record(Moved(steps))
        cues = np.zeros(cue.CUE_COUNT, np.float32)
        cues[cue.SHARPNESS] = np.log(sharpness)
        evidence.add(cues)
    return evidence


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        ([(0, 0.1), (1400, 0.4), (1600, 0.5), (1500, 1)], True),
        ([(0, 0.1), (1300, 0.85), (1700, 0.9), (1500, 1)], True),
        ([(0, 0.1), (1300, 0.4), (1600, 0.5), (1500, 1)], False),
        ([(0, 0.1), (1300, 0.85), (1400, 0.9), (1500, 1)], False),
        ([(0, 1.2), (1400, 0.4), (1600, 0.5), (1500, 1)], False),
    ],
    ids=["neighbours", "shoulders", "room to hide", "one side", "sharper afar"],
)
def test_a_peak_is_proven_only_by_frames_that_leave_no_room_for_a_higher_one(frames, expected):
    assert proven(seen(*frames)) == expected
