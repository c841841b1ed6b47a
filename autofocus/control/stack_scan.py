"""A stack's first pass: from the near stop to the far one, watching overlapping tiles."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil

import numpy as np

from autofocus.arrays import Array
from autofocus.control.cues import log_sharpness
from autofocus.control.evidence import CIRCLE_PX
from autofocus.control.measure_blur import blur_curve
from autofocus.control.positions import home, known_travel, move_to
from autofocus.control.routine import Routine, look
from autofocus.control.ruler import Mark, signature
from autofocus.control.searcher import Searcher
from autofocus.control.sight import block_means, patch_of
from autofocus.control.stack_depths import Depth, focus_depth
from autofocus.estimation.estimator import Estimate
from autofocus.region import Region

_TILE_PX = 64
_TILES_ACROSS = 10
_FINEST_STRIDE_PX = 1.0
_LONGEST_STRIDE_PX = 6.0
_MOST_STOPS = 400
_FEWEST_STOPS = 8
_STOPS_IF_BLUR_UNKNOWN = 60
_FINE_MOTOR = 2
"""Smallest steps within the circle of confusion. A coarser motor would shoot at each."""


@dataclass
class _Scan:
    """What each stop of the first pass showed."""

    marks: list[Mark] = field(default_factory=list)
    estimates: list[Estimate] = field(default_factory=list)
    sharpness: list[list[float]] = field(default_factory=list)


def scan_depths(
    focuser: Searcher, region: Region, pixels: Array
) -> Routine[tuple[list[list[Depth | None]], list[Mark]]]:
    """Each tile's depth, in rows, and each stop's mark. `pixels` is any of the camera's frames."""
    grid = _tile_grid(region, *pixels.shape[:2])
    scan = yield from _scan(focuser, [tile for row in grid for tile in row])
    enlargement = _tile_px(pixels.shape[1]) / _TILE_PX / _shrinkage(pixels)
    depths = iter(_depths(focuser, scan, enlargement))
    return [[next(depths) for _ in row] for row in grid], scan.marks


def _tile_grid(region: Region, height_px: int, width_px: int) -> list[list[Region]]:
    """Rows of squares that overlap by half, so that no detail falls between two of them."""
    side_px = _tile_px(width_px)
    tops, height = _starts(region.y, region.height, side_px / height_px)
    lefts, width = _starts(region.x, region.width, side_px / width_px)
    return [[Region(left, top, width, height) for left in lefts] for top in tops]


def _tile_px(frame_width_px: int) -> float:
    return max(_TILE_PX, frame_width_px / _TILES_ACROSS)


def _starts(start: float, length: float, side: float) -> tuple[list[float], float]:
    side = min(side, length)
    count = round(2 * (length - side) / side) + 1
    return np.linspace(start, start + length - side, count).tolist(), side


def _scan(focuser: Searcher, tiles: Sequence[Region]) -> Routine[_Scan]:
    odometer, travel, scan = focuser.odometer, known_travel(focuser.odometer), _Scan()
    yield from home(odometer)
    while True:
        pixels = (yield from look()).pixels
        scan.marks.append(Mark(odometer.position, signature(pixels)))
        small = block_means(pixels, _shrinkage(pixels))
        scan.estimates.append(focuser.estimator.estimate(small, list(tiles)))
        scan.sharpness.append([log_sharpness(patch_of(tile, pixels, _TILE_PX)) for tile in tiles])
        if odometer.position > travel - (odometer.min_step or 1) / 2:
            return scan
        stride = _stride(focuser, scan.estimates[-1], _shrinkage(pixels))
        yield from move_to(odometer, min(odometer.position + stride, travel))


def _shrinkage(pixels: Array) -> int:
    """What brings a frame to about Live View's size, where a tile is read as one patch."""
    return max(min(pixels.shape[1] // (_TILE_PX * _TILES_ACROSS), len(pixels) // _TILE_PX), 1)


def _stride(focuser: Searcher, estimate: Estimate, shrinkage: int) -> int:
    """Short where anything is near focus, and long through empty space."""
    travel, unit = known_travel(focuser.odometer), focuser.odometer.min_step or 1
    steps = travel / _STOPS_IF_BLUR_UNKNOWN
    if px_per_step := focuser.blur_px_per_step:
        clear_px = shrinkage * estimate.blur[estimate.usable].min(initial=np.inf)
        steps = np.clip(0.4 * clear_px, _FINEST_STRIDE_PX, _LONGEST_STRIDE_PX) / px_per_step
    steps = min(steps, travel / _FEWEST_STOPS)
    return unit * max(int(steps / unit), ceil(travel / _MOST_STOPS / unit))


def _depths(focuser: Searcher, scan: _Scan, enlargement: float) -> list[Depth | None]:
    """A frame still larger than Live View's is softer in pixels, and is judged in proportion."""
    positions = np.array([mark.steps for mark in scan.marks])
    sharpness = np.array(scan.sharpness).T
    blur_px = np.array([np.where(each.usable, each.blur, np.nan) for each in scan.estimates]).T
    half_depths = _half_depths(focuser, scan, positions[sharpness.argmax(axis=1)], enlargement)
    return [
        focus_depth(positions, *region)
        for region in zip(sharpness, blur_px / enlargement, half_depths, strict=True)
    ]


def _half_depths(
    focuser: Searcher, scan: _Scan, peaks: Array, enlargement: float
) -> list[float | None]:
    """Steps from focus to the circle of confusion. None leaves it to Live View's sharpness."""
    travel, unit = known_travel(focuser.odometer), focuser.odometer.min_step or 1
    positions = np.array([mark.steps for mark in scan.marks])
    if curve := blur_curve(positions, scan.estimates, travel):
        px_per_step = np.interp(peaks, np.linspace(0, travel, len(curve)), curve)
        half_depths = CIRCLE_PX * enlargement / px_per_step
        if focuser.estimator.profile.has_optics or np.median(half_depths) >= _FINE_MOTOR * unit:
            return list(half_depths)
    return [None] * len(peaks)
