"""How closely calibration recovers simulated lenses and sensors.

python -m tools.bench_calibration
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import cyclopts
import numpy as np
from msgspec.structs import replace

from autofocus.arrays import Array
from autofocus.calibration.noise import measure_noise
from autofocus.calibration.shots import Shot, TiffLevels, Unusable, split_channels
from autofocus.calibration.spectral import measure_sensitivities
from autofocus.calibration.star.aberrations import combine, read_star
from autofocus.calibration.star.model import Setup
from autofocus.calibration.tables import Table
from autofocus.cli.output import print_table
from autofocus.imagefiles.metadata import Metadata
from autofocus.imagefiles.picture import Picture
from autofocus.optics.lens import Lens
from autofocus.optics.sensor import CHANNELS, Sensor
from autofocus.profile.store import load_profile
from autofocus.simulation.laboratory import StarChart, flat_shot, star_shot

WAVELENGTHS_NM = (420.0, 480.0, 550.0, 620.0, 680.0)


def as_shot(mosaic: Array) -> Shot:
    return split_channels(Path("simulated"), Picture(mosaic, Metadata(), True), TiffLevels())


def random_optics(sensor: Sensor, rng: np.random.Generator) -> tuple[Lens, Sensor]:
    """An achromat of 35 to 85 mm, with a pupil of 10 to 22 mm, in tungsten to skylight."""
    focal_mm = rng.uniform(35, 85)
    f_number = focal_mm / rng.uniform(10, 22)
    wavelengths_nm = np.array(sensor.wavelengths_nm)
    # Conrady's dispersion formula leaves a bowl once two wavelengths are brought to one focus.
    power, nearest_um = (wavelengths_nm / 1000) ** -3.5, rng.uniform(0.48, 0.56)
    bowl = power - 3.5 * nearest_um**-2.5 * 1000 / wavelengths_nm
    bowl -= np.interp(550, wavelengths_nm, bowl)
    shifts = bowl * rng.uniform(0.5, 1.3) / focal_mm
    spherical_um = rng.normal(1, 1) + rng.normal(-0.06, 0.04) * (power - 0.55**-3.5)
    spherical_um *= 0.06 * focal_mm / f_number**4
    lens = Lens(focal_mm, f_number, sensor.wavelengths_nm, tuple(shifts), tuple(spherical_um))
    light = (wavelengths_nm / 550) ** rng.uniform(-2, 4)
    return lens, replace(
        sensor, **{name: tuple(light * getattr(sensor, name)) for name in CHANNELS}
    )


def star_errors(
    lens: Lens, sensor: Sensor, monochromatic: bool, defocus: float, rng: np.random.Generator
) -> Array:
    """For one random chart, the worst errors: chromatic, as stated and as made, and spherical."""
    setup = Setup.of(lens, sensor, defocus * rng.uniform(0.8, 1.2))
    radius_px = max(250.0, 10 * abs(defocus) * setup.blur_px_per_dioptre)
    chart = StarChart(
        side_px=round(2 * radius_px) + 80,
        spokes=int(rng.choice([24, 36])),
        radius_px=radius_px,
        offset_px=(rng.uniform(-30, 30), rng.uniform(-30, 30)),
        turn=rng.uniform(0, 2 * np.pi),
        squash=rng.uniform(0, 0.03),
    )
    readings = []
    for nm in WAVELENGTHS_NM if monochromatic else [None]:
        readings += read_star(as_shot(star_shot(lens, sensor, chart, defocus, rng, nm)), nm, setup)
    found = combine(readings)
    figures = np.array([lens.focus_shift_dioptres, lens.spherical_um])
    if monochromatic:
        shifts, spherical = figures[:, np.searchsorted(sensor.wavelengths_nm, WAVELENGTHS_NM)]
    else:
        shifts, spherical = figures @ sensor.weights.T
        shifts -= shifts[1]
    errors = [found.focus_shift_dioptres - shifts, found.spherical_um - spherical]
    return np.asarray(np.abs([found.focus_shift_error, *errors]).max(axis=1))


def alpha_error(sensor: Sensor, rng: np.random.Generator) -> float:
    flats = (as_shot(flat_shot(sensor, level, rng, 800)) for level in np.geomspace(0.01, 0.8, 8))
    alphas = [fit.alpha for fit in measure_noise(flats)]
    return float(np.abs(np.divide(alphas, sensor.noise_alpha) - 1).max())


def sensitivity_error(sensor: Sensor, rng: np.random.Generator) -> float:
    """As a share of the peak, from one shot a wavelength under lights of random radiance."""
    radiances = rng.uniform(0.3, 0.8, len(sensor.wavelengths_nm))
    curves = np.array([sensor.red, sensor.green, sensor.blue])
    curves /= curves.max()
    shots = (as_shot(flat_shot(sensor, level, rng)) for level in (curves * radiances).T)
    columns: dict[str, Iterable[float]] = {
        "wavelength": sensor.wavelengths_nm,
        "radiance": radiances,
        "exposure": np.ones_like(radiances),
    }
    cells = {name: list(map(str, column)) for name, column in columns.items()}
    table = Table(Path("simulated"), cells, list(range(len(radiances))))
    return float(np.abs(measure_sensitivities(table, shots).curves - curves).max())


def star_rows(trials: int, rng: np.random.Generator) -> Iterator[list[object]]:
    slow, fast = (load_profile(name).renderer() for name in ("d700-sigma50-raw", "d700-sigma50"))
    for lens, light, dioptres in (
        *((slow.lens, *case) for case in (("monochromatic", 0.5), ("white", 0.5), ("white", 0.2))),
        *((fast.lens, *case) for case in (("monochromatic", 0.3), ("white", 0.3), ("white", 0.1))),
        *((None, "white", dioptres) for dioptres in (0.2, 0.1)),
    ):
        errors = []
        for trial in range(trials if lens else 6 * trials):
            optics = (lens, fast.sensor) if lens else random_optics(fast.sensor, rng)
            with suppress(Unusable):
                errors.append(star_errors(*optics, light != "white", dioptres * (-1) ** trial, rng))
        name = f"f/{lens.f_number:g}" if lens else "random"
        yield [name, light, dioptres, f"{len(errors)} of {trial + 1}", *np.max(errors, axis=0)]


def main(trials: int = 2, seed: int = 0) -> None:
    """Print the worst error over TRIALS random charts, on both sides of focus."""
    rng, sensor = np.random.default_rng(seed), load_profile("d700-sigma50").renderer().sensor
    errors = ["stated error (D)", "chromatic (D)", "spherical (um)"]
    print_table(["lens", "light", "defocus (D)", "measured", *errors], star_rows(trials, rng))
    print(f"Sensitivities: within {sensitivity_error(sensor, rng):.2%} of the peak")
    print(f"Noise alpha: within {max(alpha_error(sensor, rng) for _ in range(trials)):.2%}")


if __name__ == "__main__":
    cyclopts.run(main)
