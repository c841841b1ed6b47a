"""Where a moving subject will be, from how blurred it was at the lens's last few positions.

Blur has no sign, but a subject moves smoothly and the lens moves in known jumps. So only one path
fits the blur on both sides of a jump.
"""

from dataclasses import dataclass, field, replace
from math import copysign, exp, inf

import numpy as np

from autofocus.arrays import Array
from autofocus.control.keyframe import NOTICEABLE_PX, Softening

_MEMORY_S = 0.9
_LEAP_PX = 0.9
_CAUGHT_PX = 1.2
_SURELY_CAUGHT_PX2 = 0.7  # with the comparison's deviation added
_MOMENTUM = 2.0
_MOMENTUM_S = 1.5
_ACCELERATION_PX_PER_S2 = 4.0
_TYPICAL_SPEED_PX_PER_S = 4.0
_BLUR_ERROR = 0.12
_TAIL = 4.0  # degrees of freedom: a frame with something passing through it counts for little

# The hypotheses: what blur a subject in focus reads as (breathing alone makes some), an error in
# blur per step, a speed, and a defocus as a share of the widest.
_FLOORS_PX = np.array([0, 0.55], np.float32)[:, None, None, None]
_GAINS = np.array([0.7, 0.85, 1.0, 1.18, 1.4], np.float32)[:, None, None]
_SPEEDS_PX_PER_S = np.sinh(np.linspace(-3.7, 3.7, 33)).astype(np.float32)[:, None]
_SHARES = np.linspace(-1, 1, 41, dtype=np.float32)
_LOG_PRIOR = (
    -2 * _FLOORS_PX
    - np.square(np.log(_GAINS) / 0.25) / 2
    - np.abs(_SPEEDS_PX_PER_S) / _TYPICAL_SPEED_PX_PER_S
)


@dataclass(frozen=True, slots=True)
class Sighting:
    time_s: float
    reading: float
    softening: Softening


def _leapt(before: Sighting, after: Sighting) -> bool:
    """Whether the subject jumped between two frames, so that its past says nothing of it."""
    blurs_px = [max(each.softening.px2, 0) ** 0.5 for each in (before, after)]
    return before.reading == after.reading and blurs_px[1] > 1.3 * blurs_px[0] + _LEAP_PX


@dataclass
class Pursuit:
    """The recent past of one subject. Distances are in steps, along the odometer's reading."""

    sightings: list[Sighting] = field(default_factory=list)
    _last_sharp: Sighting | None = None
    _heading: float = 0.0
    _heading_s: float = -inf
    _chasing_a_leap: bool = False
    _doubted_leap: Sighting | None = None

    def add(self, sighting: Sighting) -> None:
        if not sighting.softening.exceeds(NOTICEABLE_PX):
            if self._last_sharp and (went := sighting.reading - self._last_sharp.reading):
                self._heading, self._heading_s = copysign(1, went), sighting.time_s
            self._last_sharp = sighting
        if self.sightings and _leapt(self.sightings[-1], sighting):
            self.sightings, self._chasing_a_leap, self._doubted_leap = [], True, sighting
        elif sighting.softening.px2 < _CAUGHT_PX**2:
            self._chasing_a_leap = False
        if sighting.softening.px2 + sighting.softening.deviation_px2 < _SURELY_CAUGHT_PX2:
            self._doubted_leap = None
        recent = [each for each in self.sightings if sighting.time_s - each.time_s < _MEMORY_S]
        self.sightings = [*recent[-40:], sighting]

    @property
    def is_lost(self) -> bool:
        """Whether the lens has been going to and fro without getting anywhere, or missed a leap.

        One move tells the side of a leap and the next lands, if blur grows as it was measured to.
        """
        readings = [each.reading for each in self.sightings]
        moves = np.abs(np.diff(readings))
        count = np.count_nonzero(moves)
        dithers = count >= 5 and moves.sum() > 2.5 * np.ptp(readings)
        return bool(dithers or (self._chasing_a_leap and count >= 2))

    @property
    def is_in_doubt(self) -> bool:
        """Whether the lens has gone after a leap, and no frame since has been surely sharp."""
        leap = self._doubted_leap
        return leap is not None and leap.reading != self.sightings[-1].reading

    def start_afresh(self) -> None:
        self.sightings, self._chasing_a_leap = self.sightings[-1:], False

    def rebase(self, sharper_by_px2: float) -> None:
        """Restates the past against a keyframe that is this much sharper."""
        self.sightings = [
            replace(
                each, softening=replace(each.softening, px2=each.softening.px2 + sharper_by_px2)
            )
            for each in self.sightings
        ]

    def forecast(
        self,
        ahead_s: float,
        blur_px_per_step: float,
        log_odds_farther: float,
        room: tuple[float, float],
    ) -> float:
        """How far from the lens focus will lie, `ahead_s` after the last sighting.

        `room` is how far the lens can go nearer and farther. Where the subject is blurred and
        both sides fit, this commits to the likelier: a move settles it, and their mean does not.
        """
        last = self.sightings[-1]
        offsets_px = _SHARES * (1.0 + 1.3 * np.sqrt(max(last.softening.px2, 0)))
        log_posterior = _LOG_PRIOR + self._log_likelihood(offsets_px, blur_px_per_step)
        # What has been moving one way, and paused, most likely goes on.
        log_odds_farther += (
            _MOMENTUM * self._heading * exp((self._heading_s - last.time_s) / _MOMENTUM_S)
        )
        log_posterior += np.sign(offsets_px) * log_odds_farther / 2
        steps_per_px = 1 / (blur_px_per_step * _GAINS)
        out_of_reach = (offsets_px * steps_per_px < -room[0]) | (
            offsets_px * steps_per_px > room[1]
        )
        log_posterior -= 2 * out_of_reach
        weights = np.exp(np.maximum(log_posterior - log_posterior.max(), -40)).sum(axis=0)
        distances = (offsets_px + _SPEEDS_PX_PER_S * ahead_s) * steps_per_px
        if last.softening.exceeds(NOTICEABLE_PX) or last.softening.px2 > 1:
            farther = distances > 0
            weights *= farther if weights[farther].sum() > weights.sum() / 2 else ~farther
        return float(np.clip(np.average(distances, weights=weights), -room[0], room[1]))

    def _log_likelihood(self, offsets_px: Array, blur_px_per_step: float) -> Array:
        last = self.sightings[-1]
        total = np.zeros((*_LOG_PRIOR.shape[:-1], len(offsets_px)), np.float32)
        for sighting in self.sightings:
            age_s, softening = last.time_s - sighting.time_s, sighting.softening
            lens_px = (sighting.reading - last.reading) * blur_px_per_step * _GAINS
            defocus_px = offsets_px - _SPEEDS_PX_PER_S * age_s - lens_px
            expected_px = np.sqrt(np.square(defocus_px) + np.square(_FLOORS_PX))
            seen_px = max(softening.px2, 0) ** 0.5
            # The older a sighting, the farther a change of pace may have taken the subject.
            variance_px2 = (
                ((seen_px**2 + softening.deviation_px2) ** 0.5 - seen_px) ** 2
                + (_BLUR_ERROR * seen_px) ** 2
                + (_ACCELERATION_PX_PER_S2 * age_s**2 / 2) ** 2
                + 0.01
            )
            total -= np.log1p(np.square(expected_px - seen_px) / (_TAIL * variance_px2))
        return total * (_TAIL + 1) / 2
