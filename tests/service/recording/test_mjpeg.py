from io import BytesIO

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from autofocus.service.recording.mjpeg import frame_spans


def jpeg(seed, **options):
    pixels = np.random.default_rng(seed).integers(0, 256, (24, 40, 3), np.uint8)
    Image.fromarray(pixels).save(file := BytesIO(), "JPEG", **options)
    return file.getvalue()


PLAIN = [jpeg(0), jpeg(1, progressive=True), jpeg(2, restart_marker_blocks=1)]
WITH_THUMBNAIL = jpeg(3, exif=b"Exif\0\0" + jpeg(4))
between = st.sampled_from(
    [b"", b"\0\0\0", b"\xff\xff", b"\r\n--frame\r\nContent-Length: 9\r\n\r\n"]
)


def frames_in(data):
    return [data[offset : offset + length] for offset, length in frame_spans(data)]


@given(st.lists(st.tuples(between, st.sampled_from([*PLAIN, WITH_THUMBNAIL])), max_size=5))
def test_frames_come_back_untouched(parts):
    assert frames_in(b"".join(map(b"".join, parts))) == [frame for _, frame in parts]


@given(st.sampled_from([*PLAIN, WITH_THUMBNAIL]), st.data())
def test_a_cut_last_frame_is_left_out(last, data):
    cut = last[: data.draw(st.integers(0, len(last) - 1))]
    assert frames_in(PLAIN[0] + cut) == [PLAIN[0]]


def test_a_frame_cut_anywhere_costs_no_other():
    for length in range(len(PLAIN[0]) - 1):
        assert frames_in(PLAIN[0][:length] + PLAIN[2] + PLAIN[1]) == [PLAIN[2], PLAIN[1]], length


@given(
    st.lists(st.sampled_from([b"\xff\xd8", b"\xff\xd9", b"\xff\xda\0\2", b"\xff"]) | st.binary())
)
def test_any_bytes_give_ordered_spans(parts):
    data, end = b"".join(parts), 0
    for offset, length in frame_spans(data):
        assert end <= offset < (end := offset + length) <= len(data)
        assert data[offset:end].endswith(b"\xff\xd9")
