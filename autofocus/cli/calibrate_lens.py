"""`autofocus calibrate lens`."""

import sys
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators
from msgspec import structs

from autofocus.calibration.lens import equipment, profile_name, record_sweep
from autofocus.camera.protocol import Identity, identity_of
from autofocus.cli.cameras import CameraModel, CameraSpec, camera_opener
from autofocus.cli.output import JsonFlag, print_fields, print_json, progress, say, warn
from autofocus.cli.signals import stop_on_signals
from autofocus.control.measure import LensMeasurement
from autofocus.control.measure_rig import MeasurementFailed
from autofocus.control.routine import Interrupted
from autofocus.estimation.estimator import Estimator
from autofocus.files import check_writable
from autofocus.focuser import Focuser
from autofocus.lenses import lens_folder
from autofocus.profile.schema import Profile
from autofocus.profile.store import load_profile, profile_for, user_folder
from autofocus.training.sweeps import MOST_SWEEPS, SweepReport, train_from_sweeps

_GUIDED_SCENES = 3
_MEASURING_S = 180.0
_UNNAMED = Identity("my", "lens")


def lens(
    *,
    camera: CameraSpec = "auto",
    model: CameraModel = None,
    scenes: Annotated[
        int | None, Parameter(validator=validators.Number(gte=0, lte=MOST_SWEEPS))
    ] = None,
    record: Path | None = None,
    profile: str | None = None,
    json: JsonFlag = False,
) -> None:
    """Measure the lens and learn a profile for it, with nothing but a textured scene.

    Stop the daemon first. It picks the new profile by itself afterwards.

    Example: `autofocus calibrate lens --camera sim`

    Parameters
    ----------
    scenes
        How many sweeps to record and learn from; 0 only measures the motor. By default 3 in a
        terminal, where you are asked to turn to a new scene for each, and otherwise 1.
    record
        Keep the sweeps in this folder. By default they go beside the lens's measurements.
    profile
        The new profile's name. By default it is made of the body, lens and aperture.
    """
    guided = sys.stdin.isatty()
    scenes = (_GUIDED_SCENES if guided else 1) if scenes is None else scenes
    output = user_folder(profile) if profile else None
    if record:
        check_writable(record)
    with camera_opener(camera, model) as opener, closing(opener()) as body:
        identity = identity_of(body)
        start = _starting_profile(identity)
        focuser = Focuser(body, Estimator.load(start))
        parent = record or lens_folder(identity or _UNNAMED) / "sweeps"
        measurement, folders = _use_camera(focuser, scenes, parent, guided)
    measured = _fields(measurement)
    if not json:
        print_fields({name.replace("_", " "): _shown(value) for name, value in measured.items()})
    output = output or user_folder(profile_name(identity or _UNNAMED))
    report = _train(start, identity, folders, output) if folders else None
    if json:
        print_json({**measured, "sweeps": folders, "training": report})
    elif report:
        say(_summary(report, folders[0].parent, automatic=identity is not None))


def _starting_profile(identity: Identity | None) -> Profile:
    return load_profile(profile_for(**asdict(identity)) if identity else "generic")


def _use_camera(
    focuser: Focuser, scenes: int, parent: Path, guided: bool
) -> tuple[LensMeasurement, list[Path]]:
    folders = []
    try:
        _ask(guided, "Point the camera at a still, textured scene about a metre away")
        with stop_on_signals() as stop, progress("Measuring the lens"):
            measurement = focuser.measure_lens(_MEASURING_S, lambda: stop.made)
        for number in range(1, scenes + 1):
            _ask(guided and number > 1, "Turn to another scene, with other colours")
            with stop_on_signals() as stop, progress(f"Recording sweep {number} of {scenes}"):
                folders.append(record_sweep(focuser, parent, lambda: stop.made))
    except Interrupted as interruption:
        raise MeasurementFailed(
            interruption.reason,
            f"Calibration stopped early ({interruption.reason}), and the lens is back where it "
            "was. Run it again to start over.",
        ) from None
    return measurement, folders


def _ask(guided: bool, request: str) -> None:
    if guided:
        warn(f"{request}, then press Enter and leave the camera still.")
        sys.stdin.readline()


def _train(
    start: Profile, identity: Identity | None, folders: list[Path], output: Path
) -> SweepReport:
    made_for = equipment(identity) if identity else None
    with progress("Learning from the sweeps", len(folders) + 1) as advance:
        return train_from_sweeps(
            structs.replace(start, made_for=made_for), folders, output, tick=advance
        )


def _fields(measurement: LensMeasurement) -> dict[str, object]:
    return {
        "travel": measurement.motor.travel,
        "min_step": measurement.motor.min_step,
        "backlash": measurement.motor.backlash,
        "steps_per_s": measurement.steps_per_s,
        "frame_rate_hz": measurement.frame_rate_hz,
        "latency_s": measurement.latency_s,
        "blur_px_per_step": measurement.blur_px_per_step,
        "blur_curve": measurement.blur_curve,
    }


def _shown(value: object) -> object:
    if isinstance(value, tuple):
        return " ".join(f"{each:.3g}" for each in value) or None
    return round(value) if isinstance(value, float) and value > 1000 else value


def _summary(report: SweepReport, sweeps: Path, automatic: bool) -> str:
    sign = "The sign of defocus could not be learnt, so this profile reports LPMR 0."
    if report.sign_known:
        sign = "The profile tells near from far"
        sign += f" in {report.sign_accuracy:.0%} of patches." if report.sign_accuracy else "."
    use = (
        "The daemon picks it for this body, lens, focal length and aperture."
        if automatic
        else f"This camera cannot name its lens, so give --profile {report.profile} to use it."
    )
    return f"\n{sign}\nThe sweeps are in {sweeps}\nThe profile is in {report.folder}\n{use}"
