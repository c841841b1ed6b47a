"""Generated scenes that resemble patches of photographs: mostly faint, sparse, and a little soft.

`generated_scene` is crisp and busy everywhere, so a network that sees nothing else takes a smooth
surface for a blurred one. The distributions here were set by comparing brightness, contrast,
sharpness and colour with patches of the training photographs.
"""

import numpy as np
from scipy import fft, ndimage

from autofocus.arrays import Array
from autofocus.optics.colour import LUMA_WEIGHTS, linear_from_srgb, srgb_from_linear
from autofocus.optics.textures import generated_scene

SIDE_PX = 96
_STOCK_PX = 160
_HUE_AXES = np.array([[1, 0, -1], [-0.2, 0.4, -0.2]])
"""Orange-blue and green-magenta, in proportion to how much photographs vary along each."""


class Scenery:
    """Paints small scenes quickly, from a stock of grey fields of unit variance."""

    def __init__(self, stock: int, rng: np.random.Generator) -> None:
        self._rng = rng
        self._patterns = [_pattern(rng) for _ in range(stock)]
        self._grains = [_noise(rng, rng.uniform(0.3, 1.5)) for _ in range(stock)]
        self._swells = [_noise(rng, rng.uniform(1.7, 3)) for _ in range(stock)]

    def scene(self) -> Array:
        """Linear RGB from 0 to 1: a surface, and up to three shapes before it."""
        rng = self._rng
        vividness = rng.lognormal(0, 0.6)
        colour = self._colour(np.full(3, 0.48), 0.45, 0.2 * vividness)
        light = self._surface(colour, vividness)
        for _ in range(rng.choice(4, p=[0.2, 0.25, 0.3, 0.25])):
            nearer = self._surface(self._colour(colour, 0.65, 0.22 * vividness), vividness)
            light += self.outline()[..., None] * (nearer - light)
        return self._photographed(light)

    def outline(self) -> Array:
        """The share of each pixel that a shape covers: straight, rounded, ragged or patterned."""
        rng = self._rng
        field = self._cut(self._patterns if rng.random() < 0.35 else self._swells)
        if rng.random() < 0.45:
            down, across = np.ogrid[-1 : 1 : SIDE_PX * 1j, -1 : 1 : SIDE_PX * 1j]
            angle = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)]) + rng.normal(0, 0.05)
            field = down * np.sin(angle) + across * np.cos(angle) + rng.choice([0, 0.1]) * field
        field = field - field[tuple(rng.integers(SIDE_PX, size=2))]
        distance_px = field / (np.hypot(*np.gradient(field)) + 1e-9)
        if rng.random() < 0.2:
            distance_px = rng.lognormal(0, 0.8) - np.abs(distance_px)
        return np.asarray((0.5 + rng.choice([-1, 1]) * distance_px).clip(0, 1), np.float32)

    def _colour(self, near: Array, shade_spread: float, hue_spread: float) -> Array:
        """sRGB levels."""
        rng = self._rng
        change = rng.normal(0, shade_spread) + rng.normal(0, hue_spread, 2) @ _HUE_AXES
        colour = near * np.exp(change)
        return np.asarray(colour / max(colour.max() / rng.uniform(0.85, 1), 1))

    def _surface(self, colour: Array, vividness: float) -> Array:
        """Shading, pattern and grain each have a tint of their own, so colour varies with scale."""
        rng = self._rng
        stocks = self._swells, self._patterns, self._grains
        fields = np.dstack([self._cut(stock) for stock in (*stocks, *stocks[1:])])
        depths = rng.lognormal(np.log([0.04, 0.026, 0.016]) + rng.normal(0, 0.9), [0.7, 1.2, 0.9])
        depths = np.minimum(depths, 0.22)[:, None]
        # Shade scales a colour, and gloss or haze adds white to it.
        gains = (colour / colour.mean()) ** rng.uniform(-0.2, 1, (3, 1)) * np.sqrt(
            colour.mean() * 2
        )
        tints = rng.normal(0, [[0.3], [0.2], [0.1]], (3, 2)) @ _HUE_AXES * vividness
        mottles = rng.normal(0, 0.12 * vividness * depths[1:].max(), (2, 2)) @ _HUE_AXES
        mixing = np.vstack([depths * (gains + tints), mottles])
        levels = fields @ mixing.astype(np.float32) + colour.astype(np.float32)
        return linear_from_srgb(levels.clip(0, 1))

    def _photographed(self, light: Array) -> Array:
        """With the softness, colour errors and rounding that a photograph's own camera leaves."""
        rng = self._rng
        softness_px = rng.lognormal(-0.1, 0.7) if rng.random() < 0.18 else rng.uniform(0, 0.45)
        levels = srgb_from_linear(ndimage.gaussian_filter(light, softness_px, axes=(0, 1)))
        luma = levels @ LUMA_WEIGHTS
        chroma = levels - luma[..., None]
        chroma = ndimage.gaussian_filter(chroma, rng.uniform(0, 0.7), axes=(0, 1))
        detail = luma - ndimage.gaussian_filter(luma, rng.uniform(0.7, 3))
        fringes = rng.normal(0, 0.03 * rng.lognormal(0, 0.7), 3).astype(np.float32)
        levels = chroma + luma[..., None] + detail[..., None] * fringes
        return linear_from_srgb(np.rint(255 * levels.clip(0, 1)) / 255)

    def _cut(self, stock: list[Array]) -> Array:
        rng = self._rng
        top, left = rng.integers(_STOCK_PX - SIDE_PX, size=2)
        square = stock[rng.integers(len(stock))][top : top + SIDE_PX, left : left + SIDE_PX]
        return np.rot90(square if rng.random() < 0.5 else -square, int(rng.integers(4)))


def _pattern(rng: np.random.Generator) -> Array:
    return _standardised(np.sqrt(generated_scene(rng, _STOCK_PX, _STOCK_PX) @ LUMA_WEIGHTS))


def _noise(rng: np.random.Generator, slope: float) -> Array:
    """Amplitude falls as frequency to the power `slope`. Some is streaked, as wood or water is."""
    down, across = fft.fftfreq(_STOCK_PX)[:, None], fft.rfftfreq(_STOCK_PX)
    turned = (across + 1j * down) * np.exp(1j * rng.choice([0, rng.uniform(0, np.pi)]))
    frequency = np.hypot(turned.real * rng.lognormal(0, 1.2), turned.imag)
    frequency[0, 0] = np.inf
    spectrum = fft.rfft2(rng.standard_normal((_STOCK_PX, _STOCK_PX)))
    return _standardised(fft.irfft2(spectrum / frequency**slope))


def _standardised(field: Array) -> Array:
    return np.asarray((field - field.mean()) / (field.std() + 1e-6), np.float32)
