"""Taking the last half pixel of blur from a subject that stands still.

One frame cannot show so little. Against a keyframe, though, squared blur is a parabola in the
lens's position, of a curvature that is roughly known, so two or three frames place its vertex.
"""

from collections.abc import Callable, Sequence
from math import inf

import numpy as np

from autofocus.control.motor import FAR, NEAR
from autofocus.control.pursuit import Sighting
from autofocus.control.routine import Routine, Seen, drive, look
from autofocus.control.searcher import Searcher
from autofocus.control.vigil import FOLLOWABLE_PX, Vigil

_TOLERANCE_PX = 0.42  # a little inside the usual circle of confusion, in a frame 640 px wide
_ACCEPTED_RISK = 0.03
_SURE_OF_SIDE = 0.8
_LEAST_MOVE_PX = 0.27
_MOST_MOVES = 5
_ERROR_PX2 = 0.05
_RELATIVE_ERROR = 0.08
_MISPLACED_PX = 0.08  # by backlash
_TAIL = 10.0  # degrees of freedom: a frame from before the subject stood still counts for little
_AS_SHARP_PX2 = 0.15

# The hypotheses: the keyframe's own squared blur, an error in blur per step, and a defocus.
# The first is negative where something else than defocus has softened the view since.
_KEY_BLURS_PX2 = np.append([-0.6, -0.4, -0.2, -0.1], np.linspace(0, 2, 21) ** 2)[:, None, None]
_GAINS = np.geomspace(0.65, 1.55, 11)[:, None]
_OFFSETS_PX = np.linspace(-2.5, 2.5, 101)
_LOG_PRIOR = (
    np.where(_KEY_BLURS_PX2 < 0, -3, -2 * np.log1p(np.abs(_KEY_BLURS_PX2) / 0.25))
    - np.square(np.log(_GAINS) / 0.2) / 2
)

Trail = list[tuple[float, Seen]]
"""A search's frames, each with the odometer's reading."""


def sightings_along(trail: Trail, vigil: Vigil) -> list[Sighting]:
    """Those frames that are sharp enough to compare with the last."""
    compared = [(seen.time_s, reading, vigil.compare(seen.pixels)) for reading, seen in trail]
    return [
        Sighting(time_s, reading, softening)
        for time_s, reading, softening in compared
        if softening and softening.px2 < FOLLOWABLE_PX**2
    ]


def can_trim(focuser: Searcher) -> bool:
    """Whether the motor is measured, and fine enough."""
    odometer = focuser.odometer
    step_px = (odometer.min_step or inf) * (focuser.blur_px_per_step or inf)
    return odometer.backlash is not None and step_px < _TOLERANCE_PX


def trim(
    focuser: Searcher,
    vigil: Vigil,
    sightings: list[Sighting],
    seen: Seen,
    may_move: Callable[[], bool],
) -> Routine[None]:
    """Carries on from the sightings, the last of which is `seen`, and renews the keyframe."""
    if not sightings:
        return
    odometer = focuser.odometer
    for _ in range(_MOST_MOVES):
        room = odometer.room(NEAR)[1], odometer.room(FAR)[1]
        steps = odometer.steps_by(trim_distance(sightings, focuser.blur_px_per_step or inf, room))
        if not (steps and may_move()):
            break
        if 0 < odometer.play < 1 and odometer.backlash:
            sightings = []  # nobody knows how much of this move the backlash will swallow
        yield from drive(steps)
        seen = yield from look()
        if (softening := vigil.compare(seen.pixels)) is None:
            return
        sightings = [*sightings, Sighting(seen.time_s, odometer.reading, softening)]
    blurs_px2 = [sighting.softening.px2 for sighting in sightings]
    if blurs_px2[-1] < min(blurs_px2) + _AS_SHARP_PX2:
        vigil.rekey(seen.pixels)


def trim_distance(
    sightings: Sequence[Sighting], blur_px_per_step: float, room: tuple[float, float]
) -> float:
    """How far to move from the last sighting, in steps. 0 if that is surely in focus already."""
    log_posterior = _LOG_PRIOR
    for sighting in sightings:
        seen_px2 = sighting.softening.px2
        moved = sighting.reading - sightings[-1].reading
        blur_px2 = np.square(_OFFSETS_PX - moved * blur_px_per_step * _GAINS)
        variance = _ERROR_PX2**2 + (_RELATIVE_ERROR * seen_px2) ** 2
        variance = variance + bool(moved) * blur_px2 * (2 * _MISPLACED_PX) ** 2
        misfit = np.square(blur_px2 - _KEY_BLURS_PX2 - seen_px2) / variance
        log_posterior = log_posterior - (_TAIL + 1) / 2 * np.log1p(misfit / _TAIL)
    weights = np.exp(log_posterior - log_posterior.max()).sum(axis=0)
    distances = _OFFSETS_PX / _GAINS / blur_px_per_step
    weights *= (-room[0] <= distances) & (distances <= room[1])
    risks = {side: weights[:, side * _OFFSETS_PX > _TOLERANCE_PX].sum() for side in (NEAR, FAR)}
    if sum(risks.values()) <= _ACCEPTED_RISK * weights.sum():
        return 0.0
    side, least = max(risks, key=risks.__getitem__), _LEAST_MOVE_PX / blur_px_per_step
    that_side = weights * (side * _OFFSETS_PX > 0)
    # Where both sides fit, the least move settles it, and does the least harm if it is wrong.
    if that_side.sum() < _SURE_OF_SIDE * weights.sum():
        return side * least
    return side * max(float(np.average(np.abs(distances), weights=that_side)), least)
