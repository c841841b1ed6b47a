"""Nothing is assumed of a Nikon beyond Live View and the drive."""

import pytest

from autofocus.camera.nikon.camera import open_nikon
from autofocus.camera.nikon.errors import CaptureFailed
from autofocus.camera.nikon.properties import Property
from autofocus.clock import WallClock
from autofocus.region import Region
from autofocus.simulation.simulator import Simulator
from autofocus.simulation.virtual import body, ptp
from autofocus.simulation.virtual.wire import Responder
from tests.camera.helpers import sharpness, small_scene

BARE_OPERATIONS = [0x1001, 0x1002, 0x1003, 0x1014, 0x1015, 0x90C8, *range(0x9201, 0x9206)]


def test_a_nikon_with_none_of_the_optional_settings_still_focuses(monkeypatch):
    describe = ptp.device_info
    monkeypatch.setattr(ptp, "Operation", BARE_OPERATIONS)
    monkeypatch.setattr(
        ptp,
        "device_info",
        lambda *_: describe("D5100", "1", [Property.LIVE_VIEW_STATUS, Property.ZOOM]),
    )
    bare = body.Body(Simulator(small_scene(), clock=WallClock(), position=1500))
    bare.set_property(Property.RECORDING_MEDIA, 1)
    answer = bare.answer
    bare.answer = lambda code, parameters, data: (
        ptp.Result.NO_SUCH_PROPERTY
        if Property.ZOOM in parameters
        else answer(code, parameters, data)
    )
    port = Responder(bare).port
    with open_nikon(f"ptpip:127.0.0.1:{port}:{port}", "Nikon DSC D5100 (PTP mode)") as camera:
        identity = camera.identity()
        assert (identity.body, identity.f_number) == ("D5100", None)
        blurred = camera.frame()
        camera.drive(1500)
        camera.magnify(Region())
        assert sharpness(camera.frame()) > 3 * sharpness(blurred)
        with pytest.raises(CaptureFailed):
            camera.capture()
    assert not bare.live_view.running
