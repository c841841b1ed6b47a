"""How long looks and moves have taken, to tell whether another fits before a deadline."""

from dataclasses import dataclass
from math import inf

from autofocus.control.routine import Moved, Routine, Seen, drive, look
from autofocus.control.sight import shrunk


@dataclass
class Pace:
    """Keeps the slowest of each, from the times that the answers carry."""

    deadline_s: float = inf
    longest_px: float = inf
    """Frames with a longer side are shrunk."""
    _look_s: float = 0.0
    _seconds_per_step: float = 0.0
    _seen_at_s: float = -inf
    _still_since_s: float = inf

    def look(self) -> Routine[Seen]:
        seen = yield from look()
        self._look_s = max(self._look_s, seen.time_s - self._still_since_s)
        self._seen_at_s = self._still_since_s = seen.time_s
        return shrunk(seen, self.longest_px)

    def drive(self, steps: int, span: float) -> Routine[Moved]:
        moved = yield from drive(steps)
        self._still_since_s += moved.seconds
        # A short move's time is mostly overhead, which would overstate a long one's.
        long_steps = max(abs(moved.steps), span / 10)
        self._seconds_per_step = max(self._seconds_per_step, moved.seconds / long_steps)
        return moved

    def allows(self, steps: float) -> bool:
        """Whether a move, a look and a retreat, of this many steps in all, would end in time."""
        needed_s = 1.5 * self._look_s + steps * self._seconds_per_step
        return self._seen_at_s + needed_s <= self.deadline_s
