from contextlib import closing

import pytest

from autofocus.camera.nikon import stream
from autofocus.camera.nikon.camera import NikonOpener
from autofocus.camera.nikon.connection import Address
from autofocus.simulation.settings import SimulationSettings
from autofocus.simulation.virtual.handle import VirtualBody
from tests.camera.helpers import small_scene

START = 3000


@pytest.fixture(scope="session")
def shared_body():
    settings = SimulationSettings(raw_and_jpeg=True, latency_s=0.02)
    with VirtualBody(small_scene(), settings, START) as body:
        yield body


@pytest.fixture
def body(shared_body):
    """A healthy virtual D700 with its lens in the middle."""
    shared_body.clear()
    shared_body.prohibit(0)
    shared_body.move_subject(1.0)
    shared_body.turn_ring(START - shared_body.state().position)
    return shared_body


@pytest.fixture
def rescue_folder(tmp_path):
    return tmp_path / "rescued"


@pytest.fixture
def connect(body, rescue_folder):
    """Opens the body through the real libgphoto2."""
    cameras = []

    def open_camera():
        cameras.append(opener())
        cameras[-1].latency_s = 0.02
        return cameras[-1]

    with closing(NikonOpener(Address(body.port, None, rescue_folder))) as opener:
        yield open_camera
    body.clear()
    for camera in cameras:
        camera.close()


@pytest.fixture
def camera(connect):
    """In Live View."""
    camera = connect()
    camera.frame()
    return camera


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(stream, "STALL_S", 0.2)


@pytest.fixture
def sent(body):
    """How often an operation has been sent since the test began or `sent.reset()`."""

    class Counter:
        def reset(self):
            self.before = body.state().operations

        def __call__(self, operation):
            return body.state().operations[operation] - self.before[operation]

    counter = Counter()
    counter.reset()
    return counter
