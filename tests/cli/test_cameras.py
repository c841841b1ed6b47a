import os

import pytest

from autofocus.cli.cameras import camera_opener
from autofocus.errors import BadInput


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("", "not a camera"),
        ("canon", "not a camera"),
        ("usb:one", "not a camera"),
        ("sweep:", "not a camera"),
        ("sweep:no-such-folder", "no-such-folder"),
        ("sim:no-such-photo.jpg", "no-such-photo"),
        ("ptpip:camera.invalid", "not a name"),
        ("ptpip:127.0.0.1:0:70000", "not a PTP/IP port"),
        ("ptpip:127.0.0.1:1:2:3", "not a PTP/IP port"),
    ],
)
def test_a_bad_camera_is_refused_with_the_cause(spec, cause):
    with pytest.raises(BadInput, match=cause), camera_opener(spec):
        pass


def test_the_virtual_body_ends_with_its_opener():
    with camera_opener("virtual") as opener:
        assert opener.simulator.subject_dioptres() == 1
        assert opener.simulator.true_defocus() < -0.5
    with pytest.raises(ProcessLookupError):
        os.kill(opener.simulator.pid, 0)
