import pytest
from hypothesis import given
from hypothesis import strategies as st

from autofocus.camera.gears import Gears
from autofocus.control.motor import FAR, NEAR, Motor, Odometer
from autofocus.control.routine import Moved
from autofocus.errors import BadInput

moves = st.lists(st.integers(-7000, 7000).filter(bool), max_size=12)


def turn(gears, odometer, steps):
    odometer.record(Moved(steps, hit_stop=gears.turn(steps)))


@given(st.integers(0, 6000), moves)
def test_a_known_motor_is_tracked_to_half_its_backlash(start, commands):
    gears, odometer = Gears(6000, start, 90), Odometer(Motor(6000, start, 10, 90))
    for steps in commands:
        turn(gears, odometer, steps)
        assert odometer.position == pytest.approx(gears.position, abs=45)


@given(st.integers(0, 6000), st.sampled_from([None, 6000]), moves)
def test_the_stops_always_lie_within_their_brackets(start, travel, commands):
    gears, odometer = Gears(6000, start), Odometer(Motor(travel, backlash=0))
    for steps in commands:
        turn(gears, odometer, steps)
        slop = 0.04 * 6000 if odometer.travel and not travel else 1e-6
        for direction, room in ((NEAR, gears.position), (FAR, 6000 - gears.position)):
            least, most = odometer.room(direction)
            assert least - slop <= room <= most + slop


def test_a_reversal_is_lengthened_by_the_backlash():
    odometer = Odometer(Motor(6000, 3000, 10, 90))
    odometer.record(Moved(500))
    assert (odometer.steps_by(200), odometer.steps_by(-200), odometer.steps_by(4)) == (200, -290, 0)


def test_either_stop_gives_the_position():
    for steps, position in ((-9000, 0), (9000, 6000)):
        odometer = Odometer(Motor(6000))
        assert odometer.motor.position is None
        odometer.record(Moved(steps, hit_stop=True))
        assert odometer.motor.position == position


def test_a_stop_that_never_comes_makes_the_position_unknown():
    odometer = Odometer(Motor(6000, 5800, 10, 0))
    odometer.record(Moved(2000))
    assert not odometer.homed


def test_a_refused_step_raises_the_smallest_step_and_moves_nothing():
    odometer = Odometer(Motor(6000, 100))
    odometer.record(Moved(20, too_small=True))
    assert (odometer.min_step, odometer.position) == (40, 100)


@pytest.mark.parametrize(
    "figures",
    [{"travel": 0}, {"travel": 10, "position": 11}, {"backlash": -1}, {"min_step": float("nan")}],
)
def test_impossible_figures_are_named(figures):
    with pytest.raises(BadInput, match=list(figures)[-1]):
        Motor(**figures)
