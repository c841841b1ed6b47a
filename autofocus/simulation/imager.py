"""From a scene, a focus distance and a moment to a frame: breathing, zoom, shake and flicker."""

from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from autofocus.arrays import Array
from autofocus.optics.liveview import LiveView
from autofocus.optics.renderer import Renderer
from autofocus.region import Region
from autofocus.simulation.canvas import Window
from autofocus.simulation.plate import Plate
from autofocus.simulation.resampling import resample
from autofocus.simulation.scene import Scene
from autofocus.simulation.settings import SimulationSettings

_SHUTTER_S = 1 / 60
_FLICKER_HZ = 100
_READOUT_S = 0.01
_TREMOR_HZ = np.array([[0.5, 1.3, 3.1, 7.9], [0.4, 1.7, 2.9, 8.7]])
_TREMOR_AMPLITUDES = np.array([1.2, 0.7, 0.25, 0.09])
_DRIFT_BEFORE_REPAINTING = 0.1


@dataclass(frozen=True)
class View:
    """What Live View shows: `zoom` times larger, about a centre given as fractions."""

    zoom: float = 1.0
    x: float = 0.5
    y: float = 0.5


class Imager:
    def __init__(self, scene: Scene, settings: SimulationSettings, seed: int) -> None:
        self._scene = scene
        self._settings = settings
        self._rng = np.random.default_rng(seed)
        self._tremor_phases = self._rng.uniform(0, 2 * np.pi, _TREMOR_HZ.shape)
        self._whole = self._plate(Window(*scene.size))
        self._magnified = self._whole
        self._lit: dict[object, Array] = {}
        self._replayed: tuple[object, list[bytes]] = (None, [])

    def jpeg(self, focus_dioptres: float, view: View, time_s: float) -> bytes:
        scene = self._scene
        moment = time_s if scene.shake_px or scene.flicker else None
        state = (self._layout(focus_dioptres), view, scene.light, scene.exposure, moment)
        if state != self._replayed[0]:
            self._replayed = (state, [])
        frames = self._replayed[1]
        if len(frames) == self._settings.noise_frames:
            frames.append(frames.pop(0))
            return frames[-1]
        light = self.light(focus_dioptres, view, time_s)
        jpeg = self._in_this_light(self._optics(self._detail(view))).jpeg(light, self._rng)
        if self._settings.noise_frames:
            frames.append(jpeg)
        return jpeg

    def mosaic(self, focus_dioptres: float, time_s: float) -> Array:
        light = self.light(focus_dioptres, View(), time_s)
        return self._in_this_light(self._settings.optics).raw(light, self._rng)

    def light(self, focus_dioptres: float, view: View, time_s: float) -> Array:
        """Linear RGB before noise and processing."""
        scene = self._scene
        state = (self._layout(focus_dioptres), view, time_s if scene.shake_px else None)
        if state not in self._lit:
            # Two are kept: the picture before a move, and the one after.
            self._lit = dict(list(self._lit.items())[-1:])
            self._lit[state] = self._project(focus_dioptres, view, time_s)
        row_times_s = time_s + np.linspace(0, _READOUT_S, scene.size[0])[:, None]
        gain = scene.exposure * (1 + scene.flicker * np.sin(2 * np.pi * _FLICKER_HZ * row_times_s))
        return np.moveaxis(self._lit[state] * gain.astype(np.float32), 0, -1)

    def depths(self, focus_dioptres: float, region: Region) -> Array:
        """The true dioptres of what each pixel of a region shows."""
        rows, columns = (
            places[span].astype(int)
            for places, span in zip(
                self._places(focus_dioptres, View()), region.pixels(*self._scene.size), strict=True
            )
        )
        return (
            self._whole.depths(self._scene).take(rows, 0, mode="clip").take(columns, 1, mode="clip")
        )

    def _layout(self, focus_dioptres: float) -> object:
        layers = self._scene.far_to_near()
        return focus_dioptres, *(
            (each, each.dioptres, *map(round, each.shift_px)) for each in layers
        )

    def _project(self, focus_dioptres: float, view: View, time_s: float) -> Array:
        rows, columns = self._places(focus_dioptres, view)
        plate = self._plate_under(rows[0], columns[0], self._detail(view))
        down, right = self._tremor_px(time_s)
        window = plate.window
        return resample(
            plate.light(self._scene, focus_dioptres),
            (rows + down - window.top) * window.zoom - 0.5,
            (columns + right - window.left) * window.zoom - 0.5,
        )

    def _places(self, focus_dioptres: float, view: View) -> list[Array]:
        """Where in the scene each row, and each column, of the frame looks."""
        growth = 1 + self._settings.breathing * focus_dioptres * self._settings.nearest_m
        places = []
        for size_px, centre in zip(self._scene.size, (view.y, view.x), strict=True):
            first = _fit(centre * size_px - size_px / view.zoom / 2, size_px, view.zoom)
            on_sensor = first + (np.arange(size_px) + 0.5) / view.zoom
            places.append(size_px / 2 + (on_sensor - size_px / 2) / growth)
        return places

    def _tremor_px(self, time_s: float) -> Array:
        """Down and right, at a few instants of the exposure."""
        instants_s = time_s + _SHUTTER_S * np.array([-1, 0, 1] if self._scene.shake_px else [0]) / 3
        phases = 2 * np.pi * _TREMOR_HZ * instants_s[:, None, None] + self._tremor_phases
        return np.asarray(self._scene.shake_px * (np.sin(phases) @ _TREMOR_AMPLITUDES).T[..., None])

    def _detail(self, view: View) -> float:
        return view.zoom if self._settings.zoom_adds_detail else 1.0

    def _plate_under(self, top: float, left: float, zoom: float) -> Plate:
        if zoom == 1:
            self._magnified = self._whole
            return self._whole
        height_px, width_px = self._scene.size
        top, left = _fit(top, height_px, zoom), _fit(left, width_px, zoom)
        last = self._magnified.window
        drift = np.hypot(top - last.top, left - last.left) * zoom / height_px
        if last.zoom != zoom or drift > _DRIFT_BEFORE_REPAINTING:
            self._magnified = self._plate(Window(height_px, width_px, zoom, left, top))
        return self._magnified

    def _plate(self, window: Window) -> Plate:
        return Plate(self._optics(window.zoom), window, 1 / self._settings.nearest_m)

    def _optics(self, zoom: float) -> Renderer:
        optics = self._settings.optics
        view = optics.live_view or LiveView()
        return replace(
            optics, live_view=structs.replace(view, width_px=round(view.width_px * zoom))
        )

    def _in_this_light(self, optics: Renderer) -> Renderer:
        """Gain multiplies the variance of photon noise once, and that of read noise twice."""
        sensor, gain = optics.sensor, 1 / self._scene.light
        noisier = structs.replace(
            sensor,
            noise_alpha=tuple(gain * each for each in sensor.noise_alpha),
            noise_variance=tuple(gain**2 * each for each in sensor.noise_variance),
        )
        return replace(optics, sensor=noisier)


def _fit(first: float, size_px: int, zoom: float) -> float:
    """The nearest start from which a magnified view stays inside the frame."""
    return float(min(max(first, 0), size_px - size_px / zoom))
