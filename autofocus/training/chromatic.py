"""How the sign depends on chromatic defocus, from none to the human eye's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import structs

from autofocus.arrays import Array
from autofocus.estimation.ama import RED_GREEN
from autofocus.estimation.estimator import Estimator
from autofocus.optics.lens import Lens
from autofocus.optics.sensor import Sensor
from autofocus.profile.schema import Profile
from autofocus.training.ama_method import fit_ama, labelled_power
from autofocus.training.evaluation import Trials

_SHARES_OF_EYE = {"none": 0, "1/8 of the eye's": 1 / 8, "1/3 of the eye's": 1 / 3, "human eye": 1}
POINTS = len(_SHARES_OF_EYE) + 1


@dataclass(frozen=True)
class ChromaticPoint:
    lens: str
    red_green_dioptres: float
    sign_accuracy: float


def sign_by_chromatic_defocus(
    profile: Profile, photos: Sequence[Array], count: int, seed: int
) -> Iterator[ChromaticPoint]:
    """Trains `ama` afresh for each lens on every second photograph, and tests it on the rest."""
    own = profile.renderer()
    lenses = {name: _with_dispersion(own.lens, share) for name, share in _SHARES_OF_EYE.items()}
    for name, lens in (lenses | {"this lens": own.lens}).items():
        variant = structs.replace(profile, lens=lens, sign_known=True)
        training, test = (
            Trials.render(variant.renderer(), half, count, seed=seed)
            for half in (photos[::2], photos[1::2])
        )
        method = fit_ama(*labelled_power(training, variant, RED_GREEN), RED_GREEN)
        accuracy = test.outcome(Estimator(variant, method)).accuracy()
        yield ChromaticPoint(name, _red_green_dioptres(lens, own.sensor), accuracy.sign_accuracy)


def eye_shift_dioptres(wavelengths_nm: Array) -> Array:
    """Cauchy's 1/wavelength^2 law, scaled to 1 D from 445 to 570 nm (the paper, section 2.2)."""
    return np.asarray((550.0**-2 - wavelengths_nm**-2.0) / (445.0**-2 - 570.0**-2))


def _with_dispersion(lens: Lens, share_of_eye: float) -> Lens:
    wavelengths_nm = np.arange(400.0, 701, 10)
    return structs.replace(
        lens,
        wavelengths_nm=tuple(wavelengths_nm.tolist()),
        focus_shift_dioptres=tuple((share_of_eye * eye_shift_dioptres(wavelengths_nm)).tolist()),
        spherical_um=(0.0,) * len(wavelengths_nm),
    )


def _red_green_dioptres(lens: Lens, sensor: Sensor) -> float:
    shifts = np.array(lens.focus_shift_dioptres)
    if lens.wavelengths_nm is not None:
        shifts = sensor.weights @ np.interp(sensor.wavelengths_nm, lens.wavelengths_nm, shifts)
    return float(abs(shifts[0] - shifts[1]))
