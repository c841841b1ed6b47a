"""`calibrate lens` on random simulated cameras: what it measures, and then focusing with what it
learnt beside focusing with the truth.

python -m tools.bench_lens --data ../shared/data
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cyclopts
import numpy as np

from autofocus.arrays import Array
from autofocus.calibration.lens import as_read_by, record_sweep
from autofocus.cli.output import print_table, say
from autofocus.control.evidence import CIRCLE_PX
from autofocus.control.measure import LensMeasurement
from autofocus.estimation.estimator import Estimator
from autofocus.focuser import Focuser
from autofocus.profile.store import load_profile
from autofocus.simulation.camera import SimulatedCamera
from autofocus.simulation.scene import photo_scene
from autofocus.simulation.settings import SimulationSettings
from autofocus.training.photos import load_photos
from autofocus.training.sweeps import train_from_sweeps
from tools.focus_cases import measure
from tools.random_cameras import random_camera, true_profile
from tools.simulated_truth import REGION, SIZE, true_measurement

Knowledge = tuple[LensMeasurement, Estimator]

_SWEEP_SIZE = (320, 448)
_RUNS_A_PHOTO = 3
_LIMITS = (
    "travel: 2%",
    "backlash: 10% or a step",
    "latency: a frame",
    "put back: 1% of travel",
    "blur per step: 25%",
    "camera time: 60 s",
)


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
) -> tuple[LensMeasurement, Knowledge]:
    """As the guided command does: what it first measures, and what it ends with."""
    cameras = [SimulatedCamera(photo_scene(each, size=_SWEEP_SIZE), settings) for each in photos]
    found = measure(cameras[0])
    with TemporaryDirectory() as folder:
        sweeps = [record_sweep(_focuser(each, found), Path(folder)) for each in cameras]
        train_from_sweeps(load_profile("generic"), sweeps, Path(folder, "profile"))
        learnt = Estimator.load(Path(folder, "profile"))
        return found, (as_read_by(found, sweeps, Estimator.load("generic"), learnt), learnt)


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
    knowledge: Knowledge,
    seed: int,
) -> list[tuple[int, bool]]:
    rng, runs = np.random.default_rng(seed), []
    for photo in list(photos) * _RUNS_A_PHOTO:
        scene = photo_scene(photo, rng.uniform(0.05, 0.9) / settings.nearest_m, size=SIZE)
        camera = SimulatedCamera(scene, settings, position=rng.uniform(0, settings.travel_steps))
        result = _focuser(camera, *knowledge).focus(REGION, timeout=20)
        blur_px = abs(camera.true_defocus(REGION)) * settings.optics.blur_px_per_dioptre
        runs.append((result.moves, blur_px <= CIRCLE_PX))
    return runs


def report_measuring(cameras: Sequence[SimulationSettings], scenes: Sequence[Array]) -> None:
    rng = np.random.default_rng(0)
    shares = [errors(each, scenes[n % len(scenes)], rng) for n, each in enumerate(cameras)]
    print_table(
        ["limit", "lenses within", "median share of it", "worst"],
        [
            [limit, int(np.sum(column <= 1)), np.median(column), column.max()]
            for limit, column in zip(_LIMITS, np.transpose(shares), strict=True)
        ],
    )


def report_focusing(
    cameras: Sequence[SimulationSettings],
    scenes: Sequence[Array],
    photos: Sequence[Array],
    truths: Path,
) -> None:
    names, runs = ["true profile and motor", "calibrated", "measured, with generic"], []
    for number, settings in enumerate(cameras):
        chosen = np.random.default_rng(number).choice(len(scenes), 3, replace=False)
        found, learnt = calibrate(settings, [scenes[n] for n in chosen])
        truth = true_measurement(SimulatedCamera(photo_scene(scenes[0], size=SIZE), settings))
        exact = Estimator.load(true_profile(settings, scenes, truths / str(number)))
        rivals = (truth, exact), learnt, (found, Estimator.load("generic"))
        runs.append([focus_runs(settings, photos, each, number) for each in rivals])
    means = np.mean(runs, axis=2)  # by lens and rival
    print_table(
        ["focusing with", "moves", "within 30 um"],
        [[name, *row] for name, row in zip(names, means.mean(axis=0), strict=True)],
    )
    extra = means[:, 1, 0] - means[:, 0, 0]
    say(
        f"Over {len(runs) * len(runs[0][0])} runs, a calibrated lens takes {extra.mean():+.2f} "
        f"moves (standard error {extra.std() / np.sqrt(len(extra)):.2f}). "
        f"By lens: {' '.join(f'{each:+.2f}' for each in sorted(extra))}"
    )


def main(
    data: Path = Path("../shared/data"),
    lenses: int = 24,
    trained: int = 20,
    truths: Path = Path("build/true-profiles"),
) -> None:
    """`lenses` are measured, and `trained` are calibrated from three sweeps and then focused.

    Each of those needs its true profile, which takes four minutes to train and is kept in `truths`.
    """
    scenes, photos = (load_photos(data / "photos" / part) for part in ("train", "test"))
    if lenses:
        report_measuring([random_camera(number) for number in range(lenses)], scenes)
    if trained:
        cameras = [random_camera(number) for number in range(trained)]
        report_focusing(cameras, scenes, photos, truths)


if __name__ == "__main__":
    cyclopts.run(main)
