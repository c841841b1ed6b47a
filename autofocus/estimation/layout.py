"""Which patches of a frame stand for which regions."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from autofocus.arrays import Array
from autofocus.errors import BadFrame
from autofocus.region import Region

PATCH_PX = 64
_LONGEST_STRIDE_PX = 48
"""The window fades a patch's rim, so patches must overlap for every pixel of a region to count."""


@dataclass(frozen=True)
class Layout:
    """`corners` holds each patch's top row and left column, region after region."""

    regions: tuple[Region, ...]
    corners: Array
    counts: Array


@lru_cache(maxsize=16)
def lay_out(height_px: int, width_px: int, regions: tuple[Region, ...] | None) -> Layout:
    """With no regions, tiles the frame row by row. A small region grows to one patch."""
    if regions is None:
        corners = grid_corners(height_px, width_px, PATCH_PX).reshape(-1, 2)
        size = PATCH_PX / width_px, PATCH_PX / height_px
        tiles = (Region(left / width_px, top / height_px, *size) for top, left in corners.tolist())
        return Layout(tuple(tiles), corners, np.ones(len(corners), int))
    _check_fits(height_px, width_px)
    covers = [
        list(product(*map(_starts, region.pixels(height_px, width_px, PATCH_PX))))
        for region in regions
    ]
    corners = np.array([corner for cover in covers for corner in cover], int).reshape(-1, 2)
    return Layout(regions, corners, np.array([len(cover) for cover in covers], int))


def grid_corners(height_px: int, width_px: int, stride_px: int) -> Array:
    """Rows by columns by (top, left), for every patch of a regular grid."""
    return np.stack(np.meshgrid(*grid_starts(height_px, width_px, stride_px), indexing="ij"), -1)


def grid_starts(height_px: int, width_px: int, stride_px: int) -> tuple[Array, Array]:
    """The top rows and the left columns of a regular grid of patches."""
    _check_fits(height_px, width_px)
    tops, lefts = (np.arange(0, side - PATCH_PX + 1, stride_px) for side in (height_px, width_px))
    return tops, lefts


def _starts(span: slice) -> Iterable[int]:
    slack = span.stop - span.start - PATCH_PX
    gaps = math.ceil(slack / _LONGEST_STRIDE_PX)
    return [span.start + slack * gap // max(gaps, 1) for gap in range(gaps + 1)]


def _check_fits(height_px: int, width_px: int) -> None:
    if min(height_px, width_px) < PATCH_PX:
        raise BadFrame(
            f"The picture is only {width_px}x{height_px} pixels. "
            f"Give one of at least {PATCH_PX}x{PATCH_PX}."
        )
