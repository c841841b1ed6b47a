from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autofocus.control.measure_rig import MeasurementFailed
from autofocus.control.routine import Drive, Interrupted
from autofocus.control.stack import StackRun, plan_stack
from autofocus.control.stack_plan import Depth, fewest_shots, slopes_between, steadied
from autofocus.focuser import Focuser
from autofocus.region import Region
from autofocus.simulation.scene import photo_layer, photo_scene
from autofocus.simulation.settings import IN_FOCUS_DIOPTRES
from tests.control.lens_rigs import SIZE, after_looks, measured_focuser, simulated, texture
from tools.bench_stack import real
from tools.continuous_scenarios import true_measurement
from tools.labelled_sweeps import load_sweeps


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


@given(
    st.lists(
        st.tuples(st.integers(0, 10), st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=7
    )
)
def test_no_fewer_shots_would_do(spans):
    depths = [Depth(10 * (best - near), 10 * best, 10 * (best + far)) for best, near, far in spans]

    def covers(shots):
        return all(any(d.nearest <= shot <= d.farthest for shot in shots) for d in depths)

    shots = fewest_shots(depths, 10, 100)
    assert covers(shots)
    assert shots == sorted(set(shots))
    assert not any(map(covers, combinations(range(0, 101, 10), len(shots) - 1)))


def test_a_spare_region_is_left_out_only_where_that_saves_a_shot():
    near, far, lone = Depth(0, 10, 20), Depth(80, 90, 100), Depth(40, 50, 60)
    assert fewest_shots([near, near, lone, far, far], 10, 100, spare=3) == [10, 90]
    assert fewest_shots([near, near, lone, far, far], 10, 100) == [10, 50, 90]
    assert fewest_shots([lone], 10, 100, spare=1) == [50]


def test_a_steep_surface_has_no_gaps_but_a_step_does():
    def shots(bests):
        row = [Depth(best - 50, best, best + 50) for best in bests]
        return fewest_shots([*row, *slopes_between([row])], 1, 6000)

    assert np.diff(shots([1000, 1400, 1800, 2200])).max() <= 100 * 1.15
    assert shots([1000, 1000, 2200, 2200]) == [1000, 2200]


def test_a_stray_depth_gets_no_shot_but_a_small_object_does():
    flat, near = Depth(950, 1000, 1050), Depth(450, 500, 550)

    def shots(middle_row):
        grid = steadied([[flat] * 4, middle_row, [flat] * 4])
        return fewest_shots([depth for row in grid for depth in row if depth], 1, 6000)

    assert shots([flat, near, flat, flat]) == [1000]
    assert shots([flat, near, near, flat]) == [500, 1000]


@pytest.mark.real_data
def test_covers_a_real_sweep(data):
    sweep = next(each for each in load_sweeps(data) if each.folder.name == "macro_green_bug")
    labelled = real(sweep)["whole frame, on labelled regions"]
    assert labelled.in_focus == labelled.regions
    assert labelled.shots < len(sweep.files)
