"""`autofocus doctor`: is the set-up sound, and how does the attached camera behave?"""

from collections.abc import Iterator
from contextlib import closing
from itertools import count
from pathlib import Path

from autofocus.calibration.doctor_camera import Finding, experiments
from autofocus.calibration.doctor_setup import check_setup
from autofocus.camera.protocol import OpenCamera
from autofocus.cli.cameras import CameraModel, CameraSpec, camera_opener
from autofocus.cli.output import JsonFlag, print_fields, print_json, print_table, progress, say
from autofocus.errors import AutofocusError, BadInput, CameraError, NoCamera
from autofocus.files import check_writable, write_atomically
from autofocus.focuser import Focuser
from autofocus.plain import to_json

FORMAT_VERSION = 1
_TOO_LONG_TO_PRINT = ("quantisation_tables", "header", "properties")


def doctor(
    *,
    camera: CameraSpec = "auto",
    model: CameraModel = None,
    output: Path | None = None,
    json: JsonFlag = False,
) -> int:
    """Check the set-up, then measure the attached camera and write a report on it.

    Turn the camera off and on, and point it at something still and detailed, in mode A or M, with
    the lens on AF. It takes about a minute, moves the lens, and fires no shutter. The report holds
    no pictures or serial numbers.

    Example: `autofocus doctor`, or with no camera at hand, `autofocus doctor --camera virtual`

    Parameters
    ----------
    output
        A new file for the report. The default is autofocus-doctor.json, numbered if that exists.
    """
    path = _report_path(output)
    checks = check_setup()
    findings, absence = _examine(camera, model, path)
    report = {"format_version": FORMAT_VERSION, "checks": checks, "camera": findings or None}
    if findings:
        # The home folder's name is often its owner's.
        home = to_json(f"{Path.home()}/")[1:-1]
        write_atomically(path, to_json(report).replace(home, b"~/"))

    failed = any(check.verdict == "failed" for check in checks)
    status = int(failed or any("error" in finding for finding in findings.values()))
    # With none asked for and none attached, the checks are the whole job.
    if absence and (camera != "auto" or type(absence) is not NoCamera):
        status = absence.exit_status
    if json:
        problem = absence and {"code": absence.code, "message": str(absence)}
        written = path if findings else None
        print_json({"ok": not status, **report, "camera_error": problem, "report": written})
        return status
    print_table(["check", "", "detail"], [(c.name, c.verdict, c.detail) for c in checks])
    say("")
    print_fields(dict(_flattened(findings)))
    say(str(absence) if absence else f"\nThe report is in {path}.")
    return status


def _report_path(output: Path | None) -> Path:
    if output is None:
        names = (Path(f"autofocus-doctor{f'-{n}' if n > 1 else ''}.json") for n in count(1))
        return next(name for name in names if not name.exists())
    if output.exists():
        raise BadInput(f"{output} exists already. Give --output a new file's name.")
    return output


def _examine(
    spec: str, model: str | None, report: Path
) -> tuple[dict[str, Finding], CameraError | None]:
    try:
        with camera_opener(spec, model) as opener, closing(opener()) as camera:
            check_writable(report.parent)
            return _measure(camera), None
    except CameraError as error:
        return {}, error


def _measure(camera: OpenCamera) -> dict[str, Finding]:
    """An experiment that fails is a finding too. Only a lost camera ends the rest."""
    findings, steps = {}, experiments(Focuser(camera))
    with progress("Measuring the camera", len(steps)) as advance:
        for name, experiment in steps.items():
            try:
                findings[name] = experiment()
            except AutofocusError as error:
                findings[name] = {"error": str(error)}
                if isinstance(error, NoCamera):
                    break
            advance()
    return findings


def _flattened(finding: Finding, prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in finding.items():
        if name in _TOO_LONG_TO_PRINT:
            continue
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
