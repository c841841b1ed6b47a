"""`autofocus calibrate star`."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from autofocus.calibration.drafts import Draft
from autofocus.calibration.figures import star_figure
from autofocus.calibration.shots import Shot
from autofocus.calibration.spectral import check_wavelengths
from autofocus.calibration.star.aberrations import Aberrations, Reading, combine, read_star
from autofocus.calibration.star.fitting import Setup
from autofocus.calibration.star.target import write_target
from autofocus.cli.measuring import Measuring, Options
from autofocus.cli.output import print_json, say
from autofocus.errors import BadInput
from autofocus.numerals import parse_number
from autofocus.optics.sensor import CHANNELS

_DEFAULTS = Options()


def star(
    *shots: Path,
    defocus: float | None = None,
    wavelengths: str | None = None,
    focal_length: float | None = None,
    f_number: str | None = None,
    target: Path | None = None,
    options: Options = _DEFAULTS,
) -> None:
    """Measure a lens's OTF and aberrations from photographs of a Siemens star.

    Example: `autofocus calibrate star star.nef --defocus -0.5 --profile my-50mm`

    Parameters
    ----------
    shots
        Raw files or linear TIFFs of the star, all at the same focus and aperture.
    defocus
        Roughly 1/focus distance - 1/star distance, in metres: negative if the lens was focused
        behind the star. Without it, the OTF is measured but not fitted.
    wavelengths
        For monochromatic light: each shot's wavelength in nanometres, such as 450,530,600.
    focal_length
        In millimetres, if neither the files nor the profile give it.
    f_number
        The aperture, if neither the files nor the profile give it.
    target
        Write a star to print, as .pdf or .png, and measure nothing.
    """
    if target:
        _write_target(target, shots, options.json)
        return
    _check_defocus(defocus, options)
    lights = _parse_wavelengths(wavelengths, len(shots))
    run = Measuring("star", options)
    readings: list[Reading] = []
    for shot, wavelength_nm in zip(run.shots(shots), lights, strict=True):
        _describe_lens(run.draft, shot, focal_length, _parse_f_number(f_number), not readings)
        setup = Setup.of(run.draft.lens(), run.draft.sensor(), defocus) if defocus else None
        readings += read_star(shot, wavelength_nm, setup)
    tables = {"readings": [_reading_row(reading) for reading in readings]}
    found = combine(readings) if defocus else None
    if found:
        run.draft.add_aberrations(found)
        tables["aberrations"] = _aberration_rows(found)
    run.report(tables, lambda: star_figure(readings, found))


def _write_target(path: Path, shots: Sequence[Path], json: bool) -> None:
    if shots:
        raise BadInput("--target only writes a star to print. Leave it out to measure shots.")
    write_target(path)
    if json:
        print_json({"target": path})
    else:
        say(f"Wrote {path}. Print it on matt paper, and keep it flat.")


def _check_defocus(defocus: float | None, options: Options) -> None:
    if defocus is None and options.profile is not None:
        raise BadInput(
            "A picture cannot show whether the star was nearer or farther than the focus, and a "
            "profile must know. Give --defocus, such as -0.5 for a star at 1 m and focus at 2 m."
        )
    if defocus is not None and not 0.001 <= abs(defocus) <= 100:
        raise BadInput("The star must be out of focus. Give --defocus in dioptres, such as -0.5.")


def _parse_wavelengths(text: str | None, shots: int) -> list[float | None]:
    if text is None:
        return [None] * shots
    numbers = [parse_number(part) for part in text.replace(",", " ").split()]
    if None in numbers or len(numbers) != shots:
        raise BadInput(f"--wavelengths needs {shots} numbers, one a shot, such as 450,530,600.")
    check_wavelengths(np.array(numbers), "--wavelengths", fewest=1)
    return numbers


def _parse_f_number(text: str | None) -> float | None:
    number = None if text is None else parse_number(text.lstrip("fF/"))
    if text is not None and number is None:
        raise BadInput(f"{text!r} is not an aperture. Give --f-number as 2.8 or f/2.8.")
    return number


def _describe_lens(
    draft: Draft, shot: Shot, focal_length_mm: float | None, f_number: float | None, first: bool
) -> None:
    for name, given in (("focal_length_mm", focal_length_mm), ("f_number", f_number)):
        key, stated = f"lens.{name}", getattr(shot.picture.metadata, name)
        if first:
            draft.offer(key, given, stated)
        elif (
            stated
            and not given
            and not math.isclose(stated, draft.get(key) or stated, rel_tol=0.01)
        ):
            raise shot.unusable(
                f"its {name} is {stated:g}, but the first shot's is {draft.get(key):g}. "
                "Measure each setting into a profile of its own."
            )


def _reading_row(reading: Reading) -> dict[str, Any]:
    row = {
        "file": reading.path.name,
        "light": reading.light,
        "x_px": reading.star.x_px,
        "y_px": reading.star.y_px,
        "spokes": reading.star.spokes,
        "mtf50_cycles_per_px": reading.otf.falls_to(0.5),
        "reversal_cycles_per_px": reading.otf.falls_to(0),
        "otf_error": float(np.median(reading.otf.errors)),
    }
    if fit := reading.fit:
        row |= {"defocus_dioptres": fit.defocus_dioptres, "rms_misfit": fit.rms_misfit}
    return row


def _aberration_rows(found: Aberrations) -> list[dict[str, Any]]:
    wavelengths = found.wavelengths_nm
    lights = CHANNELS if wavelengths is None else [f"{nm:g} nm" for nm in wavelengths]
    keys = ("focus_shift_dioptres", "focus_shift_error", "spherical_um", "spherical_error")
    return [
        {"light": light} | {key: float(getattr(found, key)[index]) for key in keys}
        for index, light in enumerate(lights)
    ]
