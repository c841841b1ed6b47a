"""What `status` reports. Reading it never waits for the camera."""

import threading
import time
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from autofocus.camera.protocol import Identity
from autofocus.service.events import EventHub
from autofocus.service.replies import Message, explain
from autofocus.service.requests import Mode, WireSubject


class State(msgspec.Struct, frozen=True, kw_only=True):
    connected: bool = False
    lens_measured: bool = False
    mode: Mode
    state: Literal["idle", "scanning", "focused", "failed"] = "idle"
    reason: str | None = None
    pause_state: Literal["running", "pausing", "paused"] = "running"
    region: WireSubject
    activity: str = "connecting"
    """connecting, resting, watching, following, measuring, or the command being served."""
    camera: Identity | None = None
    profile: str | None = None
    problem: Message | None = None
    """Why there are no frames."""
    lens_problem: Message | None = None
    """Why the lens is not measured."""


@dataclass(slots=True)
class Counters:
    frames: int = 0
    dropped_frames: int = 0
    reconnects: int = 0
    live_view_restarts: int = 0
    moves: int = 0
    focus_runs: int = 0
    focus_failures: int = 0
    photos: int = 0
    rescued_pictures: int = 0
    last_time_to_focus_s: float | None = None
    mean_time_to_focus_s: float | None = None

    def count_run(self, focused: bool, seconds: float) -> None:
        self.focus_runs += 1
        if not focused:
            self.focus_failures += 1
            return
        mean_s = self.mean_time_to_focus_s or 0.0
        successes = self.focus_runs - self.focus_failures
        self.last_time_to_focus_s = seconds
        self.mean_time_to_focus_s = mean_s + (seconds - mean_s) / successes


class StateBoard:
    """Holds the state, and publishes each change of it."""

    def __init__(self, state: State, events: EventHub) -> None:
        self.now = state
        self.counters = Counters()
        self._events = events
        self._lock = threading.RLock()
        self._scan_began_s = 0.0

    def update(self, **changes: Any) -> None:
        with self._lock:
            before, self.now = self.now, msgspec.structs.replace(self.now, **changes)
            if self.now.state != before.state:
                self._time_scan(before.state)
            if self.now != before:
                self._events.publish("state", self.as_message())

    def _time_scan(self, state_before: str) -> None:
        """Counts every scan that comes to an end, whether a client or continuous mode began it."""
        if self.now.state == "scanning":
            self._scan_began_s = time.monotonic()
        elif state_before == "scanning" and self.now.state != "idle":
            seconds = time.monotonic() - self._scan_began_s
            self.counters.count_run(self.now.state == "focused", seconds)

    def as_message(self) -> Message:
        now = self.now
        return {**msgspec.to_builtins(now), "message": explain(now.reason)}
