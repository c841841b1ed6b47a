"""Patches of a focus sweep, each labelled by how far it is from its own sharpest frame."""

import filecmp
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, log, sqrt
from pathlib import Path

import numpy as np
from msgspec import structs

from autofocus.arrays import Array
from autofocus.camera.sweep import frame_files
from autofocus.control.cues import log_sharpness
from autofocus.control.measure_blur import blur_curve
from autofocus.errors import BadInput
from autofocus.estimation.estimator import BATCH, Estimator
from autofocus.estimation.layout import PATCH_PX, grid_corners
from autofocus.estimation.patches import Patches
from autofocus.estimation.scale import frame_scale
from autofocus.imagefiles.reader import read_picture
from autofocus.profile.schema import Profile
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
    look: Array
    """Each site's sharpness at its best, which tells one scene from another."""


def label_sweep(folder: Path, estimator: Estimator, *, reverse: bool = False) -> LabelledSweep:
    """The files run from near to far, unless `reverse`. `estimator` gives the blur its scale."""
    files = _files(folder)[:: -1 if reverse else 1]
    first = next(_frames(files))
    (height_px, width_px), profile = first.shape[:2], estimator.profile
    if not suits(profile, height_px, width_px):
        raise BadInput(
            f"The frames in {folder} are {width_px}x{height_px}, unlike the Live View of "
            f"{profile.name}. Use Live View frames, correct its live_view, or start from generic."
        )
    corners = _sites(height_px, width_px)
    sharpness, estimates = [], []
    for pixels in _frames(files):
        sharpness.append(
            [log_sharpness(pixels[y : y + PATCH_PX, x : x + PATCH_PX]) for y, x in corners]
        )
        estimates.append(estimator.estimate(pixels))
    clear = _has_one_peak(np.array(sharpness))
    curve = blur_curve(np.arange(len(files)), estimates, len(files) - 1)
    if not clear.any():
        raise BadInput(
            f"Nothing in {folder} passes through focus. A sweep needs a still, textured scene that "
            "is clearly blurred at first, then sharp, then blurred again, with its files in that "
            "order."
        )
    if not curve:
        raise BadInput(
            f"{folder} passes through focus, but too little of it shows 2 to 16 pixels of blur. "
            "Use finer steps, a longer sweep, or a scene with more texture."
        )
    blur_px, mirrored = _labels(np.array(sharpness)[:, clear], curve)
    thirds = 3 * corners[clear, 1] // (width_px - PATCH_PX + 1)
    batches = (
        Batch(Patches.cut(pixels, corners[clear][rows], profile), blurs[rows], thirds[rows])
        for pixels, blurs in zip(_frames(files), blur_px, strict=True)
        for rows in np.array_split(np.arange(len(thirds)), ceil(len(thirds) / BATCH))
    )
    mirrored &= first.ndim == 3
    examples = Examples.of(batches, signed=True)
    return LabelledSweep(examples, mirrored.ravel(), np.max(sharpness, axis=0))


def _files(folder: Path) -> list[Path]:
    """Less any repeats, which would be taken for steps of the lens."""
    listed = frame_files(folder)
    files = listed[:1] + [b for a, b in pairwise(listed) if not filecmp.cmp(a, b, shallow=False)]
    if not FEWEST_FRAMES <= len(files) <= MOST_FRAMES:
        raise BadInput(
            f"{folder} holds {len(files)} pictures, not counting repeats. A sweep is "
            f"{FEWEST_FRAMES} to {MOST_FRAMES} frames of one still scene, in focus order."
        )
    return files


def _frames(files: Sequence[Path]) -> Iterator[Array]:
    """One in memory at a time."""
    expected = None
    for path in files:
        picture = read_picture(path)
        height_px, width_px = picture.pixels.shape[:2]
        form = f"{width_px}x{height_px} in {'colour' if picture.pixels.ndim == 3 else 'grey'}"
        expected = expected or form
        if picture.is_mosaic:
            fault = "a raw file"
        elif min(height_px, width_px) < PATCH_PX:
            fault = f"under {PATCH_PX} pixels a side"
        elif form != expected:
            fault = f"{form}, but {files[0].name} is {expected}"
        else:
            yield picture.pixels
            continue
        raise BadInput(
            f"{path} is {fault}. A sweep's folder must hold its frames and no other pictures."
        )


def suits(profile: Profile, height_px: int, width_px: int) -> bool:
    """Filters that were chosen on stills would misread the Live View that the optics describe."""
    return frame_scale(structs.replace(profile, sign_known=True), height_px, width_px).sign_holds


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
