"""How long frames lag the lens, how often they come, and how fast the motor runs."""

from collections.abc import Sequence

import numpy as np

from autofocus.control.measure_rig import LONGEST_LAG_S, Rig, lens_stands_still
from autofocus.control.routine import Moved, Routine, Seen, look
from autofocus.control.ruler import Mark, Noise, signature

_TRIALS = 4
_MOST_LOOKS = 500  # bounds the wait on a clock that frames do not advance


def measure_latency(rig: Rig, noise: Noise, span: int) -> Routine[tuple[float | None, int]]:
    """Seconds from the end of a move to a frame that shows it, and a move that shows.

    Each trial is late by up to a frame, so the least of them is the closest safe wait.
    """
    step, near, far = yield from _visible_swing(rig, noise, span)
    change = noise.distance(near.signature, far.signature)
    delays = []
    for trial in range(_TRIALS):
        goal, steps = (near, -step) if trial % 2 else (far, step)
        began_s = (yield from look(0.0)).time_s
        ended_s = began_s + (yield from rig.move(steps)).seconds
        for _ in range(_MOST_LOOKS):
            seen = yield from look(0.0)
            now = signature(seen.pixels)
            if noise.distance(now, goal.signature) < change / 8 + 2:
                delays.append(max(seen.time_s - ended_s, 0.0))
                break
            if seen.time_s - ended_s > 2 * LONGEST_LAG_S:
                break
    return min(delays, default=None), step


def _visible_swing(rig: Rig, noise: Noise, span: int) -> Routine[tuple[int, Mark, Mark]]:
    """A move that outlasts the backlash, and the pictures at its two ends."""
    for share in (16, 8, 4, 2.5):
        step = round(span / share)
        yield from rig.move(step)
        far = yield from rig.mark(LONGEST_LAG_S)
        yield from rig.move(-step)
        near = yield from rig.mark(LONGEST_LAG_S)
        if noise.differ(near.signature, far.signature):
            return step, near, far
    raise lens_stands_still()


def frame_rate_hz(frames: Sequence[Seen]) -> float | None:
    """From successive frames that differ. The first may have been waiting, so it is left out."""
    intervals = np.diff([seen.time_s for seen in frames[1:]])
    return 1 / float(np.median(intervals)) if intervals.any() and intervals.all() else None


def steps_per_second(moves: Sequence[Moved]) -> float | None:
    """The slope of steps against time, which leaves out what every command costs."""
    whole = [move for move in moves if not (move.hit_stop or move.too_small)]
    steps = np.array([abs(move.steps) for move in whole])
    seconds = np.array([move.seconds for move in whole])
    seconds_per_step = float(np.polyfit(steps, seconds, 1)[0])
    # Under a millisecond for the longest move, nothing mechanical was timed.
    return 1 / seconds_per_step if seconds_per_step * steps.max() > 1e-3 else None
