import numpy as np
import pytest
import simplejpeg

from autofocus.errors import BadFrame
from autofocus.estimation.frames import as_pixels

LEVELS = np.random.default_rng(0).integers(256, size=(70, 80, 3), dtype=np.uint8)
JPEG = simplejpeg.encode_jpeg(LEVELS)


def claiming_size(side_px):
    at = JPEG.index(b"\xff\xc0") + 5
    return JPEG[:at] + 2 * side_px.to_bytes(2) + JPEG[at + 4 :]


def test_jpegs_decode_to_rgb_or_grey():
    assert as_pixels(bytearray(JPEG)).shape == (70, 80, 3)
    grey = simplejpeg.encode_jpeg(LEVELS[..., :1].copy(), colorspace="GRAY")
    assert as_pixels(grey).shape == (70, 80)


@pytest.mark.parametrize(
    "frame",
    [LEVELS / 255, LEVELS.astype(np.float32), LEVELS.astype(int), LEVELS * 257.0],
    ids=["0..1", "0..255", "int64", "0..65535"],
)
def test_every_scale_of_array_means_the_same_picture(frame):
    np.testing.assert_array_equal(as_pixels(frame), LEVELS.astype(np.uint16) * 257)


def test_alpha_is_dropped():
    np.testing.assert_array_equal(as_pixels(np.dstack([LEVELS, LEVELS[..., 0]])), LEVELS)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (b"", "empty"),
        (b"not a picture", "not a JPEG"),
        (JPEG[: len(JPEG) // 2], "cut short"),
        (claiming_size(60_000), "60000x60000"),
        ("frame.jpg", "str"),
        (np.zeros(100), "shape"),
        (np.zeros((0, 100)), "100x0"),
        (np.full((64, 64), np.nan), "NaN"),
        (np.full((64, 64), 1e9), "Scale white"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_frames_are_refused_with_the_cause(frame, cause):
    with pytest.raises(BadFrame, match=cause):
        as_pixels(frame)
