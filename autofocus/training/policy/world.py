"""Random lenses, motors and subjects for the search to practise on, with the truth about each."""

from dataclasses import dataclass

import numpy as np

from autofocus.arrays import Array
from autofocus.camera.gears import Gears
from autofocus.control import cues as cue
from autofocus.control.memory import LensMemory
from autofocus.control.motor import Motor, Odometer
from autofocus.control.routine import Moved
from autofocus.training.policy.rendering import log_uniform
from autofocus.training.policy.tables import Table

_IN_FOCUS = np.log(0.905)
_OUT_OF_RANGE = np.log(0.8)
_RING_TILT = np.linspace(-1, 1, cue.RING_COUNT)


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
    sign_strength: float
    mirrored: bool
    bias: Array

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Rig":
        calibrated = rng.random() < 0.27
        range_px = log_uniform(rng, 12, 90) if calibrated else log_uniform(rng, 4, 100)
        if rng.random() < 0.04:
            range_px = log_uniform(rng, 100, 240)
        if not calibrated and rng.random() < 0.65:
            frames = round(max(log_uniform(rng, 7, 64), range_px / 5))
            detent = min_step = 100
            travel = detent * frames
        else:
            frames, detent = 400, 1
            travel = round(log_uniform(rng, 1500, 20_000 if rng.random() < 0.85 else 60_000))
            min_step = max(1, round(travel / range_px * log_uniform(rng, 0.02, 0.35)))
        told, backlash = _knowledge(rng, travel, min_step, calibrated, detent > 1)
        memory = LensMemory()
        if told.backlash is not None and rng.random() < (0.7 if calibrated else 0.3):
            slope = np.log(range_px / travel) + rng.normal(0, 0.07 if rng.random() < 0.9 else 0.4)
            memory = LensMemory(log_blur_per_step=slope, measured=True)
        bias = np.zeros(cue.CUE_COUNT)
        bias[cue.RINGS] = rng.normal(0, 0.25) * _RING_TILT + rng.normal(0, 0.08, cue.RING_COUNT)
        bias[cue.BLUR] = rng.normal(0, 0.05 if calibrated else 0.12)
        bias[cue.FINENESS] = rng.normal(0, [0.08, 0.02])
        return cls(
            Gears(travel, 0, backlash),
            detent,
            min_step,
            np.linspace(0, travel, frames + 1),
            range_px * _focus_curve(rng, frames, calibrated, uneven=detent > 1),
            told,
            memory,
            log_uniform(rng, 0.35, 1.0) if calibrated else None,
            log_uniform(rng, 0.2, 2.5) if rng.random() < (0.8 if calibrated else 0.2) else 0.0,
            rng.random() < 0.5,
            bias,
        )

    def station(self, position: Array) -> Array:
        return np.rint(position / self.stations[1]).astype(int)

    def drive(self, steps: int) -> Moved:
        if self.detent == 1 and abs(steps) < self.min_step:
            return Moved(steps, too_small=True)
        return Moved(steps, hit_stop=self.gears.turn(steps))

    def place(self, position: float, rng: np.random.Generator) -> Odometer:
        """Put the lens somewhere, and say what a `Focuser` would know of that."""
        gears, told = self.gears, self.told
        gears.position = round(position / self.detent) * self.detent
        gears.slack = gears.backlash * rng.choice([0, 1, rng.random()])
        believed = None if told.position is None else round(gears.position)
        if believed is not None and rng.random() < 0.02:
            believed = (
                round(rng.uniform(0, gears.travel) / self.detent) * self.detent
            )  # ring turned
        odometer = Odometer(Motor(told.travel, believed, told.min_step, told.backlash))
        if believed is not None and gears.backlash and rng.random() < 0.5:
            odometer.play = 1 - gears.slack / gears.backlash
            odometer.direction = 1 if odometer.play > 0.5 else -1
        return odometer


class Subject:
    """One table set before a rig, with the flicker and noise of one occasion."""

    def __init__(self, rig: Rig, table: Table, rng: np.random.Generator) -> None:
        self._rig, self._table, self._rng = rig, table, rng
        self._side = -1 if rig.mirrored else 1
        surfaces_px = np.sort(self._side * table.surfaces_px)
        self._setting_px = rig.setting_px + surfaces_px[0] - _subject_px(rig, rng)
        # A recorded sweep's frames differ in sharpness for reasons other than focus.
        roughness = log_uniform(rng, 0.003, 0.05) * (rig.detent > 1)
        self._rough = rng.normal(0, roughness, len(rig.stations))
        self._noise = rng.uniform(0, 1) * table.noise * (rig.detent == 1)
        self._flicker = log_uniform(rng, 0.01, 0.3) if rng.random() < 0.12 else 0.0
        self._sign_error = rng.normal()
        self._frozen = rng.random() < 0.008

        sharpness = np.interp(self._side * self._setting_px, table.fine_px, table.sharpness)
        sharpness += self._rough
        # The nearest surface is the subject, up to the valley between it and the next.
        self._subject_px = surfaces_px[0]
        own = np.ones(len(sharpness), bool)
        if len(surfaces_px) > 1:
            own = self._setting_px <= max(surfaces_px[:2].mean(), self._setting_px[0])
        best = np.where(own, sharpness, -np.inf).argmax()
        self.best_position = float(rig.stations[best])
        peak = np.interp(self._side * self._subject_px, table.fine_px, table.sharpness)
        inside = self._setting_px[0] <= self._subject_px <= self._setting_px[-1]
        self.beyond = bool(not inside and sharpness[best] - peak < _OUT_OF_RANGE)
        self.in_focus: Array = own & (sharpness - sharpness[best] >= _IN_FOCUS)
        if rig.tolerance_px:
            self.in_focus &= abs(self._setting_px - self._setting_px[best]) <= rig.tolerance_px
        if self._frozen:
            self._setting_px[:] = rng.choice(self._setting_px)
            self.in_focus[:] = False

    def cues(self) -> Array:
        rig, rng = self._rig, self._rng
        station = rig.station(np.asarray(rig.gears.position))
        setting_px = self._setting_px[station]
        cues = self._table.at(self._side * setting_px) + rig.bias
        gain = self._rough[station] + self._noise[cue.SHARPNESS] * rng.normal()
        if self._flicker:
            exposure = self._flicker * rng.normal()
            cues[cue.LEVEL] += exposure
            gain += exposure * rng.normal(0, 0.3)
        cues[cue.SHARPNESS] += gain
        cues[cue.CELLS] += gain
        jitter = (self._noise + 0.01) * rng.normal(size=cue.CUE_COUNT)
        cues[cue.RINGS] += gain * (1 + _RING_TILT / 2) + jitter[cue.RINGS]
        cues[cue.BLUR] += jitter[cue.BLUR]
        cues[cue.LPMR] = self._lpmr(self._subject_px - setting_px)
        return cues.astype(np.float32)

    def _lpmr(self, defocus_px: float) -> float:
        """A calibrated log odds has twice its mean as variance. A scene's errors persist."""
        mean = (
            self._rig.sign_strength * np.tanh(abs(defocus_px) / 1.5) / (1 + (defocus_px / 14) ** 2)
        )
        error = 0.6 * self._sign_error + 0.8 * self._rng.normal()
        return float(np.clip(np.sign(defocus_px) * mean + np.sqrt(2.6 * mean) * error, -6, 6))


def _knowledge(
    rng: np.random.Generator, travel: int, min_step: int, calibrated: bool, detented: bool
) -> tuple[Motor, float]:
    """What the search is told of the motor, and the true backlash."""
    backlash = travel * rng.uniform(0, 0.09)
    draw = rng.random()
    if draw < (0.08 if calibrated else 0.24):
        return Motor(), backlash * (rng.random() < 0.75)
    position = 0 if rng.random() < (0.6 if calibrated else 0.9) else None
    if calibrated or draw < 0.42:
        backlash *= 0.5 * (not detented)
        return Motor(travel, position, min_step, round(backlash * rng.normal(1, 0.07))), backlash
    # Whoever knows the rest of a coarse motor would have mentioned backlash that mattered.
    return Motor(travel, position, min_step), backlash * (
        rng.random() < (0.06 if detented else 0.6)
    )


def _focus_curve(rng: np.random.Generator, frames: int, gentle: bool, uneven: bool) -> Array:
    """From 0 to 1 along the travel: no motor is linear, and no sweep's steps are even."""
    along = (np.arange(frames) + 0.5) / frames
    log_rate = rng.normal(0, 0.4 if gentle else 0.9 if rng.random() < 0.8 else 2) * along
    log_rate += rng.normal(0, 0.04 if gentle else 0.3) * np.sin(
        rng.uniform(3, 10) * along + rng.uniform(0, 7)
    )
    if uneven:
        log_rate += rng.normal(0, log_uniform(rng, 0.05, 0.9), frames)
        if rng.random() < 0.15:
            log_rate[abs(along - rng.integers(2)) < rng.uniform(0, 0.25)] -= 4
    curve = np.concatenate([[0], np.exp(log_rate).cumsum()])
    return np.asarray(curve / curve[-1])


def _subject_px(rig: Rig, rng: np.random.Generator) -> float:
    """Where the subject is: mostly within the travel, sometimes at infinity or too near."""
    draw, farthest = rng.random(), rig.setting_px[-1]
    if draw < 0.04:
        outside = log_uniform(rng, 0.5, 20)
        return float(-outside if rng.random() < 0.75 else farthest + outside)
    if draw < 0.07 and rig.detent == 1:
        return float(farthest)
    return float(np.interp(rng.uniform(0, rig.gears.travel), rig.stations, rig.setting_px))
