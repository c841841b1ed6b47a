"""The OTF that one colour channel should show, from a few unknowns.

The unknowns are all in pixels, so that a solver's steps suit each alike. They are the blur
circle's diameter, the spread that spherical aberration gives the outermost rays, and the variance
of the sensor's own blur.

In ordinary light a channel is a band of wavelengths, whose sharper part would pass for its mean.
So three more unknowns follow: the slope and the curvature of focus across the band, and the slope
of spherical aberration. None of them moves the band's mean.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import roots_jacobi

from autofocus.arrays import Array
from autofocus.errors import BadInput
from autofocus.optics.lens import Lens
from autofocus.optics.otf import monochromatic_otf
from autofocus.optics.sensor import Sensor, pixel_transfer

_SECONDARY_SPECTRUM = 1 / 2000
"""The colour error that is left in an achromat, as a share of its focal length."""

_LOWEST_CUTOFF_CYCLES_PER_PX = 0.03

_PLACES, _SHARES = roots_jacobi(7, 1, 1)
"""Wavelengths that stand for a band with a parabolic outline, and the light that each carries."""
_SHARES /= _SHARES.sum()
_PLACES /= np.sqrt(_SHARES @ _PLACES**2)


@dataclass(frozen=True)
class Setup:
    """The optics that took the picture, and roughly how far the star was out of focus."""

    lens: Lens
    px_per_radian: float
    channel_nm: Array
    nominal_dioptres: float

    def __post_init__(self) -> None:
        cutoff = self.lens.aperture_m / (1e-9 * self.channel_nm.max()) / self.px_per_radian
        if cutoff < _LOWEST_CUTOFF_CYCLES_PER_PX:
            raise BadInput(
                f"At f/{self.lens.f_number:g}, diffraction would leave pixels this small no star "
                "to see. Check the aperture, and that the pixel pitch is in micrometres."
            )

    @classmethod
    def of(cls, lens: Lens, sensor: Sensor, nominal_dioptres: float) -> Self:
        px_per_radian = sensor.px_per_radian(lens.focal_length_mm)
        return cls(lens, px_per_radian, sensor.mean_wavelengths_nm, nominal_dioptres)

    @property
    def blur_px_per_dioptre(self) -> float:
        return self.lens.aperture_m * self.px_per_radian

    @property
    def dioptres_per_px(self) -> float:
        """Negating both aberrations leaves an OTF unchanged, so the sign is the nominal one."""
        return float(np.sign(self.nominal_dioptres) / self.blur_px_per_dioptre)

    @property
    def spherical_um_per_px(self) -> float:
        return float(1e6 * self.lens.aperture_m / self.px_per_radian / (48 * np.sqrt(5)))

    def usual_band(self) -> tuple[Array, Array]:
        """A band's three unknowns in a corrected lens, and how much lenses differ in each."""
        unit_px = _SECONDARY_SPECTRUM * 1000 / self.lens.focal_length_mm * self.blur_px_per_dioptre
        usual, leeway = unit_px * np.array([[1, 0.4, 0], [1, 0.5, 5 / self.lens.f_number**2]])
        return usual, leeway


def model_otf(setup: Setup, wavelength_nm: float, cycles_per_px: Array, unknowns: Array) -> Array:
    blur_px, spherical_px, variance_px, *band = unknowns
    lights = [(1.0, 0.0, 0.0)]
    if band:
        slope, curvature, spherical_slope = band
        shifts_px = slope * _PLACES + curvature * (_PLACES**2 - 1)
        lights = list(zip(_SHARES, shifts_px, spherical_slope * _PLACES, strict=True))
    optics = sum(
        share
        * monochromatic_otf(
            cycles_per_px * setup.px_per_radian,
            blur_px * setup.dioptres_per_px - shift_px / setup.blur_px_per_dioptre,
            setup.lens.aperture_m,
            wavelength_nm,
            (spherical_px + extra_px) * setup.spherical_um_per_px,
        )
        for share, shift_px, extra_px in lights
    )
    return np.asarray(optics * pixel_transfer(cycles_per_px, np.sqrt(variance_px)))
