"""The simulated world: a scene, a lens and a sensor, with the truth that tests compare against."""

from dataclasses import replace
from io import BytesIO

import numpy as np
from msgspec import structs
from PIL import Image

from autofocus.arrays import Array
from autofocus.camera.protocol import Photograph
from autofocus.clock import Clock, SimulatedClock
from autofocus.region import Region
from autofocus.simulation.imager import Imager, View
from autofocus.simulation.motor import LensMotor
from autofocus.simulation.scene import Scene, builtin_scene
from autofocus.simulation.settings import SimulationSettings

_START_SHARE_OF_TRAVEL = 0.8


class Simulator:
    """`SimulatedCamera` and the virtual body are two ways to operate one of these."""

    def __init__(
        self,
        scene: Scene | None = None,
        settings: SimulationSettings | None = None,
        clock: Clock | None = None,
        position: float | None = None,
        seed: int = 0,
    ) -> None:
        self.scene = scene or builtin_scene()
        self.settings = settings or SimulationSettings()
        self.clock = clock or SimulatedClock()
        if position is None:
            position = _START_SHARE_OF_TRAVEL * self.settings.travel_steps
        self.lens = LensMotor(self.settings, position)
        self.view = View()
        self._seed = seed
        self._imager = Imager(self.scene, self.settings, seed)
        self._shots = 0

    @property
    def position(self) -> float:
        """Steps from the near stop."""
        return self.lens.position

    def depths(self, region: Region = Region()) -> Array:
        """The true dioptres of what each pixel of the region shows now."""
        return self._imager.depths(self._stage(self.clock.now()), region)

    def true_defocus(self, region: Region = Region()) -> float:
        """In dioptres, for the surface that covers most of the region. Positive is too near."""
        dioptres, areas = np.unique(self.depths(region), return_counts=True)
        return self._stage(self.clock.now()) - float(dioptres[areas.argmax()])

    def clean_light(self, position: float) -> Array:
        """The whole frame as linear RGB without noise, were the lens at `position`."""
        return self._imager.light(self.lens.dioptres(position), View(), self.clock.now())

    def subject_dioptres(self) -> float:
        return self.scene.subject.dioptres

    def move_subject(self, dioptres: float) -> None:
        self.scene.subject.dioptres = dioptres

    def turn_ring(self, steps: float) -> None:
        self.lens.turn_ring(steps, self.clock.now())

    def set_iris(self, f_number: float) -> None:
        """Changes the pupil's size, and leaves the brightness and the aberrations as they are."""
        optics = self.settings.optics
        if f_number != optics.lens.f_number:
            lens = structs.replace(optics.lens, f_number=f_number)
            self.settings = replace(self.settings, optics=replace(optics, lens=lens))
            self._imager = Imager(self.scene, self.settings, self._seed)

    def frame_numbered(self, number: int) -> bytes:
        """Frame n is ready n frame periods after time 0, and shows an earlier moment."""
        exposed_s = number / self.settings.frames_per_second - self.settings.latency_s
        focus_dioptres, coming = self._stage(exposed_s), self.lens.dioptres(self.position)
        jpeg = self._imager.jpeg(focus_dioptres, self.view, exposed_s)
        if not self.settings.shows_motion and coming != focus_dioptres:
            # Blurred while the stream still lags, the first current frame is ready on time.
            self._imager.light(coming, self.view, exposed_s)
        return jpeg

    def shoot(self) -> list[Photograph]:
        """A photograph the size of a frame. Its raw file is a plain TIFF of the mosaic."""
        self._shots += 1
        name, now_s = f"DSC_{self._shots:04d}", self.clock.now()
        focus_dioptres = self._stage(now_s)
        files = [Photograph(f"{name}.JPG", self._imager.jpeg(focus_dioptres, View(), now_s))]
        if self.settings.raw_and_jpeg:
            raw = BytesIO()
            Image.fromarray(self._imager.mosaic(focus_dioptres, now_s)).save(raw, "TIFF")
            files.append(Photograph(f"{name}.NEF", raw.getvalue()))
        return files

    def zoom(self, sensor_px_per_frame_px: float, x: float, y: float) -> None:
        """Magnify Live View about a point given as fractions of the frame."""
        optics = self.settings.optics
        shrink = optics.sensor.px_per_radian(optics.lens.focal_length_mm) / optics.px_per_radian
        self.view = View(max(shrink / sensor_px_per_frame_px, 1.0), x, y)

    def _stage(self, time_s: float) -> float:
        """Sets the scene as it is at that time, and returns the dioptres then in focus."""
        if self.scene.script:
            self.scene.script(time_s)
        return self.lens.dioptres(self.lens.position_at(time_s))
