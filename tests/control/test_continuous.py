from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autofocus.control.continuous import ContinuousFocus
from autofocus.control.controller import Outcome
from autofocus.control.keyframe import Softening
from autofocus.control.measure import LensMeasurement
from autofocus.control.motor import Motor
from autofocus.control.pursuit import Pursuit
from autofocus.control.routine import Seen, drive, look
from autofocus.control.vigil import Verdict, Vigil
from autofocus.estimation.frames import as_pixels
from autofocus.focuser import Focuser
from autofocus.simulation.scene import photo_scene
from autofocus.simulation.settings import IN_FOCUS_DIOPTRES
from tests.control.lens_rigs import SIZE, after_looks, measured_focuser, simulated, texture
from tools import continuous_scenarios as scenarios
from tools.bench_continuous import play_sweep
from tools.continuous_scenarios import ours, play
from tools.labelled_sweeps import load_sweeps
from tools.simulated_truth import REGION

FOLLOWED_DIOPTRES = 0.067


def test_a_still_scene_causes_no_move():
    assert play(scenarios.still(texture(), 11), ours).moves == 0


def test_a_walking_subject_is_followed():
    assert play(scenarios.walk(texture()), ours).share_within(FOLLOWED_DIOPTRES) >= 0.8


def test_a_small_jump_is_answered_without_hunting():
    trace = play(scenarios.jump(texture(), 1.0, 0.8), ours)
    assert trace.settled_s(IN_FOCUS_DIOPTRES) < 1.0
    assert trace.moves <= 3


@pytest.mark.parametrize("dioptres", [-0.04, 0.04])
def test_a_jump_just_out_of_focus_is_noticed(dioptres):
    assert play(scenarios.jump(texture(), 1.0, 1.0 + dioptres), ours).errors[-1] < IN_FOCUS_DIOPTRES


def test_a_search_that_ends_a_little_off_is_trimmed():
    rig = Rig()
    rig.let_searches_end_at(1.0 + 0.045)
    rig.run(2)
    assert abs(rig.camera.true_defocus(REGION)) < IN_FOCUS_DIOPTRES
    assert rig.run(2) == 0


def test_a_pursuit_that_gets_nowhere_starts_no_search_while_the_subject_is_sharp(monkeypatch):
    monkeypatch.setattr(Pursuit, "is_lost", True)
    assert play(scenarios.still(texture(), 0.5), ours).moves == 0


def test_a_passer_that_is_nearly_sharp_is_not_taken_for_the_subject():
    scenario = scenarios.crossing(texture(), texture(1), 0.299)
    scenario.scene.layers[1].dioptres = 0.6
    assert play(scenario, ours).moves == 0


def test_something_that_crosses_does_not_steal_focus():
    assert play(scenarios.crossing(texture(), texture(1), 0.299), ours).moves == 0
    assert play(scenarios.crossing(texture(), texture(1), 0.5), ours).moves > 0


@pytest.mark.parametrize("behind_dioptres", [0.2, 1.28, 1.38])
def test_focus_returns_to_what_was_behind(behind_dioptres):
    trace = play(scenarios.leaving(texture(), texture(1), behind_dioptres), ours)
    assert trace.errors[-1] < IN_FOCUS_DIOPTRES


def test_a_blank_scene_causes_no_hunting():
    assert play(scenarios.blanked(texture(), 3), ours).moves == 0


def test_a_search_ends_on_a_frame_as_sharp_as_the_keyframe():
    rig = Rig()
    rig.run(3)
    rig.camera.move_subject(1.6)
    wanted = rig.camera.lens.position_for(1.6)
    policy = rig.focuser.controller.policy
    # This one goes straight to focus, and would then never stop checking.
    rig.focuser.controller.policy = SimpleNamespace(
        believe=policy.believe,
        choose=lambda *_: SimpleNamespace(distance=lambda _: wanted - rig.camera.position + 1.0),
    )
    assert rig.run(2) == 1
    assert rig.follower.state == "focused"


@pytest.mark.parametrize("error_dioptres", [-0.2, 0.2])
def test_a_search_that_settles_where_the_subject_is_softer_than_it_was_goes_on(error_dioptres):
    rig = Rig(min_step=100)
    rig.run(3)
    rig.camera.move_subject(1.7)
    rig.let_searches_end_at(1.7 + error_dioptres)
    rig.run(2)
    assert abs(rig.camera.true_defocus(REGION)) < FOLLOWED_DIOPTRES
    assert rig.run(1) == 0


@pytest.mark.parametrize(("px2", "verdict"), [(1.0, Verdict.SHARP), (4.0, Verdict.BLURRED)])
def test_a_vague_comparison_does_not_hide_plain_blur_in_a_subject_at_rest(px2, verdict):
    rig = Rig()
    pixels = as_pixels(rig.camera.frame())
    vigil = Vigil(rig.focuser.estimator, REGION, pixels)
    vigil.compare = lambda pixels: Softening(px2, deviation_px2=4.0)
    assert vigil.judge(Seen(pixels, 0.1)) is verdict


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "label", "blur_px_per_step"),
    [
        ("micro_blue_grains", 4, 0.055),
        ("logitech_webcam", 1, 0.0046),
        ("micro_nikon_e995_crystal", 7, 0.03),
    ],
    ids=["a lesser peak", "a shelf beside the peak", "detail that blurs one way"],
)
def test_focus_is_regained_on_real_sweeps(data, name, label, blur_px_per_step):
    sweep = next(each for each in load_sweeps(data) if each.folder.name == name)
    lens = LensMeasurement(Motor(), (blur_px_per_step,))
    assert play_sweep(sweep, sweep.labels[label], lens, False, ours).errors[-1] == 0


class Rig:
    def __init__(self, dioptres=1.0, measured=True, **settings):
        self.camera = simulated(
            photo_scene(texture(), dioptres, size=SIZE), noise_frames=4, **settings
        )
        self.focuser = measured_focuser(self.camera) if measured else Focuser(self.camera)
        self.states = []
        self.follower = ContinuousFocus(self.focuser, REGION, self.note)

    def note(self):
        self.states.append((self.follower.state, self.follower.pause_state))

    def run(self, seconds, cancelled=None):
        """Returns how many moves were made."""
        before = self.focuser.moves
        self.focuser.run(self.follower.follow(), seconds, cancelled)
        return self.focuser.moves - before

    def let_searches_end_at(self, dioptres):
        def search(subject, deadline_s):
            yield from drive(
                round(self.camera.lens.position_for(dioptres) - self.camera.position) - 90
            )
            yield from look()
            return Outcome(True, None, subject, [])

        self.focuser.search = search

    @property
    def in_focus(self):
        return abs(self.camera.true_defocus(REGION)) < 2 * FOLLOWED_DIOPTRES


@pytest.mark.parametrize("measured", [True, False])
def test_scans_then_holds_and_undoes_a_turn_of_the_ring(measured):
    rig = Rig(measured=measured)
    rig.run(4)
    assert rig.states[0] == ("scanning", "running")
    assert (rig.follower.state, rig.in_focus) == ("focused", True)
    assert rig.run(1) == 0

    rig.camera.turn_ring(700)
    rig.run(5)
    assert (rig.follower.state, rig.in_focus) == ("focused", True)


def test_a_pause_holds_the_lens_until_resumed():
    rig = Rig()
    rig.follower.pause()
    assert rig.run(1) == 0
    rig.follower.resume()
    rig.run(4)
    assert rig.in_focus


@pytest.mark.parametrize(("deferred", "state"), [(True, "focused"), (False, "idle")])
def test_only_a_deferred_pause_lets_the_scan_end(deferred, state):
    rig = Rig()

    def pause_in_the_scan():
        if rig.focuser.moves == 1 and rig.follower.pause_state == "running":
            rig.follower.pause(deferred)

    rig.run(4, pause_in_the_scan)
    assert (rig.follower.state, rig.follower.pause_state) == (state, "paused")


def test_a_subject_out_of_reach_is_not_tried_again_until_it_moves():
    rig = Rig(dioptres=2.6)
    rig.run(12)
    assert rig.follower.state == "failed"
    assert rig.run(5) == 0
    rig.camera.move_subject(1.5)
    rig.run(8)
    assert (rig.follower.state, rig.in_focus) == ("focused", True)


def test_a_drive_that_was_dead_for_long_is_still_tried_again():
    rig = Rig(frames_per_second=4)
    rig.camera.drive = lambda steps: None
    rig.run(16)
    assert (rig.follower.state, rig.follower.reason) == ("failed", "drive_fault")
    del rig.camera.drive
    rig.run(25)
    assert (rig.follower.state, rig.in_focus) == ("focused", True)


@settings(max_examples=6)
@given(
    st.lists(
        st.tuples(st.sampled_from(["pause", "resume", "aim", "move"]), st.integers(0, 14)),
        max_size=5,
    )
)
def test_any_commands_and_interruptions_end_in_focus(events):
    rig = Rig()
    actions = {
        "pause": rig.follower.pause,
        "resume": rig.follower.resume,
        "aim": lambda: rig.follower.aim(REGION),
        "move": lambda: rig.camera.move_subject(1.7 - rig.camera.scene.subject.dioptres),
    }
    for name, looks in events:
        actions[name]()
        paused = rig.follower.pause_state == "paused"
        moves = rig.run(10, after_looks(looks))
        assert not (paused and moves)
    rig.follower.resume()
    rig.run(5)
    assert (rig.follower.state, rig.in_focus) == ("focused", True)
