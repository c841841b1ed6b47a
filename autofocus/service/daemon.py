"""The daemon without its sockets: one dispatcher from request to reply, and one event stream."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import partial
from itertools import count
from pathlib import Path
from typing import Self

from autofocus.camera.protocol import OpenCamera
from autofocus.errors import AutofocusError, BadProfile, NoCamera, NoDaemon
from autofocus.estimation.estimator import Estimator
from autofocus.service import requests
from autofocus.service.events import EventHub
from autofocus.service.jobs import Job, JobQueue
from autofocus.service.loop import CameraLoop
from autofocus.service.photos import PhotoStore
from autofocus.service.recording.recorder import Recorder
from autofocus.service.replies import Message, TimedOut, WrongMode, refusal
from autofocus.service.session import Aim, Workspace
from autofocus.service.settings import Settings
from autofocus.service.state import State, StateBoard

_log = logging.getLogger(__name__)


class Daemon:
    """`submit`, `status` and `events` are safe on any thread."""

    def __init__(self, open_camera: Callable[[], OpenCamera], settings: Settings) -> None:
        self.settings = settings
        self.events = EventHub()
        self.facts: Message = {}
        """Fixed things for `status` to report, such as addresses."""
        estimator = _live_estimator(settings.profile) if settings.profile else None
        self._board = StateBoard(State(mode=settings.mode, region=[*settings.region]), self.events)
        self._jobs = JobQueue(self._why_overdue)
        self._photos = PhotoStore(settings.photos_folder)
        self._loop = CameraLoop(
            open_camera,
            Workspace(settings, estimator, self.events, self._board, self._jobs, self._photos),
        )
        self._recorder: Recorder | None = None
        self._request_numbers = count(1)
        self._started_s = time.monotonic()

    @contextmanager
    def running(self) -> Iterator[Self]:
        """Own the camera for the length of a `with` block. Earlier requests wait for it."""
        with ExitStack() as stack:
            if self.settings.record:
                limit_bytes = round(1e6 * self.settings.record_limit_mb)
                self._recorder = Recorder(Path(self.settings.record).absolute(), limit_bytes)
                stack.callback(self._recorder.close)
                self.events.subscribe(self._recorder, keeps_awake=False)
                _log.info("Recording to %s.", self._recorder.path)
            stack.callback(self._photos.close)
            thread = threading.Thread(target=self._loop.run, name="camera")
            thread.start()
            stack.callback(thread.join)
            stack.callback(self._jobs.close, NoDaemon("The daemon is stopping. Start it again."))
            yield self

    @property
    def fatal(self) -> AutofocusError | None:
        """Set when the daemon cannot go on, and its owner should exit."""
        return self._loop.fatal

    def submit(self, message: bytes) -> Future[Message]:
        """Take one request as JSON. Never blocks or raises; the future gets exactly one reply."""
        reply: Future[Message] = Future()
        reply.set_running_or_notify_cancel()  # a caller that gives up cannot cancel it
        try:
            self._dispatch(requests.parse_request(message), reply)
        except AutofocusError as error:
            _log.debug("Refused a request: %r", str(error))
            reply.set_result(refusal(error))
        return reply

    def status(self) -> Message:
        return {
            "ok": True,
            **self._board.as_message(),
            **self.facts,
            "waiting": len(self._jobs),
            "uptime_s": round(time.monotonic() - self._started_s, 1),
            "counters": asdict(self._board.counters),
            "photos_folder": str(self._photos.folder),
            "unsaved_photos": self._photos.unsaved,
            "recording": self._recorder and self._recorder.status(),
        }

    def _dispatch(self, request: requests.Request, reply: Future[Message]) -> None:
        if isinstance(request, requests.Status):
            reply.set_result(self.status())
            return
        number = next(self._request_numbers)
        self.events.publish("request", {"number": number, "request": request})
        reply.add_done_callback(partial(self._publish_reply, number))
        match request:
            case requests.SetMode():
                self._set_mode(request)
            case requests.Pause() | requests.Resume():
                self._pause_or_resume(request)
            case requests.Cancel():
                self._loop.hold_still()
                reply.set_result({"ok": True, "cancelled": self._jobs.cancel()})
                return
            case _:
                self._jobs.put(Job(request, reply))
                return
        reply.set_result({"ok": True, **self._board.as_message()})

    def _publish_reply(self, number: int, reply: Future[Message]) -> None:
        self.events.publish("reply", {"number": number, "reply": reply.result()})

    def _set_mode(self, request: requests.SetMode) -> None:
        before = self._board.now
        changes: Message = {"mode": request.mode, "region": request.region or before.region}
        if request.mode != before.mode:
            changes.update(state="idle", reason=None)
            _log.info("The mode is now %s.", request.mode)
        self._board.update(**changes, pause_state="running")
        if session := self._loop.session:
            if request.mode != before.mode or request.region:
                session.aim = Aim()
            session.follower.resume()

    def _pause_or_resume(self, request: requests.Pause | requests.Resume) -> None:
        if self._board.now.mode != "continuous":
            raise WrongMode(f"Only continuous mode can {request.command}. Switch to it first.")
        session = self._loop.session
        if session is None:
            pausing = isinstance(request, requests.Pause)
            self._board.update(pause_state="paused" if pausing else "running")
        elif isinstance(request, requests.Pause):
            session.follower.pause(request.deferred)
        else:
            session.follower.resume()

    def _why_overdue(self, job: Job) -> AutofocusError:
        if not self._board.now.connected:
            return NoCamera(
                "The camera does not answer. Check its cable, and switch it off and on."
            )
        if job is not self._jobs.current:
            return TimedOut("The camera was occupied until the time ran out. Nothing was done.")
        return TimedOut(
            f"The camera did not finish the {job.request.command} in time. A move or shot under "
            f"way may yet end, and any picture will be saved in {self._photos.folder}. "
            "Check before you ask again."
        )


def _live_estimator(profile: str) -> Estimator:
    estimator = Estimator.load(profile)
    if estimator.profile.input != "preview":
        raise BadProfile(
            f"The profile {profile} is for raw files, and the daemon sees Live View. "
            "Leave out --profile to have one chosen."
        )
    return estimator
