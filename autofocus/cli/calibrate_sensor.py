"""`autofocus calibrate noise` and `autofocus calibrate spectral`."""

from pathlib import Path

from autofocus.calibration.figures import noise_figure, spectral_figure
from autofocus.calibration.noise import measure_noise
from autofocus.calibration.shots import Unusable
from autofocus.calibration.spectral import (
    Sensitivities,
    curves_from_rawtoaces,
    curves_from_table,
    measure_sensitivities,
)
from autofocus.calibration.tables import Table, read_table
from autofocus.cli.measuring import Measuring, Options
from autofocus.cli.output import warn
from autofocus.optics.sensor import CHANNELS

_DEFAULTS = Options()
_STRAY_LIGHT = 0.02
"""Every colour filter is all but blind somewhere in the visible."""


def noise(*flats: Path, options: Options = _DEFAULTS) -> None:
    """Measure the sensor's noise from flat fields.

    Example: `autofocus calibrate noise flats/*.nef --profile my-50mm`

    Parameters
    ----------
    flats
        Raw files or linear TIFFs of plain paper, far out of focus, at four or more exposures.
    """
    run = Measuring("noise", options)
    fits = measure_noise(run.shots(flats))
    run.draft.add_noise(fits)
    keys = ("channel", "alpha", "alpha_error", "variance", "variance_error", "gain_spread")
    rows = [{key: getattr(fit, key) for key in keys} for fit in fits]
    run.report({"channels": rows}, lambda: noise_figure(fits))


def spectral(table: Path, /, *shots: Path, options: Options = _DEFAULTS) -> None:
    """Measure the sensor's spectral sensitivities, or import published ones.

    Example: `autofocus calibrate spectral shots.csv --profile my-50mm`

    Parameters
    ----------
    table
        A CSV headed file,wavelength,radiance,exposure. Or published curves: a CSV headed
        wavelength,red,green,blue, or a rawtoaces JSON file.
    shots
        The shots in the order of the rows, if the table has no file column.
    """
    run = Measuring("spectral", options)
    found = _sensitivities(run, table, list(shots))
    if found.errors is None:
        run.describe_sensor(None)
    run.draft.add_sensitivities(found, table)
    columns = {
        "wavelength_nm": found.wavelengths_nm,
        **dict(zip(CHANNELS, found.curves, strict=True)),
    }
    if found.errors is not None:
        columns["error"] = found.errors.max(axis=0)
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    run.report({"sensitivities": rows}, lambda: spectral_figure(found))


def _sensitivities(run: Measuring, path: Path, shots: list[Path]) -> Sensitivities:
    table = None if path.suffix.lower() == ".json" else read_table(path)
    if table and not table.columns.keys() & CHANNELS:
        table.require("radiance", "exposure")
        found = measure_sensitivities(table, run.shots(_one_file_a_row(table, shots)))
        if found.curves.min() > _STRAY_LIGHT:
            warn(
                f"No curve falls below {found.curves.min():.0%} of the peak. "
                "Check for stray light, and give a TIFF's black level with --black."
            )
        return found
    if shots:
        raise Unusable(f"{path} holds finished curves, so it takes no shots. Leave them out.")
    return curves_from_table(table) if table else curves_from_rawtoaces(path)


def _one_file_a_row(table: Table, given: list[Path]) -> list[Path]:
    if "file" in table.columns:
        # A table's names are exact, where a shell's order of files may not be that of the rows.
        by_name = {path.name: path for path in given}
        return [by_name.get(name, table.path.parent / name) for name in table.columns["file"]]
    if len(given) != len(table.lines):
        raise Unusable(
            f"{table.path} has {len(table.lines)} rows, but {len(given)} shots were given. "
            "Give one for each row, in order, or name them in a column headed file."
        )
    return given
