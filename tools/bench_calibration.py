"""How closely calibration recovers simulated lenses and sensors.

python -m tools.bench_calibration
"""

from pathlib import Path

import cyclopts
import numpy as np
from msgspec.structs import replace

from autofocus.arrays import Array
from autofocus.calibration.noise import measure_noise
from autofocus.calibration.shots import Shot, TiffLevels, split_channels
from autofocus.calibration.star.aberrations import combine, read_star
from autofocus.calibration.star.fitting import Setup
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


def star_errors(lens: Lens, sensor: Sensor, monochromatic: bool, rng: np.random.Generator) -> Array:
    """The worst error of chromatic defocus and of spherical aberration, for one random chart."""
    defocus = float(rng.choice([-0.5, 0.5]))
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


def main(trials: int = 3, seed: int = 0) -> None:
    """Print the worst error over TRIALS random charts for each shipped lens and kind of light."""
    rng, rows = np.random.default_rng(seed), []
    for name in ("d700-sigma50-raw", "d700-sigma50"):
        optics = load_profile(name).renderer()
        sensor = replace(optics.sensor, samples_per_degree=None)
        for light in ("monochromatic", "white"):
            errors = [
                star_errors(optics.lens, sensor, light != "white", rng) for _ in range(trials)
            ]
            rows.append([f"f/{optics.lens.f_number:g}", light, *np.max(errors, axis=0).tolist()])
    print_table(["aperture", "light", "chromatic defocus (D)", "spherical (um)"], rows)
    print(f"Noise alpha: within {max(alpha_error(sensor, rng) for _ in range(trials)):.2%}")


if __name__ == "__main__":
    cyclopts.run(main)
