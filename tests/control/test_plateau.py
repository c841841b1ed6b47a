import numpy as np
import pytest

from autofocus.control import cues as cue
from autofocus.control.evidence import Evidence
from autofocus.control.memory import LensMemory
from autofocus.control.motor import Motor, Odometer
from autofocus.control.plateau import past_the_plateau
from autofocus.control.routine import Moved


def next_position(frames, min_step=100, runs=0):
    """From frames given as position and sharpness, on a travel of 3,000 steps."""
    odometer = Odometer(Motor(3000, frames[0][0], min_step))
    evidence = Evidence(odometer, LensMemory(runs=runs))
    for position, sharpness in frames:
        if steps := odometer.steps_to(position):
            odometer.record(Moved(steps))
        evidence.add(np.full(cue.CUE_COUNT, np.log(sharpness), np.float32))
    reading = past_the_plateau(evidence)
    return reading if reading is None else reading + frames[0][0]


def test_a_dead_zone_at_an_end_sends_the_search_into_the_gap_before_it():
    assert next_position([(1700, 0.5), (500, 1), (0, 0.98)]) == pytest.approx(900)


@pytest.mark.parametrize(
    "frames",
    [[(1700, 0.5), (0, 0.6), (500, 1), (900, 0.98)], [(1700, 0.5), (100, 1), (0, 0.98)]],
    ids=["falls on both sides", "neighbours"],
)
def test_level_frames_about_a_peak_are_no_plateau(frames):
    assert next_position(frames) is None


def test_a_remembered_lens_must_show_a_fall_somewhere():
    frames = [(1900, 1), (2200, 0.96), (2000, 0.99)]
    assert next_position(frames) is None
    assert next_position(frames, runs=3) == pytest.approx(1600)


def test_an_unknown_motor_must_show_a_fall_on_each_side():
    frames = [(1300, 0.6), (1500, 1), (1560, 0.99)]
    assert next_position(frames, min_step=None) == pytest.approx(1760)
