import numpy as np
import pytest
from scipy import ndimage

from autofocus.camera.protocol import Clocked, Lagging
from autofocus.errors import EndStop, StepTooSmall
from autofocus.estimation.frames import as_pixels
from autofocus.profile.store import load_profile
from autofocus.region import Region
from autofocus.simulation.camera import SimulatedCamera
from autofocus.simulation.motor import LensMotor
from autofocus.simulation.resampling import resample
from autofocus.simulation.scene import photo_layer, photo_scene
from autofocus.simulation.settings import SimulationSettings
from tests.camera.helpers import SMALL, difference, sharpness, small_scene, texture


def focus_on(camera, dioptres):
    camera.turn_ring(camera.lens.position_for(dioptres) - camera.position)
    camera.clock.sleep(1)
    return camera


def small_camera(scene=None, **settings):
    return focus_on(SimulatedCamera(scene or small_scene(), SimulationSettings(**settings)), 1.0)


def test_the_motor_spans_infinity_to_45_cm_and_is_steeper_at_the_near_end():
    lens = LensMotor(SimulationSettings(), 0)
    assert (lens.dioptres(0), lens.dioptres(6000)) == pytest.approx((1 / 0.45, 0))
    assert (lens.dioptres(0) - lens.dioptres(1)) / lens.dioptres(5999) == pytest.approx(1.5, 1e-3)
    assert lens.position_for(lens.dioptres(1234)) == pytest.approx(1234)


def test_moves_take_time_and_meet_backlash_a_dead_band_and_stops():
    camera = SimulatedCamera(small_scene(), position=3000)
    assert isinstance(camera, Clocked)
    camera.drive(1200)
    assert (camera.position, camera.clock.now()) == (4200, pytest.approx(5 * 0.021))
    camera.drive(-100)
    assert camera.position == 4190
    with pytest.raises(StepTooSmall):
        camera.drive(-9)
    with pytest.raises(EndStop):
        camera.drive(-5000)
    assert camera.position == 0
    assert camera.true_defocus() == pytest.approx(1 / 0.45 - 1)


def test_frames_come_30_a_second_and_70_ms_behind_the_lens():
    camera = small_camera()
    assert isinstance(camera, Lagging)
    sharp = sharpness(camera.frame())
    camera.latency_s = 0
    start_s = camera.clock.now()
    camera.turn_ring(2000)
    still_sharp = [sharpness(camera.frame()) > sharp / 2 for _ in range(4)]
    assert still_sharp == [True, True, False, False]
    assert camera.clock.now() - start_s == pytest.approx(4 / 30)


@pytest.mark.parametrize(("shows_motion", "halfway"), [(True, 3600), (False, 3000)])
def test_a_moving_lens_is_seen_on_its_way_or_where_it_set_out(shows_motion, halfway):
    lens = LensMotor(SimulationSettings(shows_motion=shows_motion), 3000)
    lens.start(1200, now_s=1.0)
    seen = [lens.position_at(time_s) for time_s in (0.5, 1.05, 1.2)]
    assert seen == pytest.approx([3000, halfway, 4200])


def test_the_picture_breathes_by_five_percent():
    photo = np.zeros((*SMALL, 3), np.float32)
    photo[62:66, 144:148] = 1
    camera = SimulatedCamera(photo_scene(photo, size=SMALL))
    centres = [ndimage.center_of_mass(camera.clean_light(end)[..., 1])[1] for end in (6000, 0)]
    assert [centre + 0.5 - 96 for centre in centres] == pytest.approx([50, 52.5], abs=0.1)


def test_a_sharp_near_layer_hides_the_far_one_and_a_blurred_one_lets_it_through():
    white, black = np.ones((*SMALL, 3), np.float32), np.zeros((*SMALL, 3), np.float32)
    bar = photo_layer(black, 2.0, Region(0.49, 0, 0.02, 1), SMALL)
    camera = SimulatedCamera(photo_scene(white, 0.0, [bar], SMALL))
    on_bar, on_wall = (
        camera.clean_light(camera.lens.position_for(dioptres))[64, :, 1] for dioptres in (2, 0)
    )
    assert on_bar[96] < 0.05
    assert on_bar[86] == pytest.approx(1, abs=0.02)
    # A 4 px bar hides that share of a 32 px disc.
    assert on_wall[96] == pytest.approx(1 - 4 * 31.7 / (np.pi * 31.7**2 / 4), abs=0.02)


def test_layers_move_by_script_and_the_truth_follows():
    box = photo_layer(texture(1), 2.0, Region(0, 0.2, 0.3, 0.6), SMALL)
    camera = small_camera(photo_scene(texture(), 1.0, [box], SMALL))
    start_s = camera.clock.now()

    def cross(time_s):
        box.shift_px = (67 * max(time_s - start_s, 0), 0)

    camera.scene.script = cross
    clear = camera.frame()
    assert camera.true_defocus() == pytest.approx(0)
    camera.clock.sleep(1)
    assert camera.true_defocus() == pytest.approx(-1)
    assert sharpness(camera.frame(), Region()) < sharpness(clear, Region()) / 3
    box.visible = False
    assert camera.true_defocus() == pytest.approx(0)


@pytest.mark.parametrize("change", [{"light": 1 / 16}, {"flicker": 0.3}, {"shake_px": 3}])
def test_dim_light_flicker_and_shake_unsettle_the_frames(change):
    camera = small_camera()
    calm = difference(camera.frame(), camera.frame())
    vars(camera.scene).update(change)
    assert max(difference(camera.frame(), camera.frame()) for _ in range(3)) > 1.5 * calm


def test_frames_are_seeded_and_replayed_only_while_nothing_changes():
    assert small_camera().frame() == small_camera().frame()
    camera = small_camera(noise_frames=3)
    frames = [camera.frame() for _ in range(6)]
    assert frames[:3] == frames[3:]
    assert len(set(frames)) == 3
    camera.move_subject(2.0)
    assert sharpness(camera.frame()) < sharpness(frames[0]) / 3


@pytest.mark.parametrize("adds_detail", [True, False])
def test_only_true_magnification_shows_a_small_defocus_plainly(adds_detail):
    camera = small_camera(zoom_adds_detail=adds_detail)
    camera.magnify(Region())
    sharp = sharpness(camera.frame())
    loss = 1 - sharpness(focus_on(camera, 1.04).frame()) / sharp
    assert loss > 0.25 if adds_detail else loss < 0.1


def test_the_built_in_scene_has_one_depth_in_the_centre_and_four_in_all():
    camera = focus_on(SimulatedCamera(), 1.0)
    assert set(camera.depths().ravel()) == {1.0}
    assert len(set(camera.depths(Region(0, 0, 1, 1)).ravel())) == 4
    frame = camera.frame()
    assert as_pixels(frame).shape == (426, 640, 3)
    assert sharpness(frame, Region()) > 10 * sharpness(focus_on(camera, 0.5).frame(), Region())

    identity, wanted = camera.identity(), load_profile("d700-sigma50").made_for
    assert wanted.body in identity.body.split()
    assert (identity.focal_length_mm, identity.f_number) == (
        wanted.focal_length_mm,
        wanted.f_number,
    )


def test_resampling_shifts_a_wave_by_a_fraction_of_a_pixel():
    places = np.arange(80.0)
    wave = np.tile(np.sin(places), (1, 5, 1)).astype(np.float32)
    shifted = resample(wave, np.arange(5.0)[None], places[None] + 0.3)
    assert shifted[0, 2, 8:-8] == pytest.approx(np.sin(places + 0.3)[8:-8], abs=0.01)
