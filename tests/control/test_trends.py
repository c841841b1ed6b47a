import numpy as np
import pytest

from autofocus.control.trends import Expected, blur_trend

PLACES = np.array([[-1.2, -0.5, 0.5, 0.9]])


def point(blurs_px, present=(1, 1, 1, 1), slope_px=0.0):
    expected = Expected(*np.array([[slope_px], [0.03], [0], [0.02], [1.0]]))
    return blur_trend(PLACES, blurs_px, np.array([present], bool), expected)[1][0] - 0.5


@pytest.mark.parametrize("softness_px", [0.5, 1.5, 3.0])
@pytest.mark.parametrize("focus", [-0.35, 0.0, 0.2])
def test_focus_is_found_under_a_tip_that_softness_has_rounded(softness_px, focus):
    assert point(np.hypot(softness_px, 6 * (PLACES - focus))) == pytest.approx(focus, abs=0.05)


def test_one_frame_alone_places_nothing():
    assert point(np.full((1, 4), 8.0), (0, 1, 0, 0)) == 0


def test_a_frame_with_no_blur_at_all_is_where_focus_is():
    assert point(8 * abs(PLACES + 0.5)) == pytest.approx(-0.5, abs=0.05)


@pytest.mark.parametrize(
    ("present", "slope_px"), [((0, 1, 1, 0), 0), ((1, 1, 0, 0), 0), ((0, 0, 1, 0), 20)]
)
def test_two_frames_or_one_and_a_slope_place_focus(present, slope_px):
    places, expected = (
        np.array([[-0.7, -0.5, 0.5, 0.9]]),
        np.array([[slope_px, 0.03, 0, 0.02, 0.7]]),
    )
    blurs_px = np.hypot(20 * (places + 0.2), 0.7)
    _, guess = blur_trend(places, blurs_px, np.array([present], bool), Expected(*expected.T))
    assert guess[0] == pytest.approx(0.3, abs=0.005)
