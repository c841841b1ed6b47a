"""The wave-optics transfer function of a round pupil with defocus and spherical aberration.

The OTF is the overlap integral of two copies of the pupil, sheared apart in proportion to the
frequency f. Across the overlap, defocus adds a phase of pi f b x, where b is the signed diameter
of the blur circle and x runs along the shear, and it does so at every wavelength alike. So the
integral across the shear and the sum over wavelengths are done once, and what is left depends on
defocus only through the product f b. One small table then serves every defocus.
"""

from functools import lru_cache

import numpy as np
import scipy  # It loads its parts on first use, and estimating uses none.
from numpy.typing import ArrayLike

from autofocus.arrays import Array
from autofocus.optics.lens import Lens
from autofocus.optics.sensor import Sensor, pixel_transfer

HIGHEST_CYCLES_PER_PX = 0.71
"""Just past the corner of an image's spectrum."""

_ALONG = ((np.arange(256) + 0.5) / 256).astype(np.float32)
_ANGLES = ((np.arange(64) + 0.5) / 64).astype(np.float32)
_ACROSS, _ACROSS_WEIGHTS = (
    half[6:].astype(np.float32) for half in np.polynomial.legendre.leggauss(12)
)
_FREQUENCIES = np.linspace(0, HIGHEST_CYCLES_PER_PX, 96)
# Past 64 cycles across the blur circle, the OTF is under 0.001 and is taken as 0.
_CYCLES_PER_BLUR = np.linspace(-64, 64, 4097)


def monochromatic_otf(
    cycles_per_radian: ArrayLike,
    defocus_dioptres: float,
    aperture_m: float,
    wavelength_nm: float,
    spherical_um: float = 0.0,
) -> Array:
    """The OTF at a list of frequencies. It is real, and negative where contrast reverses.

    It holds up to 64 cycles across the blur circle, as the table does.
    """
    shear = _shear(cycles_per_radian, aperture_m, wavelength_nm)
    # Strips evenly spaced in angle crowd toward the overlap's tip, so a quarter as many will do.
    widest = np.arccos(np.minimum(shear, 1))
    height = np.sin(widest * _ANGLES)
    along = np.cos(widest * _ANGLES) - shear
    phase = _phase(shear, along, height, defocus_dioptres, aperture_m, wavelength_nm, spherical_um)
    strips = np.tensordot(_ACROSS_WEIGHTS, np.cos(phase), axes=1) * height**2 * widest
    return np.asarray(strips.mean(axis=-1) * 4 / np.pi, float)


class OtfTable:
    """The red, green and blue OTFs of Burge & Geisler's equation 2, at any defocus."""

    def __init__(self, lens: Lens, sensor: Sensor, px_per_radian: float) -> None:
        self.blur_px_per_dioptre = lens.aperture_m * px_per_radian
        weights, lights = _lights(lens, sensor)
        strips = np.array(
            [
                _strips(_FREQUENCIES * px_per_radian, -shift, lens.aperture_m, nm, spherical_um)
                for nm, shift, spherical_um in lights
            ]
        )
        strips = np.tensordot(weights.astype(np.float32), strips, axes=1)
        shrink = sensor.px_per_radian(lens.focal_length_mm) / px_per_radian
        strips *= pixel_transfer(_FREQUENCIES / shrink, sensor.pixel_blur_px or 0.0)[:, None]
        phase = np.pi * np.outer(_ALONG, _CYCLES_PER_BLUR).astype(np.float32)
        self._table = strips.real.copy() @ np.cos(phase) - strips.imag.copy() @ np.sin(phase)

    def __call__(self, cycles_per_px: ArrayLike, defocus_dioptres: ArrayLike) -> Array:
        """The channels along a new first axis. The two arguments broadcast together."""
        frequency, defocus = np.broadcast_arrays(np.atleast_1d(cycles_per_px), defocus_dioptres)
        cycles_per_blur = frequency * defocus * self.blur_px_per_dioptre
        where = [
            frequency / _FREQUENCIES[1],
            (cycles_per_blur - _CYCLES_PER_BLUR[0]) / (_CYCLES_PER_BLUR[1] - _CYCLES_PER_BLUR[0]),
        ]
        return np.array(
            [scipy.ndimage.map_coordinates(each, where, order=1) for each in self._table]
        )


otf_table = lru_cache(maxsize=8)(OtfTable)


def _lights(lens: Lens, sensor: Sensor) -> tuple[Array, Array]:
    """Each channel's weights, and rows of the wavelength, shift and aberration that they weigh."""
    aberrations = (lens.focus_shift_dioptres, lens.spherical_um)
    if lens.wavelengths_nm is None:
        return np.eye(3), np.column_stack([sensor.mean_wavelengths_nm, *aberrations])
    columns = [np.interp(sensor.wavelengths_nm, lens.wavelengths_nm, each) for each in aberrations]
    return sensor.weights, np.column_stack([sensor.wavelengths_nm, *columns])


def _strips(
    cycles_per_radian: Array,
    defocus_dioptres: float,
    aperture_m: float,
    wavelength_nm: float,
    spherical_um: float,
) -> Array:
    """The overlap integral over each strip of a quarter of the overlap: frequencies by strips."""
    shear = _shear(cycles_per_radian, aperture_m, wavelength_nm)
    height = np.sqrt(np.maximum(1 - (_ALONG + shear) ** 2, 0))
    phase = _phase(shear, _ALONG, height, defocus_dioptres, aperture_m, wavelength_nm, spherical_um)
    cosine, sine = (np.tensordot(_ACROSS_WEIGHTS, wave(phase), axes=1) for wave in (np.cos, np.sin))
    return np.asarray((cosine + 1j * sine) * height / np.sqrt(1 - _ALONG**2).sum())


def _shear(cycles_per_radian: ArrayLike, aperture_m: float, wavelength_nm: float) -> Array:
    """A column of how far each copy of the pupil is moved, in its radii."""
    shear = np.asarray(cycles_per_radian) * (wavelength_nm * 1e-9) / aperture_m
    return np.asarray(shear[:, None], np.float32)


def _phase(
    shear: Array,
    along: Array,
    height: Array,
    defocus_dioptres: float,
    aperture_m: float,
    wavelength_nm: float,
    spherical_um: float,
) -> Array:
    """Between the two copies: points across each strip, by frequencies, by strips."""
    wavelength_m = wavelength_nm * 1e-9
    # The wavefront is quadratic * r^2 + quartic * r^4 radians, with r = 1 at the pupil's edge.
    quartic = float(2 * np.pi * 6 * np.sqrt(5) * spherical_um * 1e-6 / wavelength_m)
    quadratic = float(np.pi * defocus_dioptres * aperture_m**2 / (4 * wavelength_m)) - quartic
    radius_squared = along**2 + shear**2 + (_ACROSS[:, None, None] * height) ** 2
    return np.asarray(4 * shear * along * (quadratic + 2 * quartic * radius_squared))
