"""`calibrate lens` on simulated lenses and motors, each figure drawn from a third to three times
the D700's. Then, on some of them, focusing with what it learnt beside focusing with the truth.

python -m tools.bench_lens --data ../shared/data
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cyclopts
import numpy as np
from msgspec import structs

from autofocus.arrays import Array
from autofocus.calibration.lens import record_sweep
from autofocus.cli.output import print_table, say
from autofocus.control.measure import LensMeasurement
from autofocus.estimation.estimator import Estimator
from autofocus.focuser import Focuser
from autofocus.profile.store import load_profile
from autofocus.simulation.camera import SimulatedCamera
from autofocus.simulation.scene import photo_scene
from autofocus.simulation.settings import IN_FOCUS_DIOPTRES, SimulationSettings
from autofocus.training.photos import load_photos
from autofocus.training.sweeps import train_from_sweeps
from tools.continuous_scenarios import REGION, SIZE, true_measurement
from tools.focus_cases import measure

_SWEEP_SIZE = (320, 448)
_RUNS_A_LENS = 22


def random_motor(rng: np.random.Generator) -> SimulationSettings:
    def varied(value: float) -> float:
        return float(value * 3 ** rng.uniform(-1, 1))

    usual = SimulationSettings()
    return SimulationSettings(
        frames_per_second=varied(usual.frames_per_second),
        latency_s=varied(usual.latency_s),
        travel_steps=round(varied(usual.travel_steps)),
        gain_ratio=1 + varied(usual.gain_ratio - 1),
        steps_per_second=varied(usual.steps_per_second),
        backlash_steps=round(varied(usual.backlash_steps)),
        min_step=round(varied(usual.min_step)),
        breathing=varied(usual.breathing),
    )


def with_random_lens(settings: SimulationSettings, rng: np.random.Generator) -> SimulationSettings:
    lens = structs.replace(settings.optics.lens, f_number=2.8 * 3 ** rng.uniform(-0.6, 1))
    optics = replace(settings.optics, lens=lens)
    return replace(
        settings, optics=optics, nearest_m=settings.nearest_m * 2 ** rng.uniform(-1, 0.5)
    )


def true_lens(camera: SimulatedCamera) -> LensMeasurement:
    """The motor as it is, and its blur per step all along the travel."""
    settings = camera.settings
    stations = np.linspace(0, settings.travel_steps - 1, 5)
    dioptres = [camera.lens.dioptres(at) - camera.lens.dioptres(at + 1) for at in stations]
    curve = tuple(settings.optics.blur_px_per_dioptre * each for each in dioptres)
    return replace(true_measurement(camera), blur_curve=curve)


def errors(settings: SimulationSettings, photo: Array, rng: np.random.Generator) -> list[float]:
    """Each error as a share of what is allowed, then blur per step's, then the camera's time."""
    start = rng.uniform(0, settings.travel_steps)
    camera = SimulatedCamera(
        photo_scene(photo, rng.uniform(0.2, 1.2), size=SIZE), settings, None, start
    )
    found, truth = measure(camera), true_measurement(camera)
    # What was not measured becomes NaN, which is within no limit.
    travel, backlash, latency_s = np.array(
        [found.motor.travel, found.motor.backlash, found.latency_s], float
    )
    return [
        abs(travel / settings.travel_steps - 1) / 0.02,
        abs(backlash - settings.backlash_steps)
        / max(settings.backlash_steps / 10, settings.min_step),
        abs(latency_s - settings.latency_s) * settings.frames_per_second,
        abs(camera.position - start) / settings.travel_steps / 0.01,
        abs((found.blur_px_per_step or 0) / (truth.blur_px_per_step or 1) - 1) / 0.25,
        camera.clock.now() / 60,
    ]


def calibrate(
    settings: SimulationSettings, photos: Sequence[Array]
) -> tuple[LensMeasurement, Estimator]:
    """As the guided command does, but from `generic`, as for a lens that has no profile."""
    cameras = [SimulatedCamera(photo_scene(each, size=_SWEEP_SIZE), settings) for each in photos]
    found = measure(cameras[0])
    with TemporaryDirectory() as folder:
        sweeps = [record_sweep(_focuser(each, found), Path(folder)) for each in cameras]
        train_from_sweeps(load_profile("generic"), sweeps, Path(folder, "profile"))
        return found, Estimator.load(Path(folder, "profile"))


def _focuser(
    camera: SimulatedCamera, measurement: LensMeasurement, estimator: Estimator | str = "generic"
) -> Focuser:
    focuser = Focuser(camera, estimator)
    focuser.adopt(
        replace(measurement, motor=replace(measurement.motor, position=round(camera.position)))
    )
    return focuser


def focus_runs(
    settings: SimulationSettings,
    photos: Sequence[Array],
    knowledge: tuple[LensMeasurement, Estimator],
    seed: int,
) -> list[tuple[int, bool]]:
    rng, runs = np.random.default_rng(seed), []
    for photo in photos[:_RUNS_A_LENS]:
        scene = photo_scene(photo, rng.uniform(0.1, 2.0), size=SIZE)
        camera = SimulatedCamera(scene, settings, position=rng.uniform(0, settings.travel_steps))
        result = _focuser(camera, *knowledge).focus(REGION, timeout=20)
        runs.append((result.moves, abs(camera.true_defocus(REGION)) <= IN_FOCUS_DIOPTRES))
    return runs


def main(data: Path = Path("../shared/data"), lenses: int = 24, trained: int = 8) -> None:
    """`lenses` are measured; `trained` are also calibrated from three sweeps, and then focused.

    Those keep the optics of `d700-sigma50`, which is then their true profile.
    """
    rng, photos = np.random.default_rng(0), load_photos(data / "photos" / "test")
    scenes = load_photos(data / "photos" / "train")
    shares = [
        errors(with_random_lens(random_motor(rng), rng), scenes[n % len(scenes)], rng)
        for n in range(lenses)
    ]
    limits = [
        "travel: 2%",
        "backlash: 10% or a step",
        "latency: a frame",
        "put back: 1% of travel",
        "blur per step: 25%",
        "camera time: 60 s",
    ]
    print_table(
        ["limit", "lenses within", "median share of it", "worst"],
        [
            [limit, int(np.sum(column <= 1)), np.median(column), column.max()]
            for limit, column in zip(limits, np.transpose(shares), strict=False)
        ],
    )
    runs: dict[str, list[tuple[int, bool]]] = {"true profile and motor": [], "calibrated": []}
    for seed in range(trained):
        settings = random_motor(rng)
        truth = true_lens(SimulatedCamera(photo_scene(photos[0], size=SIZE), settings))
        learnt = calibrate(settings, [scenes[n] for n in rng.choice(len(scenes), 3, replace=False)])
        for name, knowledge in zip(
            runs, [(truth, Estimator.load("d700-sigma50")), learnt], strict=True
        ):
            runs[name] += focus_runs(settings, photos, knowledge, seed)
    print_table(
        ["focusing with", "runs", "moves", "within 0.033 D"],
        [[name, len(each), *np.mean(each, axis=0)] for name, each in runs.items() if each],
    )
    if trained:
        extra = np.diff([[moves for moves, _ in each] for each in runs.values()], axis=0)
        error = extra.std() / np.sqrt(extra.size)
        say(f"The calibrated lens takes {extra.mean():+.2f} moves (standard error {error:.2f}).")


if __name__ == "__main__":
    cyclopts.run(main)
