"""Defocus and spherical aberration, from fitting the wave-optics OTF to a measured one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import OptimizeResult, least_squares

from autofocus.arrays import Array
from autofocus.calibration.star.harmonics import MeasuredOtf
from autofocus.calibration.star.model import Setup, model_otf

_MODEL_ERROR = 0.002
"""Added to each point's error, so that no ring counts for more than a print can be trusted."""
_SEARCH_POINTS = 48
_SEARCH_RANGE = np.geomspace(0.05, 4, 80)
_LOWEST = np.array([0, -np.inf, 0, 0, 0, -np.inf])
_HIGHEST = np.array([np.inf, np.inf, 25, np.inf, np.inf, np.inf])
_CHANNELS_DIFFER_PX2 = 0.04
"""In the variance of the sensor's own blur."""
_WORST_LAG = 0.1
_FEWEST_POINTS = 12
_STEP = 1e-3
"""For derivatives. The OTF is computed in single precision, so the solver's own is too small."""


@dataclass(frozen=True)
class OtfFit:
    """With standard errors. `curve` is the model at each of the `points` that it was fitted to."""

    defocus_dioptres: float
    defocus_error: float
    spherical_um: float
    spherical_error: float
    pixel_blur_px: float
    rms_misfit: float
    points: MeasuredOtf
    curve: Array


@dataclass(frozen=True)
class _Problem:
    """The unknowns are those of `model_otf`."""

    points: MeasuredOtf
    setup: Setup
    wavelength_nm: float
    usual_variance_px: float | None = None

    @property
    def weights(self) -> Array:
        return np.asarray(1 / np.hypot(self.points.errors, _MODEL_ERROR))

    def thinned(self) -> "_Problem":
        """Quick to solve, and near enough to start from."""
        stride = max(1, len(self.points.values) // _SEARCH_POINTS)
        return replace(self, points=self.points.select(slice(None, None, stride)))

    def model(self, unknowns: Array) -> tuple[Array, float]:
        """The OTF at each point, and the print's contrast that suits it best."""
        curve = model_otf(self.setup, self.wavelength_nm, self.points.cycles_per_px, unknowns)
        weighted = curve * self.weights**2
        return curve, float(weighted @ self.points.values / (weighted @ curve))

    def misfit(self, unknowns: Array) -> Array:
        curve, contrast = self.model(unknowns)
        # A slow lens hardly shows its band, which is then held near the usual one.
        usual, leeway = self.setup.usual_band()
        unusual = (unknowns[3:] - usual) / leeway if len(unknowns) > 3 else []
        if self.usual_variance_px is not None:
            unusual = [*unusual, (unknowns[2] - self.usual_variance_px) / _CHANNELS_DIFFER_PX2]
        return np.append((contrast * curve - self.points.values) * self.weights, unusual)

    def slopes(self, unknowns: Array) -> Array:
        here = self.misfit(unknowns)
        return np.column_stack(
            [
                (self.misfit(unknowns + step) - here) / _STEP
                for step in _STEP * np.eye(len(unknowns))
            ]
        )

    def solve(self, start: Sequence[float]) -> OptimizeResult:
        bounds = _LOWEST[: len(start)], _HIGHEST[: len(start)]
        return least_squares(self.misfit, start, self.slopes, bounds, ftol=1e-4, max_nfev=30)


def fit_monochromatic(
    measured: MeasuredOtf, spokes: int, setup: Setup, wavelength_nm: float
) -> OtfFit:
    return _summary(*_search(measured, spokes, setup, wavelength_nm, broadband=False))


def fit_channels(measured: Sequence[MeasuredOtf], spokes: int, setup: Setup) -> list[OtfFit]:
    """Red, green and blue share a sensor, whose blur one alone can hardly tell from defocus."""
    alone = [
        _search(otf, spokes, setup, wavelength_nm, broadband=True)
        for otf, wavelength_nm in zip(measured, setup.channel_nm, strict=True)
    ]
    variance_px = float(np.median([solution.x[2] for _, solution in alone]))
    fits = []
    for problem, solution in alone:
        tied = replace(problem, usual_variance_px=variance_px)
        fit, own = _summary(tied, tied.solve(solution.x)), _summary(problem, solution)
        # Near focus the shared blur is in doubt too, so each channel keeps its own errors.
        fits.append(
            replace(fit, defocus_error=own.defocus_error, spherical_error=own.spherical_error)
        )
    return fits


def _search(
    measured: MeasuredOtf, spokes: int, setup: Setup, wavelength_nm: float, *, broadband: bool
) -> tuple[_Problem, OptimizeResult]:
    """The print's contrast and the sensor's blur are fitted too, lest they pass for aberration."""
    blur_px = _rough_blur_px(_Problem(measured, setup, wavelength_nm).thinned())
    problem = _Problem(_where_spokes_are_parallel(measured, spokes, blur_px), setup, wavelength_nm)
    # Near focus, spherical aberration and a wide band can each pass for the other.
    bands = [width * setup.usual_band()[0] for width in (1, 2.5)] if broadband else [()]
    starts = ([blur_px, lean * blur_px, 0.1, *band] for lean in (-0.2, 0.2) for band in bands)
    rough = min(map(problem.thinned().solve, starts), key=lambda solution: solution.cost)
    return problem, problem.solve(rough.x)


def _summary(problem: _Problem, best: OptimizeResult) -> OtfFit:
    scatter = max(1.0, 2 * best.cost / (len(best.fun) - len(best.x) - 1))
    errors = np.sqrt(scatter * np.diag(np.linalg.pinv(best.jac.T @ best.jac)))
    units = np.array([problem.setup.dioptres_per_px, problem.setup.spherical_um_per_px])
    defocus, spherical = (best.x[:2] * units).tolist()
    defocus_error, spherical_error = np.abs(errors[:2] * units).tolist()
    curve, contrast = problem.model(best.x)
    points = problem.points.over(contrast)
    misfit = math.sqrt(np.average((curve - points.values) ** 2, weights=problem.weights**2))
    pixel_blur_px = math.sqrt(best.x[2])
    return OtfFit(
        defocus, defocus_error, spherical, spherical_error, pixel_blur_px, misfit, points, curve
    )


def _rough_blur_px(problem: _Problem) -> float:
    """By search, since each reversal of the OTF is a trap for the solver."""
    trials = _SEARCH_RANGE * problem.setup.nominal_dioptres / problem.setup.dioptres_per_px
    costs = [np.sum(problem.misfit(np.array([blur_px, 0, 0.1])) ** 2) for blur_px in trials]
    return float(trials[np.argmin(costs)])


def _where_spokes_are_parallel(measured: MeasuredOtf, spokes: int, blur_px: float) -> MeasuredOtf:
    """Near the centre, spokes converge within one blur circle, which mimics spherical aberration.

    At the circle's edge, where a grating's phase is u, that of m cycles a turn lags by u^3 / 6 m^2.
    """
    phase = np.pi * measured.cycles_per_px * blur_px
    lag = phase**3 / (6 * (measured.harmonics * spokes) ** 2)
    return measured.select(lag <= max(_WORST_LAG, np.sort(lag)[:_FEWEST_POINTS].max()))
