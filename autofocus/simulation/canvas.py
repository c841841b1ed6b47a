"""Painting shaded shapes at any magnification, so that a closer look shows more."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from autofocus.arrays import Array
from autofocus.optics.colour import linear_from_srgb


@dataclass(frozen=True)
class Window:
    """Part of a scene, magnified `zoom` times. `left` and `top` are in the scene's pixels."""

    height_px: int
    width_px: int
    zoom: float = 1.0
    left: float = 0.0
    top: float = 0.0


Picture = Callable[[Window], Array]
"""Paints a window as four planes: linear red, green and blue times opacity, then opacity."""

_GRAIN = np.random.default_rng(0).standard_normal((128, 128), np.float32)
_GRAIN_CELLS_PX = (3.1, 1.3, 0.55, 0.23)


def colour(code: str) -> Array:
    """Linear light from an sRGB code such as `ffc21a`, shaped to broadcast over planes."""
    encoded = np.frombuffer(bytes.fromhex(code), np.uint8) / np.float32(255)
    return linear_from_srgb(encoded)[:, None, None]


def blend(start: Array, end: Array, share: Array | float) -> Array:
    return np.asarray(start + (end - start) * np.clip(share, 0, 1), np.float32)


class Canvas:
    """Places are complex numbers, x + iy, in the scene's pixels."""

    def __init__(self, window: Window) -> None:
        self.window = window
        self.planes = np.zeros((4, window.height_px, window.width_px), np.float32)
        self.x = window.left + (np.arange(window.width_px, dtype=np.float32) + 0.5) / window.zoom
        rows = np.arange(window.height_px, dtype=np.float32)[:, None]
        self.y = window.top + (rows + 0.5) / window.zoom

    def fill(self, light: Array, inside_px: Array) -> None:
        """Paint wherever `inside_px`, the distance in from the shape's edge, is positive."""
        self._lay(self.planes, light, inside_px)

    def blade(
        self,
        base: complex,
        tip: complex,
        width: float,
        shades: tuple[Array, Array],
        bend: float = 0,
    ) -> None:
        """A petal, leaf or stalk, with veins. It shades from base to tip, and casts a shadow."""
        margin = width / 2 + abs(bend) + 5
        planes, x, y = self._around(base, tip, margin)
        if not planes.size:
            return
        length = abs(tip - base)
        heading = (tip - base) / length
        along = (x * heading.real + y * heading.imag) / length
        share = along.clip(0, 1)
        aside = y * heading.real - x * heading.imag - 4 * bend * share * (1 - share)
        half = width / 2 * np.abs(np.sin(np.pi * share**0.85)) ** 0.75
        inside = half - np.abs(aside) - length * np.abs(along - share)
        across = aside / (half + 0.3)
        veins = np.cos(across * width * 0.8) * np.abs(np.cos(across * 1.2)) ** 0.5
        fold = np.tanh(aside * self.window.zoom)
        light = blend(*shades, share * 1.3) * (1 + 0.13 * veins + 0.14 * fold - 0.12 * across**2)
        planes[:3] *= 1 - 0.4 * np.exp(np.minimum(inside, 0) / 1.3) * (inside > -5)
        self._lay(planes, light, inside)

    def bead(self, centre: complex, radius: float, shade: Array, gloss: float = 0.0) -> None:
        """A ball lit from the upper left."""
        planes, x, y = self._around(centre, centre, radius + 1)
        if planes.size:
            lit = np.exp(-((x / radius + 0.35) ** 2 + (y / radius + 0.4) ** 2))
            self._lay(planes, shade * (0.2 + lit) + gloss * lit**9, radius - np.hypot(x, y))

    def lamp(self, centre: complex, radius: float, light: Array) -> None:
        """A light far brighter than white, which blur turns into a disc."""
        planes, x, y = self._around(centre, centre, 6 * radius)
        distance = np.hypot(x, y) / radius
        planes[:3] += light * (np.exp(-(distance**2)) + 0.06 * np.exp(-distance))

    def rosette(self, centre: complex, radius: float, shade: Array, heart: Array) -> None:
        """A distant flower."""
        planes, x, y = self._around(centre, centre, radius + 1)
        if planes.size:
            distance = np.hypot(x, y)
            outline = radius * (0.82 + 0.18 * np.cos(13 * np.arctan2(y, x)))
            light = blend(heart, shade, (distance - 0.36 * radius) * self.window.zoom + 0.5)
            self._lay(planes, light, outline - distance)

    def roughen(self, strength: float, where: Array | float = 1.0, coarsest_px: float = 4) -> None:
        """Grain that stays put on the scene, at every scale that this window resolves."""
        for cell_px in _GRAIN_CELLS_PX:
            if 1 / self.window.zoom <= cell_px <= coarsest_px:
                grain = _spread(_spread(_GRAIN, self.x / cell_px).T, self.y[:, 0] / cell_px)
                self.planes[:3] *= np.exp(strength * where * grain)

    def _around(self, first: complex, second: complex, margin: float) -> tuple[Array, Array, Array]:
        """The planes near two places, with their x and y counted from the first."""
        columns, rows = (
            slice(*axis.searchsorted((min(ends) - margin, max(ends) + margin)))
            for axis, ends in (
                (self.x, (first.real, second.real)),
                (self.y[:, 0], (first.imag, second.imag)),
            )
        )
        x, y = self.x[columns] - float(first.real), self.y[rows] - float(first.imag)
        return self.planes[:, rows, columns], x, y

    def _lay(self, planes: Array, light: Array, inside_px: Array) -> None:
        cover = (inside_px * self.window.zoom + 0.5).clip(0, 1)
        planes *= 1 - cover
        planes[:3] += light * cover
        planes[3] += cover


def _spread(tile: Array, places: Array) -> Array:
    """A repeating tile's rows, interpolated at fractional places."""
    whole = np.floor(places).astype(int)
    first, second = (tile.take(whole + step, axis=0, mode="wrap") for step in (0, 1))
    return blend(first, second, (places - whole).astype(np.float32)[:, None])
