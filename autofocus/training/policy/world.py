"""Random lenses and motors for the search to practise on."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from autofocus.arrays import Array
from autofocus.camera.gears import Gears
from autofocus.control import cues as cue
from autofocus.control.evidence import LEAST_TOLERANCE_PX, MOST_TOLERANCE_PX
from autofocus.control.memory import LensMemory
from autofocus.control.motor import Motor, Odometer
from autofocus.control.routine import Moved
from autofocus.training.shots import log_uniform

MOST_STATIONS = 401
RING_TILT = np.linspace(-1, 1, cue.RING_COUNT)


class SignCue(NamedTuple):
    strength: float
    """The mean LPMR toward the right side, where it is greatest."""
    onset_px: float
    """The blur at which it has most of that strength."""
    boldness: float
    """What a profile makes of the true log odds: 1 if it is calibrated."""


@dataclass
class Rig:
    """A camera and lens. Some show only every `detent` steps' picture, as a recorded sweep does."""

    gears: Gears
    detent: int
    min_step: int
    stations: Array
    """The positions that the truth is worked out at."""
    setting_px: Array
    """Where each station focuses, in pixels of blur."""
    told: Motor
    memory: LensMemory
    tolerance_px: float | None
    sign: SignCue
    faithful: bool
    """Whether the profile fits the lens, so that a frame's blur is right to a few per cent."""
    mirrored: bool
    bias: Array
    roughness: float
    """How much a recorded sweep's frames differ in log sharpness, for reasons other than focus."""

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Rig":
        calibrated = rng.random() < 0.33
        faithful = calibrated and rng.random() < 0.93
        range_px = log_uniform(rng, 12, 90) if calibrated else log_uniform(rng, 8, 100)
        if (draw := rng.random()) < 0.04:
            range_px = log_uniform(rng, 100, 240)
        elif draw < 0.11 and not calibrated:
            range_px = log_uniform(rng, 3, 8)
        if not calibrated and rng.random() < 0.76:
            frames = round(max(log_uniform(rng, 7, 64), range_px / 5))
            detent = min_step = 100
            travel = detent * frames
        else:
            frames, detent = MOST_STATIONS - 1, 1
            travel = round(log_uniform(rng, 1500, 20_000 if rng.random() < 0.85 else 60_000))
            min_step = max(1, round(travel / range_px * log_uniform(rng, 0.02, 0.35)))
        told, backlash = _knowledge(rng, travel, min_step, calibrated, detent > 1)
        setting_px = range_px * _focus_curve(rng, frames, calibrated, uneven=detent > 1)
        memory = LensMemory()
        if told.backlash is not None and rng.random() < (0.8 if calibrated else 0.3):
            error = (0.025 if faithful else 0.08) if calibrated and rng.random() < 0.9 else 0.2
            halves = np.diff(np.interp([0, frames / 2, frames], np.arange(frames + 1), setting_px))
            memory = LensMemory(
                log_blur_per_step=np.log(range_px / travel) + rng.normal(0, error),
                measured=True,
                log_gain_ratio=np.clip(2 * np.log(halves[1] / halves[0]), -2, 2)
                + rng.normal(0, 2 * error),
            )
        bias = np.zeros(cue.CUE_COUNT)
        bias[cue.RINGS] = rng.normal(0, 0.25) * RING_TILT + rng.normal(0, 0.08, cue.RING_COUNT)
        bias[cue.BLUR] = rng.normal(0, 0.1)
        bias[cue.UNEVENNESS] = rng.normal(0, 0.02)
        return cls(
            Gears(travel, 0, backlash),
            detent,
            min_step,
            np.linspace(0, travel, frames + 1),
            setting_px,
            told,
            memory,
            _tolerance_px(rng) if calibrated else None,
            SignCue(
                log_uniform(rng, 0.4, 4) * (rng.random() < (0.85 if calibrated else 0.22)),
                log_uniform(rng, 1, 5),
                log_uniform(rng, 0.45, 1.3),
            ),
            faithful,
            rng.random() < 0.5,
            bias,
            log_uniform(rng, 0.003, 0.04) * (detent > 1),
        )

    def cost_of(self, steps: int) -> float:
        """In moves. A fine motor is a real lens's, whose travel takes most of a search's time."""
        return 1 + (2.5 if self.tolerance_px else 0.25) * abs(steps) / self.gears.travel

    def forget(self) -> None:
        """Keep only what was measured, as if for a new `Focuser`."""
        self.memory = (
            replace(self.memory, runs=0, reversing_runs=0) if self.memory.measured else LensMemory()
        )

    def drive(self, steps: int) -> Moved:
        if self.detent == 1 and abs(steps) < self.min_step:
            return Moved(steps, too_small=True)
        return Moved(steps, hit_stop=self.gears.turn(steps))

    def place(self, focus: float, rng: np.random.Generator) -> Odometer:
        """Put the lens somewhere, at times near `focus`. Returns what a `Focuser` would know."""
        gears, told = self.gears, self.told
        draw, position = rng.random(), rng.uniform(0, gears.travel)
        if draw < 0.1:
            position = min(max(focus + rng.normal(0, 0.03 * gears.travel), 0), gears.travel)
        elif draw < 0.45:
            position = gears.travel * (draw < 0.28)
        gears.position = round(position / self.detent) * self.detent
        gears.slack = gears.backlash * min(max(rng.uniform(-1, 2), 0), 1)
        believed = None if told.position is None else round(gears.position)
        if believed is not None and rng.random() < 0.01:
            # Someone has turned the ring.
            believed = round(rng.uniform(0, gears.travel) / self.detent) * self.detent
        odometer = Odometer(Motor(told.travel, believed, told.min_step, told.backlash))
        if believed is not None and gears.backlash and rng.random() < 0.5:
            odometer.play = 1 - gears.slack / gears.backlash
            odometer.direction = 1 if odometer.play > 0.5 else -1
        return odometer


def _tolerance_px(rng: np.random.Generator) -> float:
    wider = rng.random() < 0.2
    return rng.uniform(LEAST_TOLERANCE_PX, MOST_TOLERANCE_PX) if wider else LEAST_TOLERANCE_PX


def _knowledge(
    rng: np.random.Generator, travel: int, min_step: int, calibrated: bool, detented: bool
) -> tuple[Motor, float]:
    """What the search is told of the motor, and the true backlash."""
    backlash = travel * rng.uniform(0, 0.09)
    draw = rng.random()
    if draw < (0.05 if calibrated else 0.13):
        return Motor(), backlash * (rng.random() < 0.75)
    position = 0 if rng.random() < (0.65 if calibrated else 0.94) else None
    if calibrated or draw < 0.21:
        backlash *= 0.5 * (not detented)
        return Motor(travel, position, min_step, round(backlash * rng.normal(1, 0.07))), backlash
    # Whoever knows the rest of a coarse motor would have mentioned backlash that mattered.
    return Motor(travel, position, min_step), backlash * (
        rng.random() < (0.04 if detented else 0.6)
    )


def _focus_curve(rng: np.random.Generator, frames: int, gentle: bool, uneven: bool) -> Array:
    """From 0 to 1 along the travel: no motor is linear, and no sweep's steps are even."""
    along = (np.arange(frames) + 0.5) / frames
    log_rate = rng.normal(0, 0.4 if gentle else 0.9 if rng.random() < 0.8 else 2) * along
    log_rate += rng.normal(0, 0.02 if gentle else 0.3) * np.sin(
        rng.uniform(3, 10) * along + rng.uniform(0, 7)
    )
    if uneven:
        log_rate += rng.normal(0, log_uniform(rng, 0.08, 0.9), frames)
        if rng.random() < 0.3:
            log_rate[rng.random(frames) < 0.12] += rng.uniform(0.6, 1.5)
        if rng.random() < 0.2:
            log_rate[rng.random(frames) < rng.uniform(0.1, 0.5)] -= 2.5
        if rng.random() < 0.15:
            log_rate[abs(along - rng.integers(2)) < rng.uniform(0, 0.25)] -= 4
    curve = np.concatenate([[0], np.exp(log_rate).cumsum()])
    return np.asarray(curve / curve[-1])
