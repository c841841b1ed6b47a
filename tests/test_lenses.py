from dataclasses import replace

import pytest

from autofocus import lenses
from autofocus.camera.protocol import Identity
from autofocus.control.measure import LensMeasurement
from autofocus.control.motor import Motor
from autofocus.errors import BadInput

FIFTY = Identity("D700", "id 14, 50 mm f/1.4", 50.0, 2.8)
MEASURED = LensMeasurement(Motor(6000, 4100, 10, 90), (0.007, 0.005), 0.07, 30.0, 12000.0)


def test_everything_but_the_position_is_remembered():
    lenses.save_measurement(FIFTY, MEASURED)
    assert lenses.load_measurement(FIFTY) == replace(MEASURED, motor=Motor(6000, None, 10, 90))


def test_another_aperture_shares_the_motor_and_another_lens_nothing():
    lenses.save_measurement(FIFTY, MEASURED)
    stopped_down = lenses.load_measurement(replace(FIFTY, f_number=8.0))
    assert (stopped_down.motor.travel, stopped_down.blur_px_per_step) == (6000, None)
    assert lenses.load_measurement(replace(FIFTY, lens="id 14, 50 mm f 1.4")) is None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"version": 1', b'"version": 2'),
        (b"6000", b"-5"),
        (b"0.007", b"-1"),
        (b"0.07", b"1e9"),
        (b"{", b"\xff"),
    ],
)
def test_a_damaged_measurement_is_made_again(old, new):
    lenses.save_measurement(FIFTY, MEASURED)
    path = lenses.lens_folder(FIFTY) / "measurements.json"
    path.write_bytes(path.read_bytes().replace(old, new))
    assert lenses.load_measurement(FIFTY) is None


def test_a_camera_cannot_name_a_folder_elsewhere():
    assert lenses.lens_folder(Identity("../..", "/etc")).parent == lenses.lens_folder(FIFTY).parent


def test_positions_are_saved_recalled_and_deleted():
    lenses.save_position(FIFTY, " caf\N{LATIN SMALL LETTER E WITH ACUTE} ", 1200)
    lenses.save_position(FIFTY, "door", 5000)
    assert lenses.named_position(FIFTY, "cafe\N{COMBINING ACUTE ACCENT}") == 1200
    lenses.delete_position(FIFTY, "door")
    with pytest.raises(BadInput, match="no position named 'door'"):
        lenses.named_position(FIFTY, "door")


@pytest.mark.parametrize("name", ["", " ", "a\nb", "x" * 65])
def test_bad_names_are_refused(name):
    with pytest.raises(BadInput, match="printable"):
        lenses.save_position(FIFTY, name, 1)


def test_damaged_positions_are_never_overwritten():
    lenses.save_position(FIFTY, "door", 5000)
    path = lenses.lens_folder(FIFTY) / "positions.json"
    path.write_bytes(damaged := path.read_bytes()[:-5])
    with pytest.raises(BadInput, match="Correct it"):
        lenses.save_position(FIFTY, "window", 1)
    assert path.read_bytes() == damaged
