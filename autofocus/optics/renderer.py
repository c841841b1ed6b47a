"""From a sharp scene and a defocus to what the camera delivers."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy  # It loads its parts on first use, and estimating uses none.

from autofocus.arrays import Array
from autofocus.optics.colour import channels_of
from autofocus.optics.lens import Lens
from autofocus.optics.liveview import LiveView, box_transfer, develop, encode_jpeg
from autofocus.optics.otf import HIGHEST_CYCLES_PER_PX, otf_table
from autofocus.optics.sensor import Sensor, expose

_RADII = np.linspace(0, HIGHEST_CYCLES_PER_PX, 4096)


@dataclass(frozen=True)
class Spectrum:
    """A scene transformed once, to be blurred many times.

    It is a cosine transform, so blur sees the scene mirrored at its edges and never wrapped.
    """

    coefficients: Array
    height_px: int
    width_px: int

    @classmethod
    def of(cls, rgb: Array) -> "Spectrum":
        """`rgb` is (..., rows, columns, channels). A single channel is rendered as green."""
        planes = np.moveaxis(rgb, -1, -3).astype(np.float32)
        size = planes.shape[-2:]
        growth = [(0, scipy.fft.next_fast_len(side, real=True) - side) for side in size]
        planes = np.pad(planes, [(0, 0)] * (planes.ndim - 2) + growth, mode="symmetric")
        return cls(
            scipy.fft.dctn(np.ascontiguousarray(planes), axes=(-2, -1), overwrite_x=True), *size
        )


@dataclass(frozen=True)
class Renderer:
    """Scenes are linear RGB in 0..1, one scene pixel to each pixel delivered.

    Those are Live View's pixels if there is a `live_view`, and otherwise the sensor's.
    """

    lens: Lens
    sensor: Sensor
    live_view: LiveView | None = None

    @property
    def px_per_radian(self) -> float:
        shrink = self.live_view.shrink(self.sensor) if self.live_view else 1.0
        return self.sensor.px_per_radian(self.lens.focal_length_mm) / shrink

    @property
    def blur_px_per_dioptre(self) -> float:
        return self.lens.aperture_m * self.px_per_radian

    def otf(self, cycles_per_px: Array, defocus_dioptres: float | Array) -> Array:
        """The lens's red, green and blue OTFs along a new first axis. The arguments broadcast."""
        table = otf_table(self.lens, self.sensor, self.px_per_radian)
        return table(cycles_per_px, defocus_dioptres)

    def blur(self, scene: Array | Spectrum, defocus_dioptres: float) -> Array:
        """The light that reaches each pixel: Burge & Geisler's equation 4, before sampling."""
        spectrum = scene if isinstance(scene, Spectrum) else Spectrum.of(scene)
        box_px = self.live_view.box_px if self.live_view else 0.0
        rings, shrink_transfer = _frequency_grid(*spectrum.coefficients.shape[-2:], box_px)
        channels = channels_of(spectrum.coefficients)
        transfer = self.otf(_RADII, defocus_dioptres)[channels].take(rings, axis=1)
        transfer *= shrink_transfer
        planes: Array = scipy.fft.idctn(
            spectrum.coefficients * transfer, axes=(-2, -1), overwrite_x=True
        )
        return np.moveaxis(planes[..., : spectrum.height_px, : spectrum.width_px], -3, -1)

    def raw(self, blurred: Array, rng: np.random.Generator, noise_gain: float = 1.0) -> Array:
        """A 16-bit RGGB mosaic with black at 0. `noise_gain` multiplies the noise's variance."""
        return expose(blurred, self.sensor, rng, noise_gain)

    def jpeg(self, blurred: Array, rng: np.random.Generator, noise_gain: float = 1.0) -> bytes:
        """One Live View frame, the size of `blurred`."""
        if self.live_view is None:
            raise ValueError("A renderer without Live View delivers only raw mosaics.")
        pixels = develop(blurred, self.live_view, self.sensor, rng, noise_gain)
        return encode_jpeg(pixels, self.live_view)

    def render(
        self,
        scene: Array | Spectrum,
        defocus_dioptres: float,
        rng: np.random.Generator,
        noise_gain: float = 1.0,
    ) -> bytes | Array:
        """A Live View JPEG, or without Live View a raw mosaic."""
        blurred = self.blur(scene, defocus_dioptres)
        if self.live_view:
            return self.jpeg(blurred, rng, noise_gain)
        return self.raw(blurred, rng, noise_gain)


@lru_cache(maxsize=8)
def _frequency_grid(height_px: int, width_px: int, box_px: float) -> tuple[Array, Array]:
    """For each cosine coefficient: its index in `_RADII`, and the shrink's transfer."""
    down, across = (
        np.arange(height_px)[:, None] / (2 * height_px),
        np.arange(width_px) / (2 * width_px),
    )
    rings = np.rint(np.hypot(down, across) / _RADII[1]).astype(np.intp)
    return rings, box_transfer(down, across, box_px).astype(np.float32)
