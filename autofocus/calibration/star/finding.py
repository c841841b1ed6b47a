"""Where the star is, to about a pixel, and how many spokes it has."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from autofocus.arrays import Array
from autofocus.calibration.shots import Shot, Unusable

_SEARCH_SIDE_PX = 1000
_EDGE_SAMPLES = 3000
_CANDIDATES = 64
_ANGLES = 2048
_FEWEST_SPOKES = 8
_SPREAD = 4
"""Tilt spreads the spokes' frequency this many cycles a turn to either side."""
_STAR_SHARE = 0.5
"""A ring is on the star if this much of its variance is at the spokes' frequency."""
_RIM_MARGIN = 0.88
"""Keeps the rings clear of the blurred rim."""


@dataclass(frozen=True)
class Star:
    """In sensor pixels. From `clear_radius_px` to `radius_px` the spokes keep half their contrast.

    `spokes` counts the dark ones.
    """

    x_px: float
    y_px: float
    spokes: int
    clear_radius_px: float
    radius_px: float


def find_star(shot: Shot) -> Star:
    brightness, scale = _brightness(shot)
    centre = _where_edges_meet(brightness)
    radii, spectra = _ring_spectra(brightness, centre)
    shares = spectra**2 / np.maximum(np.sum(spectra**2, axis=1, keepdims=True), 1e-12)
    nearby = np.ones(2 * _SPREAD + 1)
    peak = int(np.convolve(shares.sum(axis=0), nearby, "same").argmax())
    band = np.arange(peak - _SPREAD, peak + _SPREAD + 1) % shares.shape[1]
    rings = ndimage.binary_opening(shares[:, band].sum(axis=1) > _STAR_SHARE, np.ones(8))
    on_star = np.flatnonzero(rings)
    if peak < _FEWEST_SPOKES or len(on_star) < 16:
        raise no_star(shot)
    spokes = round(np.average(band, weights=np.sum(spectra[np.ix_(on_star, band)] ** 2, axis=0)))
    contrast = np.linalg.norm(spectra[np.ix_(on_star, band)], axis=1)
    clear = on_star[contrast > contrast.max() / 2]
    radius_px = float(_RIM_MARGIN * scale * radii[clear[-1]])
    x_px, y_px = (scale * (centre + 0.5) - 0.5).tolist()
    clear_radius_px = min(float(scale * radii[clear[0]]), 0.7 * radius_px)
    return Star(x_px, y_px, spokes, clear_radius_px, radius_px)


def no_star(shot: Shot) -> Unusable:
    return shot.unusable(
        "no Siemens star was found. Face it squarely, let it fill half the picture's height, and "
        "defocus so little that its outer spokes stay clear. "
        "`autofocus calibrate star --target star.pdf` makes one."
    )


def _brightness(shot: Shot) -> tuple[Array, int]:
    """The sum of all colours, shrunk, and the sensor pixels across each of its own."""
    planes = [plane for channel in shot.channels for plane in channel]
    shrink = -(-max(planes[0].counts.shape) // _SEARCH_SIDE_PX)
    height, width = np.min([plane.counts.shape for plane in planes], axis=0) // shrink
    total = np.sum([plane.counts[: height * shrink, : width * shrink] for plane in planes], axis=0)
    return total.reshape(height, shrink, width, shrink).mean(axis=(1, 3)), shrink * planes[0].step


def _where_edges_meet(image: Array) -> Array:
    """Every edge of a star points at its centre. Edges vote, so that clutter does no harm."""
    slopes = np.stack([ndimage.gaussian_filter(image, 1.2, order) for order in ((0, 1), (1, 0))])
    strength = np.hypot(*slopes).ravel().astype(float) + 1e-9
    picked = np.random.default_rng(0).choice(
        image.size, _EDGE_SAMPLES, p=strength**2 / np.sum(strength**2)
    )
    points = np.column_stack(np.unravel_index(picked, image.shape)[::-1])
    normals = (slopes.reshape(2, -1)[:, picked] / strength[picked]).T

    reach = np.sum(normals * points, axis=1)
    (x, y), (normal_x, normal_y) = points.T.astype(np.float32), normals.T.astype(np.float32)

    def agreement(centre_x: Array, centre_y: Array, tolerance: float) -> Array:
        across, down = x - centre_x, y - centre_y
        sines = (across * normal_x + down * normal_y) / (np.sqrt(across**2 + down**2) + 1)
        return np.asarray(np.exp(-((sines / tolerance) ** 2)))

    rows, columns = (np.linspace(0, side, _CANDIDATES, dtype=np.float32) for side in image.shape)
    votes = np.array([agreement(columns[:, None], row, 0.15).sum(axis=-1) for row in rows])
    row, column = np.unravel_index(votes.argmax(), votes.shape)
    centre: Array = np.array([columns[column], rows[row]], float)
    for tolerance in np.geomspace(0.2, 0.03, 10):
        distances = np.linalg.norm(points - centre, axis=1)
        weights = np.sqrt(agreement(centre[0], centre[1], tolerance)) / (distances + 10)
        centre = np.linalg.lstsq(normals * weights[:, None], reach * weights)[0]
    return centre


def _ring_spectra(image: Array, centre: Array) -> tuple[Array, Array]:
    """The radii of the rings that fit in the picture, and each one's angular amplitude spectrum."""
    radii = np.arange(4, min(*centre, *(np.array(image.shape[::-1]) - 1 - centre)))
    angles = np.linspace(0, 2 * np.pi, _ANGLES, endpoint=False)
    where = [
        centre[1] + np.outer(radii, np.sin(angles)),
        centre[0] + np.outer(radii, np.cos(angles)),
    ]
    spectra = np.abs(fft.rfft(ndimage.map_coordinates(image, where, order=1)))
    spectra[:, :3] = 0  # the mean, and uneven lighting
    return radii, spectra
