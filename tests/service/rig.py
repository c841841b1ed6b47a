"""A daemon in this process, on a small simulated camera that can be made to misbehave."""

import json
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from autofocus import lenses
from autofocus.errors import NoCamera
from autofocus.focuser import Focuser
from autofocus.optics.textures import generated_scene
from autofocus.service.daemon import Daemon
from autofocus.service.settings import Settings
from autofocus.simulation.camera import SimulatedCamera
from autofocus.simulation.scene import photo_scene
from autofocus.simulation.settings import SimulationSettings

SIZE = (192, 256)
PATIENCE_S = 60
IN_FOCUS = 0.07
"""Twice the usual bound. These tests are of the daemon; the controller has its own."""


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition was never met"
        time.sleep(0.005)
    return result


@cache
def picture():
    return generated_scene(np.random.default_rng(1), *SIZE, "leaves")


def small_scene(**options):
    return photo_scene(picture(), 1.0, size=SIZE, **options)


class TestCamera(SimulatedCamera):
    __test__ = False

    def __init__(self, scene=None, **settings):
        super().__init__(scene or small_scene(), SimulationSettings(noise_frames=4, **settings))
        self.moves, self.fault, self.drive_fault = [], None, None
        self.plugged, self.resting, self.closed, self.hanging = True, False, 0, False
        self.gate = threading.Event()
        self.gate.set()

    def open(self):
        self.identity()
        return self

    def identity(self):
        if not self.plugged:
            raise NoCamera("No camera is attached. Plug it in.")
        return super().identity()

    def frame(self):
        self.hanging = not self.gate.is_set()
        self.gate.wait()
        self.identity()
        self.resting = False
        if isinstance(self.fault, Exception):
            raise self.fault
        return self.fault or super().frame()

    def drive(self, steps):
        if self.drive_fault:
            raise self.drive_fault
        self.moves.append(steps)
        super().drive(steps)

    def hang(self):
        self.gate.clear()
        wait_for(lambda: self.hanging)

    def rest(self):
        self.resting = True

    def close(self):
        self.closed += 1


@cache
def measurement():
    return Focuser(TestCamera()).measure_lens()


@dataclass
class Rig:
    daemon: Daemon
    camera: TestCamera
    events: list = field(default_factory=list)

    def send(self, command, **fields):
        return self.daemon.submit(json.dumps({"command": command, **fields}).encode())

    def ask(self, command, **fields):
        return self.send(command, **fields).result(PATIENCE_S)

    def focus(self, **fields):
        return self.ask("focus", **{"timeout": PATIENCE_S, **fields})

    def error(self, command, **fields):
        return self.ask(command, **fields)["error"]["code"]

    def await_status(self, **expected):
        return wait_for(lambda: expected.items() <= (now := self.daemon.status()).items() and now)

    def await_frames(self, count):
        goal = self.daemon.status()["counters"]["frames"] + count
        wait_for(lambda: self.daemon.status()["counters"]["frames"] >= goal)

    def is_sharp(self, *region):
        return abs(self.camera.true_defocus(*region)) <= IN_FOCUS


@contextmanager
def running(camera=None, measured=True, **settings):
    camera = camera or TestCamera()
    if measured:
        lenses.save_measurement(SimulatedCamera.identity(camera), measurement())
    rig = Rig(Daemon(camera.open, Settings(**{"max_fps": 200, **settings})), camera)
    rig.daemon.events.subscribe(rig.events.append, ["state", "run_ended", "photo"])
    with rig.daemon.running():
        try:
            rig.await_status(connected=camera.plugged)
            yield rig
        finally:
            camera.gate.set()
