import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import autofocus as af
from autofocus.control import controller
from autofocus.control.evidence import LEAST_TOLERANCE_PX, Evidence
from autofocus.control.memory import LensMemory
from autofocus.control.motor import Odometer
from autofocus.control.routine import Seen
from autofocus.control.search import MOST_MOVES
from autofocus.errors import BadInput, DriveFault, NoCamera
from autofocus.estimation.frames import as_pixels
from autofocus.simulation.imager import View
from autofocus.simulation.scene import photo_layer, photo_scene
from autofocus.simulation.settings import IN_FOCUS_DIOPTRES
from tests.control.focus_rigs import CENTRE, SIZE, assert_focused, estimator, picture, rig
from tools.bench_focus import Score
from tools.focus_cases import sweep_trials
from tools.focus_contenders import products

REASONS = {
    "low_contrast",
    "out_of_range",
    "timeout",
    "drive_fault",
    "cancelled",
    "not_confirmed",
    "bad_frame",
}


class Bare:
    """Only what `af.Camera` demands."""

    def __init__(self, camera, convert=lambda jpeg: jpeg):
        self.frame = lambda: convert(camera.frame())
        self.drive = camera.drive


@pytest.mark.parametrize(
    "convert",
    [
        bytes,
        as_pixels,
        lambda jpeg: as_pixels(jpeg)[..., 1],
        lambda jpeg: as_pixels(jpeg) * np.uint16(257),
    ],
    ids=["jpeg", "rgb", "grey", "16 bits"],
)
def test_a_camera_of_ones_own(convert):
    camera, _ = rig()
    focuser = af.Focuser(Bare(camera, convert), motor=af.Motor(6000, 4800, 10))
    result = focuser.focus(CENTRE, timeout=60)
    assert_focused(camera, result, within=2 * IN_FOCUS_DIOPTRES)
    assert result.frames == result.moves + 1 == len(result.decisions)


@pytest.mark.parametrize("start", [0, 2000, 6000])
@pytest.mark.parametrize(
    "motor",
    [af.Motor(), af.Motor(6000, None, 10, 90), af.Motor(6000, 1000, 10, 90)],
    ids=["unknown", "unhomed", "ring turned"],
)
def test_a_motor_that_is_not_known_or_not_where_it_was(motor, start):
    camera, focuser = rig(position=start, motor=motor)
    assert_focused(camera, focuser.focus(CENTRE))


@pytest.mark.parametrize("factor", [1 / 3, 3])
@pytest.mark.parametrize(
    "figure",
    ["travel_steps", "backlash_steps", "min_step", "breathing", "latency_s", "steps_per_second"],
)
def test_the_assumed_figures_may_be_threefold_out(figure, factor):
    usual = getattr(rig()[0].settings, figure)
    camera, focuser = rig(position=1900, motor=af.Motor(), **{figure: type(usual)(usual * factor)})
    assert_focused(camera, focuser.focus(CENTRE, timeout=10))


@pytest.mark.parametrize("bits", [np.uint8, np.uint16])
def test_a_large_frame_costs_no_more_moves_and_blur_stays_in_its_pixels(bits, monkeypatch):
    monkeypatch.setattr(controller, "_LONGEST_PX", SIZE[1])
    results = []
    for times in (1, 3):

        def enlarge(jpeg, times=times):
            pixels = as_pixels(jpeg).astype(bits) * bits(np.iinfo(bits).max // 255)
            return pixels.repeat(times, axis=0).repeat(times, axis=1)

        focuser = af.Focuser(Bare(rig()[0], enlarge), motor=af.Motor(6000, 4800, 10, 90))
        result = focuser.focus(CENTRE, timeout=60)
        blurs = [result.decisions[0].blur_px, focuser.blur_px_per_step]
        results.append([result.focused, result.moves, *np.divide(blurs, times)])
    assert results[1] == pytest.approx(results[0])


@pytest.mark.parametrize("start", [0, 1500, 4800])
def test_a_measured_lens_needs_no_profile_to_reach_the_depth_of_field(start):
    camera, focuser = rig(position=start, profile="generic")
    focuser.controller.memory.adopt(np.geomspace(0.0072, 0.0048, 5))
    assert_focused(camera, focuser.focus(CENTRE))


def test_a_search_teaches_the_blur_per_step():
    _, focuser = rig(profile="generic")
    assert focuser.blur_px_per_step is None
    focuser.focus(CENTRE)
    assert focuser.blur_px_per_step == pytest.approx(15.87 / 0.45 / 6000, rel=0.3)


def test_one_focus_is_one_lesson_however_many_surfaces_it_visits():
    near = photo_layer(picture(seed=3), 1.5, af.Region(0, 0, 0.5, 1), SIZE)
    _, focuser = rig(photo_scene(picture(), 0.3, [near], SIZE), 6000)
    assert focuser.focus(CENTRE).region != CENTRE
    assert focuser.controller.memory.runs == 1


@pytest.mark.parametrize(("width_px", "expected_px"), [(320, 0.48), (1280, 0.96), (4000, 1.1)])
def test_the_tolerance_grows_with_the_frame(width_px, expected_px):
    evidence = Evidence(Odometer(), LensMemory(), LEAST_TOLERANCE_PX)
    evidence.suit(Seen(np.zeros((2, width_px)), 0))
    assert evidence.tolerance_px == pytest.approx(expected_px)


def test_knowledge_passes_through_json_to_another_focuser():
    camera, first = rig(motor=af.Motor())
    first.focus(CENTRE)
    second = af.Focuser(camera, first.estimator)
    second.restore(json.loads(json.dumps(first.knowledge(), allow_nan=False)))
    assert (second.odometer, second.controller.memory) == (first.odometer, first.controller.memory)


@pytest.mark.parametrize("profile", ["generic", "d700-sigma50"])
def test_a_drive_that_does_nothing_is_a_fault(profile):
    camera, focuser = rig(profile=profile)
    camera.drive = lambda steps: None
    assert focuser.focus(CENTRE).reason == "drive_fault"


def test_a_refused_drive_is_reported_in_the_cameras_words():
    def refuse(steps):
        raise DriveFault("Switch the lens to AF.")

    camera, focuser = rig()
    camera.drive = refuse
    result = focuser.focus(CENTRE)
    assert (result.reason, result.detail) == ("drive_fault", "Switch the lens to AF.")


def test_a_link_lost_during_a_move_leaves_the_position_unknown():
    def unplug(steps):
        raise NoCamera("Unplugged.")

    camera, focuser = rig()
    camera.drive = unplug
    with pytest.raises(NoCamera):
        focuser.focus(CENTRE)
    assert focuser.odometer.motor.position is None


def test_corrupt_frames_move_nothing():
    camera, _ = rig()
    result = af.Focuser(Bare(camera, lambda jpeg: jpeg[:900])).focus(timeout=60)
    assert (result.reason, result.moves, camera.position) == ("bad_frame", 0, 4800)
    assert "JPEG" in result.detail


@pytest.mark.parametrize(
    "arguments",
    [
        {"timeout": 0},
        {"timeout": float("nan")},
        {"region": "near"},
        {"region": []},
        {"timeout": None},
        {"timeout": "3"},
        {"region": (0, 0, 1)},
    ],
)
def test_bad_arguments_move_nothing(arguments):
    camera, focuser = rig()
    with pytest.raises(BadInput):
        focuser.focus(**arguments)
    assert camera.position == 4800


@pytest.mark.parametrize("arguments", [(object(),), (rig()[0].__class__,), (rig()[0], None, {})])
def test_what_is_not_a_camera_or_a_motor_is_named(arguments):
    with pytest.raises(BadInput):
        af.Focuser(*arguments)


@pytest.mark.parametrize("identity", ["serial 12", lambda: "my lens"])
def test_an_identity_of_another_kind_is_left_alone(identity):
    camera = Bare(rig()[0])
    camera.identity = identity
    assert af.Focuser(camera, motor=af.Motor(6000, 4800, 10)).focus((0.2, 0.1, 0.6, 0.8), 60)


def test_a_camera_may_fill_the_same_array_every_time():
    buffer = np.empty((*SIZE, 3), np.uint8)
    camera = Bare(rig()[0], lambda jpeg: np.copyto(buffer, as_pixels(jpeg)) or buffer)
    focuser, seen = af.Focuser(camera, motor=af.Motor(6000, 4800, 10)), []
    focuser.observer = lambda _, answer: seen.append(getattr(answer, "pixels", None))
    focuser.focus(CENTRE, timeout=60)
    assert not np.array_equal(seen[0], seen[-1])


def test_a_frame_that_is_too_small_is_a_bad_frame():
    result = af.Focuser(Bare(rig()[0], lambda jpeg: as_pixels(jpeg)[:40])).focus()
    assert not result
    assert (result.reason, result.moves) == ("bad_frame", 0)
    assert "64x64" in result.detail


@settings(max_examples=25)
@given(
    start=st.integers(0, 6000),
    dioptres=st.floats(0, 3),
    timeout=st.floats(0.05, 2),
    cancel_after=st.integers(0, 8),
    spoilt=st.sets(st.integers(1, 8), max_size=3),
)
def test_a_run_ends_in_focus_or_with_a_reason_and_never_worse(
    start, dioptres, timeout, cancel_after, spoilt
):
    camera, focuser = rig(photo_scene(picture(), dioptres, size=SIZE), start)
    before, real_frame, count = abs(camera.true_defocus()), camera.frame, iter(range(1, 1000))
    camera.frame = lambda: real_frame()[: 0 if next(count) in spoilt else None]
    result = focuser.focus(CENTRE, timeout, cancelled=lambda: focuser.frames >= cancel_after)
    assert result.moves <= MOST_MOVES + 1
    assert result.focused == (result.reason is None)
    if result.focused:
        # A subject just past the near stop keeps 80% of its sharpness, and counts as reached.
        assert abs(camera.true_defocus()) <= (0.1 if dioptres > 1 / 0.45 else 2 * IN_FOCUS_DIOPTRES)
    else:
        assert result.reason in REASONS
        assert abs(camera.true_defocus()) <= before + 0.045  # the backlash, in dioptres


@pytest.mark.parametrize("adds_detail", [True, False])
def test_precise_finishes_in_a_magnified_view_that_shows_more(adds_detail):
    size = (192, 256)
    scene = photo_scene(picture(size=(960, 1280)), 1.2, size=size)
    camera, focuser = rig(scene, zoom_adds_detail=adds_detail)
    moves_while_magnified = []
    focuser.observer = lambda request, _: moves_while_magnified.append(
        hasattr(request, "steps") and camera.view != View()
    )
    result = focuser.focus(CENTRE, precise=True)
    assert_focused(camera, result, within=0.015 if adds_detail else IN_FOCUS_DIOPTRES)
    assert any(moves_while_magnified) == adds_detail
    assert camera.view == View()


def test_precise_is_skipped_on_a_camera_that_cannot_magnify():
    camera, known = rig()
    focuser = af.Focuser(Bare(camera), estimator("d700-sigma50"), replace(known.odometer.motor))
    assert_focused(camera, focuser.focus(CENTRE, timeout=60, precise=True))


@pytest.mark.real_data
def test_the_sweep_test_on_every_third_run(data):
    [product] = products(curve=False, ablations=False)
    score = Score("", "", [product.run(trial) for trial in list(sweep_trials(data))[::3]])
    assert score.mean("success") >= 0.95
    assert score.mean("moves") <= 4.5
