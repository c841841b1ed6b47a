"""One camera with one lens: its profile, its `Focuser`, and the runs made on it."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from autofocus.camera.protocol import Identity, OpenCamera, identity_of
from autofocus.control.continuous import ContinuousFocus
from autofocus.control.routine import Interrupted, Routine, look
from autofocus.errors import AutofocusError, BadFrame, BadProfile
from autofocus.estimation.estimator import Estimator
from autofocus.focuser import Focuser, FocusResult
from autofocus.profile.store import profile_for
from autofocus.region import Region, Subject, as_subject
from autofocus.service.events import EventHub
from autofocus.service.focusing import DaemonFocuser
from autofocus.service.jobs import Job, JobQueue
from autofocus.service.photos import PhotoStore
from autofocus.service.replies import Message, explain, focus_reply
from autofocus.service.requests import subject_to_wire
from autofocus.service.settings import Settings
from autofocus.service.state import StateBoard
from autofocus.service.telemetry import Telemetry

_Result = TypeVar("_Result")
_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Workspace:
    """What outlives any one camera."""

    settings: Settings
    estimator: Estimator | None
    """The one that the settings name, if they do."""
    events: EventHub
    board: StateBoard
    jobs: JobQueue
    photos: PhotoStore


@dataclass(frozen=True, slots=True)
class Aim:
    """The subject has changed. Unless it is known to be `sharp`, it must be searched for."""

    sharp: Region | None = None


class Session:
    """Used by the camera's thread alone, but for the follower's `pause` and `resume`."""

    def __init__(
        self, camera: OpenCamera, workspace: Workspace, previous: "Session | None"
    ) -> None:
        self.camera, self.workspace = camera, workspace
        self._board, self._events = workspace.board, workspace.events
        self.identity = identity_of(camera)
        # Reading the profiles again would slow a camera's return.
        kept = (
            previous.focuser.estimator if previous and previous.identity == self.identity else None
        )
        estimator: Estimator = workspace.estimator or kept or _estimator_for(self.identity)
        self.focuser: Focuser = DaemonFocuser(camera, estimator, self._events, self.identity)
        self.focuser.observer = Telemetry(
            estimator,
            self._events,
            self._board,
            workspace.jobs,
            workspace.settings.reuse_estimate_s,
        )
        self.follower = ContinuousFocus(self.focuser, self.subject, self._show_follower)
        if self._board.now.pause_state != "running":
            self.follower.pause()
        self._logged_reason: str | None = None
        self.aim: Aim | None = Aim()
        """What the follower must be told when it next runs."""
        self._board.update(
            connected=True,
            camera=self.identity,
            profile=estimator.profile.name,
            lens_measured=self.focuser.lens_measured,
            state="idle",
            reason=None,
            problem=None,
            lens_problem=None,
        )
        _log.info("Using %s with the profile %s.", _name(self.identity), estimator.profile.name)
        folder = estimator.profile.folder
        self._events.publish("camera", {"profile": estimator.profile.name, "folder": folder})

    @property
    def subject(self) -> Subject:
        """What was last focused on, and what continuous mode follows."""
        return as_subject(self._board.now.region)

    @property
    def default_subject(self) -> Subject:
        """For a request that names none."""
        following = self._board.now.mode == "continuous"
        return self.subject if following else Region(*self.workspace.settings.region)

    def run(self, routine: Routine[_Result], job: Job) -> _Result:
        return self.focuser.run(routine, job.remaining_s, job.is_abandoned)

    def hand_over_lens(self) -> None:
        """The user is placing the lens, and continuous focus must not undo that."""
        if self._board.now.mode == "continuous":
            self.follower.pause()
        self.aim = Aim()
        self._board.update(state="idle", reason=None)

    def require_measurement(self, job: Job) -> None:
        if not self.focuser.lens_measured:
            self.measure(job.remaining_s, job.is_abandoned)

    def focus(
        self, subject: Subject, timeout: float, precise: bool, cancelled: Callable[[], bool]
    ) -> FocusResult:
        wire = subject_to_wire(subject)
        self._board.update(state="scanning", reason=None, region=wire)
        deadline_s = self.focuser.clock.now() + timeout
        self._announce("focus", region=wire, precise=precise, deadline_s=deadline_s)
        try:
            result = self.focuser.focus(subject, timeout, precise=precise, cancelled=cancelled)
        except AutofocusError as error:
            self._events.publish("run_ended", {"kind": "focus", "reason": error.code})
            self._board.update(state="failed", reason=error.code)
            raise
        follows_at_once = self._board.now.pause_state == "running"
        self.aim = Aim(result.region if result.focused and follows_at_once else None)
        self._conclude(result)
        return result

    def follow(self, until: Callable[[], bool]) -> None:
        """Focus continuously until told to stop."""
        aim, self.aim = self.aim, None
        if aim:
            self.follower.aim(self.subject, aim.sharp)
        sharp = subject_to_wire(aim.sharp) if aim and aim.sharp else None
        self._announce("continuous", region=self._board.now.region, aimed=bool(aim), sharp=sharp)
        if not aim:
            self._show_follower()
        reason = "cancelled"
        try:
            self.focuser.run(self.follower.follow(), math.inf, until)
        except AutofocusError as error:
            reason = error.code
            self._board.update(state="failed", reason=reason)
            raise
        finally:
            self._events.publish("run_ended", {"kind": "continuous", "reason": reason})

    def watch(self, until: Callable[[], bool]) -> None:
        """Take frames, for the listeners' sake, until told to stop."""
        try:
            self.focuser.run(_look_for_ever(), math.inf, until)
        except Interrupted as interruption:
            if interruption.reason == BadFrame.code:
                raise BadFrame(explain(BadFrame.code)) from None

    def measure(self, timeout: float, cancelled: Callable[[], bool], unasked: bool = False) -> None:
        """Raises `Interrupted` if it was cut short."""
        try:
            self.focuser.measure_lens(timeout, cancelled, unasked=unasked)
        except OSError as error:
            _log.warning("The lens's measurement is in use, but could not be stored: %s", error)
        self.aim = Aim()
        self._board.update(lens_measured=self.focuser.lens_measured, lens_problem=None)
        _log.info("Measured the lens: %s.", self.focuser.odometer.motor)

    def _announce(self, kind: str, **details: object) -> None:
        if self._events.wants("run_started"):
            knowledge = self.focuser.knowledge()
            self._events.publish("run_started", {"kind": kind, **details, "knowledge": knowledge})

    def _conclude(self, result: FocusResult) -> None:
        outcome = describe_result(result)
        self._events.publish(
            "run_ended", {"kind": "focus", **outcome, "decisions": result.decisions}
        )
        if result.reason == "cancelled":
            self._board.update(state="idle")
        else:
            self._board.update(
                state="focused" if result.focused else "failed", reason=result.reason
            )
        _log.info(
            "%s. Moves: %d, frames: %d, seconds: %.2f.",
            "Focused" if result.focused else f"Not focused ({result.reason})",
            *(result.moves, result.frames, result.seconds),
        )

    def _show_follower(self) -> None:
        if self._board.now.mode == "continuous":
            follower = self.follower
            self._log_change_of_outcome(follower)
            self._board.update(
                state=follower.state, reason=follower.reason, pause_state=follower.pause_state
            )

    def _log_change_of_outcome(self, follower: ContinuousFocus) -> None:
        """Searches come all day, so only a new kind of ending is worth a line."""
        if follower.state in ("focused", "failed") and follower.reason != self._logged_reason:
            self._logged_reason = follower.reason
            _log.info("Continuous focus: %s", explain(follower.reason) or "in focus again.")


def describe_result(result: FocusResult) -> Message:
    reply = focus_reply(result.reason, result.moves, result.frames, result.seconds)
    message = result.detail or reply["message"]
    return {**reply, "message": message, "region": subject_to_wire(result.region)}


def _estimator_for(identity: Identity | None) -> Estimator:
    if identity:
        name = profile_for(
            identity.body, identity.lens, identity.focal_length_mm, identity.f_number
        )
        try:
            return Estimator.load(name)
        except BadProfile as error:
            _log.warning("Falling back on the generic profile. %s", error)
    return Estimator.load("generic")


def _name(identity: Identity | None) -> str:
    return f"{identity.body!r} and the lens {identity.lens!r}" if identity else "the camera"


def _look_for_ever() -> Routine[None]:
    while True:
        yield from look()
