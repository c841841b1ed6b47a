"""What the daemon answers, and its failures in plain words."""

from typing import Any

from autofocus.errors import AutofocusError, BadInput, CameraError

Message = dict[str, Any]


class Busy(AutofocusError):
    """Too many requests are waiting for the camera."""

    code = "busy"


class TimedOut(AutofocusError):
    code = "timeout"


class Cancelled(AutofocusError):
    code = "cancelled"


class WrongMode(BadInput):
    code = "wrong_mode"


class InternalError(AutofocusError):
    """A fault in autofocus itself. The log has the traceback."""

    code = "internal_error"


_ADVICE = {
    "low_contrast": "The region has too little detail. Aim at an edge or texture, or add light.",
    "out_of_range": "The subject is beyond the lens's range. If it is close, move the camera back.",
    "timeout": "The time ran out before the frames confirmed focus. Try again, or allow longer.",
    "drive_fault": (
        "The lens does not move. Set both the lens's switch and the body's focus selector to "
        "autofocus, and check that the lens has a motor that this body can drive."
    ),
    "bad_frame": "The camera sends frames that cannot be read. Check the cable, then try again.",
    "manual_focus": "The lens or the body is set to manual focus. Switch both to autofocus.",
    "not_confirmed": "No position proved sharp. Steady the camera, or aim at a single depth.",
    "cancelled": "The run was cancelled.",
}


def explain(reason: str | None) -> str | None:
    """The cause and cure of a focus run's `reason`."""
    if reason is None:
        return None
    return _ADVICE.get(reason, f"Focus was not confirmed ({reason}). Try again.")


def stops_frames(error: AutofocusError) -> bool:
    """Whether the camera is out of action, or has only refused one move or shot."""
    return isinstance(error, CameraError) and error.exit_status == CameraError.exit_status


def describe(error: AutofocusError) -> Message:
    return {"code": error.code, "message": str(error), "exit_status": error.exit_status}


def refusal(error: AutofocusError) -> Message:
    return {"ok": False, "error": describe(error)}


def focus_reply(reason: str | None, moves: int, frames: int, seconds: float) -> Message:
    return {
        "ok": True,
        "focused": reason is None,
        "reason": reason,
        "moves": moves,
        "frames": frames,
        "seconds": round(seconds, 4),
        "message": explain(reason),
    }
