"""What one frame says about one subject, as a short vector."""

from functools import lru_cache

import numpy as np
from scipy import fft, sparse

from autofocus.arrays import Array
from autofocus.optics.colour import LUMA_WEIGHTS

RING_EDGES_CYCLES_PER_PX = np.array(
    [0.004, 0.014, 0.022, 0.032, 0.045, 0.06, 0.08, 0.105, 0.135, 0.17, 0.21, 0.26, 0.32, 0.4, 0.5]
)
RING_COUNT = len(RING_EDGES_CYCLES_PER_PX) - 1
CELLS_ACROSS = 4
LEAST_REGION_PX = 48

# The layout of a cue vector. Energies are logs, over the squared mean level.
SHARPNESS = 0
LEVEL = 1
SIZE = 2
BLUR = 3
LPMR = 4
UNEVENNESS = 5
RINGS = slice(6, 6 + RING_COUNT)
CELLS = slice(RINGS.stop, RINGS.stop + CELLS_ACROSS**2)
CUE_COUNT = CELLS.stop

_RING_AREAS = np.pi * np.diff(RING_EDGES_CYCLES_PER_PX**2)
# Rounding to 8 bits leaves about this much variance; nothing under it is signal.
_FLOOR_LEVELS2 = 0.05
_PATTERN_RISE = np.log(5)


def patch_cues(patch: Array, blur_px: float, lpmr: float) -> Array:
    grey = luminance(patch)
    level = float(grey.mean()) + 2.0
    fine = _cell_energies(grey) + _FLOOR_LEVELS2 / CELLS_ACROSS**2
    coarse = _cell_energies(shrink_by_4(grey)) + _FLOOR_LEVELS2 / CELLS_ACROSS**2
    # Where part of the region is sharp and part is not, this ratio spreads.
    fineness, share = np.log(fine / coarse), coarse / coarse.sum()
    mean_fineness = share @ fineness

    cues = np.empty(CUE_COUNT, np.float32)
    cues[SHARPNESS] = np.log(fine.sum() / level**2)
    cues[LEVEL] = np.log(level)
    cues[SIZE] = np.log(grey.size) / 2
    cues[BLUR] = np.log1p(blur_px)
    cues[LPMR] = np.clip(lpmr, -6, 6)
    cues[UNEVENNESS] = np.sqrt(share @ (fineness - mean_fineness) ** 2)
    cues[RINGS] = np.log((_ring_densities(grey) + _FLOOR_LEVELS2) / level**2)
    cues[CELLS] = np.log(fine / level**2)
    return cues


def log_sharpness(patch: Array) -> float:
    """Hann-weighted Sobel energy over the squared mean level: `SHARPNESS`, by itself."""
    grey = luminance(patch)
    return float(np.log((_cell_energies(grey).sum() + _FLOOR_LEVELS2) / (grey.mean() + 2.0) ** 2))


def cell_shares() -> Array:
    """How much of the window each cell covers."""
    across = _cell_weights(128).sum(axis=1)
    return np.outer(across, across).ravel()


def difference(cues: Array, others: Array) -> Array:
    """How unlike two frames are: the mean change in log energy, over the middle rings."""
    return np.asarray(np.abs(cues - others)[..., RINGS.start + 4 : RINGS.stop - 3].mean(axis=-1))


def has_texture(cues: Array) -> bool:
    """Whether the region holds anything but shading and noise, at any scale."""
    densities = np.exp(cues[RINGS] + 2 * cues[LEVEL])
    variances = densities * _RING_AREAS
    # Noise is about white up to the frequencies that JPEG removes; scenes and patterns are not.
    above_noise = densities > 8 * densities[6:9].min()
    return bool(variances[above_noise].sum() > 0.5**2 or variances.sum() > 12.0**2)


def edge_levels(cues: Array) -> float:
    """The root mean square gradient, in grey levels a pixel."""
    return float(np.exp(cues[SHARPNESS] / 2 + cues[LEVEL]))


def pattern_contrast(cues: Array) -> float:
    """The contrast of a regular pattern, such as stripes; 0 if the region shows none."""
    rings, areas = cues[RINGS][1:], _RING_AREAS[1:]  # the first ring has lost its shading
    # A natural spectrum falls. The ring just below a pattern shares in it, so it is passed over.
    pattern = 2 + np.flatnonzero(rings[2:] > np.maximum.accumulate(rings[:-2]) + _PATTERN_RISE)
    return float(np.sqrt(np.exp(rings[pattern]) @ areas[pattern]))


def luminance(patch: Array) -> Array:
    """Grey levels from 0 to 255, in float32."""
    grey = patch.astype(np.float32)
    if patch.dtype == np.uint16:
        grey /= 257
    return np.asarray(grey @ LUMA_WEIGHTS if grey.ndim == 3 else grey)


def _cell_energies(grey: Array) -> Array:
    """Sobel energy under a Hann window, split into a grid of cells that sum to its mean."""
    smooth_down = grey[:-2] + 2 * grey[1:-1] + grey[2:]
    change_down = grey[2:] - grey[:-2]
    across = smooth_down[:, 2:] - smooth_down[:, :-2]
    down = change_down[:, :-2] + 2 * change_down[:, 1:-1] + change_down[:, 2:]
    energy = across * across + down * down
    rows, columns = (_cell_weights(length) for length in energy.shape)
    cells: Array = (rows @ energy @ columns.T).ravel() / 64
    return cells


def shrink_by_4(grey: Array) -> Array:
    rows, columns = (length // 4 for length in grey.shape)
    blocks = grey[: 4 * rows, : 4 * columns].reshape(rows, 4, columns, 4)
    return np.asarray(blocks.sum(axis=1) @ np.full(4, 1 / 16, np.float32))


def _ring_densities(grey: Array) -> Array:
    """Mean power in each ring, scaled so that white noise gives its variance."""
    (row_window, row_basis, row_fit), (column_window, column_basis, column_fit) = map(
        _window_and_shading, grey.shape
    )
    detail = grey - row_basis @ (row_fit @ grey @ column_fit.T) @ column_basis.T
    detail *= row_window[:, None]
    detail *= column_window
    shape = tuple(fft.next_fast_len(max(length, 96), real=True) for length in grey.shape)
    spectrum = fft.rfft2(detail, shape).ravel()
    densities: Array = _ring_averager(shape) @ (spectrum.real**2 + spectrum.imag**2)
    return densities


def _hann(length: int) -> Array:
    return np.hanning(length + 2)[1:-1]


@lru_cache(64)
def _cell_weights(length: int) -> Array:
    """Overlapping cells, so that a small shift moves energy between them gradually."""
    place = np.clip(np.linspace(-1, CELLS_ACROSS, length), 0, CELLS_ACROSS - 1)
    tents = np.maximum(1 - np.abs(place - np.arange(CELLS_ACROSS)[:, None]), 0)
    weights: Array = (tents * _hann(length) / _hann(length).sum()).astype(np.float32)
    return weights


@lru_cache(64)
def _window_and_shading(length: int) -> tuple[Array, ...]:
    """A unit-energy window, and the quadratics (with their fit) that stand for shading."""
    window = np.sqrt(_hann(length))
    basis = np.vander(np.linspace(-1, 1, length), 3)
    fit = np.linalg.pinv(basis * window[:, None]) * window
    taper = _hann(length) ** 0.75
    return tuple(a.astype(np.float32) for a in (taper / np.linalg.norm(taper), basis, fit))


@lru_cache(16)
def _ring_averager(shape: tuple[int, int]) -> sparse.csr_array:
    radius = np.hypot(fft.fftfreq(shape[0])[:, None], fft.rfftfreq(shape[1])).ravel()
    ring = np.digitize(radius, RING_EDGES_CYCLES_PER_PX) - 1
    inside = np.flatnonzero((ring >= 0) & (ring < RING_COUNT))
    weights = (1 / np.bincount(ring[inside])[ring[inside]]).astype(np.float32)
    return sparse.csr_array((weights, (ring[inside], inside)), (RING_COUNT, len(radius)))
