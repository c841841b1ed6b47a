"""Blur at every point of a grid, and a drawing of it over the picture."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from autofocus.arrays import Array
from autofocus.errors import BadInput
from autofocus.estimation.layout import PATCH_PX, grid_starts
from autofocus.estimation.pictures import Reading
from autofocus.plots import new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_POINTS = 16_000_000
_LONGEST_SIDE_SHOWN_PX = 1400
_UNUSABLE_COLOUR = "#d9d9d9"


def blur_map(reading: Reading, stride_px: int, tick: Callable[[], None] = lambda: None) -> Array:
    """Blur in pixels for the patch at each grid point, NaN if unusable. Ticks once a row."""
    estimator, pixels = reading.estimator, reading.picture.pixels
    tops, lefts = grid_starts(pixels.shape[0], pixels.shape[1], stride_px)
    if len(tops) * len(lefts) > MOST_POINTS:
        raise BadInput(
            f"A map at a stride of {stride_px} would have {len(tops) * len(lefts):,} points, over "
            f"the limit of {MOST_POINTS:,}. Give a longer stride."
        )
    blur_px = np.empty((len(tops), len(lefts)), np.float32)
    for row, top in enumerate(tops):
        logits, usable = estimator.read(pixels, np.column_stack(np.broadcast_arrays(top, lefts)))
        if (transparent := reading.picture.transparent) is not None:
            columns = transparent[top : top + PATCH_PX].any(axis=0)
            usable &= ~sliding_window_view(columns, PATCH_PX)[lefts].any(axis=1)
        posterior = estimator.posterior(logits, pixels, reading.scale)
        blur_px[row] = np.where(usable, estimator.blur_px(posterior), np.nan)
        tick()
    return blur_px


def draw_map(reading: Reading, blur_px: Array, stride_px: int, title: str) -> Figure:
    height, width = reading.picture.pixels.shape[:2]
    figure = new_figure(9, float(np.clip(7.2 * height / width + 0.9, 3, 12)))
    axes = figure.subplots()
    axes.imshow(_backdrop(reading), "gray", vmin=0, vmax=1, extent=(0, width, height, 0))
    first = (PATCH_PX - stride_px) / 2
    bottom, right = first + stride_px * np.array(blur_px.shape)
    extent = (first, right, bottom, first)
    most_px = max(8.0, float(np.percentile(np.nan_to_num(blur_px), 98)))
    shown = axes.imshow(blur_px, "turbo", vmin=0, vmax=most_px, alpha=0.55, extent=extent)
    bar = figure.colorbar(shown, label="Blur circle (pixels)", extend="max", shrink=0.8, pad=0.07)
    if per_dioptre := reading.scale.blur_px_per_dioptre:
        dioptres = (lambda px: px / per_dioptre, lambda dioptres: dioptres * per_dioptre)
        bar.ax.secondary_yaxis("left", functions=dioptres).set_ylabel("Defocus (dioptres)")
    # A border of usable points lets a map of one row or column be contoured too.
    unusable = np.pad(np.isnan(blur_px), 1).astype(np.float32)
    around = (first - stride_px, right + stride_px, first - stride_px, bottom + stride_px)
    style: dict[str, Any] = {"hatches": ["xxx"], "colors": [_UNUSABLE_COLOUR], "alpha": 0.45}
    hatched = axes.contourf(unusable, [0.5, 1.5], origin="lower", extent=around, **style)
    key = hatched.legend_elements()[0]
    figure.legend(key, ["Unusable: too little texture"], loc="outside lower left", frameon=False)
    axes.set(xlim=(0, width), ylim=(height, 0), xticks=[], yticks=[])
    axes.set_title(title, parse_math=False)
    return figure


def _backdrop(reading: Reading) -> Array:
    pixels = reading.picture.pixels
    step = max(pixels.shape) // _LONGEST_SIDE_SHOWN_PX + 1
    if reading.picture.is_mosaic:
        green = pixels[:: 2 * step, 1 :: 2 * step]
        return np.asarray(np.sqrt(green / max(np.percentile(green, 99), 1)))
    shown = pixels[::step, ::step] / np.iinfo(pixels.dtype).max
    return np.asarray(shown.mean(axis=2) if shown.ndim == 3 else shown)
