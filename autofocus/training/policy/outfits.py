"""Random lenses and bodies, to render the policy's practice with."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from autofocus.arrays import Array
from autofocus.optics.lens import Lens
from autofocus.optics.liveview import LiveView
from autofocus.optics.otf import HIGHEST_CYCLES_PER_PX
from autofocus.optics.renderer import Renderer
from autofocus.optics.sensor import Sensor
from autofocus.training.shots import log_uniform

SIDE_PX = 256
SENSOR = Sensor(8.46, 4256, 2832)
BLURS_PX = 2.2 * np.sinh(np.linspace(-5, 5, 45))
"""The blurs that an outfit has a transfer function for."""


@dataclass(frozen=True)
class Outfit:
    """A lens, a body and a habit of use: what the sweeps of one camera have in common."""

    transfers: Array
    view: LiveView
    noise: Array
    quality: int
    relief_px: float
    """The usual depth of a surface. Close-ups have more."""
    breathing: float

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Outfit":
        f_number = log_uniform(rng, 2, 16)
        spherical_um = rng.normal(0, 0.25) * min(2.8 / f_number, 1) * (rng.random() < 0.7)
        optics = Renderer(Lens(50, f_number, spherical_um=(spherical_um,) * 3), SENSOR, LiveView())
        return cls(
            _transfers(optics, rng),
            LiveView(contrast=round(rng.uniform(0, 0.8), 1), sharpening=sometimes(rng, 0.6, 1.8)),
            _noise(rng),
            75 if rng.random() < 0.7 else int(rng.integers(40, 96)),
            log_uniform(rng, 2.5, 18),
            sometimes(rng, 0.75, 0.6),
        )


def sometimes(rng: np.random.Generator, chance: float, most: float) -> float:
    return rng.uniform(0, most) if rng.random() < chance else 0.0


def _transfers(optics: Renderer, rng: np.random.Generator) -> Array:
    """The OTF at each blur, with astigmatism, a soft-edged pupil and blur that is always there."""
    axis = np.arange(SIDE_PX) / (2 * SIDE_PX)
    radius = np.hypot(axis[:, None], axis)
    radii = np.linspace(0, HIGHEST_CYCLES_PER_PX, 768)
    rings = np.rint(radius / radii[1]).astype(int)
    base_px = 0.25 + (log_uniform(rng, 0.12, 1.1) if rng.random() < 0.7 else 0)
    rim = [sometimes(rng, 0.5, 0.2) for _ in range(2)]
    soft_px2 = base_px**2 + (np.where(BLURS_PX < 0, *rim) * BLURS_PX)[:, None] ** 2
    halo = sometimes(rng, 0.3, 0.5)
    softness = np.exp(-2 * np.pi**2 * soft_px2 * radii**2) * (
        1 - halo / (1 + (0.04 / (radii + 1e-9)) ** 2)
    )

    def meridian(offset_px: float) -> Array:
        defocus = (BLURS_PX[:, None] + offset_px) / optics.blur_px_per_dioptre
        otf = optics.otf(radii, defocus)[1] * softness
        # Zeroing the tail keeps denormals, which are slow, out of the transforms.
        otf[np.abs(otf) < 1e-6] = 0
        return np.asarray(otf.astype(np.float32).take(rings, axis=1))

    if astigmatism_px := sometimes(rng, 0.2, 1.2):
        across = (axis**2 / (radius**2 + 1e-12)).astype(np.float32)
        return np.asarray(
            meridian(astigmatism_px) * across + meridian(-astigmatism_px) * (1 - across)
        )
    return meridian(0)


def _noise(rng: np.random.Generator) -> Array:
    """A sheet of noise in grey levels, from which each frame takes a different part."""
    noise = rng.standard_normal((2 * SIDE_PX, 2 * SIDE_PX), np.float32)
    if grain_px := sometimes(rng, 0.4, 1.0):
        noise = ndimage.gaussian_filter(noise, grain_px)
    return np.asarray(
        noise * (log_uniform(rng, 0.3, 6 if rng.random() < 0.35 else 2) / noise.std())
    )
