"""The photographs that calibration asks for, as a simulated camera's raw mosaics."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from autofocus.arrays import Array
from autofocus.optics.lens import Lens
from autofocus.optics.renderer import Renderer
from autofocus.optics.sensor import Sensor, expose

_OVERSAMPLING = 2
"""The star is blurred on a finer grid than the sensor's, whose photosites then average it."""


@dataclass(frozen=True)
class StarChart:
    """A printed star as the sensor sees it. `squash` is what tilting it takes off its height."""

    side_px: int = 400
    spokes: int = 36
    radius_px: float = 180.0
    offset_px: tuple[float, float] = (3.3, -5.6)
    turn: float = 0.3
    squash: float = 0.0
    white: float = 0.6

    def reflectance(self) -> Array:
        along = (np.arange(self.side_px * _OVERSAMPLING) + 0.5) / _OVERSAMPLING - self.side_px / 2
        x = along - self.offset_px[0]
        y = (along[:, None] - self.offset_px[1]) / (1 - self.squash)
        radius, phase = np.hypot(x, y), self.spokes * np.arctan2(y, x) + self.turn
        from_edge_px = np.arcsin(np.sin(phase)) * radius / self.spokes
        ink = np.clip(0.5 + from_edge_px * _OVERSAMPLING, 0, 1) * (radius < self.radius_px)
        return np.asarray(self.white * (1 - 0.92 * ink), np.float32)


def star_shot(
    lens: Lens,
    sensor: Sensor,
    chart: StarChart,
    defocus_dioptres: float,
    rng: np.random.Generator,
    wavelength_nm: float | None = None,
) -> Array:
    """In white light, or at one wavelength."""
    fine, response = (
        replace(sensor, pixel_pitch_um=sensor.pixel_pitch_um / _OVERSAMPLING),
        np.ones(3),
    )
    if wavelength_nm is not None:
        response = sensitivity(sensor, wavelength_nm)
        response /= response.max()
        fine = replace(fine, wavelengths_nm=(wavelength_nm,), red=(1,), green=(1,), blue=(1,))
    light = Renderer(lens, fine).blur(chart.reflectance()[..., None] * response, defocus_dioptres)
    cells = light.reshape(chart.side_px, _OVERSAMPLING, chart.side_px, _OVERSAMPLING, 3)
    return expose(cells.mean(axis=(1, 3)), sensor, rng)


def flat_shot(
    sensor: Sensor, level: float | Array, rng: np.random.Generator, side_px: int = 400
) -> Array:
    """Plain paper at `level` of full scale, or one level a channel, vignetted and unevenly lit."""
    along = np.linspace(-1, 1, side_px)
    lighting = 1 - 0.1 * (along**2 + along[:, None] ** 2) + 0.04 * along
    return expose(lighting[..., None] * np.broadcast_to(level, 3), sensor, rng)


def sensitivity(sensor: Sensor, wavelength_nm: float) -> Array:
    curves = (sensor.red, sensor.green, sensor.blue)
    return np.array([np.interp(wavelength_nm, sensor.wavelengths_nm, curve) for curve in curves])
