"""The OTF, from the star's Fourier coefficients over those of a sharp square wave.

On a ring of radius r, harmonic k of N spokes has the frequency k N / (2 pi r). Coefficients are
fitted to the photosites themselves, since interpolating a mosaic would add blur of its own.
"""

from dataclasses import astuple, dataclass, replace

import numpy as np
from scipy.optimize import least_squares

from autofocus.arrays import Array
from autofocus.calibration.shots import Plane, Shot
from autofocus.calibration.star.finding import Star, no_star
from autofocus.optics.sensor import CHANNELS, FULL_SCALE

_HARMONICS = np.array([1, 3, 5, 7, 9])
_HIGHEST_CYCLES_PER_PX = 0.45
_LOWEST_CYCLES_PER_PX = 0.006
_RING_RATIO = 1.025
_THINNEST_RING_PX = 1.5
_ALIGNMENT_SAMPLES = 20_000
_LEAST_EXPLAINED = 0.4
_FEWEST_RINGS = 12
_DARKEST_MEAN = 0.005 * FULL_SCALE


@dataclass(frozen=True)
class MeasuredOtf:
    """One entry a ring and harmonic, in order of frequency. Negative `values` are reversals."""

    cycles_per_px: Array
    values: Array
    errors: Array
    harmonics: Array

    def over(self, contrast: float) -> "MeasuredOtf":
        return replace(self, values=self.values / contrast, errors=self.errors / abs(contrast))

    def select(self, points: Array | slice) -> "MeasuredOtf":
        return MeasuredOtf(*(column[points] for column in astuple(self)))

    def falls_to(self, level: float) -> float | None:
        """The frequency at which the OTF first falls through `level`, if it clearly does."""
        frequencies, values = (
            each[self.harmonics == 1] for each in (self.cycles_per_px, self.values)
        )
        margin = np.maximum(3 * self.errors[self.harmonics == 1], 0.01)
        below = np.flatnonzero(values < level - margin)
        above = np.flatnonzero(values[: below[0]] > level) if len(below) else below
        if not len(above):
            return None
        pair = [above[-1] + 1, above[-1]]
        return float(np.interp(level, values[pair], frequencies[pair]))


@dataclass(frozen=True)
class _Samples:
    """Photosites of one colour, placed relative to the centre that was found."""

    x_px: Array
    y_px: Array
    counts: Array

    def polar(self, pose: Array) -> tuple[Array, Array]:
        """A pose is a shift of the centre, then the stretch that a tilted target shows."""
        right, down, stretch, skew = pose[:4]
        x, y = self.x_px - right, self.y_px - down
        angle = np.arctan2((1 - stretch) * y + skew * x, (1 + stretch) * x + skew * y)
        return np.hypot(x, y), angle

    def between(self, inner_px: float, outer_px: float) -> "_Samples":
        radius = np.hypot(self.x_px, self.y_px)
        chosen = np.flatnonzero((radius >= inner_px) & (radius <= outer_px))
        chosen = np.random.default_rng(0).permutation(chosen)[:_ALIGNMENT_SAMPLES]
        return _Samples(self.x_px[chosen], self.y_px[chosen], self.counts[chosen])


def measure_otf(shot: Shot, star: Star, channel: int) -> MeasuredOtf:
    coarsest_px = star.spokes / (2 * np.pi * _LOWEST_CYCLES_PER_PX)
    outer_px = min(star.radius_px, max(coarsest_px, 3 * star.clear_radius_px))
    samples = _photosites(shot, star, channel, outer_px)
    # Broad spokes pull the pose in from afar; fine ones then fix it to a fraction of a pixel.
    broad = samples.between(0.7 * outer_px, outer_px)
    fine = samples.between(star.clear_radius_px, 3 * star.clear_radius_px)
    pose = _align(fine, star.spokes, _align(broad, star.spokes, np.zeros(4)))
    wave = _fundamental(broad.counts, star.spokes * broad.polar(pose)[1])
    radius, angle = samples.polar(pose)
    rings = _rings(radius, star.spokes, outer_px)
    if abs(wave) ** 2 / 2 < _LEAST_EXPLAINED * broad.counts.var() or len(rings) < _FEWEST_RINGS:
        raise no_star(shot)
    phase = star.spokes * angle - np.angle(wave)
    frequency = star.spokes / (2 * np.pi * np.maximum(radius, 1))
    points = np.vstack(
        [_ring(samples.counts[at], angle[at], phase[at], frequency[at].mean()) for at in rings]
    )
    frequencies, values, errors, harmonics = points[np.argsort(points[:, 0])].T
    # The print's own contrast is what the coarsest spokes tend to at frequency 0.
    coarse = frequencies <= 1.5 * frequencies[0]
    contrast = np.polyfit(frequencies[coarse] ** 2, values[coarse], 1)[-1]
    return MeasuredOtf(frequencies, values, errors, harmonics.astype(int)).over(contrast)


def _photosites(shot: Shot, star: Star, channel: int, outer_px: float) -> _Samples:
    samples = _Samples(
        *np.hstack([_gather(each, star, outer_px) for each in shot.channels[channel]])
    )
    if samples.counts.mean() < _DARKEST_MEAN:
        raise shot.unusable(
            f"the star is too dark in {CHANNELS[channel]}. Shoot it with more exposure, "
            "or give --wavelengths if its light is monochromatic."
        )
    shot.refuse_clipping(samples.counts, channel)
    return samples


def _gather(plane: Plane, star: Star, outer_px: float) -> Array:
    y = plane.row + plane.step * np.arange(plane.counts.shape[0]) - star.y_px
    x = plane.column + plane.step * np.arange(plane.counts.shape[1]) - star.x_px
    rows, columns = np.nonzero(x**2 <= outer_px**2 - y[:, None] ** 2)
    return np.array([x[columns], y[rows], plane.counts[rows, columns]])


def _fundamental(counts: Array, phase: Array) -> complex:
    return complex(2 * np.mean((counts - counts.mean()) * np.exp(1j * phase)))


def _align(samples: _Samples, spokes: int, pose: Array) -> Array:
    """The pose at which one sinusoid in angle explains the most. Each colour has its own."""
    contrast = samples.counts / samples.counts.mean() - 1

    def misfit(trial: Array) -> Array:
        phase = spokes * samples.polar(trial)[1]
        return np.asarray(contrast - trial[4] * np.cos(phase - trial[5]))

    wave = _fundamental(contrast, spokes * samples.polar(pose)[1])
    start = [*pose[:4], abs(wave), np.angle(wave)]
    return np.asarray(least_squares(misfit, start, method="lm", ftol=1e-7, max_nfev=200).x)


def _rings(radius: Array, spokes: int, outer_px: float) -> list[Array]:
    """The indices of the samples on each ring."""
    edges = [max(spokes / (2 * np.pi * _HIGHEST_CYCLES_PER_PX), 8.0)]
    while (edge := max(edges[-1] * _RING_RATIO, edges[-1] + _THINNEST_RING_PX)) < outer_px - 2:
        edges.append(edge)
    order = np.argsort(radius)
    return np.split(order, np.searchsorted(radius[order], edges))[1:-1]


def _ring(counts: Array, angle: Array, phase: Array, cycles_per_px: float) -> Array:
    """Rows of frequency, contrast over a square wave's, its standard error, and harmonic."""
    harmonics = _HARMONICS[_HARMONICS * cycles_per_px <= _HIGHEST_CYCLES_PER_PX]
    square_wave = 4 / np.pi * (-1) ** (harmonics // 2) / harmonics
    waves = square_wave * np.cos(np.outer(phase, harmonics))
    lighting = np.column_stack([np.cos(angle), np.sin(angle), np.ones_like(angle)])
    design = np.hstack([waves, lighting])
    inverse = np.linalg.pinv(design.T @ design)
    fitted = inverse @ (design.T @ counts)
    variance = np.sum((counts - design @ fitted) ** 2) / (len(counts) - len(fitted))
    values, errors = np.array([fitted, np.sqrt(variance * np.diag(inverse))])[:, :-3] / fitted[-1]
    return np.column_stack([harmonics * cycles_per_px, values, errors, harmonics])
