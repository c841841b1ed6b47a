import numpy as np
import pytest

from autofocus.service.web.marks import Marks

FOCUS_STEPS = np.array([0, 1000, 2000, 3000, 5000])
PX_PER_STEP = 0.006


def estimate(blur_px, lpmr=0.0, usable=True):
    blur_px, lpmr, usable = np.broadcast_arrays(np.array(blur_px, float), lpmr, usable)
    regions = [[tile / 5, 0, 0.2, 1] for tile in range(5)]
    return {"regions": regions, "blur": blur_px.tolist(), "lpmr": lpmr, "usable": usable}


def view_from(position):
    return estimate(np.hypot(PX_PER_STEP * (FOCUS_STEPS - position), 1))


def after_visiting(*positions):
    marks = Marks()
    for position, steps in zip(positions, np.diff(positions, prepend=positions[0]), strict=True):
        marks.moved(int(steps))
        kinds = marks.of(view_from(position))["kinds"]
    return marks, kinds


def test_one_frame_gives_a_side_only_where_the_profile_is_sure():
    frame = estimate([9, 1, 9, 9, 9], [-4, 4, 4, 2, 4], [True, True, True, True, False])
    assert Marks().of(frame)["kinds"] == ["nearer", "sharp", "farther", "unsure", "blank"]


def test_a_side_that_the_neighbours_deny_is_unsure():
    assert Marks().of(estimate(9 * np.ones(5), [4, 4, 4, 4, -4]))["kinds"][-1] == "unsure"


def test_a_tile_that_ignores_the_lens_is_unsure():
    marks = Marks()
    for steps, position, lamp_px in [(0, 4500, 4.0), (-2000, 2500, 6.0), (-500, 2000, 5.0)]:
        marks.moved(steps)
        frame = view_from(position)
        frame["blur"][4] = lamp_px
        kinds = marks.of(frame)["kinds"]
    assert kinds[:3] + kinds[4:] == ["nearer", "nearer", "sharp", "unsure"]


@pytest.mark.parametrize("path", [(4500, 2000), (500, 2000), (5000, 400, 2600, 1950, 2000)])
def test_moves_give_the_side_with_no_calibration(path):
    assert after_visiting(*path)[1] == ["nearer", "nearer", "sharp", "farther", "farther"]


def test_one_nudge_that_every_tile_follows_gives_the_side():
    marks = Marks()
    marks.of(estimate(np.full(5, 10)))
    marks.moved(-500)
    assert marks.of(estimate(np.full(5, 8)))["kinds"] == ["nearer"] * 5


@pytest.mark.parametrize(
    ("others_px", "middle_px", "kind"),
    [(8, 8.5, "nearer"), (3, 8.5, "unsure"), (8, 7.7, "unsure")],
    ids=["confirmed", "another surface", "no leaning"],
)
def test_neighbours_with_the_same_blur_confirm_a_leaning(others_px, middle_px, kind):
    marks = Marks()
    marks.of(estimate([others_px + 3] * 2 + [middle_px] + [others_px + 3] * 2))
    marks.moved(-500)
    assert marks.of(estimate([others_px] * 2 + [8] + [others_px] * 2))["kinds"][2] == kind


def test_a_move_that_changes_nothing_says_nothing():
    marks = Marks()
    marks.of(view_from(2000))
    marks.moved(500)
    assert set(marks.of(view_from(2000))["kinds"]) == {"sharp", "unsure"}


def test_a_tile_whose_subject_has_moved_forgets_its_side():
    marks, _ = after_visiting(4500, 2000)
    frame = view_from(2000)
    frame["blur"][4] = 9.0
    for _ in range(10):
        kinds = marks.of(frame)["kinds"]
    assert (kinds[0], kinds[4]) == ("nearer", "unsure")
