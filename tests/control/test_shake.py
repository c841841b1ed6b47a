import numpy as np
import pytest
from scipy import ndimage

from autofocus.control.shake import slide_px, thumbnail
from tests.control.focus_rigs import picture

SCENE = 255 * picture(size=(240, 320))[..., 1] ** 0.45


@pytest.mark.parametrize("shift", [(0, 0), (1.5, 0), (-2, 2)])
def test_a_slide_is_measured_through_a_change_of_blur_and_exposure(shift):
    after = 0.9 * ndimage.shift(ndimage.gaussian_filter(SCENE, 1.5), shift, mode="nearest")
    slid_px = slide_px(thumbnail(SCENE), thumbnail(after))
    assert slid_px == pytest.approx(np.hypot(*shift), rel=0.4, abs=0.1)
