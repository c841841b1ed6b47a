"""Failures that a user can act on. Each message gives the cause and the cure."""


class AutofocusError(Exception):
    """Carries a stable `code` for programs and an `exit_status` for commands."""

    code = "error"
    exit_status = 1


class BadInput(AutofocusError, ValueError):
    """An argument, request or file that cannot be used as it is."""

    code = "bad_request"
    exit_status = 2


class BadProfile(BadInput):
    """A profile that is missing, invalid, or out of step with its filters."""

    code = "bad_profile"


class BadFrame(BadInput):
    """A frame that is empty, cut short or not a picture."""

    code = "bad_frame"


class NoDaemon(AutofocusError):
    """Nothing answered at the daemon's address."""

    code = "no_daemon"
    exit_status = 3


class CameraError(AutofocusError):
    """The camera cannot do what was asked of it."""

    code = "camera_error"
    exit_status = 3


class NoCamera(CameraError):
    """No camera is attached, or the link to it was lost."""

    code = "no_camera"


class DriveFault(CameraError):
    """The body refused to drive the lens, which did not move."""

    code = "drive_fault"
    exit_status = 1


class StepTooSmall(DriveFault):
    """The body refused a move as below the motor's smallest step."""


class EndStop(AutofocusError):
    """The lens ran into a stop, having made none, some or all of the move."""

    code = "end_stop"
