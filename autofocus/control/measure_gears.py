"""The motor's smallest step, its travel and its backlash, read from the picture."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from autofocus.control.measure_rig import MeasurementFailed, Rig
from autofocus.control.motor import FAR, NEAR
from autofocus.control.routine import Routine, look
from autofocus.control.ruler import Mark, Noise, Ruler

_ROUND_STEPS = (
    *(1, 2, 3, 4, 5, 6, 8),
    *(step * scale for scale in (1, 10, 100) for step in (10, 12, 15, 20, 25, 30, 40, 50, 60, 80)),
)
_MOST_REPEATS = 12
_MOST_TREAD_MOVES = 100
_MARKS_A_PASS = 4


def scene_changed() -> MeasurementFailed:
    return MeasurementFailed(
        "scene_changed",
        "The scene changed while the lens was being measured. Keep the camera, the subject and "
        "the light steady for 20 seconds, and try again.",
    )


def measure_min_step(rig: Rig, noise: Noise, visible: int) -> Routine[int]:
    """The smallest round step that moves the lens, given a move of `visible` steps that shows."""
    candidates = [step for step in _ROUND_STEPS if step < visible] + [visible]
    site, lead_in = rig.steps, 0
    yield from rig.move(1)  # shows whether this camera says so when it refuses a step
    if not rig.reports_refusals:
        lead_in = yield from _take_up_backlash(rig, noise, visible)
    low, high = 0, len(candidates) - 1
    while low < high:
        middle = (low + high) // 2
        if rig.steps > site + lead_in + visible:
            yield from rig.move_to(site)
            yield from rig.move(lead_in)
        if (yield from _moves_lens(rig, noise, candidates[middle], visible)):
            high = middle
        else:
            low = middle + 1
    yield from rig.move_to(site)
    return candidates[high]


def _take_up_backlash(rig: Rig, noise: Noise, visible: int) -> Routine[int]:
    """Goes farther until the picture follows, and returns how many steps that took."""
    before = yield from rig.mark()
    for _ in range(_MOST_REPEATS):
        yield from rig.move(visible)
        if noise.differ(before.signature, (yield from rig.mark()).signature):
            break
    return round(rig.steps - before.steps)


def _moves_lens(rig: Rig, noise: Noise, step: int, visible: int) -> Routine[bool]:
    if rig.reports_refusals:
        return not (yield from rig.move(step)).too_small
    # Some cameras drop a small step without a word. One step may not show, so several are made.
    before = yield from rig.mark()
    for _ in range(min(ceil(visible / step), _MOST_REPEATS)):
        if (yield from rig.move(step)).too_small:
            return False
    return noise.differ(before.signature, (yield from rig.mark()).signature)


def measure_tread(rig: Rig, span: int) -> Routine[int | None]:
    """Steps from one picture to the next, if they come in jumps as those of a recorded sweep do.

    Only for a camera without noise, where any change is a move.
    """
    step = max(span // (3 * _MOST_TREAD_MOVES), 1)
    edges: list[int] = []
    before = yield from look(rig.wait_s)
    for _ in range(_MOST_TREAD_MOVES):
        moved = yield from rig.move(step)
        if moved.hit_stop or moved.too_small or len(edges) == 4:
            break
        seen = yield from look(rig.wait_s)
        if not np.array_equal(seen.pixels, before.pixels):
            edges.append(rig.steps)
        before = seen
    tread = float(np.mean(np.diff(edges))) if len(edges) > 1 else 0.0
    if tread < 2 * step:
        return None
    return min(_ROUND_STEPS, key=lambda candidate: abs(candidate - tread))


class Hysteresis:
    """Where the lens is on the ruler after a move in each direction.

    The ruler counts steps from the near stop, and so reads one backlash high. Starting at the far
    stop with the rig's count at 0, the lens reads `offset[direction] + rig.steps`.
    """

    def __init__(self, rig: Rig, ruler: Ruler, min_step: int) -> None:
        self._rig = rig
        self._ruler = ruler
        self._min_step = min_step
        self._spacing = ruler.spacing
        self._offset = dict.fromkeys((NEAR, FAR), float(ruler.steps[-1]))

    @property
    def backlash(self) -> int:
        return max(round(self._offset[NEAR] - self._offset[FAR]), 0)

    @property
    def travel(self) -> int:
        return round(self._offset[FAR]) - self.backlash

    @property
    def position(self) -> float:
        """From the near stop, after `measure`."""
        return self._offset[FAR] + self._rig.steps - self.backlash

    def measure(self) -> Routine[None]:
        targets = self._about(self._ruler.finest_inside())
        yield from self._pass(NEAR, targets, -self._spacing, 0.35 * self._ruler.steps[-1])
        yield from self._pass(FAR, targets, -self._spacing, 2 * self._spacing)
        rough = self.backlash
        yield from self._refine()
        # A subject that shifts in depth between two passes looks just like backlash.
        if abs(self.backlash - rough) > max(1.5 * self._min_step, self._spacing / 9, rough / 5):
            raise scene_changed()

    def _refine(self) -> Routine[None]:
        """Visits the same spots from both sides, so that the ruler's own errors cancel."""
        least, most = self.backlash + 2 * self._spacing, self._ruler.steps[-1] - 3 * self._spacing
        if least + self._spacing <= most:
            targets = self._about(self._ruler.finest(least, most))
            for direction in (NEAR, FAR):
                yield from self._pass(direction, targets, -self._spacing / 2, self._spacing / 2)

    def _about(self, stretch: float) -> list[int]:
        """A few readings about the stretch of the ruler that begins here."""
        readings = stretch + self._spacing * np.linspace(-0.5, 1.5, _MARKS_A_PASS)
        multiples = readings / self._min_step
        return sorted({round(multiple) * self._min_step for multiple in multiples})

    def _pass(
        self, direction: int, targets: Sequence[int], below: float, above: float
    ) -> Routine[None]:
        offset = round(self._offset[direction])
        marks: list[Mark] = []
        # The first target must be reached in this direction too, with the backlash taken up.
        lead_in = max(self._spacing / 2, self._min_step)
        ahead = direction * (targets[::direction][0] - offset - self._rig.steps)
        if ahead < self.backlash + lead_in:
            yield from self._rig.move(-direction * round(self.backlash + lead_in - ahead))
        for target in targets[::direction]:
            if (yield from self._rig.move_to(target - offset)).hit_stop:
                raise scene_changed()
            marks.append((yield from self._rig.mark()))
        self._offset[direction], misfit = self._ruler.align(marks, offset + below, offset + above)
        passed = (self._ruler.steps[1:] >= targets[0]) & (self._ruler.steps[:-1] <= targets[-1])
        if misfit > 3 + np.mean(self._ruler.changes[passed]) / 2:
            raise scene_changed()
