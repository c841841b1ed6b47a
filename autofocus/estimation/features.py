"""What the `best` method reads from a patch: luminance for the blur, and colour for its sign."""

from functools import cache
from itertools import pairwise

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.flattened import FREQUENCIES, Flattened
from autofocus.estimation.spectra import angles, rings

_TINY = np.float32(1e-12)
_SECTORS = ((0.0, 0.2), (0.48, 1.09), (1.37, 1.58))
"""In radians. JPEG blocks and built things put their power along the axes."""


def luminance_features(spectra: Flattened) -> Array:
    """The log power in each ring, and how unevenly it lies around the ring."""
    power = spectra.power + _TINY
    by_band = np.log(power @ _bands())
    by_ring, by_wide_ring, *by_sector = (by_band[:, columns] for columns in _band_columns())
    level = by_ring[:, 1:5].mean(axis=1, keepdims=True)
    unevenness = np.log(power) @ rings(FREQUENCIES) - by_ring
    sectors = [sector - by_wide_ring for sector in by_sector]
    return np.hstack([np.log(spectra.mean)[:, None], level, by_ring - level, unevenness, *sectors])


def colour_features(spectra: Flattened) -> Array:
    """How each ring of two opponent colours follows luminance, the scene's own colours aside.

    An achromat brings red and blue to about one focus and green to another, so its cue lies along
    green-magenta, where scenes vary least. What they do vary there is mostly predicted by
    luminance and orange-blue at all frequencies alike, and is regressed out.
    """
    if spectra.cross is None or spectra.hues is None:
        raise ValueError("Colour is read only for a profile with sign_known.")
    # Cross-spectra are named for their pair: y is luminance, m magenta and o orange.
    yy, mm, oo, ym, mo, yo = np.ascontiguousarray(spectra.cross.swapaxes(0, 1))
    yy = yy + _TINY
    weights = 1 / (mm + 1e-3 * yy)

    def slope(cross: Array, power: Array) -> Array:
        return np.asarray(np.vecdot(weights, cross) / (np.vecdot(weights, power) + 1e-3))[:, None]

    m_on_y, o_on_y = slope(ym, yy), slope(yo, yy)
    mo = mo - o_on_y * ym - m_on_y * (yo - o_on_y * yy)
    ym, mm = _less(ym, mm, m_on_y, ym, yy, yy)
    yo, oo = _less(yo, oo, o_on_y, yo, yy, yy)
    m_on_o = slope(mo, oo)
    ym, mm = _less(ym, mm, m_on_o, mo, oo, yo)
    overall = np.arcsinh(10 * np.hstack([spectra.hues, m_on_y, o_on_y, m_on_o]))
    return np.hstack([overall, *_relation(ym / yy, mm / yy), *_relation(yo / yy, oo / yy)])


def _less(
    ya: Array, aa: Array, slope: Array, ab: Array, bb: Array, yb: Array
) -> tuple[Array, Array]:
    """For `a - slope * b`: its cross-spectrum with luminance, and its power."""
    return ya - slope * yb, aa - slope * (2 * ab - slope * bb)


def _relation(gain: Array, power_ratio: Array) -> list[Array]:
    """The gain from luminance to a colour, their power ratio, and their coherence."""
    power_ratio = np.maximum(power_ratio, 0) + 1e-6
    return [np.arcsinh(30 * gain), np.log(power_ratio), gain / np.sqrt(power_ratio)]


@cache
def _bands() -> Array:
    """Rings, rings twice as wide, and each sector of those."""
    angle = angles(FREQUENCIES)[:, None]
    wide = rings(FREQUENCIES, 2)
    sectors = [wide * ((low <= angle) & (angle <= high)) for low, high in _SECTORS]
    return np.hstack([rings(FREQUENCIES), wide, *sectors])


@cache
def _band_columns() -> list[slice]:
    narrow, wide = rings(FREQUENCIES).shape[1], rings(FREQUENCIES, 2).shape[1]
    ends = [narrow + wide * band for band in range(len(_SECTORS) + 2)]
    return [slice(*span) for span in pairwise([0, *ends])]
