"""`autofocus calibrate star`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from cyclopts import Parameter

from autofocus.calibration.figures import star_figure
from autofocus.calibration.shots import alike
from autofocus.calibration.spectral import check_wavelengths
from autofocus.calibration.star.aberrations import Aberrations, Reading, combine, read_star
from autofocus.calibration.star.model import Setup
from autofocus.calibration.star.target import write_target
from autofocus.cli.measuring import Measuring, Options
from autofocus.cli.output import counted, print_json, say
from autofocus.errors import BadInput
from autofocus.numerals import parse_number
from autofocus.optics.sensor import CHANNELS

_DEFAULTS = Options()


def star(
    *shots: Path,
    defocus: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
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
    dioptres = _parse_defocus(defocus, options)
    lights = _parse_wavelengths(wavelengths, len(shots))
    run = Measuring("star", options)
    readings: list[Reading] = []
    given = {"focal_length_mm": focal_length, "f_number": _parse_f_number(f_number)}
    from_files = [name for name, value in given.items() if value is None]
    for shot, wavelength_nm in zip(alike(run.shots(shots), *from_files), lights, strict=True):
        for name, value in given.items():
            run.draft.offer(f"lens.{name}", value, getattr(shot.picture.metadata, name))
        setup = Setup.of(run.draft.lens(), run.draft.sensor(), dioptres) if dioptres else None
        readings += read_star(shot, wavelength_nm, setup)
    tables = {"readings": [_reading_row(reading) for reading in readings]}
    found = combine(readings) if dioptres else None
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


def _parse_defocus(text: str | None, options: Options) -> float | None:
    if text is None and options.profile is not None:
        raise BadInput(
            "A picture cannot show whether the star was nearer or farther than the focus, and a "
            "profile must know. Give --defocus, such as -0.5 for a star at 1 m and focus at 2 m."
        )
    dioptres = None if text is None else parse_number(text.removesuffix("D"))
    if text is not None and not 0.001 <= abs(dioptres or 0) <= 100:
        raise BadInput("The star must be out of focus. Give --defocus in dioptres, such as -0.5.")
    return dioptres


def _parse_wavelengths(text: str | None, shots: int) -> list[float | None]:
    if text is None:
        return [None] * shots
    numbers = [parse_number(part) for part in text.replace("nm", " ").replace(",", " ").split()]
    if None in numbers or len(numbers) != shots:
        raise BadInput(
            f"--wavelengths needs {counted(shots, 'number')}, one a shot, such as 450,530,600."
        )
    check_wavelengths(np.array(numbers), "--wavelengths", fewest=1)
    return numbers


def _parse_f_number(text: str | None) -> float | None:
    number = None if text is None else parse_number(text.lstrip("fF/"))
    if text is not None and number is None:
        raise BadInput(f"{text!r} is not an aperture. Give --f-number as 2.8 or f/2.8.")
    return number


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
