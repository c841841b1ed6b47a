import pytest

from autofocus.control.positions import find_position, recall_position
from autofocus.control.routine import Interrupted
from autofocus.errors import BadInput
from autofocus.focuser import Focuser
from tests.control.lens_rigs import after_looks, measured_focuser, simulated


@pytest.mark.parametrize("position", [0, 2345, 6000])
def test_a_position_set_by_hand_is_found_and_recalled(position):
    camera = simulated(position=3000)
    focuser = measured_focuser(camera)
    camera.turn_ring(position - 3000)
    camera.clock.sleep(1)

    found = focuser.run(find_position(focuser.odometer), 30)
    assert found == pytest.approx(position, abs=20)
    assert camera.position == pytest.approx(position, abs=20)

    camera.turn_ring(1500 if position < 3000 else -1500)
    focuser.run(recall_position(focuser.odometer, found), 30)
    assert camera.position == pytest.approx(position, abs=20)


def test_an_interruption_puts_the_lens_back():
    camera = simulated(position=3000)
    focuser = measured_focuser(camera)
    with pytest.raises(Interrupted):
        focuser.run(find_position(focuser.odometer), 30, after_looks(5))
    assert camera.position == pytest.approx(3000, abs=100)


def test_an_unmeasured_lens_is_not_moved():
    focuser = Focuser(simulated())
    with pytest.raises(BadInput, match="not been measured"):
        focuser.run(recall_position(focuser.odometer, 100), 30)
    assert focuser.moves == 0
