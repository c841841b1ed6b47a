"""Focus stacks: one pass to find every part of the subject, and one to shoot them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil

import numpy as np

from autofocus.arrays import Array
from autofocus.control.cues import log_sharpness
from autofocus.control.measure_blur import blur_curve
from autofocus.control.measure_rig import MeasurementFailed, Rig
from autofocus.control.positions import find_position, home, known_travel, move_to, returning
from autofocus.control.routine import Routine, look
from autofocus.control.ruler import SIGNIFICANT, Mark, Noise, Ruler, signature
from autofocus.control.searcher import Searcher
from autofocus.control.stack_depths import Depth, focus_depth, slopes_between
from autofocus.control.stack_plan import choose_shots
from autofocus.estimation.estimator import Estimate
from autofocus.region import Region

_TILE_PX = 64
_TILES_ACROSS = 10
_FINEST_STRIDE_PX = 1.0
_LONGEST_STRIDE_PX = 6.0
_MOST_STOPS = 400
_FEWEST_STOPS = 8
_STOPS_IF_BLUR_UNKNOWN = 60
_CIRCLE_PX = 640 * 0.030 / 36
"""30 um on a 36 mm frame. A photograph shows such blur, where Live View hardly does."""
_FINE_MOTOR = 2
"""Smallest steps within that circle. A coarser motor would shoot at nearly every step."""
SHOT_PRICE_TILES = 3.5
"""Any spot lies in four tiles, so a shot that fewer need mostly serves an error in their depth."""


@dataclass(frozen=True)
class StackPlan:
    positions: list[int]
    """One for each shot, in steps from the near stop, increasing."""
    regions: int
    """How many regions have detail that the lens can bring into focus."""
    covered: int
    """How many of those are in focus in some shot. The rest were not worth another."""
    ruler: Ruler = field(repr=False)
    noise: Noise = field(repr=False)


@dataclass
class _Scan:
    """What each stop of the first pass showed."""

    marks: list[Mark] = field(default_factory=list)
    estimates: list[Estimate] = field(default_factory=list)
    sharpness: list[list[float]] = field(default_factory=list)


def plan_stack(focuser: Searcher, region: Region = Region(0, 0, 1, 1)) -> Routine[StackPlan]:
    """Scans from the near stop to the far one. The lens must have been measured."""
    odometer = focuser.odometer
    began = odometer.position if odometer.homed else (yield from find_position(odometer))
    return (yield from returning(odometer, began, _plan(focuser, region)))


def _plan(focuser: Searcher, region: Region) -> Routine[StackPlan]:
    odometer, travel = focuser.odometer, known_travel(focuser.odometer)
    still = yield from Rig().hold_still()
    grid = tile_grid(region, *still[0].pixels.shape[:2])
    scan = yield from _scan(focuser, [tile for row in grid for tile in row])
    width_px = still[0].pixels.shape[1]
    enlargement = _tile_px(width_px) / _TILE_PX / _shrinkage(still[0].pixels)
    found, across = _depths(focuser, scan, enlargement), len(grid[0])
    rows = [found[first : first + across] for first in range(0, len(found), across)]
    depths = [depth for depth in found if depth]
    if not depths:
        raise MeasurementFailed(
            "low_contrast",
            "Nothing in the region comes into focus. Add light, choose a region with detail, "
            "or move the camera back if the subject is nearer than the lens can focus.",
        )
    unit = odometer.min_step or 1
    positions = choose_shots([*depths, *slopes_between(rows, unit)], unit, travel, SHOT_PRICE_TILES)
    covered = sum(any(d.nearest <= shot <= d.farthest for shot in positions) for d in depths)
    noise = Noise.of(still)
    return StackPlan(positions, len(depths), covered, Ruler(scan.marks, noise), noise)


def tile_grid(region: Region, height_px: int, width_px: int) -> list[list[Region]]:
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
        scan.estimates.append(focuser.estimator.estimate(_shrunk(pixels), list(tiles)))
        scan.sharpness.append([log_sharpness(_patch(pixels, tile)) for tile in tiles])
        if odometer.position > travel - (odometer.min_step or 1) / 2:
            return scan
        stride = _stride(focuser, scan.estimates[-1], _shrinkage(pixels))
        yield from move_to(odometer, min(odometer.position + stride, travel))


def _shrinkage(pixels: Array) -> int:
    return max(min(pixels.shape[1] // (_TILE_PX * _TILES_ACROSS), len(pixels) // _TILE_PX), 1)


def _shrunk(pixels: Array) -> Array:
    """A large frame at about Live View's size, where the estimator reads a tile as one patch."""
    by = _shrinkage(pixels)
    rows, columns = (length // by * by for length in pixels.shape[:2])
    lines = np.sum([pixels[first:rows:by, :columns] for first in range(by)], 0, np.float32)
    blocks = np.sum([lines[:, first::by] for first in range(by)], 0)
    return np.asarray(np.rint(blocks / by**2), pixels.dtype)


def _patch(pixels: Array, tile: Region) -> Array:
    return pixels[tile.pixels(pixels.shape[0], pixels.shape[1], _TILE_PX)]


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
    """A frame larger than Live View's is softer in pixels, so its blur is judged in proportion."""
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
        half_depths = _CIRCLE_PX * enlargement / px_per_step
        if focuser.estimator.profile.has_optics or np.median(half_depths) >= _FINE_MOTOR * unit:
            return list(half_depths)
    return [None] * len(peaks)


class StackRun:
    """Takes the lens to each shot in turn, always toward infinity, as the scan went."""

    def __init__(self, focuser: Searcher, plan: StackPlan) -> None:
        self._odometer = focuser.odometer
        self._plan = plan
        self._shots = 0

    def advance(self) -> Routine[int]:
        """Moves to the next shot and returns its position, once the frames agree that it moved."""
        if not self._shots:
            yield from home(self._odometer)
        origin, position = self._odometer.position, self._plan.positions[self._shots]
        before = signature((yield from look()).pixels)
        yield from move_to(self._odometer, position)
        change = self._plan.noise.distance(before, signature((yield from look()).pixels))
        expected = self._plan.ruler.change_between(origin, position)
        if expected > SIGNIFICANT and change < expected / 2:
            self._odometer.forget_position()
            raise MeasurementFailed(
                "drive_fault",
                f"The lens did not move for shot {self._shots + 1} of {len(self._plan.positions)}. "
                "Check that it turns freely and that body and lens are switched to AF.",
            )
        self._shots += 1
        return position
