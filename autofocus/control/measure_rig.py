"""Moving and watching a lens of which nothing is known, and finding the way back."""

from dataclasses import dataclass, field
from math import inf

import numpy as np

from autofocus.control.motor import NEAR
from autofocus.control.routine import Moved, Routine, Seen, drive, look
from autofocus.control.ruler import Mark, Noise, signature
from autofocus.errors import AutofocusError

LONGEST_MOVE = 30_000  # a Nikon takes at most 32,767 steps in one command
LONGEST_TRAVEL = 300_000
LONGEST_LAG_S = 0.4

_FIRST_PROBE = 32
_STILL_FRAMES = 8
_SLOW_MOVE_S = 0.25


class MeasurementFailed(AutofocusError):
    """The lens could not be measured. `code` says why."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def lens_stands_still() -> MeasurementFailed:
    return MeasurementFailed(
        "drive_fault",
        "The picture does not change when the lens is driven. Switch body and lens to AF, "
        "and point the camera at something textured.",
    )


def _no_stop() -> MeasurementFailed:
    return MeasurementFailed(
        "drive_fault",
        f"The lens met no stop in {LONGEST_TRAVEL} steps. Switch body and lens to AF. "
        "A camera of your own must raise EndStop at each end of the travel.",
    )


@dataclass
class Rig:
    """Counts the steps commanded, and keeps what each move cost."""

    steps: int = 0
    wait_s: float | None = None
    """How long to wait for a current frame, once that is measured."""
    moves: list[Moved] = field(default_factory=list)
    mirrored: bool = False
    """Whether near and far have changed places, for everything that moves the lens through this."""

    @property
    def reports_refusals(self) -> bool:
        return any(move.too_small for move in self.moves)

    @property
    def is_slow(self) -> bool:
        """Whether the moves so far show a motor that takes seconds from stop to stop."""
        return any(move.seconds > _SLOW_MOVE_S for move in self.moves)

    def move(self, steps: int) -> Routine[Moved]:
        if not steps:
            return Moved(0)
        moved = yield from drive(-steps if self.mirrored else steps)
        self.moves.append(moved)
        if not moved.too_small:
            self.steps += steps
        return moved

    def move_to(self, steps: float) -> Routine[Moved]:
        return self.move(round(steps - self.steps))

    def mark(self, wait_s: float | None = None) -> Routine[Mark]:
        seen = yield from look(self.wait_s if wait_s is None else wait_s)
        return Mark(self.steps, signature(seen.pixels))

    def hold_still(self) -> Routine[list[Seen]]:
        """Successive frames that differ. A camera with no noise gives only one."""
        frames = [(yield from look(self.wait_s))]
        for _ in range(3 * _STILL_FRAMES):
            seen = yield from look(self.wait_s)
            if not np.array_equal(seen.pixels, frames[-1].pixels):
                frames.append(seen)
            if len(frames) == _STILL_FRAMES:
                break
        return frames

    def run_to_stop(
        self, direction: int, step: int, growth: float = 0.5, most_s: float = inf
    ) -> Routine[int]:
        """Drives until a stop, and returns how many steps that took, to within half a move.

        Moves start at `step`, and grow to that share of the distance covered. It ends short of the
        stop once the motor has run for `most_s`.
        """
        total, seconds = 0, 0.0
        while total < LONGEST_TRAVEL:
            if seconds > most_s:
                return total
            step = min(step, LONGEST_MOVE)
            moved = yield from self.move(direction * step)
            if moved.hit_stop:
                return total + step // 2
            seconds += moved.seconds
            total += 0 if moved.too_small else step
            if moved.too_small and step == LONGEST_MOVE:
                raise lens_stands_still()
            step = max(2 * step if moved.too_small else step, int(total * growth))
        raise _no_stop()


class Excursion:
    """A trip to the near stop that remembers how far that was from where the lens stood.

    The gears are measured last, about the subject's focus, which for a slow lens had better lie on
    the way home. So one that finds itself heading for the subject mirrors the rig and turns round.
    """

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._probes: list[int] = []
        self._touched_stop = False
        self.stride = _FIRST_PROBE
        """The last probe: if the picture changed, a step that the motor is known to take."""
        self.reach = 0
        """Steps commanded up to the stop, or so far."""
        self.doubt = 0
        """How far `reach` may be out, backlash aside."""

    def go_out(self, start: Mark, noise: Noise) -> Routine[None]:
        marks = [start]
        while not self._touched_stop and not noise.differ(start.signature, marks[-1].signature):
            if self._probes and self.stride == LONGEST_MOVE:
                raise lens_stands_still()
            self.stride = min(_FIRST_PROBE << len(self._probes), LONGEST_MOVE)
            self._probes.append(self.stride)
            marks.append((yield from self._advance(self.stride)))
        step, may_turn = self.stride, True
        while not self._touched_stop:
            if self.reach > LONGEST_TRAVEL:
                raise _no_stop()
            if may_turn and self._rig.is_slow:
                may_turn = False
                if noise.is_sharper(marks[-1].signature, start.signature):
                    self._rig.mirrored, self.reach = True, -self.reach
            step = min(max(step, self.reach // 4), LONGEST_MOVE)
            marks.append((yield from self._advance(step)))
        self._discount_last_move(marks, noise)

    def come_back(self) -> Routine[None]:
        """By dead reckoning alone, so it is quick and can follow an interruption."""
        if self._touched_stop:
            yield from self._rig.run_to_stop(NEAR, LONGEST_MOVE)
        remaining = self.reach
        # A motor that ignored the small probes on the way out ignores them again.
        for probe in self._probes[:-1]:
            if probe <= remaining and not (yield from self._rig.move(probe)).too_small:
                remaining -= probe
        yield from self._rig.move(remaining)

    def _advance(self, step: int) -> Routine[Mark]:
        moved = yield from self._rig.move(NEAR * step)
        # Some bodies report a stop as a step too small, which a larger step cannot be.
        self._touched_stop = moved.hit_stop or (moved.too_small and step < self.reach)
        if self._touched_stop:
            self.reach += step // 2
            self.doubt = step
        elif not moved.too_small:
            self.reach += step
        return (yield from self._rig.mark())

    def _discount_last_move(self, marks: list[Mark], noise: Noise) -> None:
        """Judges how much of the last move was made by how much it changed the picture."""
        *earlier, before, after = marks
        made = 0.5 if noise.differ(before.signature, after.signature) else 0.0
        if earlier and noise.differ(earlier[-1].signature, before.signature):
            change_per_step = noise.distance(earlier[-1].signature, before.signature) / (
                max(earlier[-1].steps - before.steps, 1)
            )
            change = noise.distance(before.signature, after.signature)
            made = min(change / change_per_step / self.doubt, 1.0)
        self.reach += round(made * self.doubt) - self.doubt // 2
