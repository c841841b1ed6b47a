"""What the `best` method reads from a patch: luminance for the blur, and colour for its sign."""

from functools import cache

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.patches import Patches
from autofocus.estimation.spectra import NYQUIST, cross_power, rings

_TINY = np.float32(1e-12)
_SECTORS = ((0.0, 0.2), (0.48, 1.09), (1.37, 1.58))
"""In radians. JPEG blocks and built things put their power along the axes."""

_MAGENTA = np.array([0.5, -1, 0.5], np.float32)
_ORANGE = np.array([0.5, 0, -0.5], np.float32)


def luminance_features(patches: Patches) -> Array:
    """The log power in each ring, and how unevenly it lies around the ring."""
    power = patches.power + _TINY
    by_ring, by_wide_ring, *by_sector = np.split(np.log(power @ _bands()), _band_ends(), axis=1)
    level = by_ring[:, 1:5].mean(axis=1, keepdims=True)
    unevenness = np.log(power) @ rings(NYQUIST) - by_ring
    sectors = [sector - by_wide_ring for sector in by_sector]
    return np.hstack([np.log(patches.mean)[:, None], level, by_ring - level, unevenness, *sectors])


def colour_features(patches: Patches) -> Array:
    """How each ring of two opponent colours follows luminance, the scene's own colours aside.

    An achromat brings red and blue to about one focus and green to another, so its cue lies along
    green-magenta, where scenes vary least. What they do vary there is mostly predicted by
    luminance and orange-blue at all frequencies alike, and is regressed out.
    """
    size = 22 if patches.is_mosaic else 14  # JPEG keeps no finer colour
    kept = np.r_[:size, NYQUIST : NYQUIST + size]
    luminance = patches.spectrum[:, kept[:, None], kept]
    magenta, orange = (
        patches.flattened_spectrum(patches.mix(axis / patches.channel_means), size)
        for axis in (_MAGENTA, _ORANGE)
    )
    power = cross_power(luminance, luminance) + _TINY
    weights = _inverse_ring_power(cross_power(magenta, magenta) + 1e-3 * power, size)
    orange, orange_slope = _regress_out(orange, luminance, weights)
    magenta, magenta_slope = _regress_out(magenta, luminance, weights)
    magenta, cross_slope = _regress_out(magenta, orange, weights)
    slopes = np.arcsinh(10 * np.column_stack([orange_slope, magenta_slope, cross_slope]))
    relations = [_relation(colour, luminance, power) for colour in (magenta, orange)]
    return np.hstack([np.log(patches.channel_means), slopes, *relations])


def _inverse_ring_power(power: Array, size: int) -> Array:
    """Weights, in a spectrum's own shape, that give every ring an equal say."""
    weights = ((1 / (power @ rings(size))) @ rings(size).T).reshape(-1, size, size)
    return np.tile(weights, (1, 2, 2))


def _regress_out(spectrum: Array, cause: Array, weights: Array) -> tuple[Array, Array]:
    weighted = cause * weights
    shared, total = (np.einsum("nij,nij->n", weighted, other) for other in (spectrum, cause))
    slope = shared / (total + 1e-4)
    return spectrum - slope[:, None, None] * cause, slope


def _relation(colour: Array, luminance: Array, luminance_power: Array) -> Array:
    """By ring: the gain from luminance to colour, their power ratio, and two coherences."""
    average = rings(colour.shape[-1] // 2)
    cross, power = cross_power(colour, luminance), cross_power(colour, colour) + _TINY
    gain, ratio = (each @ average / (luminance_power @ average) for each in (cross, power))
    coherence = (cross / np.sqrt(power * luminance_power)) @ average
    return np.hstack([np.arcsinh(30 * gain), np.log(ratio), gain / np.sqrt(ratio), coherence])


@cache
def _bands() -> Array:
    """Rings, rings twice as wide, and each sector of those."""
    angles = np.arctan2(*np.mgrid[:NYQUIST, :NYQUIST]).reshape(-1, 1)
    wide = rings(NYQUIST, 2)
    sectors = [wide * ((low <= angles) & (angles <= high)) for low, high in _SECTORS]
    return np.hstack([rings(NYQUIST), wide, *sectors])


@cache
def _band_ends() -> list[int]:
    narrow, wide = rings(NYQUIST).shape[1], rings(NYQUIST, 2).shape[1]
    return [narrow + wide * band for band in range(len(_SECTORS) + 1)]
