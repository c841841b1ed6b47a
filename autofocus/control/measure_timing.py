"""How long frames lag the lens, how often they come, and how fast the motor runs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from autofocus.control.measure_rig import LONGEST_LAG_S, Rig
from autofocus.control.routine import Moved, Routine, Seen, look
from autofocus.control.ruler import SIGNIFICANT, Noise, signature

# Moves of different lengths end at different points between two frames.
_TO_AND_FRO_MOVES = (1, -1.2, 1.4, -1.6, 1.8, -1.3)
_ONE_WAY_MOVES = (-1.1, -1.2, -1.3, -1.4)
_PATIENT_TRIALS = 2
_MOST_LOOKS = 60  # bounds the wait on a camera that answers at once
MARGIN_S = 0.025
"""More than a measured latency can fall short by."""


class _Trial(NamedTuple):
    """Seconds after a move: of the last frame that lagged it, and of the first that did not."""

    stale_s: float
    current_s: float


def measure_latency(
    rig: Rig, noise: Noise, step: int, longest: int, one_way: bool
) -> Routine[tuple[float, int] | None]:
    """Seconds from the end of a move to a frame that shows it, and a move that shows well.

    Moves grow from `step` to `longest` until one shows. None if none does. They go to and fro, or
    if `one_way` only nearer, which needs more room but spends no time in the backlash.
    """
    step = min(step, longest)
    while True:
        if not one_way:
            yield from rig.move(step)
            yield from rig.mark(LONGEST_LAG_S)
        if first := (yield from _time_move(rig, noise, -step, LONGEST_LAG_S)):
            break
        if step == longest:
            return None
        step = min(2 * step, longest)
    trials = [first]
    for times in _ONE_WAY_MOVES if one_way else _TO_AND_FRO_MOVES:
        steps = round(np.clip(times * step, -longest, longest))
        latest_s = max(trial.current_s for trial in trials) + MARGIN_S
        bound_s = LONGEST_LAG_S if len(trials) < _PATIENT_TRIALS else min(latest_s, LONGEST_LAG_S)
        if trial := (yield from _time_move(rig, noise, steps, bound_s)):
            trials.append(trial)
    # A trial is late by up to a frame, and early by however long the body took to say "done".
    # A busy machine makes some far later or earlier than that, so no one trial has much say.
    typical_s = float(np.median([trial.current_s for trial in trials]))
    stalest_s = max(trial.stale_s for trial in trials)
    return min(max(typical_s, min(stalest_s, typical_s + MARGIN_S / 2)), LONGEST_LAG_S), step


def _time_move(rig: Rig, noise: Noise, steps: int, bound_s: float) -> Routine[_Trial | None]:
    """When the picture settled, given that it must by `bound_s`. None if it hardly changed."""
    before = yield from look(0.0)
    moved = yield from rig.move(steps)
    ended_s = before.time_s + moved.seconds
    delays, signatures = [0.0], [signature(before.pixels)]
    for _ in range(_MOST_LOOKS):
        seen = yield from look(0.0)
        if not np.array_equal(seen.pixels, before.pixels):
            delays.append(max(seen.time_s - ended_s, 0.0))
            signatures.append(signature(seen.pixels))
        if seen.time_s - ended_s >= bound_s:
            break
        before = seen
    distances = np.array([noise.distance(each, signatures[-1]) for each in signatures])
    if distances[0] < 2 * SIGNIFICANT:
        return None
    settled = int(np.argmax(distances < SIGNIFICANT / 2))
    # The last of a slow move is too slight to see, and the picture seems to settle that early.
    # The share of the move that the last stale frame lacks tells when it really did.
    stale_s, current_s = delays[settled - 1], delays[settled]
    ramp_s = stale_s + moved.seconds * float(distances[settled - 1] / distances[0])
    unseen_s = min(moved.seconds * SIGNIFICANT / 2 / float(distances[0]), 2 * MARGIN_S)
    return _Trial(stale_s, min(max(ramp_s, current_s), current_s + unseen_s))


def frame_rate_hz(frames: Sequence[Seen]) -> float | None:
    """From successive frames that differ. The first may have been waiting, so it is left out."""
    intervals = np.diff([seen.time_s for seen in frames[1:]])
    return 1 / float(np.median(intervals)) if intervals.any() and intervals.all() else None


def steps_per_second(moves: Sequence[Moved]) -> float | None:
    """The slope of steps against time, which leaves out what every command costs."""
    whole = [move for move in moves if not (move.hit_stop or move.too_small)]
    steps = np.array([abs(move.steps) for move in whole])
    seconds = np.array([move.seconds for move in whole])
    if len(set(steps)) < 2:
        return None
    seconds_per_step = float(np.polyfit(steps, seconds, 1)[0])
    # Under a millisecond for the longest move, nothing mechanical was timed.
    return 1 / seconds_per_step if seconds_per_step * steps.max() > 1e-3 else None
