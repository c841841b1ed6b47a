"""A lens: a round pupil with chromatic defocus and spherical aberration."""

from autofocus.optics.quantities import (
    Aberration,
    Figures,
    FNumber,
    Positive,
    Wavelengths,
    check_spectrum,
)


class Lens(Figures, frozen=True):
    """Aberrations are listed by wavelength or, with no wavelengths, for red, green and blue.

    A positive `focus_shift_dioptres` focuses farther behind the lens, which is less power: that
    light's defocus is the nominal defocus minus the shift. `spherical_um` is the RMS Zernike
    coefficient (4, 0), positive where the edge of the pupil has more power than its centre.
    """

    focal_length_mm: Positive
    f_number: FNumber
    wavelengths_nm: Wavelengths | None = None
    focus_shift_dioptres: tuple[Aberration, ...] = (0.0, 0.0, 0.0)
    spherical_um: tuple[Aberration, ...] = (0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        if self.wavelengths_nm is not None:
            check_spectrum(
                self.wavelengths_nm,
                focus_shift_dioptres=self.focus_shift_dioptres,
                spherical_um=self.spherical_um,
            )
        elif not len(self.focus_shift_dioptres) == len(self.spherical_um) == 3:
            raise ValueError(
                "without wavelengths_nm, focus_shift_dioptres and spherical_um each need "
                "3 values: red, green and blue"
            )

    @property
    def aperture_m(self) -> float:
        """The pupil's diameter, which is also the blur circle's in radians per dioptre."""
        return self.focal_length_mm / self.f_number / 1000
