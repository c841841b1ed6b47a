"""From shots of a star to a lens's chromatic defocus and spherical aberration."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from autofocus.arrays import Array
from autofocus.calibration.shots import Shot
from autofocus.calibration.star.finding import Star, find_star
from autofocus.calibration.star.fitting import OtfFit, fit_channels, fit_monochromatic
from autofocus.calibration.star.harmonics import MeasuredOtf, measure_otf
from autofocus.calibration.star.model import Setup
from autofocus.optics.sensor import CHANNELS

REFERENCE_NM = 550
_LEAST_BLUR_PX = 4
_AMPLE_BLUR_PX = 12
_ADVISED_BLUR_PX = (15, 25)
_WORST_ERROR_DIOPTRES = 0.002
"""Of one channel, so that the difference of two is trusted."""
_TRUSTED_DIOPTRES = 0.003
_TRUSTED_UM = 0.005
_WORST_MISFIT = 0.05
_NOMINAL_TOLERANCE = 2


@dataclass(frozen=True)
class Reading:
    """One channel of one shot. `wavelength_nm` is None in ordinary light."""

    path: Path
    star: Star
    channel: str
    wavelength_nm: float | None
    otf: MeasuredOtf
    fit: OtfFit | None

    @property
    def light(self) -> str:
        return f"{self.wavelength_nm:g} nm" if self.wavelength_nm else self.channel


@dataclass(frozen=True)
class Aberrations:
    """By wavelength, or for red, green and blue, with standard errors.

    Shifts are relative to 550 nm, or to green, and signed as in `optics.lens.Lens`.
    """

    wavelengths_nm: Array | None
    focus_shift_dioptres: Array
    focus_shift_error: Array
    spherical_um: Array
    spherical_error: Array
    pixel_blur_px: float

    @property
    def tells_sign(self) -> bool:
        """Whether near and far look measurably different."""
        return bool(
            np.any(
                np.abs(self.focus_shift_dioptres) > 3 * self.focus_shift_error + _TRUSTED_DIOPTRES
            )
            or np.any(np.abs(self.spherical_um) > 3 * self.spherical_error + _TRUSTED_UM)
        )


def read_star(shot: Shot, wavelength_nm: float | None, setup: Setup | None) -> list[Reading]:
    """Every channel in ordinary light, else the brightest. Without a `setup` nothing is fitted."""
    star = find_star(shot)
    brightest = max(range(3), key=lambda channel: shot.middle(channel, 0.5).mean())
    channels = range(3) if wavelength_nm is None else [brightest]
    measured = [measure_otf(shot, star, channel) for channel in channels]
    fits: Sequence[OtfFit | None] = [None] * len(measured)
    if setup and wavelength_nm:
        fits = [fit_monochromatic(measured[0], star.spokes, setup, wavelength_nm)]
    elif setup:
        fits = fit_channels(measured, star.spokes, setup)
    readings = []
    for channel, unfitted, fit in zip(channels, measured, fits, strict=True):
        otf = fit.points if fit else unfitted
        if fit and setup:
            _refuse_poor_fit(shot, fit, setup)
        # With no model, the print's contrast is known only from spokes that keep most of it.
        if otf.values[0] < (0.15 if fit else 0.8):
            raise shot.unusable(
                "the star is too small for its blur: even its broadest spokes have faded. "
                "Let it fill more of the picture, or defocus less."
            )
        readings.append(Reading(shot.path, star, CHANNELS[channel], wavelength_nm, otf, fit))
    return readings


def combine(readings: Sequence[Reading]) -> Aberrations:
    """Repeats are averaged. Monochromatic shots must all be taken without touching the focus."""
    fits = [reading.fit for reading in readings if reading.fit]
    lights = [reading.wavelength_nm or CHANNELS.index(reading.channel) for reading in readings]
    distinct = np.unique(lights)
    same = np.equal.outer(distinct, lights)
    average = same / same.sum(axis=1, keepdims=True)
    by_wavelength = readings[0].wavelength_nm is not None
    reference = [
        np.interp(REFERENCE_NM if by_wavelength else 1, distinct, each) for each in average.T
    ]
    # Light that shows less defocus than the reference focuses farther behind the lens.
    to_shift = np.array(reference) - average
    return Aberrations(
        wavelengths_nm=distinct if by_wavelength else None,
        focus_shift_dioptres=to_shift @ [fit.defocus_dioptres for fit in fits],
        focus_shift_error=np.sqrt(to_shift**2 @ [fit.defocus_error**2 for fit in fits]),
        spherical_um=average @ [fit.spherical_um for fit in fits],
        spherical_error=np.sqrt(average**2 @ [fit.spherical_error**2 for fit in fits]),
        pixel_blur_px=float(np.median([fit.pixel_blur_px for fit in fits])),
    )


def _has_soft_spokes(fit: OtfFit) -> bool:
    """Whether the higher harmonics are clearly under half of what the fundamental promises."""
    higher = fit.points.harmonics > 1
    promised, seen = np.array([fit.curve, fit.points.values])[:, higher] / fit.points.errors[higher]
    return bool(promised @ (promised / 2 - seen) > 5 * np.linalg.norm(promised))


def _refuse_poor_fit(shot: Shot, fit: OtfFit, setup: Setup) -> None:
    if _has_soft_spokes(fit):
        raise shot.unusable(
            "its spokes fade into each other, as a sinusoidal star's do. The fit needs hard edges: "
            "`autofocus calibrate star --target star.pdf` makes such a star."
        )
    least_px = _AMPLE_BLUR_PX if fit.defocus_error > _WORST_ERROR_DIOPTRES else _LEAST_BLUR_PX
    if abs(fit.defocus_dioptres) * setup.blur_px_per_dioptre < least_px:
        # Half a dioptre would wipe out the spokes behind a long or fast lens.
        advised = np.clip(0.5, *np.divide(_ADVISED_BLUR_PX, setup.blur_px_per_dioptre))
        raise shot.unusable(
            "the star is too near focus to tell defocus from aberration. Shoot it about "
            f"{advised:.2g} dioptres out of focus."
        )
    if fit.rms_misfit > _WORST_MISFIT:
        raise shot.unusable(
            f"a round pupil does not explain this star (the OTF is off by {fit.rms_misfit:.2f}). "
            "Check --defocus, and that the camera was still, the star flat and the file linear."
        )
    if (
        not 1 / _NOMINAL_TOLERANCE
        < fit.defocus_dioptres / setup.nominal_dioptres
        < _NOMINAL_TOLERANCE
    ):
        raise shot.unusable(
            f"the star looks {abs(fit.defocus_dioptres):.2g} dioptres out of focus, not "
            f"{abs(setup.nominal_dioptres):.2g}. Check --defocus, the focal length, the aperture "
            "and the pixel pitch."
        )
