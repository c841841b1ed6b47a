"""How closely calibration recovers simulated lenses and sensors.

python -m tools.bench_calibration
"""

from collections.abc import Iterable
from pathlib import Path

import cyclopts
import numpy as np
from msgspec.structs import replace

from autofocus.arrays import Array
from autofocus.calibration.noise import measure_noise
from autofocus.calibration.shots import Shot, TiffLevels, split_channels
from autofocus.calibration.spectral import measure_sensitivities
from autofocus.calibration.star.aberrations import combine, read_star
from autofocus.calibration.star.fitting import Setup
from autofocus.calibration.tables import Table
from autofocus.cli.output import print_table
from autofocus.imagefiles.metadata import Metadata
from autofocus.imagefiles.picture import Picture
from autofocus.optics.lens import Lens
from autofocus.optics.sensor import Sensor
from autofocus.profile.store import load_profile
from autofocus.simulation.laboratory import StarChart, flat_shot, star_shot

WAVELENGTHS_NM = (420.0, 480.0, 550.0, 620.0, 680.0)


def as_shot(mosaic: Array) -> Shot:
    return split_channels(Path("simulated"), Picture(mosaic, Metadata(), True), TiffLevels())


def star_errors(
    lens: Lens, sensor: Sensor, monochromatic: bool, defocus: float, rng: np.random.Generator
) -> Array:
    """The worst error of chromatic defocus and of spherical aberration, for one random chart."""
    setup = Setup.of(lens, sensor, defocus * rng.uniform(0.8, 1.2))
    radius_px = max(250.0, 12 * abs(defocus) * setup.blur_px_per_dioptre)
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
    return np.asarray(np.abs(errors).max(axis=1))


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


def main(trials: int = 4, seed: int = 0) -> None:
    """Print the worst error over TRIALS random charts, on both sides of focus."""
    rng, rows = np.random.default_rng(seed), []
    for name, near_dioptres in (("d700-sigma50-raw", 0.2), ("d700-sigma50", 0.15)):
        optics = load_profile(name).renderer()
        sensor = replace(optics.sensor, samples_per_degree=None)
        for light, dioptres in (("monochromatic", 0.5), ("white", 0.5), ("white", near_dioptres)):
            errors = [
                star_errors(optics.lens, sensor, light != "white", dioptres * (-1) ** trial, rng)
                for trial in range(trials)
            ]
            worst = np.max(errors, axis=0).tolist()
            rows.append([f"f/{optics.lens.f_number:g}", light, dioptres, *worst])
    print_table(["aperture", "light", "defocus (D)", "chromatic (D)", "spherical (um)"], rows)
    print(f"Sensitivities: within {sensitivity_error(sensor, rng):.2%} of the peak")
    print(f"Noise alpha: within {max(alpha_error(sensor, rng) for _ in range(trials)):.2%}")


if __name__ == "__main__":
    cyclopts.run(main)
