from math import inf

import pytest

from autofocus.control.keyframe import Softening
from autofocus.control.pursuit import Pursuit, Sighting


def watched(readings, subject_px, floor_px=0.0, deviation_px2=0.18):
    """One sighting every 0.1 s, with a pixel of blur to a step."""
    pursuit = Pursuit()
    for number, reading in enumerate(readings):
        blur_px2 = (subject_px(number / 10) - reading) ** 2 + floor_px**2
        pursuit.add(Sighting(number / 10, reading, Softening(blur_px2, deviation_px2)))
    return pursuit


def forecast(pursuit):
    return pursuit.forecast(0.2, 1.0, 0.0, (inf, inf))


@pytest.mark.parametrize("speed", [4, -4])
def test_one_move_settles_the_side_and_the_forecast_leads_the_subject(speed):
    pursuit = watched([0, 0, 0, 0, 1, 1], lambda time_s: speed * time_s)
    assert forecast(pursuit) == pytest.approx(speed * 0.7 - 1, abs=0.5)
    assert not pursuit.is_lost


def test_blur_that_no_move_removes_is_not_chased():
    pursuit = watched([-0.8, -0.8, 0.8, 0.8, 0, 0, 0], lambda time_s: 0, floor_px=0.55)
    assert abs(forecast(pursuit)) < 0.45


def test_going_to_and_fro_is_noticed():
    assert watched([0, 1, -1, 1, -1, 1], lambda time_s: 0).is_lost


@pytest.mark.parametrize(("last_reading", "is_lost"), [(4, False), (2, True)])
def test_a_leap_gets_two_moves(last_reading, is_lost):
    pursuit = watched([0, 0, 0, -1, last_reading], lambda time_s: 4 * (time_s > 0))
    assert pursuit.is_lost == is_lost


@pytest.mark.parametrize(("deviation_px2", "is_in_doubt"), [(0.2, False), (1.1, True)])
def test_a_leap_is_in_doubt_until_a_frame_is_surely_sharp(deviation_px2, is_in_doubt):
    pursuit = watched([0, 0, 0, 4], lambda time_s: 4 * (time_s > 0), deviation_px2=deviation_px2)
    assert pursuit.is_in_doubt == is_in_doubt


def test_a_vague_sighting_does_not_pass_for_catching_a_leap():
    assert watched([0, 0, 0, 1, 0], lambda time_s: 4 * (time_s > 0), deviation_px2=9).is_lost
