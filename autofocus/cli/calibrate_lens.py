"""`autofocus calibrate lens`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators
from msgspec import structs

from autofocus.calibration.lens import as_read_by, equipment, profile_name, record_sweep
from autofocus.camera.protocol import Identity, identity_of
from autofocus.camera.sweep import frame_files
from autofocus.cli.cameras import CameraModel, CameraSpec, camera_opener
from autofocus.cli.output import JsonFlag, print_fields, print_json, progress, say, warn
from autofocus.cli.signals import stop_on_signals
from autofocus.control.measure import LensMeasurement
from autofocus.control.measure_rig import MeasurementFailed
from autofocus.control.motor import Odometer
from autofocus.control.routine import Interrupted, look
from autofocus.errors import BadInput, BadProfile
from autofocus.estimation.estimator import Estimator
from autofocus.files import check_writable
from autofocus.focuser import Focuser
from autofocus.lenses import lens_folder, save_measurement
from autofocus.profile.schema import Profile
from autofocus.profile.store import load_profile, profile_for, user_folder
from autofocus.runner import Runner
from autofocus.training.sweep_labels import label_sweep, suits
from autofocus.training.sweeps import (
    MOST_FRAMES_IN_ALL,
    MOST_SWEEPS,
    SweepReport,
    train_from_sweeps,
)

_GUIDED_SCENES = 3
_MEASURING_S = 180.0
_FIRST_SCENE = "Point the camera at a still, textured scene about a metre away"
_NEXT_SCENE = "Turn to another scene, with other colours"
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
    if profile == "generic":
        raise BadInput("generic serves every lens that has no profile. Choose another name.")
    output = user_folder(profile) if profile else None
    if record:
        check_writable(record)
    with camera_opener(camera, model) as opener, closing(opener()) as body:
        if guided and not _ask(_FIRST_SCENE):
            raise _stopped("cancelled")
        identity = identity_of(body)
        with _stage("Measuring the lens") as cancelled:
            seen = Runner(body, Odometer()).run(look(), _MEASURING_S, cancelled)
            focuser = Focuser(body, _starting_estimator(identity, *seen.pixels.shape[:2]))
            measurement = focuser.measure_lens(_MEASURING_S, cancelled)
        if not json:
            measured = _fields(measurement)
            print_fields({name.replace("_", " "): _shown(each) for name, each in measured.items()})
        parent = record or lens_folder(identity or _UNNAMED) / "sweeps"
        folders = _record(focuser, scenes, parent, guided)
    output = output or user_folder(profile_name(identity or _UNNAMED))
    report = _train(focuser.estimator.profile, identity, folders, output) if folders else None
    if report:
        learnt = Estimator.load(output)
        measurement = as_read_by(measurement, folders, focuser.estimator, learnt)
        if identity:
            save_measurement(identity, measurement)
    if json:
        print_json({**_fields(measurement), "sweeps": folders, "training": report})
    elif report:
        say(_summary(report, parent, identity))


def _starting_estimator(identity: Identity | None, height_px: int, width_px: int) -> Estimator:
    profile = load_profile(profile_for(**asdict(identity)) if identity else "generic")
    try:
        if suits(profile, height_px, width_px):
            return Estimator.load(profile)
    except BadProfile:
        if profile.has_optics:
            raise  # its message names the cure, and measured optics are worth keeping
    warn(f"The filters of {profile.name} cannot read these frames, so this starts from generic.")
    return Estimator.load("generic")


def _record(focuser: Focuser, scenes: int, parent: Path, guided: bool) -> list[Path]:
    """Each sweep is checked at once, so that a bad scene does not cost the good ones."""
    folders: list[Path] = []
    identity = identity_of(focuser.camera)
    while len(folders) < scenes:
        with _stage(f"Recording sweep {len(folders) + 1} of {scenes}") as cancelled:
            folder = record_sweep(focuser, parent, cancelled)
        scenes = min(scenes, MOST_FRAMES_IN_ALL // len(frame_files(folder)))
        try:
            if identity_of(focuser.camera) != identity:
                raise BadInput("The lens, zoom or aperture has changed. Set it as it was.")
            with progress("Checking the sweep"):
                label_sweep(folder, focuser.estimator)
            folders.append(folder)
        except BadInput as error:
            if not (guided or folders):
                raise
            warn(f"{error} This sweep is left out.")
            if not guided:
                break
        if guided and len(folders) < scenes and not _ask(_NEXT_SCENE):
            break
    if scenes and not folders:
        raise _stopped("cancelled")
    return folders


def _ask(request: str) -> bool:
    """False at the end of input."""
    warn(f"{request}, then press Enter and leave the camera still. Ctrl-D finishes early.")
    return bool(sys.stdin.readline())


@contextmanager
def _stage(description: str) -> Iterator[Callable[[], bool]]:
    """Yields whether the user has asked to stop."""
    try:
        with stop_on_signals() as stop, progress(description):
            yield lambda: stop.made
    except Interrupted as interruption:
        raise _stopped(interruption.reason) from None
    if stop.made:  # after the last look, and any further Ctrl-C would be ignored
        raise _stopped("cancelled")


def _stopped(reason: str) -> MeasurementFailed:
    return MeasurementFailed(
        reason,
        f"Calibration stopped early ({reason}), and the lens is back where it was. "
        "Run it again to start over.",
    )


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


def _summary(report: SweepReport, sweeps: Path, identity: Identity | None) -> str:
    sign = "The sign of defocus could not be learnt, so this profile reports LPMR 0."
    if report.sign_known:
        sign = "The profile tells near from far"
        sign += f" in {report.sign_accuracy:.0%} of patches." if report.sign_accuracy else "."
    use = "The daemon picks it for this body, lens, focal length and aperture."
    if identity is None:
        use = f"This camera cannot name its lens, so give --profile {report.profile} to use it."
    return f"\n{sign}\nThe sweeps are in {sweeps}\nThe profile is in {report.folder}\n{use}"
