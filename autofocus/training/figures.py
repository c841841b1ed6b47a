"""Our equivalents of the figures in Burge & Geisler 2012."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.ama import AmaMethod
from autofocus.estimation.estimator import Estimator
from autofocus.estimation.patches import Patches
from autofocus.optics.colour import srgb_from_linear
from autofocus.optics.renderer import Renderer
from autofocus.plots import CHANNEL_COLOURS, new_figure
from autofocus.training.chromatic import ChromaticPoint, eye_shift_dioptres
from autofocus.training.evaluation import Outcome, Trials

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SHOWN_LEVELS = (6, 10, 14, 18, 22)
"""Of the 29: the paper shows -0.5 to 0.5 D in quarters."""

_LEVEL_COLOURS = ("#2a62c9", "#56b4e9", "#444444", "#e69f00", "#c8332b")
_RED, _GREEN, _BLUE, _GREY = (CHANNEL_COLOURS[name] for name in ("red", "green", "blue", "grey"))
_DEFOCUS = "Defocus (D)"


def aberrations(renderer: Renderer) -> Figure:
    """Figure 3."""
    figure, lens = new_figure(11, 3.4), renderer.lens
    chromatic, spherical, compared = figure.subplots(1, 3)
    nm = np.array(lens.wavelengths_nm or renderer.sensor.mean_wavelengths_nm)
    for axes in chromatic, compared:
        axes.plot(nm, np.negative(lens.focus_shift_dioptres), ".-", color=_GREY, label="This lens")
        axes.set(xlabel="Wavelength (nm)", ylabel="Chromatic defocus (D)")
    for mean_nm, colour in zip(
        renderer.sensor.mean_wavelengths_nm, (_RED, _GREEN, _BLUE), strict=True
    ):
        chromatic.axvline(mean_nm, color=colour, linestyle=":")
    spherical.plot(nm, lens.spherical_um, ".-", color=_GREY)
    spherical.set(xlabel="Wavelength (nm)", ylabel="Zernike (4, 0), RMS (µm)")
    compared.plot(nm, -eye_shift_dioptres(nm), color=_BLUE, label="Human eye")
    compared.legend()
    chromatic.set_title("A. With each channel's mean wavelength")
    spherical.set_title("B. Spherical aberration")
    compared.set_title("C. Beside the eye")
    return figure


def transfer_functions(trials: Trials) -> Figure:
    """Figure 4, with a second row because the two curves nearly coincide."""
    figure, renderer = new_figure(12, 4.8), trials.renderer
    grid = figure.subplots(2, len(_SHOWN_LEVELS), sharex=True, sharey="row")
    cycles_per_px = np.linspace(0, 0.25, 300)
    cycles_per_degree = cycles_per_px * np.radians(renderer.px_per_radian)
    for (both, difference), level in zip(grid.T, _SHOWN_LEVELS, strict=True):
        red, green, _ = np.abs(renderer.otf(cycles_per_px, trials.levels_dioptres[level]))
        both.plot(cycles_per_degree, red, color=_RED, label="Red")
        both.plot(cycles_per_degree, green, color=_GREEN, linestyle="--", label="Green")
        both.set_title(_level_name(trials, level))
        difference.axhline(0, color="#bbbbbb")
        difference.plot(cycles_per_degree, red - green, color=_GREY)
        difference.set_xlabel("Cycles per degree")
    grid[0, 0].set_ylabel("MTF")
    grid[0, 0].legend()
    grid[1, 0].set_ylabel("Red minus green")
    return figure


def filters_and_responses(trials: Trials, estimator: Estimator, ama: AmaMethod) -> Figure:
    """Figure 7."""
    figure = new_figure(11, 7)
    panels = figure.subplot_mosaic("0123;AABB;AABB")
    names = ("Red", "Green") if len(ama.channels) == 2 else ("Luminance",)
    for number in range(4):
        axes = panels[str(number)]
        for weights, name in zip(
            ama.filters[:, number].reshape(len(names), -1), names, strict=True
        ):
            colour = CHANNEL_COLOURS.get(name.lower(), _GREY)
            axes.plot(np.arange(len(weights)) + 1, weights, color=colour, label=name)
        axes.set(title=f"Filter {number + 1}", xlabel="Cycles per patch")
    panels["0"].legend(fontsize="small")
    for level, colour in zip(_SHOWN_LEVELS, _LEVEL_COLOURS, strict=True):
        responses = ama.responses(Patches(trials.pixels[level], estimator.profile))
        for axes, first in (panels["A"], 0), (panels["B"], 2):
            _cloud(axes, responses[:, first : first + 2], colour, _level_name(trials, level))
            axes.set(xlabel=f"Filter {first + 1} response", ylabel=f"Filter {first + 2} response")
    panels["A"].legend(title="Gaussian fits, at 2 SD")
    return figure


def posteriors(trials: Trials, estimator: Estimator) -> Figure:
    """Figure 8, for the patch of median contrast."""
    figure = new_figure(12, 4.8)
    grid = figure.subplots(2, len(_SHOWN_LEVELS), sharey="row")
    square = np.argsort(trials.contrast)[len(trials.contrast) // 2]
    posterior, _ = trials.read(estimator)
    dioptres = posterior.levels_px / trials.renderer.blur_px_per_dioptre
    patches = Patches(trials.pixels[list(_SHOWN_LEVELS), square], estimator.profile)
    shown = srgb_from_linear(patches.luminance)
    for (picture, curve), level, grey in zip(grid.T, _SHOWN_LEVELS, shown, strict=True):
        picture.imshow(grey, "gray", vmin=shown.min(), vmax=shown.max())
        picture.set(title=_level_name(trials, level), xticks=[], yticks=[])
        curve.axvline(trials.levels_dioptres[level], color=_RED, linestyle=":", label="Truth")
        row = level * len(trials.contrast) + square
        curve.plot(dioptres, posterior.probabilities[row], color=_GREY)
        curve.set(xlabel=_DEFOCUS, xlim=1.15 * trials.levels_dioptres[[0, -1]])
    grid[1, 0].set_ylabel("Posterior probability")
    grid[1, 0].legend()
    return figure


def performance(outcome: Outcome) -> Figure:
    """Figure 9."""
    figure, levels = new_figure(10, 7.5), outcome.levels_dioptres
    (magnitude, sign), (confidence, frequency) = figure.subplots(2, 2)
    low, median, high = np.percentile(outcome.magnitude, [16, 50, 84], axis=1)
    magnitude.plot(levels, np.abs(levels), color="#bbbbbb")
    for first, colour, label in (0, _GREY, "The paper's training levels"), (1, _RED, "Between"):
        bars = np.array([median - low, high - median])[:, first::2]
        magnitude.errorbar(levels[first::2], median[first::2], bars, fmt=".", c=colour, label=label)
    magnitude.set(title="A. Median and 68% interval", xlabel=_DEFOCUS, ylabel="Magnitude (D)")
    magnitude.legend(loc="upper center")
    sign.plot(levels[levels != 0], outcome.sign_scores[levels != 0].mean(axis=1), "o-", c=_GREY)
    sign.axhline(0.5, color="#bbbbbb")
    sign.set(title="B. Sign", xlabel=_DEFOCUS, ylabel="Share right", ylim=(0, 1.02))
    bins = outcome.calibration()
    confidence.plot([0.5, 1], [0.5, 1], color="#bbbbbb")
    confidence.plot([b.predicted for b in bins], [b.observed for b in bins], "o-", color=_GREY)
    confidence.set(
        title="C. What LPMR is worth", xlabel="Share that LPMR predicts", ylabel="Share right"
    )
    frequency.hist(outcome.lpmr[levels != 0].clip(-10, 10).ravel(), 61, color=_GREY)
    frequency.set(title="D. How often", xlabel="LPMR, cut off at ±10", ylabel="Trials")
    return figure


def sign_curve(points: Sequence[ChromaticPoint]) -> Figure:
    figure = new_figure(7, 4.5)
    axes = figure.subplots()
    points = sorted(points, key=lambda point: point.red_green_dioptres)
    places = [(point.red_green_dioptres, point.sign_accuracy) for point in points]
    axes.plot(*np.transpose(places), "o-", color=_GREY)
    for point, place in zip(points, places, strict=True):
        axes.annotate(point.lens, place, (4, -14), textcoords="offset points")
    axes.set_xscale("symlog", linthresh=0.01, linscale=0.4)
    axes.set(xlabel="Chromatic defocus between red and green (D)", xlim=(-0.002, 1))
    axes.set(ylabel="Share of signs right", ylim=(0.4, 1.02), title="ama, trained for each lens")
    return figure


def _cloud(axes: Axes, points: Array, colour: str, label: str) -> None:
    axes.scatter(points[:, 0], points[:, 1], s=4, color=colour, alpha=0.4, linewidths=0)
    turn = np.linspace(0, 2 * np.pi, 100)
    ellipse = 2 * np.linalg.cholesky(np.cov(points.T)) @ [np.cos(turn), np.sin(turn)]
    axes.plot(*(ellipse + points.mean(axis=0)[:, None]), color=colour, label=label)


def _level_name(trials: Trials, level: int) -> str:
    return f"{trials.levels_dioptres[level]:+.2f} D"
