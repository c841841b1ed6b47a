"""Taking photographs: one after focusing, or a focus stack."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from autofocus.camera.nikon.errors import CaptureFailed
from autofocus.camera.protocol import Shutter
from autofocus.control.routine import Interrupted, Routine, look
from autofocus.control.stack import StackRun, plan_stack
from autofocus.errors import BadInput
from autofocus.region import Region, Subject, as_region
from autofocus.service.jobs import Job
from autofocus.service.replies import Message
from autofocus.service.requests import Capture, Stack
from autofocus.service.session import Aim, Session, describe_result

_CHECK_FRAMES = 3
_DRIFT_PX = 0.25
"""Blur that may build up, beyond what was seen just after focusing, before focus is redone."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Reference:
    """How a subject looked when focus was last confirmed."""

    subject: Subject
    region: Region
    blur_px: float
    moves: int


class Photographer:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._photos, self._board = session.workspace.photos, session.workspace.board
        self._reference: _Reference | None = None

    def capture(self, request: Capture, job: Job) -> Message:
        shutter = self._shutter()
        self._photos.check_room()
        focus = self._focus_for(request, job)
        files: list[Path] = []
        if focus is None or focus["focused"] or request.shoot_unfocused:
            files = self._shoot(shutter, self._photos.folder, request.name, job)
        return {"ok": True, "shot": bool(files), "files": list(map(str, files)), "focus": focus}

    def stack(self, request: Stack, job: Job) -> Message:
        shutter, session = self._shutter(), self._session
        self._photos.check_room()
        session.hand_over_lens()
        session.require_measurement(job)
        plan = session.run(plan_stack(session.focuser, as_region(request.region)), job)
        self._photos.check_room(shots=len(plan.positions))
        folder, run = self._photos.new_folder(request.name), StackRun(session.focuser, plan)
        _log.info("Shooting a stack of %d in %s.", len(plan.positions), folder)
        files: list[Path] = []
        for _ in plan.positions:
            session.run(run.advance(), job)
            self._photos.check_room()
            files += self._shoot(shutter, folder, request.name, job)
        return {
            "ok": True,
            "folder": str(folder),
            "files": list(map(str, files)),
            "positions": list(map(int, plan.positions)),
            "regions": int(plan.regions),
            "covered": int(plan.covered),
        }

    def _shutter(self) -> Shutter:
        if not isinstance(self._session.camera, Shutter):
            raise BadInput("This camera has no shutter. Use a real body, `sim` or `virtual`.")
        return self._session.camera

    def _shoot(self, shutter: Shutter, folder: Path, name: str, job: Job) -> list[Path]:
        if job.is_abandoned():
            raise Interrupted("cancelled")
        self._session.aim = Aim()  # the subject may move while Live View is off
        if not (photographs := shutter.capture()):
            raise CaptureFailed("The camera gave no picture. Look for it on the card.")
        files = self._photos.save(photographs, folder, name)
        self._board.counters.photos += 1
        self._session.workspace.events.publish("photo", {"files": list(map(str, files))})
        return files

    def _focus_for(self, request: Capture, job: Job) -> Message | None:
        """The focus run's outcome, or `None` if there was no call for one."""
        now, subject = self._board.now, request.subject(self._session.default_subject)
        if request.focus == "never" or now.mode == "manual" or now.pause_state == "paused":
            return None
        if request.focus == "if_needed" and self._still_holds(subject, job):
            return None
        timeout = min(request.focus_timeout, job.remaining_s)
        result = self._session.focus(subject, timeout, request.precise, job.is_abandoned)
        self._reference = None
        if request.focus == "if_needed" and result.focused:
            blur_px = self._session.run(self._blur_px(result.region), job)
            if blur_px is not None:
                moves = self._board.counters.moves
                self._reference = _Reference(subject, result.region, blur_px, moves)
        return describe_result(result)

    def _still_holds(self, subject: Subject, job: Job) -> bool:
        known = self._reference
        if not known or (known.subject, known.moves) != (subject, self._board.counters.moves):
            return False
        blur_px = self._session.run(self._blur_px(known.region), job)
        return blur_px is not None and blur_px <= known.blur_px + _DRIFT_PX

    def _blur_px(self, region: Region) -> Routine[float | None]:
        """The region's blur over a few frames, or `None` if it has too little detail to tell."""
        estimates = []
        for _ in range(_CHECK_FRAMES):
            seen = yield from look()
            estimates.append(self._session.focuser.estimator.estimate(seen.pixels, [region]))
        blurs = [estimate.blur[0] for estimate in estimates if estimate.usable[0]]
        return float(np.median(blurs)) if blurs else None
