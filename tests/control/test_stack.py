from io import BytesIO
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from autofocus.control.measure_rig import MeasurementFailed
from autofocus.control.routine import Drive, Interrupted
from autofocus.control.stack import SHOT_PRICE_TILES, StackRun, plan_stack
from autofocus.control.stack_depths import Depth, slopes_between
from autofocus.control.stack_plan import choose_shots
from autofocus.focuser import Focuser
from autofocus.region import Region
from autofocus.simulation.scene import photo_layer, photo_scene
from autofocus.simulation.settings import IN_FOCUS_DIOPTRES
from tests.control.lens_rigs import SIZE, after_looks, measured_focuser, simulated, texture
from tools.bench_stack import real
from tools.labelled_sweeps import load_sweeps
from tools.simulated_truth import true_measurement


@pytest.fixture
def focuser():
    near = photo_layer(texture(1), 1.4, Region(0.5, 0, 0.5, 1), SIZE)
    return measured_focuser(simulated(photo_scene(texture(), 0.5, [near], SIZE)))


def test_shoots_each_depth_once_in_one_direction(focuser):
    plan = focuser.run(plan_stack(focuser), 60)
    run, shots, moves = StackRun(focuser, plan), [], []
    for _ in plan.positions:
        focuser.run(run.advance(), 30)
        shots.append(focuser.camera.lens.dioptres(focuser.camera.position))
        focuser.observer = lambda request, _: (
            isinstance(request, Drive) and moves.append(request.steps)
        )
    assert shots == pytest.approx([1.4, 0.5], abs=IN_FOCUS_DIOPTRES)
    assert min(moves) > 0
    assert plan.covered == plan.regions > 20


def test_an_unknown_lens_is_stacked_as_finely_as_a_photograph_needs():
    depths = (0.5, 0.58)
    near = photo_layer(texture(1), depths[1], Region(0.5, 0, 0.5, 1), SIZE)
    camera = simulated(photo_scene(texture(), depths[0], [near], SIZE))
    focuser = Focuser(camera, "generic")
    focuser.adopt(true_measurement(camera))
    shots = map(camera.lens.dioptres, focuser.run(plan_stack(focuser), 60).positions)
    assert sorted(shots) == pytest.approx(depths, abs=IN_FOCUS_DIOPTRES)


def test_a_camera_with_large_frames_gets_the_same_shots():
    size = (96, 640)
    near = photo_layer(texture(1), 0.58, Region(0.5, 0, 0.5, 1), size)
    camera = simulated(photo_scene(texture(), 0.5, [near], size))
    small_frame = camera.frame
    camera.frame = lambda: np.asarray(Image.open(BytesIO(small_frame())).resize((1280, 192)))
    focuser = Focuser(camera, "generic", true_measurement(camera).motor)
    shots = map(camera.lens.dioptres, focuser.run(plan_stack(focuser), 60).positions)
    assert sorted(shots) == pytest.approx([0.5, 0.58], abs=IN_FOCUS_DIOPTRES)


def test_a_region_leaves_the_rest_out(focuser):
    plan = focuser.run(plan_stack(focuser, Region(0, 0, 0.35, 1)), 60)
    assert plan.positions == pytest.approx([focuser.camera.lens.position_for(0.5)], abs=60)


def test_notices_a_lens_that_stops_moving(focuser):
    run = StackRun(focuser, focuser.run(plan_stack(focuser), 60))
    focuser.run(run.advance(), 30)
    focuser.camera.drive = lambda steps: None
    with pytest.raises(MeasurementFailed, match="did not move for shot 2 of 2"):
        focuser.run(run.advance(), 30)


def test_a_blank_scene_or_an_interruption_leaves_the_lens_where_it_was():
    camera = simulated(photo_scene(np.full((*SIZE, 3), 0.3, np.float32), size=SIZE), position=4000)
    focuser = measured_focuser(camera)
    with pytest.raises(MeasurementFailed, match="Nothing in the region"):
        focuser.run(plan_stack(focuser), 60)
    assert camera.position == pytest.approx(4000, abs=10)
    with pytest.raises(Interrupted):
        focuser.run(plan_stack(focuser), 60, after_looks(8))
    assert camera.position == pytest.approx(4000, abs=10)


def shots_for(bests, price=SHOT_PRICE_TILES, half=50, travel=6000):
    return choose_shots([Depth(best - half, best, best + half) for best in bests], 1, travel, price)


@given(st.lists(st.integers(0, 10), min_size=1, max_size=7), st.integers(0, 1))
def test_no_fewer_shots_would_do(places, reach):
    bests, half = [10 * place for place in places], 10 * reach + 5

    def covers(shots):
        return all(any(abs(shot - best) <= half for shot in shots) for best in bests)

    shots = choose_shots([Depth(best - half, best, best + half) for best in bests], 10, 100, 0.5)
    assert covers(shots)
    assert shots == sorted(set(shots))
    assert not any(map(covers, combinations(range(0, 101, 10), len(shots) - 1)))


def test_a_stray_depth_gets_no_shot_but_a_small_object_does():
    assert shots_for([900] * 200 + [600] * 2) == [900]
    assert shots_for([900] * 200 + [600] * 4) == [600, 900]


def test_a_deep_or_small_subject_is_covered_though_each_shot_adds_little():
    assert shots_for(range(0, 6000, 150)) == list(range(0, 6000, 150))
    assert shots_for([600]) == [600]


def test_a_depth_finer_than_the_motor_gets_the_nearest_step():
    assert choose_shots([Depth(128, 130, 132), Depth(268, 270, 272)], 100, 250, 1) == [100, 200]


def test_a_steep_surface_has_no_gaps_but_a_step_does():
    def shots(bests):
        grid = [[Depth(best - 50, best, best + 50) for best in bests]] * 4
        return choose_shots([*grid[0] * 4, *slopes_between(grid, 1)], 1, 2000, SHOT_PRICE_TILES)

    assert shots([500, 900, 1300, 1700]) == list(range(500, 1701, 100))
    assert shots([500, 500, 1700, 1700]) == [500, 1700]


@pytest.mark.real_data
def test_covers_a_real_sweep(data):
    sweep = next(each for each in load_sweeps(data) if each.folder.name == "macro_green_bug")
    labelled = real(sweep)["whole frame, on labelled regions"]
    assert labelled.in_focus == labelled.regions
    assert labelled.shots < len(sweep.files)
