"""What each request does with the camera."""

from autofocus import lenses
from autofocus.camera.protocol import Identity
from autofocus.control.positions import find_position, recall_position
from autofocus.control.routine import Interrupted
from autofocus.errors import BadFrame, BadInput, CameraError, StepTooSmall
from autofocus.service import requests
from autofocus.service.jobs import Job
from autofocus.service.photos import CannotSave
from autofocus.service.replies import Cancelled, Message, TimedOut, WrongMode, explain
from autofocus.service.session import Session, describe_result
from autofocus.service.shooting import Photographer


class Tasks:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._board = session.workspace.board
        self._photographer = Photographer(session)

    def serve(self, job: Job) -> Message:
        request = job.request
        try:
            match request:
                case requests.Focus():
                    return self._focus(request, job)
                case requests.Drive():
                    return self._drive(request)
                case requests.Capture():
                    return self._photographer.capture(request, job)
                case requests.Stack():
                    return self._photographer.stack(request, job)
                case requests.Positions():
                    return self._positions(request, job)
        except OSError as error:
            raise CannotSave(
                f"Cannot write {error.filename}: {error.strerror}. Make room."
            ) from None
        except Interrupted as interruption:
            if job.cancelled:
                raise Cancelled(f"The {request.command} was cancelled.") from None
            if interruption.reason == BadFrame.code:
                raise CameraError(explain(BadFrame.code)) from None
            raise TimedOut(f"The {request.command} ran out of time. Allow longer.") from None

    def _focus(self, request: requests.Focus, job: Job) -> Message:
        if self._board.now.mode == "manual":
            raise WrongMode("The daemon is in manual mode. Run `autofocus mode single` first.")
        subject = request.subject(self._session.default_subject)
        return describe_result(
            self._session.focus(subject, job.remaining_s, request.precise, job.is_abandoned)
        )

    def _drive(self, request: requests.Drive) -> Message:
        self._session.hand_over_lens()
        moved = self._session.focuser.drive(request.steps)
        if moved.too_small:
            raise StepTooSmall(
                f"The motor cannot move as little as {request.steps} steps. Use more."
            )
        position = self._session.focuser.odometer.motor.position
        return {"ok": True, "steps": moved.steps, "hit_stop": moved.hit_stop, "position": position}

    def _positions(self, request: requests.Positions, job: Job) -> Message:
        identity, name = self._identity(), request.name
        odometer = self._session.focuser.odometer
        if request.action == "save":
            lenses.position_name(name)
            self._session.require_measurement(job)
            lenses.save_position(identity, name, self._session.run(find_position(odometer), job))
        elif request.action == "recall":
            steps = lenses.named_position(identity, name)
            self._session.hand_over_lens()
            self._session.require_measurement(job)
            self._session.run(recall_position(odometer, steps), job)
        elif request.action == "delete":
            lenses.delete_position(identity, name)
        return {"ok": True, "positions": lenses.load_positions(identity)}

    def _identity(self) -> Identity:
        if self._session.identity is None:
            raise BadInput("This camera cannot name its lens, so it cannot keep named positions.")
        return self._session.identity
