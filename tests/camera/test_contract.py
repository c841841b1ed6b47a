"""What every back end must do. Each is opened as the commands open it, and judged by its frames."""

from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from autofocus.camera.protocol import Camera, Identifiable, Magnifier, Shutter
from autofocus.cli.cameras import camera_opener
from autofocus.clock import SimulatedClock
from autofocus.errors import EndStop
from autofocus.estimation.frames import as_pixels
from autofocus.optics.colour import srgb_from_linear
from autofocus.region import Region
from autofocus.simulation.camera import SimulatedCamera
from tests.camera.helpers import difference, sharpness, small_scene, texture

SUBJECT_DIOPTRES = 1.8
STEPS_FROM_NEAR_STOP = 1000


@pytest.fixture(scope="module", params=["sim", "virtual", "gphoto2", "sweep"])
def opener(request, tmp_path_factory, shared_body):
    folder = tmp_path_factory.mktemp("frames")
    if request.param == "sweep":
        source = SimulatedCamera(small_scene(SUBJECT_DIOPTRES), position=0)
        for index in range(61):
            source.clock.sleep(1)
            (folder / f"f{index}.jpg").write_bytes(source.frame())
            source.turn_ring(100)
        spec = f"sweep:{folder}"
    elif request.param == "gphoto2":
        shared_body.move_subject(SUBJECT_DIOPTRES)
        spec = shared_body.port
    else:
        photo = srgb_from_linear(texture(size=(426, 640)).clip(0, 1))
        Image.fromarray((photo * 255).astype(np.uint8)).save(folder / "photo.png")
        spec = f"{request.param}:{folder / 'photo.png'}"
    with camera_opener(spec, clock=SimulatedClock()) as opener:
        if opener.simulator:
            opener.simulator.move_subject(SUBJECT_DIOPTRES)
        yield opener


@pytest.fixture
def camera(opener):
    """At the near stop."""
    with closing(opener()) as camera:
        with pytest.raises(EndStop):
            camera.drive(-50_000)
        yield camera


def test_moves_are_relative_and_each_frame_is_current(camera):
    assert isinstance(camera, Camera)
    at_stop = camera.frame()
    camera.drive(STEPS_FROM_NEAR_STOP // 2)
    halfway = camera.frame()
    camera.drive(STEPS_FROM_NEAR_STOP // 2)
    in_focus = camera.frame()
    assert as_pixels(at_stop).shape == as_pixels(in_focus).shape
    assert sharpness(at_stop) < sharpness(halfway) < sharpness(in_focus) / 2

    camera.drive(0)
    later = [camera.frame() for _ in range(3)][-1]
    assert sharpness(later) == pytest.approx(sharpness(in_focus), rel=0.05)


def test_a_stop_is_reported_and_the_lens_comes_away_from_it(camera):
    at_near_stop = camera.frame()
    with pytest.raises(EndStop):
        camera.drive(-500)
    assert difference(camera.frame(), at_near_stop) < 2
    with pytest.raises(EndStop):
        camera.drive(7000)
    at_far_stop = sharpness(camera.frame())
    camera.drive(STEPS_FROM_NEAR_STOP - 6000)
    assert sharpness(camera.frame()) > 3 * at_far_stop


def test_optional_abilities_keep_their_promises(camera, opener):
    before = camera.frame()
    if isinstance(camera, Magnifier):
        camera.magnify(Region())
        assert difference(camera.frame(), before) > 8
        camera.magnify(None)
    if isinstance(camera, Shutter):
        assert difference(camera.capture()[0].data, before) < 2
    if isinstance(camera, Identifiable):
        identity = camera.identity()
        assert "D700" in identity.body.split()
        assert (identity.lens, identity.f_number) == ("50mm f/2.8 id14", 2.8)
    assert difference(camera.frame(), before) < 2

    camera.close()
    with closing(opener()) as again:
        assert difference(again.frame(), before) < 2
