"""Each calibration's data, drawn with its fit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from autofocus.calibration.noise import NoiseFit
from autofocus.calibration.spectral import Sensitivities
from autofocus.calibration.star.aberrations import Aberrations, Reading
from autofocus.optics.sensor import CHANNELS
from autofocus.plots import CHANNEL_COLOURS, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def noise_figure(fits: Sequence[NoiseFit]) -> Figure:
    figure = new_figure(11, 3.8)
    for axes, fit in zip(figure.subplots(1, 3, sharey=True), fits, strict=True):
        line = np.linspace(0, fit.means.max())
        equation = f"({fit.alpha:.3f} ± {fit.alpha_error:.3f}) mean + {fit.variance:.0f}"
        axes.plot(fit.means, fit.variances, "o", color=CHANNEL_COLOURS[fit.channel], label="flats")
        noise = fit.alpha * line + fit.variance
        axes.plot(line, noise, "k", linewidth=1, label=equation)
        if fit.gain_spread:
            label = f"with gains that differ by {fit.gain_spread:.2%}"
            axes.plot(line, noise + (fit.gain_spread * line) ** 2, "k:", linewidth=1, label=label)
        axes.set(title=fit.channel, xlabel="Mean (16-bit counts)", ylabel="Variance")
        axes.label_outer()
        axes.legend(loc="upper left")
    return figure


def spectral_figure(found: Sensitivities) -> Figure:
    figure = new_figure(7, 4.2)
    axes = figure.subplots()
    for index, name in enumerate(CHANNELS):
        errors = None if found.errors is None else found.errors[index]
        colour = CHANNEL_COLOURS[name]
        axes.errorbar(
            found.wavelengths_nm, found.curves[index], errors, fmt=".-", color=colour, label=name
        )
    axes.set(xlabel="Wavelength (nm)", ylabel="Relative sensitivity")
    axes.legend()
    return figure


def star_figure(readings: Sequence[Reading], found: Aberrations | None) -> Figure:
    """The OTFs of up to three readings, above the aberrations from all of them."""
    figure = new_figure(11, 7 if found else 3.8)
    rows = figure.subfigures(2 if found else 1, 1, squeeze=False)[:, 0]
    shown = np.linspace(0, len(readings) - 1, min(len(readings), 3)).round().astype(int)
    for axes, index in zip(
        rows[0].subplots(1, len(shown), sharey=True, squeeze=False)[0], shown, strict=True
    ):
        _draw_otf(axes, readings[index])
    if found:
        lights = CHANNELS if found.wavelengths_nm is None else found.wavelengths_nm
        shift, spherical = rows[1].subplots(1, 2)
        shift.errorbar(lights, found.focus_shift_dioptres, found.focus_shift_error, fmt="ko-")
        spherical.errorbar(lights, found.spherical_um, found.spherical_error, fmt="ko-")
        label = "Channel" if found.wavelengths_nm is None else "Wavelength (nm)"
        shift.set(xlabel=label, ylabel="Focus shift (D)")
        spherical.set(xlabel=label, ylabel="Spherical aberration (µm RMS)")
    return figure


def _draw_otf(axes: Axes, reading: Reading) -> None:
    otf = reading.otf
    axes.axhspan(-0.2, 0, color="0.93")
    for harmonic in np.unique(otf.harmonics):
        points = otf.select(otf.harmonics == harmonic)
        axes.plot(
            points.cycles_per_px, points.values, ".", markersize=4, label=f"harmonic {harmonic}"
        )
    if reading.fit:
        axes.plot(otf.cycles_per_px, reading.fit.curve, "k", linewidth=1, label="fit")
    axes.set(title=reading.light, xlabel="Cycles per pixel", ylabel="OTF", ylim=(-0.2, 1.1))
    axes.label_outer()
    axes.legend(fontsize="small")
