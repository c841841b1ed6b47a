"""Subjects that defeat a contrast search, or a single frame's estimate."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import autofocus as af
from autofocus.simulation.scene import photo_layer, photo_scene
from autofocus.simulation.settings import IN_FOCUS_DIOPTRES
from tests.control.focus_rigs import CENTRE, SIZE, assert_focused, picture, rig

STARTS = (300, 4000, 6000)
WIDE = (256, 384)


def grey(plane):
    return np.repeat(np.broadcast_to(plane, SIZE)[..., None], 3, axis=2).astype(np.float32)


def lights():
    plane = np.full(SIZE, 0.01)
    rows, columns = np.random.default_rng(1).integers(25, 135, (2, 9))
    plane[rows, columns + 16] = 60
    return grey(gaussian_filter(plane, 0.7))


def stripes():
    return grey(np.where(np.arange(SIZE[1]) % 12 < 6, 0.6, 0.05))


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize(
    "make", [stripes, lights, lambda: picture("text")], ids=["stripes", "lights", "text"]
)
def test_awkward_patterns(make, start):
    camera, focuser = rig(make(), start)
    assert_focused(camera, focuser.focus(CENTRE))


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("period_px", [6, 8, 16])
def test_stripes_are_not_left_reversed_by_a_profile_that_misreads_them(period_px, start):
    bars = np.where(np.arange(SIZE[1]) % period_px < period_px / 2, 0.6, 0.05)
    camera, focuser = rig(grey(bars), start, "generic")
    assert_focused(camera, focuser.focus(CENTRE), within=3 * IN_FOCUS_DIOPTRES)


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("profile", ["generic", "d700-sigma50"])
def test_lights_before_a_lit_scene_are_not_left_as_discs(profile, start):
    camera, focuser = rig(0.7 * lights() + 0.12 * picture(), start, profile)
    # A clipped point hides up to three pixels of blur. The discs' edges peak at about six.
    assert_focused(camera, focuser.focus(CENTRE), within=3 / 15.9)


@pytest.mark.parametrize("start", STARTS)
def test_a_subject_that_is_soft_by_nature(start):
    camera, focuser = rig(gaussian_filter(picture(), (1.5, 1.5, 0)), start)
    # Its own softness is a 6 px circle, beside which twice the usual tolerance cannot be seen.
    assert_focused(camera, focuser.focus(CENTRE), within=2 * IN_FOCUS_DIOPTRES)


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("trouble", ["exposure", "flicker", "shake", "dim"])
def test_light_and_hands_that_do_not_keep_still(trouble, start):
    scene = photo_scene(picture(), 1.2, size=SIZE)
    if trouble == "exposure":
        scene.script = lambda time_s: setattr(scene, "exposure", 0.5 ** min(2 * time_s, 1.5))
    scene.flicker = 0.2 * (trouble == "flicker")
    scene.shake_px = 2.0 * (trouble == "shake")
    scene.light = 1 / 16 if trouble == "dim" else 1
    camera, focuser = rig(scene, start)
    assert_focused(camera, focuser.focus(CENTRE))


@pytest.mark.parametrize(("dioptres", "start"), [(0.4, 0), (7.5, 6000)])
def test_a_macro_lens_at_the_wrong_end(dioptres, start):
    scene = photo_scene(picture(), dioptres, size=SIZE)
    camera, focuser = rig(scene, start, "generic", nearest_m=0.125)
    assert abs(camera.true_defocus()) * 15.9 > 110
    # `generic` asks for 90% of the peak's sharpness, which is about a pixel of blur.
    assert_focused(camera, focuser.focus(CENTRE), within=2 * IN_FOCUS_DIOPTRES)


@pytest.mark.parametrize("start", [0, 1500, 3000, 5000, 6000])
def test_the_nearer_of_two_surfaces_is_chosen(start):
    near = photo_layer(picture(seed=3), 1.5, af.Region(0, 0, 0.5, 1), SIZE)
    camera, focuser = rig(photo_scene(picture(), 0.3, [near], SIZE), start)
    assert focuser.focus(CENTRE).focused
    assert camera.lens.dioptres(camera.position) == pytest.approx(1.5, abs=IN_FOCUS_DIOPTRES)


def test_a_time_limit_at_any_point_never_leaves_focused_between_two_surfaces():
    near = photo_layer(picture(seed=3), 1.5, af.Region(0, 0, 0.5, 1), SIZE)
    ends = set()
    for timeout in np.arange(0.6, 2.5, 0.2):
        camera, focuser = rig(photo_scene(picture(), 0.3, [near], SIZE), 6000)
        if focuser.focus(CENTRE, timeout):
            ends.add(round(camera.lens.dioptres(camera.position), 1))
    assert ends == {0.3, 1.5}


def two_subjects():
    near = photo_layer(picture(seed=3, size=WIDE), 1.6, af.Region(0.6, 0.3, 0.4, 0.7), WIDE)
    return photo_scene(picture(size=WIDE), 0.4, [near], WIDE)


@pytest.mark.parametrize("start", STARTS)
def test_auto_picks_the_nearest_subject(start):
    camera, focuser = rig(two_subjects(), start)
    assert focuser.focus("auto").focused
    assert camera.lens.dioptres(camera.position) == pytest.approx(1.6, abs=IN_FOCUS_DIOPTRES)


def test_auto_finds_a_faint_subject_off_centre_that_blur_has_hidden():
    plane = np.full((*WIDE, 3), 0.2, np.float32)
    plane[40:120, 40:140] += np.random.default_rng(0).normal(0, 0.02, (80, 100, 1))
    camera, focuser = rig(photo_scene(plane, 0.2, size=WIDE), 0)
    assert_focused(camera, focuser.focus("auto", timeout=10))


def test_the_region_reported_is_the_one_in_focus_when_time_rules_out_the_heavier():
    regions = [af.Region(0.1, 0.2, 0.3, 0.5), af.Region(0.68, 0.45, 0.3, 0.5, 1.2)]
    reported = set()
    for timeout in (0.6, 0.8, 1.0, 3.0):
        camera, focuser = rig(two_subjects(), 5500)
        if result := focuser.focus(regions, timeout):
            assert_focused(camera, result)
            reported.add(result.region)
    assert reported == set(regions)


@pytest.mark.parametrize("start", [1000, 5500])
@pytest.mark.parametrize(
    ("weights", "dioptres"),
    [((1.2, 1), 0.4), ((1, 1.2), 1.6), ((1, 1), 1.6), ((1e308, 1e307), 0.4)],
    ids=["the farther is heavier", "the nearer is heavier", "a tie goes to the nearer", "huge"],
)
def test_weights_decide_between_regions(weights, dioptres, start):
    camera, focuser = rig(two_subjects(), start)
    regions = af.Region(0.1, 0.2, 0.3, 0.5), af.Region(0.68, 0.45, 0.3, 0.5)
    result = focuser.focus([replace(r, weight=w) for r, w in zip(regions, weights, strict=True)])
    assert result.focused
    assert camera.lens.dioptres(camera.position) == pytest.approx(dioptres, abs=IN_FOCUS_DIOPTRES)


@pytest.mark.parametrize(
    "region", [af.Region(0, 0, 1, 1), af.Region(0.5, 0.5, 0.01, 0.01), af.Region(0, 0.9, 1, 0.1)]
)
def test_regions_of_any_size(region):
    camera, focuser = rig()
    assert_focused(camera, focuser.focus(region))


@pytest.mark.parametrize("level", [0.0, 0.2, 5.0], ids=["black", "blank", "blown out"])
def test_nothing_to_focus_on_leaves_the_lens_where_it_was(level):
    camera, focuser = rig(grey(level), 2500)
    result = focuser.focus(CENTRE)
    assert (result.focused, result.reason) == (False, "low_contrast")
    assert camera.position == pytest.approx(2500, abs=90)


def test_auto_puts_the_lens_back_when_there_is_nothing_to_see():
    camera, focuser = rig(grey(0.2), 2000)
    assert focuser.focus("auto", timeout=10).reason == "low_contrast"
    assert camera.position == pytest.approx(2000, abs=90)


def test_a_blank_scene_moves_nothing_while_the_position_is_unknown():
    _, focuser = rig(grey(0.2), motor=af.Motor(travel=6000))
    result = focuser.focus(CENTRE)
    assert (result.reason, result.moves) == ("low_contrast", 0)


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("dioptres", [2.6, 3.5])
def test_a_subject_nearer_than_the_lens_can_focus(dioptres, start):
    camera, focuser = rig(photo_scene(picture(), dioptres, size=SIZE), start)
    result = focuser.focus(CENTRE)
    assert (result.focused, result.reason) == (False, "out_of_range")
    assert camera.position <= start


@pytest.mark.parametrize("dioptres", [0.0, 0.7, 2.0])
def test_focus_that_is_already_right_is_confirmed_with_little_movement(dioptres):
    scene = photo_scene(picture(), dioptres, size=SIZE)
    start = round(rig(scene)[0].lens.position_for(dioptres))
    camera, focuser = rig(scene, start)
    result = focuser.focus(CENTRE)
    assert_focused(camera, result)
    assert result.moves <= 4
    assert all(abs(decision.position - start) < 1500 for decision in result.decisions)


@pytest.mark.parametrize("start", [500, 2000, 3500, 6000])
def test_a_sign_that_is_sure_and_always_the_same_is_overruled(start, monkeypatch):
    camera, focuser = rig(position=start)
    estimate = af.Estimator.estimate
    monkeypatch.setattr(
        af.Estimator, "estimate", lambda *given: replace(e := estimate(*given), lpmr=0 * e.lpmr - 6)
    )
    assert_focused(camera, focuser.focus(CENTRE))


@pytest.mark.parametrize("start", [5000, 6000])
def test_auto_may_be_settled_by_its_survey_alone(start):
    camera, focuser = rig(photo_scene(picture(size=WIDE), 1.2, size=WIDE), start)
    assert_focused(camera, focuser.focus("auto"))
