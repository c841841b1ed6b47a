import pytest

from autofocus.control.keyframe import NOTICEABLE_PX, Keyframe
from autofocus.estimation.frames import as_pixels
from autofocus.simulation.scene import photo_scene
from tests.control.lens_rigs import SIZE, simulated, texture
from tools.simulated_truth import REGION


@pytest.fixture
def camera():
    camera = simulated()
    camera.move_subject(camera.lens.dioptres(camera.position))
    return camera


def view(camera):
    return as_pixels(camera.frame())


@pytest.mark.parametrize("blur_px", [0.8, 2, 4])
def test_measures_added_blur_although_the_subject_slides(camera, blur_px):
    sharp = view(camera)
    camera.move_subject(camera.scene.subject.dioptres + blur_px / 15.87)
    camera.scene.subject.shift_px = (11, -4)
    blurred = view(camera)
    assert Keyframe(sharp, REGION).compare(blurred).px2 ** 0.5 == pytest.approx(blur_px, rel=0.2)
    assert Keyframe(blurred, REGION).compare(sharp).is_sharper(blur_px / 2)


@pytest.mark.parametrize(
    ("name", "value"), [("light", 1 / 32), ("exposure", 0.8), ("flicker", 0.2), ("shake_px", 1.0)]
)
def test_light_and_shake_are_not_blur(camera, name, value):
    keyframe = Keyframe(view(camera), REGION)
    setattr(camera.scene, name, value)
    assert not keyframe.compare(view(camera)).exceeds(NOTICEABLE_PX)


def test_another_subject_or_frame_size_cannot_be_compared(camera):
    keyframe = Keyframe(view(camera), REGION)
    other = simulated(photo_scene(texture(1), camera.scene.subject.dioptres, size=SIZE))
    assert keyframe.compare(view(other)) is None
    assert keyframe.compare(view(camera)[:150]) is None
