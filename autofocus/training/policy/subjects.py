"""A subject before each rig: what its frames show, and where it is truly in focus."""

import numpy as np

from autofocus.arrays import Array
from autofocus.control import cues as cue
from autofocus.training.policy.tables import Library, Table
from autofocus.training.policy.world import MOST_STATIONS, RING_TILT, Rig
from autofocus.training.shots import log_uniform

_IN_FOCUS = np.log(0.905)
_INDISTINGUISHABLE = np.log(0.982)
_SOFT = np.log(0.74)
_OUT_OF_RANGE = np.log(0.8)

# How much each cue varies as a photograph shakes by two pixels, measured in the simulator.
_SHAKE = np.full(cue.CUE_COUNT, 0.06)
_SHAKE[[cue.SHARPNESS, cue.LEVEL, cue.SIZE, cue.BLUR, cue.UNEVENNESS]] = 0.04, 0.01, 0, 0.025, 0.02
_SHAKE[cue.RINGS] = 0.025 + 0.12 * 0.6 ** np.arange(cue.RING_COUNT)


class Subjects:
    """Arrays have one row a rig and, where they have columns, one for each of its stations."""

    def __init__(
        self, rigs: list[Rig], library: Library, outfits: Array, rng: np.random.Generator
    ) -> None:
        self.rigs, self._library, self._rng = rigs, library, rng
        count = len(rigs)
        self.beyond = np.empty(count, bool)
        self._in_focus, self._soft = np.zeros((2, count, MOST_STATIONS), bool)
        self._rows, self._defocus_px, self._peak = np.zeros((3, count, MOST_STATIONS))
        self._rough, self._misread = np.zeros((2, count, MOST_STATIONS))
        self._noise = np.zeros((count, cue.CUE_COUNT))
        self._softness_px = np.full(count, np.nan)
        for index, (rig, outfit) in enumerate(zip(rigs, outfits, strict=True)):
            table, first_row = library.draw_table(outfit, rng, plain=rig.tolerance_px is not None)
            self._set_up(index, table, first_row)
        self._spacing = np.array([rig.stations[1] for rig in rigs])
        self._last = np.array([len(rig.stations) - 1 for rig in rigs])
        self._bias = np.array([rig.bias for rig in rigs])
        self._sign = np.array([rig.sign for rig in rigs])
        # Some scenes' colours fool the sign altogether: always one way, or always wrongly.
        self._sign_error = rng.normal(size=count) * np.where(rng.random(count) < 0.1, 4, 1)
        self._sign_gain = np.where(rng.random(count) < 0.03, -1, rng.uniform(0.2, 1.8, count))
        # Spherical aberration makes one side of focus read as more blurred than the other.
        self._blur_errors = np.column_stack(
            [rng.standard_t(4, count), rng.exponential(1.3, count), rng.normal(0, 0.15, count)]
        )
        self._flicker = np.exp(rng.uniform(-4.6, -1.2, count)) * (rng.random(count) < 0.1)

    def in_focus(self, rigs: Array, positions: Array) -> Array:
        return np.asarray(self._in_focus[rigs, self._stations(rigs, positions)])

    def peak(self, rigs: Array, positions: Array) -> Array:
        """Where the surface is sharpest whose slopes these positions are on."""
        return np.asarray(self._peak[rigs, self._stations(rigs, positions)])

    @property
    def nearest_peaks(self) -> Array:
        return self._peak[:, 0]

    def soft(self, rigs: Array, positions: Array) -> Array:
        return np.asarray(self._soft[rigs, self._stations(rigs, positions)])

    def cues(self, rigs: Array) -> Array:
        """A fresh frame from each of these rigs."""
        rng, count = self._rng, len(rigs)
        positions = np.array([self.rigs[index].gears.position for index in rigs])
        where = rigs, self._stations(rigs, positions)
        cues = self._library.at(self._rows[where]) + self._bias[rigs]
        jitter = self._noise[rigs] * rng.normal(size=cues.shape)
        exposure = self._flicker[rigs] * rng.normal(size=count)
        gain = self._rough[where] + jitter[:, cue.SHARPNESS] + exposure * rng.normal(0, 0.25, count)
        cues[:, cue.LEVEL] += exposure + jitter[:, cue.LEVEL]
        cues[:, cue.UNEVENNESS] += jitter[:, cue.UNEVENNESS]
        cues[:, cue.SHARPNESS] += gain
        cues[:, cue.CELLS] += gain[:, None] + jitter[:, cue.CELLS]
        cues[:, cue.RINGS] += np.outer(gain, 1 + RING_TILT / 2) + jitter[:, cue.RINGS]
        cues[:, cue.BLUR] += jitter[:, cue.BLUR] + self._misread[where]
        faithful = self._faithful_blur(rigs, self._defocus_px[where])
        cues[:, cue.BLUR] = np.where(np.isnan(faithful), cues[:, cue.BLUR], faithful)
        cues[:, cue.LPMR] = self._lpmr(rigs, self._defocus_px[where])
        return np.asarray(cues, np.float32)

    def _stations(self, rigs: Array, positions: Array) -> Array:
        return np.asarray(np.rint(positions / self._spacing[rigs]).clip(0, self._last[rigs]), int)

    def _faithful_blur(self, rigs: Array, defocus_px: Array) -> Array:
        """The blur cue of a profile made for the lens; NaN for rigs without one.

        Its errors are those of d700-sigma50 on the training photographs. Most belong to the scene,
        and so persist from frame to frame.
        """
        scene_error, saturation, lean_px = self._blur_errors[rigs].T
        blur_px = np.minimum(np.hypot(defocus_px + lean_px, self._softness_px[rigs]), 36)
        past_range_px = np.maximum(blur_px - 15, 0)
        blur_px /= 1 + saturation * (past_range_px / 33) ** 2
        blur_px += scene_error * np.tanh(abs(defocus_px) / 2) * (0.17 + 0.05 * past_range_px)
        error_px = np.hypot(0.07, 0.008 * blur_px + 0.08 * past_range_px)
        blur_px += error_px * self._rng.standard_t(4, len(rigs))
        return np.asarray(np.log1p(blur_px.clip(0.25, 40)))

    def _lpmr(self, rigs: Array, defocus_px: Array) -> Array:
        """Calibrated log odds have twice their mean as variance. A scene's errors persist."""
        strength, onset_px, boldness = self._sign[rigs].T
        mean = strength * np.tanh(abs(defocus_px) / onset_px) / (1 + (defocus_px / 14) ** 4)
        error = 0.7 * self._sign_error[rigs] + 0.7 * self._rng.normal(size=len(rigs))
        signal = np.sign(defocus_px) * mean * self._sign_gain[rigs]
        lpmr = signal + np.sqrt(2 * mean + 0.2 * strength) * error
        return np.asarray(np.clip(boldness * lpmr, -6, 6))

    def _set_up(self, index: int, table: Table, first_row: int) -> None:
        rig, rng = self.rigs[index], self._rng
        side, used = -1 if rig.mirrored else 1, (index, slice(len(rig.stations)))
        surfaces_px = np.sort(side * table.surfaces_px)
        defocus_px = _subject_px(rig, rng) - rig.setting_px
        setting_px = surfaces_px[0] - defocus_px
        self._defocus_px[used] = defocus_px
        self._rows[used] = first_row + table.row_at(side * setting_px)
        if rig.faithful and table.lopsidedness < 1 and not table.misleads:
            self._softness_px[index] = 0.65 * table.sharpest_blur_px
        if rig.detent > 1:
            self._rough[used] = rng.normal(0, rig.roughness, len(setting_px))
            self._misread[used] = rng.normal(0, log_uniform(rng, 0.005, 0.04), len(setting_px))
        else:
            shake = log_uniform(rng, 0.3, 2.2) * (rng.random() < 0.16)
            self._noise[index] = np.hypot(rng.random() * table.noise, shake * _SHAKE)

        sharpness = np.interp(side * setting_px, table.fine_px, table.sharpness) + self._rough[used]
        # Any surface will do: choosing among them takes a look at where in the region each lies.
        basins = np.sort(side * table.valleys_px).searchsorted(setting_px)
        within = basins == np.arange(len(surfaces_px))[:, None]
        by_surface = np.where(within, sharpness, -np.inf)
        shortfalls = by_surface.max(axis=1) - np.interp(
            side * surfaces_px, table.fine_px, table.sharpness
        )
        outside = (surfaces_px < setting_px[0]) | (surfaces_px > setting_px[-1])
        missed = ~within.any(axis=1) | (outside & (shortfalls < _OUT_OF_RANGE))
        self.beyond[index] = missed.all()
        # The slopes of a surface that is out of range lead to the best one that is not.
        surfaces = np.where(missed, np.lexsort([-shortfalls, missed])[0], np.arange(len(missed)))
        self._label(index, setting_px, sharpness, by_surface.argmax(axis=1)[surfaces[basins]])
        elsewhere = surfaces[basins] != basins
        self._in_focus[used] &= ~elsewhere
        self._soft[used] |= elsewhere

    def _label(self, index: int, setting_px: Array, sharpness: Array, peaks: Array) -> None:
        """`peaks` holds, for each station, the one that is sharpest on the same surface."""
        rig, used = self.rigs[index], (index, slice(len(peaks)))
        loss = sharpness - sharpness[peaks]
        in_focus = loss >= _IN_FOCUS
        if rig.tolerance_px:
            close = abs(setting_px - setting_px[peaks]) <= rig.tolerance_px
            in_focus &= close | (loss >= _INDISTINGUISHABLE)
        self._in_focus[used], self._soft[used] = in_focus, loss < _SOFT
        self._peak[used] = rig.stations[peaks]


def _subject_px(rig: Rig, rng: np.random.Generator) -> float:
    """Where the subject is: mostly within the travel, sometimes at infinity or too near."""
    draw, farthest = rng.random(), rig.setting_px[-1]
    if draw < 0.035:
        outside = log_uniform(rng, 0.5, 20)
        return float(-outside if rng.random() < 0.75 else farthest + outside)
    if draw < 0.07 and rig.detent == 1:
        return float(farthest)
    return float(np.interp(rng.uniform(0, rig.gears.travel), rig.stations, rig.setting_px))
