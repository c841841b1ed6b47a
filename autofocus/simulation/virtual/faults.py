"""Ways in which the virtual body can be made to misbehave."""

import math
from enum import StrEnum, auto


class Fault(StrEnum):
    UNPLUGGED = auto()
    """Drops the connection and refuses new ones. The next four set this when they strike."""
    UNPLUG_DURING_MOVE = auto()
    UNPLUG_DURING_FRAME = auto()
    RESET_DURING_FRAME = auto()
    UNPLUG_DURING_DOWNLOAD = auto()
    SILENT = auto()
    """Answers nothing until cleared."""
    STALL_DURING_FRAME = auto()
    """Sends half a frame, then sets `SILENT`."""
    HELD = auto()
    """Refuses the handshake, as when another program has the body."""

    NEVER_LIVE = auto()
    """Starts Live View but denies that it runs, so libgphoto2's call never returns."""
    LIVE_VIEW_ENDS = auto()
    """Ends Live View as a frame is asked for, so libgphoto2 restarts it unannounced."""
    BUSY_STARTING = auto()
    BUSY_ENDING = auto()
    REFUSES_ENDING = auto()
    """Refuses to end Live View when it is off, so libgphoto2's `exit` stops early."""
    TOO_HOT = auto()

    BUSY_FRAMES = auto()
    """Twenty in a row make libgphoto2 return an empty frame."""
    CUT_FRAMES = auto()
    CUT_AFTER_FF = auto()
    TORN_FRAMES = auto()
    STRAY_MARKER = auto()
    FROZEN = auto()

    MANUAL_FOCUS = auto()
    BUSY_DRIVE = auto()
    SLOW_DRIVE = auto()
    """Reports each move as under way for longer than libgphoto2 waits."""
    DEAD_DRIVE = auto()
    """Accepts moves and makes none."""
    ALWAYS_TOO_SMALL = auto()
    STOP_CALLED_TOO_SMALL = auto()
    REFUSES_AT_ONCE = auto()
    """Reports a stop or a small step from the command itself, which libgphoto2 cannot name."""
    INVALID_STATUS = auto()
    NO_DRIVE = auto()

    REFUSES_WRITES = auto()
    BUSY_SHUTTER = auto()


class Faults:
    def __init__(self) -> None:
        self._remaining: dict[Fault, float] = {}

    def __contains__(self, fault: Fault) -> bool:
        return self._remaining.get(fault, 0) > 0

    def inject(self, fault: Fault, times: int | None = None) -> None:
        self._remaining[fault] = math.inf if times is None else times

    def clear(self, fault: Fault | None = None) -> None:
        for each in [fault] if fault else list(self._remaining):
            self._remaining.pop(each, None)

    def strikes(self, fault: Fault) -> bool:
        """Whether it applies now, which uses up one of its times."""
        if fault not in self:
            return False
        self._remaining[fault] -= 1
        return True
