"""How much blurrier a subject is than in a frame kept from when it was in focus.

One frame gives blur to about a pixel, since a soft scene and a blurred one look alike. Two frames
of one subject share its spectrum, which cancels, so their difference is known far better.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft, sparse, special

from autofocus.arrays import Array
from autofocus.control.cues import luminance
from autofocus.region import Region

NOTICEABLE_PX = 0.35
SUSPECT_PX = 1.1
"""More than light or noise makes of a subject in focus."""

_LEAST_PX = 64
_REACH = 0.25  # of the region's size: how far it follows a subject that slides
_RING_EDGES_CYCLES_PER_PX = np.array([0.02, 0.04, 0.06, 0.085, 0.11, 0.14, 0.17, 0.2, 0.24, 0.28])
_RINGS = len(_RING_EDGES_CYCLES_PER_PX) - 1
_COARSE_RINGS = 3
_SAME_COHERENCE = 0.6
_QUANTISATION_LEVELS2 = 0.3
_LEAST_DEVIATION = 0.03
_MARGIN = 1.5  # deviations, which are themselves cautious

_BLURS_PX = np.concatenate([-np.geomspace(6, 0.15, 30), [0], np.geomspace(0.15, 12, 60)])
_SQUARES_PX2 = _BLURS_PX * np.abs(_BLURS_PX)


def _log_transfer() -> Array:
    """Log power passed by a disc, for each blur and ring; a negative blur gives it back."""
    centres = (_RING_EDGES_CYCLES_PER_PX[1:] + _RING_EDGES_CYCLES_PER_PX[:-1]) / 2
    phase = np.pi * np.abs(_BLURS_PX)[:, None] * centres + 1e-6
    # A ring is too wide to resolve the disc's zeros.
    power = np.maximum(np.square(2 * special.j1(phase) / phase), 0.02)
    return np.asarray(np.sign(_BLURS_PX)[:, None] * np.log(power))


_LOG_TRANSFER = _log_transfer()


@dataclass(frozen=True, slots=True)
class Softening:
    """Blur now less blur in the keyframe, as squared diameters, which is how blurs add."""

    px2: float
    deviation_px2: float

    def exceeds(self, blur_px: float) -> bool:
        return self.px2 > blur_px**2 + _MARGIN * self.deviation_px2

    def is_sharper(self, blur_px: float) -> bool:
        return -self.px2 > blur_px**2 + _MARGIN * self.deviation_px2


class Keyframe:
    """One region of one frame. It follows its subject a short way across later frames."""

    def __init__(self, pixels: Array, region: Region) -> None:
        self._frame_shape = pixels.shape[:2]
        self._spans = region.pixels(pixels.shape[0], pixels.shape[1], _LEAST_PX)
        self._size = np.array([span.stop - span.start for span in self._spans])
        self._basis = _basis(*map(int, self._size))
        self.shift_px = np.zeros(2, int)
        """Down and right: where the subject was last found."""
        self._spectrum = self._transform(pixels, self.shift_px)
        self._power = self._basis.average(_power(self._spectrum))

    def compare(self, pixels: Array) -> Softening | None:
        """None if the region no longer shows the same thing."""
        if pixels.shape[:2] != self._frame_shape:
            return None
        shift = self.shift_px
        spectrum = self._transform(pixels, shift)
        rest = self._register(spectrum)
        if np.abs(rest).max() > 1:
            shift = shift + rest.round().astype(int)
            if not self._within_reach(shift):
                return None
            spectrum = self._transform(pixels, shift)
            rest = self._register(spectrum)
        power = self._basis.average(_power(spectrum))
        aligned = spectrum * self._spectrum.conj() * self._basis.phase_ramp(rest)
        coherence = self._basis.average(aligned.real) / np.sqrt(power * self._power + 1e-12)
        if coherence[:, :_COARSE_RINGS].mean() < _SAME_COHERENCE:
            return None
        self.shift_px = shift
        return _fit_softening(self._power, power, coherence)

    def _within_reach(self, shift: Array) -> bool:
        starts = np.array([span.start for span in self._spans]) + shift
        inside = (starts >= 0) & (starts + self._size <= self._frame_shape)
        return bool(np.all(inside & (np.abs(shift) <= _REACH * self._size)))

    def _transform(self, pixels: Array, shift: Array) -> Array:
        rows, columns = (
            slice(span.start + by, span.stop + by)
            for span, by in zip(self._spans, shift, strict=True)
        )
        grey = luminance(pixels[rows, columns])
        grey -= grey.mean()
        grey *= self._basis.window
        return np.asarray(fft.rfft2(grey, self._basis.shape))

    def _register(self, spectrum: Array) -> Array:
        """The shift from the keyframe, by cross-correlation of edges, to a fraction of a pixel."""
        shape = np.array(self._basis.shape)
        match = fft.irfft2(spectrum * self._spectrum.conj() * self._basis.edges, self._basis.shape)
        peak = np.array(np.unravel_index(match.argmax(), match.shape))
        before, after = (
            match[tuple((peak + by * np.eye(2, dtype=int)).T % shape[:, None])] for by in (-1, 1)
        )
        curvature = np.maximum(2 * match.max() - before - after, 1e-9)
        return np.asarray(
            (peak + shape // 2) % shape - shape // 2 + (after - before) / curvature / 2
        )


def _fit_softening(key_power: Array, power: Array, coherence: Array) -> Softening:
    """Fits a disc and a free gain to the ratio of the two spectra.

    Blur leaves frames coherent. Noise and new content do not, so they widen the error instead.
    """
    ratios = np.log((power + _QUANTISATION_LEVELS2) / (key_power + _QUANTISATION_LEVELS2))
    deviations = _LEAST_DEVIATION + 0.3 * (1 - np.square(np.clip(coherence, 0, 1)))
    deviations += _QUANTISATION_LEVELS2 / (np.minimum(power, key_power) + _QUANTISATION_LEVELS2) / 2
    weights = deviations**-2.0
    residuals = ratios[:, None] - _LOG_TRANSFER
    gains = np.einsum("dbr,dr->db", residuals, weights) / weights.sum(axis=1, keepdims=True)
    misfits = np.einsum("dbr,dr->db", np.square(residuals - gains[..., None]), weights)
    least = misfits.min(axis=1, keepdims=True)
    posteriors = np.exp((least - misfits) / 2 / np.maximum(least / _RINGS, 1))
    posteriors *= np.gradient(_SQUARES_PX2)
    posteriors /= posteriors.sum(axis=1, keepdims=True)
    means = posteriors @ _SQUARES_PX2
    variances = posteriors @ np.square(_SQUARES_PX2) - np.square(means)
    pooled = float(np.average(means, weights=1 / (variances + 1e-4)))
    # Defocus softens both directions alike. Motion softens one, and then the two disagree.
    variance = 1 / np.sum(1 / (variances + 1e-4)) + np.square(means - pooled).min()
    return Softening(pooled, float(np.sqrt(variance)))


def _power(spectrum: Array) -> Array:
    return np.asarray(np.square(spectrum.real) + np.square(spectrum.imag))


class _Basis:
    """What depends only on a region's size."""

    def __init__(self, height_px: int, width_px: int) -> None:
        window = np.sqrt(np.outer(np.hanning(height_px + 2)[1:-1], np.hanning(width_px + 2)[1:-1]))
        self.window = (window / np.linalg.norm(window)).astype(np.float32)
        self.shape = (fft.next_fast_len(height_px, True), fft.next_fast_len(width_px, True))
        self._down, self._across = fft.fftfreq(self.shape[0])[:, None], fft.rfftfreq(self.shape[1])
        radius = np.hypot(self._down, self._across)
        self.edges = (np.square(radius) * np.exp(-np.square(radius / 0.12))).astype(np.float32)
        ring = np.digitize(radius, _RING_EDGES_CYCLES_PER_PX) - 1
        inside = np.flatnonzero((ring >= 0) & (ring < _RINGS))
        cell = (ring + _RINGS * (np.abs(self._down) > self._across)).ravel()[inside]
        weights = (1 / np.bincount(cell)[cell]).astype(np.float32)
        self._averager = sparse.csr_array((weights, (cell, inside)), (2 * _RINGS, radius.size))

    def average(self, spectrum: Array) -> Array:
        """Over each ring, for horizontal and for vertical frequencies."""
        return np.asarray(self._averager @ spectrum.ravel(), float).reshape(2, _RINGS)

    def phase_ramp(self, shift_px: Array) -> Array:
        down, across = (
            np.exp(2j * np.pi * frequencies * by).astype(np.complex64)
            for frequencies, by in zip((self._down, self._across), shift_px, strict=True)
        )
        return np.asarray(down * across)


_basis = lru_cache(8)(_Basis)
