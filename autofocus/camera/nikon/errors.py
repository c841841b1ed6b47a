"""How a tethered body fails. After a `NoCamera`, close the camera and open it again."""

from autofocus.errors import CameraError, NoCamera

POWER_CYCLE = "If this goes on, turn the camera off and on."


class LinkLost(NoCamera):
    """The cable came out, the body fell silent, or libgphoto2 hung or crashed."""


class Stalled(NoCamera):
    """The body answers, but restarting Live View has not brought new frames."""

    code = "stalled"


class CameraHeld(NoCamera):
    """Another program has the camera open."""

    code = "camera_held"


class CameraInUse(CameraError):
    """Another autofocus process has the camera open."""

    code = "camera_in_use"


class UnsupportedCamera(CameraError):
    """The body lacks something that focusing needs."""

    code = "unsupported_camera"


class CameraBusy(CameraError):
    """The body will not take a command just now."""

    code = "camera_busy"


class LiveViewRefused(CameraError):
    """The body says why Live View cannot run."""

    code = "live_view_refused"


class TooHot(LiveViewRefused):
    code = "too_hot"


class ManualFocus(CameraError):
    """The lens or the body is switched to manual focus, which blocks the drive."""

    code = "manual_focus"
    exit_status = 1


class CaptureFailed(CameraError):
    code = "capture_failed"
    exit_status = 1
