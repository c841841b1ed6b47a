"""What a magnified Live View frame really holds. No body says, so it is read from the frames."""

import numpy as np
from PIL import Image
from scipy import fft
from scipy.ndimage import gaussian_filter

from autofocus.arrays import Array
from autofocus.control.cues import luminance
from autofocus.region import Region

_SCALES = np.geomspace(1.4, 14, 40)
_LEAST_MATCH = 0.8
_LEAST_NEW_DETAIL = 0.1


def useful_scale(whole: Array, magnified: Array, region: Region) -> float | None:
    """The magnification about a region, or `None` if the body only enlarges what it had."""
    scale = magnification(whole, magnified, region)
    return scale if scale and adds_detail(magnified, scale) else None


def magnification(whole: Array, magnified: Array, region: Region) -> float | None:
    """The scale at which the view matches the frame about the region, if any does."""
    whole, magnified = luminance(whole), luminance(magnified)
    matches = [_match(whole, magnified, region, scale) for scale in _SCALES]
    return float(_SCALES[np.argmax(matches)]) if max(matches) >= _LEAST_MATCH else None


def adds_detail(magnified: Array, scale: float) -> bool:
    return _new_detail(luminance(magnified), scale) >= _LEAST_NEW_DETAIL


def _match(whole: Array, magnified: Array, region: Region, scale: float) -> float:
    """The best normalised correlation of the shrunken view with the frame near the region."""
    size = (round(magnified.shape[1] / scale), round(magnified.shape[0] / scale))
    template = np.asarray(Image.fromarray(magnified).resize(size, Image.Resampling.BOX), float)
    centre = Region(region.x + region.width / 2, region.y + region.height / 2, 1e-9, 1e-9)
    nearby = whole[centre.pixels(whole.shape[0], whole.shape[1], max(size) + 24)].astype(float)
    if any(np.less(nearby.shape, template.shape)):
        return 0.0
    # Fine texture would match only at the exact scale, which lies between those tried.
    template, nearby = (gaussian_filter(each, min(size) / 40) for each in (template, nearby))
    template -= template.mean()
    total, squares = (_correlate(power, np.ones_like(template)) for power in (nearby, nearby**2))
    spread = np.maximum(squares - total**2 / template.size, 1) * max((template**2).sum(), 1)
    return float((_correlate(nearby, template) / np.sqrt(spread)).max())


def _correlate(picture: Array, template: Array) -> Array:
    """At each place where the template fits. `scipy.signal` would cost the daemon 50 MB."""
    product = fft.rfft2(picture) * fft.rfft2(template, picture.shape).conj()
    rows, columns = np.subtract(picture.shape, template.shape) + 1
    return np.asarray(fft.irfft2(product, picture.shape)[:rows, :columns])


def _new_detail(magnified: Array, scale: float) -> float:
    """Power just past what the whole frame could hold, over the power an octave within it."""
    power = fft.dctn(magnified) ** 2
    down, across = (np.arange(length) / (2 * length) * scale for length in power.shape)
    cycles_per_whole_px = np.maximum(down[:, None], across)
    outside, inside = (
        power[(low < cycles_per_whole_px) & (cycles_per_whole_px < 1.5 * low)].sum()
        for low in (0.6, 0.25)
    )
    return float(outside / (inside + 1e-9))
