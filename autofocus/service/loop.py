"""The one thread that touches the camera: it connects, serves jobs, and fills the time between."""

import gc
import logging
import time
from collections.abc import Callable
from contextlib import suppress

from autofocus.camera.nikon.errors import CameraInUse
from autofocus.camera.protocol import OpenCamera, identity_of
from autofocus.errors import AutofocusError, BadInput, NoCamera
from autofocus.service.jobs import Job
from autofocus.service.measuring import Measurer
from autofocus.service.replies import InternalError, describe, stops_frames
from autofocus.service.session import Session, Workspace
from autofocus.service.tasks import Tasks

_RECONNECT_S = 0.5
_RETRY_S = 1.0
_CHECK_S = 1.0
_RESTING_POLL_S = 0.1
_REPEAT_WARNING_S = 600.0

_log = logging.getLogger(__name__)


class CameraLoop:
    def __init__(self, open_camera: Callable[[], OpenCamera], workspace: Workspace) -> None:
        self.session: Session | None = None
        self.fatal: AutofocusError | None = None
        """Why the daemon cannot go on."""
        self._open_camera, self._workspace = open_camera, workspace
        self._board, self._jobs = workspace.board, workspace.jobs
        self._camera: OpenCamera | None = None
        self._latest: Session | None = None
        self._camera_totals: dict[str, int] = {}
        self._connections = 0
        self._needed_s = self._checked_s = self._frame_due_s = time.monotonic()
        self._last_warning = ("", 0.0)

    def hold_still(self) -> None:
        """Put off measuring the lens."""
        if self.session:
            self._measurer.hold_still()

    def run(self) -> None:
        try:
            while not self._jobs.closed and not self.fatal:
                self._step()
        finally:
            self._disconnect()

    def _step(self) -> None:
        try:
            self._workspace.photos.retry()
            session = self.session or self._connect()
            if not self._is_same_equipment(session):
                return
            if job := self._jobs.advance():
                self._serve(job)
            else:
                self._fill_time(session)
        except AutofocusError as error:
            self._recover(error)
        except Exception as error:  # an unattended daemon must outlive its own faults
            _log.exception("Unexpected failure. Please report it.")
            self._recover(InternalError(f"autofocus failed with {error!r}. See the daemon's log."))

    def _connect(self) -> Session:
        if self._camera is None:
            self._camera = self._open_camera()
            self._board.counters.reconnects += self._connections > 0
            self._connections += 1
            self._camera_totals = {}
        self._latest = session = Session(self._camera, self._workspace, self._latest)
        self._tasks, self._measurer = Tasks(session), Measurer(session)
        self._needed_s = self._checked_s = time.monotonic()
        self._last_warning = ("", 0.0)
        self.session = session
        # The last session and its frames form cycles, too old for Python to collect unasked.
        gc.collect()
        return session

    def _disconnect(self) -> None:
        self._tally()
        camera, self._camera, self.session = self._camera, None, None
        self._board.update(connected=False, activity="connecting", state="idle", reason=None)
        if camera:
            with suppress(AutofocusError):
                camera.close()

    def _recover(self, error: AutofocusError) -> None:
        if isinstance(error, CameraInUse | BadInput) and not self._connections:
            self.fatal = error
        else:
            self._warn_once(str(error))
        lost = isinstance(error, NoCamera | InternalError) or self.session is None
        self._board.update(problem=describe(error), connected=not lost)
        if job := self._jobs.current:
            job.fail(error)
        elif self.session is None:
            self._jobs.fail_waiting(error)
        self._jobs.finish()
        if lost:
            self._disconnect()
        self._jobs.wait(_RECONNECT_S if lost else _RETRY_S)

    def _warn_once(self, text: str) -> None:
        """A fault that lasts all night must not fill the log."""
        last_text, last_s = self._last_warning
        if text != last_text or time.monotonic() > last_s + _REPEAT_WARNING_S:
            self._last_warning = (text, time.monotonic())
            _log.warning("%s", text)

    def _is_same_equipment(self, session: Session) -> bool:
        """Asks the body about once a second, which also shows that it is still there."""
        if time.monotonic() >= self._checked_s + _CHECK_S:
            self._checked_s = time.monotonic()
            self._workspace.photos.retry()
            self._tally()
            if identity_of(session.camera) != session.identity:
                _log.info("The lens or its settings changed.")
                self.session = None
        return self.session is session

    def _tally(self) -> None:
        """Add what the back end and the `Focuser` have counted, each of which starts from zero."""
        counters = self._board.counters
        if self.session:
            counters.dropped_frames += self.session.focuser.bad_frames
            self.session.focuser.bad_frames = 0
        for name, total in getattr(self._camera, "counters", {}).items():
            added = total - self._camera_totals.get(name, 0)
            setattr(counters, name, getattr(counters, name) + added)
            self._camera_totals[name] = total

    def _serve(self, job: Job) -> None:
        self._board.update(activity=job.request.command)
        try:
            job.answer(self._tasks.serve(job))
        except AutofocusError as error:
            if stops_frames(error):
                raise
            _log.warning("%s failed. %s", job.request.command, error)
            job.fail(error)
        finally:
            self._needed_s = time.monotonic()
            self.hold_still()
        self._jobs.finish()

    def _fill_time(self, session: Session) -> None:
        activity = self._wanted_activity()
        self._board.update(activity=activity)

        def is_over() -> bool:
            return (
                self._await_frame()
                or self._wanted_activity() != activity
                or not self._is_same_equipment(session)
                or (activity == "following" and session.aim is not None)
            )

        if activity == "measuring":
            self._measurer.measure(is_over)
        elif activity == "following":
            session.follow(is_over)
        elif activity == "watching":
            session.watch(is_over)
        else:
            self._rest(session, is_over)

    def _wanted_activity(self) -> str:
        now, now_s = self._board.now, time.monotonic()
        may_move = now.mode != "manual" and now.pause_state != "paused"
        following = may_move and now.mode == "continuous"
        if following or self._workspace.events.has_viewers:
            self._needed_s = now_s
        awake = now_s <= self._needed_s + self._workspace.settings.rest_after_s
        if may_move and self._measurer.is_due(awake):
            return "measuring"
        return "following" if following else "watching" if awake else "resting"

    def _await_frame(self) -> bool:
        """Hold the loop to its frame rate. Returns whether a job has come instead."""
        period_s, now_s = 1 / self._workspace.settings.max_fps, time.monotonic()
        due_s = self._frame_due_s
        self._frame_due_s = min(max(due_s, now_s - period_s), now_s + period_s) + period_s
        return self._jobs.wait(due_s - now_s)

    def _rest(self, session: Session, is_over: Callable[[], bool]) -> None:
        _log.info("Live View rests until it is needed.")
        if rest := getattr(session.camera, "rest", None):
            rest()
        while not is_over():
            self._jobs.wait(_RESTING_POLL_S)
