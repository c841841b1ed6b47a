"""Patches of a focus sweep, each labelled by how far it is from its own sharpest frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil, log, sqrt
from pathlib import Path

import numpy as np

from autofocus.arrays import Array
from autofocus.camera.sweep import frame_files
from autofocus.control.cues import log_sharpness
from autofocus.control.measure_blur import blur_curve
from autofocus.errors import BadInput
from autofocus.estimation.estimator import BATCH, Estimator
from autofocus.estimation.layout import PATCH_PX, grid_corners
from autofocus.estimation.patches import Patches
from autofocus.imagefiles.reader import read_picture
from autofocus.training.examples import Batch, Examples

FEWEST_FRAMES = 5
MOST_FRAMES = 500
_MOST_SITES = 300
_CLEAR_PEAK = log(1.8)
_SINGLE_PEAK = 0.35  # of a patch's range: how much sharpness may rise on the way from its peak
_VISIBLY_BLURRED = 0.05
_SIGNED_UP_TO_PX = 12.0


@dataclass(frozen=True)
class LabelledSweep:
    """`examples.scenes` numbers the thirds of the frame, from the left."""

    examples: Examples
    mirrored: Array
    """Which examples have a twin on the other side of focus. Only those may teach the sign:
    otherwise a scene near one end of the travel teaches that much blur means one side."""


def label_sweep(folder: Path, estimator: Estimator, *, reverse: bool = False) -> LabelledSweep:
    """The files run from near to far, unless `reverse`. `estimator` gives the blur its scale."""
    files = frame_files(folder)[:: -1 if reverse else 1]
    if not FEWEST_FRAMES <= len(files) <= MOST_FRAMES:
        raise BadInput(
            f"{folder} holds {len(files)} pictures. A sweep is {FEWEST_FRAMES} to {MOST_FRAMES} "
            "frames of one still scene, in focus order."
        )
    first = next(_frames(files))
    corners = _sites(*first.shape[:2])
    sharpness, estimates = [], []
    for pixels in _frames(files):
        sharpness.append(
            [log_sharpness(pixels[y : y + PATCH_PX, x : x + PATCH_PX]) for y, x in corners]
        )
        estimates.append(estimator.estimate(pixels))
    clear = _has_one_peak(np.array(sharpness))
    curve = blur_curve(np.arange(len(files)), estimates, len(files) - 1)
    if not (clear.any() and curve):
        raise BadInput(
            f"Nothing in {folder} passes through focus. A sweep needs a still, textured scene that "
            "is blurred at first, then sharp, then blurred again, with its files in that order."
        )
    blur_px, mirrored = _labels(np.array(sharpness)[:, clear], curve)
    thirds = 3 * corners[clear, 1] // (first.shape[1] - PATCH_PX + 1)
    batches = (
        Batch(
            Patches.cut(pixels, corners[clear][rows], estimator.profile), blurs[rows], thirds[rows]
        )
        for pixels, blurs in zip(_frames(files), blur_px, strict=True)
        for rows in np.array_split(np.arange(len(thirds)), ceil(len(thirds) / BATCH))
    )
    return LabelledSweep(Examples.of(batches, signed=True), mirrored.ravel() & (first.ndim == 3))


def _frames(files: Sequence[Path]) -> Iterator[Array]:
    """One in memory at a time."""
    shape = None
    for path in files:
        picture = read_picture(path)
        shape = shape or picture.pixels.shape
        if picture.is_mosaic or picture.pixels.shape != shape:
            raise BadInput(
                f"{path} is a raw file, or differs from {files[0].name} in size or colour. "
                "A sweep's folder must hold its Live View frames and nothing else."
            )
        yield picture.pixels


def _sites(height_px: int, width_px: int) -> Array:
    stride_px = max(PATCH_PX // 2, 8 * ceil(sqrt(height_px * width_px / _MOST_SITES) / 8))
    return grid_corners(height_px, width_px, stride_px).reshape(-1, 2)


def _has_one_peak(sharpness: Array) -> Array:
    """For each column of frames by sites: a patch with two depths, or none, has no label."""
    peaks, spread = sharpness.argmax(axis=0), np.ptp(sharpness, axis=0)
    toward_peak = np.where(np.arange(1, len(sharpness))[:, None] <= peaks, 1, -1)
    against = np.maximum(-toward_peak * np.diff(sharpness, axis=0), 0).sum(axis=0)
    inside = (peaks > 0) & (peaks < len(sharpness) - 1)
    return np.asarray(inside & (spread > _CLEAR_PEAK) & (against < _SINGLE_PEAK * spread))


def _labels(sharpness: Array, curve: Sequence[float]) -> tuple[Array, Array]:
    """Signed blur, frames by sites. Before its peak a patch has the lens focused too near."""
    frames, sites = np.arange(len(sharpness)), np.arange(sharpness.shape[1])
    axis_px = np.interp(frames, np.linspace(0, frames[-1], len(curve)), curve).cumsum()
    peaks = sharpness.argmax(axis=0)
    before, top, after = (sharpness[peaks + by, sites] for by in (-1, 0, 1))
    vertices = peaks + (after - before) / np.maximum(2 * (2 * top - before - after), 1e-9)
    blur_px = (np.interp(vertices, frames, axis_px) - axis_px[:, None]).astype(np.float32)
    has_twin = np.abs(frames[:, None] - peaks) <= np.minimum(peaks, frames[-1] - peaks)
    telling = (top - sharpness > _VISIBLY_BLURRED) & (np.abs(blur_px) < _SIGNED_UP_TO_PX)
    return blur_px, has_twin & telling
