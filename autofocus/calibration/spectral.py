"""Spectral sensitivities: measured as in Burge & Geisler 2012, section 2.3, or imported."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from autofocus.arrays import Array
from autofocus.calibration.shots import Shot, Unusable, alike
from autofocus.calibration.tables import Table, read_text
from autofocus.optics.sensor import CHANNELS, FULL_SCALE

FEWEST_WAVELENGTHS = 7
MOST_WAVELENGTHS = 1000
_MIDDLE = 0.25
_DARKEST_PEAK = 0.005 * FULL_SCALE


@dataclass(frozen=True)
class Sensitivities:
    """`curves` is channels by wavelengths, with a peak of 1. Published ones have no `errors`."""

    wavelengths_nm: Array
    curves: Array
    errors: Array | None = None


def measure_sensitivities(table: Table, shots: Iterable[Shot]) -> Sensitivities:
    """Each channel's response over the light that reached it. One shot for each row of `table`."""
    wavelengths_nm = table.numbers("wavelength")
    check_wavelengths(wavelengths_nm, table.path, FEWEST_WAVELENGTHS)
    light = _positive(table, "radiance") * _positive(table, "exposure")
    if "f_number" in table.columns:
        light /= _positive(table, "f_number") ** 2
    shots = alike(shots, *{"iso", "f_number"} - table.columns.keys())
    responses = [[_response(shot, channel) for channel in range(3)] for shot in shots]
    levels, errors = np.transpose(responses)
    if levels.max(axis=1).min() < _DARKEST_PEAK:
        raise Unusable(
            f"The shots are too dark: {CHANNELS[levels.max(axis=1).argmin()]} never reaches "
            f"{_DARKEST_PEAK / FULL_SCALE:.1%} of full scale. Expose longer, from 400 to 700 nm."
        )
    return _tidy(table.path, wavelengths_nm, levels / light, errors / light)


def curves_from_table(table: Table) -> Sensitivities:
    curves = np.array([table.numbers(channel) for channel in CHANNELS])
    return _tidy(table.path, table.numbers("wavelength"), curves)


class _Spectra(msgspec.Struct):
    index: dict[str, tuple[str, str, str]]
    data: dict[str, dict[float, tuple[float, float, float]]]


class _Rawtoaces(msgspec.Struct):
    spectral_data: _Spectra


def curves_from_rawtoaces(path: Path) -> Sensitivities:
    try:
        spectra = msgspec.json.decode(read_text(path), type=_Rawtoaces).spectral_data
        order = [spectra.index["main"].index(letter) for letter in "RGB"]
        samples = spectra.data["main"]
    except Unusable:
        raise
    except (ValueError, KeyError) as error:
        raise Unusable(
            f"{path} does not hold R, G and B curves in rawtoaces' JSON ({error}). "
            "Give one of its camera files, or a CSV."
        ) from None
    curves = np.reshape(list(samples.values()), (-1, 3)).T[order]
    return _tidy(path, np.array(list(samples)), curves)


def check_wavelengths(wavelengths_nm: Array, source: Path | str, fewest: int) -> None:
    if outside := [nm for nm in wavelengths_nm if not 300 <= nm <= 1200]:
        raise Unusable(f"{source}: {outside[0]:g} is no wavelength. Give 300 to 1200 nanometres.")
    count = len(np.unique(wavelengths_nm))
    if not fewest <= count <= MOST_WAVELENGTHS:
        raise Unusable(
            f"{source}: too {'few' if count < fewest else 'many'} wavelengths: {count}. "
            f"Give {fewest} to {MOST_WAVELENGTHS}, across 400 to 700 nm."
        )


def _positive(table: Table, name: str) -> Array:
    values = table.numbers(name)
    if values.min() <= 0:
        raise Unusable(
            f"{table.path}, line {table.lines[values.argmin()]}: {name} must be above 0."
        )
    return values


def _response(shot: Shot, channel: int) -> tuple[float, float]:
    """The median and its standard error. Black cuts off noise, which would raise a dark mean."""
    counts = shot.middle(channel, _MIDDLE)
    shot.refuse_clipping(counts, channel)
    sampling, rounding = np.sqrt(np.pi / 2 / counts.size) * counts.std(), np.sqrt(1 / 12)
    return float(np.median(counts)), float(np.hypot(sampling, rounding))


def _tidy(
    path: Path, wavelengths_nm: Array, curves: Array, errors: Array | None = None
) -> Sensitivities:
    """In order of wavelength, with repeats averaged and the peak at 1."""
    check_wavelengths(wavelengths_nm, path, FEWEST_WAVELENGTHS)
    distinct, places, repeats = np.unique(wavelengths_nm, return_inverse=True, return_counts=True)

    def summed(rows: Array) -> Array:
        return np.array([np.bincount(places, row) for row in rows])

    curves = np.maximum(summed(curves) / repeats, 0)
    red_nm, green_nm, blue_nm = distinct[curves.argmax(axis=1)]
    if not (red_nm > green_nm > blue_nm and curves.any(axis=1).all()):
        raise Unusable(
            f"{path}: red, green and blue peak at {red_nm:g}, {green_nm:g} and {blue_nm:g} nm. "
            "Check the order of the columns, the files and the colour filters."
        )
    errors = None if errors is None else np.sqrt(summed(errors**2)) / repeats / curves.max()
    return Sensitivities(distinct, curves / curves.max(), errors)
