"""The light that a scene's layers throw on one window of the sensor, each at its own defocus."""

import numpy as np

from autofocus.arrays import Array
from autofocus.optics.renderer import Renderer, Spectrum
from autofocus.simulation.canvas import Window
from autofocus.simulation.scene import Layer, Scene


class Plate:
    """Paints and transforms each layer once, to be blurred many times."""

    def __init__(self, optics: Renderer, window: Window, widest_defocus_dioptres: float) -> None:
        self.window = window
        self._optics = optics
        self._margin_px = round(optics.blur_px_per_dioptre * widest_defocus_dioptres / 2) + 4
        self._cutouts: dict[Layer, _Cutout] = {}

    def light(self, scene: Scene, focus_dioptres: float) -> Array:
        """Red, green and blue planes. A blurred edge lets what is behind it show through."""
        in_view = self._far_to_near(scene)
        planes = np.zeros((3, self.window.height_px, self.window.width_px), np.float32)
        for layer, cutout in in_view:
            light, clear = cutout.blurred(self._optics, focus_dioptres - layer.dioptres)
            planes = self._shift(planes, layer, -1)
            covered = planes[:, cutout.rows, cutout.columns]
            covered *= clear
            covered += light
            planes = self._shift(planes, layer, 1)
        return planes

    def depths(self, scene: Scene) -> Array:
        """The dioptres of the nearest layer at each pixel, or 0 where there is none."""
        dioptres = np.zeros((self.window.height_px, self.window.width_px))
        for layer, cutout in self._far_to_near(scene):
            dioptres[self._shift(cutout.solid, layer, 1)] = layer.dioptres
        return dioptres

    def _far_to_near(self, scene: Scene) -> list[tuple[Layer, "_Cutout"]]:
        """The layers in view. Those behind one that fills the window are never painted."""
        cutouts = {layer: kept for layer, kept in self._cutouts.items() if layer in scene.layers}
        in_view: list[tuple[Layer, _Cutout]] = []
        for layer in reversed(scene.far_to_near()):
            if layer not in cutouts:
                cutouts[layer] = _Cutout(layer.picture(self.window), self._margin_px)
            if cutouts[layer].seen:
                in_view.insert(0, (layer, cutouts[layer]))
            if cutouts[layer].opaque:
                break
        self._cutouts = cutouts
        return in_view

    def _shift(self, planes: Array, layer: Layer, direction: int) -> Array:
        shift = [direction * round(each * self.window.zoom) for each in layer.shift_px]
        return np.roll(planes, shift, axis=(-1, -2)) if any(shift) else planes


class _Cutout:
    """A layer, cropped to the part of the window that its blur can reach."""

    def __init__(self, planes: Array, margin_px: int) -> None:
        self.solid = planes[3] > 0.5
        self.seen = bool(self.solid.any())
        self.opaque = bool(planes[3].min() > 0.999)
        self.rows, self.columns = (_extent(self.solid.any(axis), margin_px) for axis in (1, 0))
        cropped = np.moveaxis(planes[:, self.rows, self.columns], 0, -1)
        self._light = Spectrum.of(cropped[..., :3])
        self._clear = None if self.opaque else Spectrum.of(1 - cropped[..., 3:])
        self._last_defocus: float | None = None
        self._kept: tuple[Array, Array | float] | None = None

    def blurred(self, optics: Renderer, defocus_dioptres: float) -> tuple[Array, Array | float]:
        """Its own light, and the share of the light behind it that gets past."""

        def blur(spectrum: Spectrum) -> Array:
            return np.moveaxis(optics.blur(spectrum, defocus_dioptres), -1, 0)

        repeated = defocus_dioptres == self._last_defocus
        if repeated and self._kept:
            return self._kept
        blurred = (blur(self._light), blur(self._clear) if self._clear else 0.0)
        # Worth its memory only when other layers move while this one stays as it is.
        self._last_defocus, self._kept = defocus_dioptres, blurred if repeated else None
        return blurred


def _extent(covered: Array, margin_px: int) -> slice:
    places = np.flatnonzero(covered)
    return (
        slice(max(places[0] - margin_px, 0), places[-1] + 1 + margin_px)
        if places.size
        else slice(1)
    )
