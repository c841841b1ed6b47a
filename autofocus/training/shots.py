"""Photographing crops through a profile's own optics, or through a camera made up at random."""

from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from autofocus.arrays import Array
from autofocus.estimation.frames import as_pixels
from autofocus.optics.colour import LUMA_WEIGHTS, linear_from_srgb, srgb_from_linear
from autofocus.optics.lens import Lens
from autofocus.optics.liveview import LiveView
from autofocus.optics.renderer import Renderer, Spectrum
from autofocus.optics.sensor import Sensor

_FULL_FRAME = Sensor(8.46, 4256, 2832)


def deliver(
    renderer: Renderer, light: Array, rng: np.random.Generator, noise_gain: float = 1.0
) -> Array:
    """What the camera makes of a batch of blurred squares: mosaics, or decoded JPEGs."""
    if renderer.live_view is None:
        return renderer.raw(light, rng, noise_gain)
    # One tall JPEG is much quicker than many small ones, and callers cut off the seams.
    pixels = as_pixels(renderer.jpeg(light.reshape(-1, *light.shape[2:]), rng, noise_gain))
    return pixels.reshape(*light.shape[:3], *pixels.shape[2:])


@dataclass(frozen=True)
class Shot:
    """One setting of a camera. The fields after `exposure` are departures from an ideal one.

    `softness` is the share of the blur's variance that is Gaussian, as in a microscope or where
    depth varies. `blurs_encoded` blurs levels in place of light, as if there were no tone curve.
    """

    renderer: Renderer
    noise_gain: float
    exposure: Array
    grey: bool = False
    softness: float = 0.0
    blurs_encoded: bool = False

    def scene(self, crops: Array) -> Spectrum:
        light = crops * self.exposure
        light = (light @ LUMA_WEIGHTS)[..., None] if self.grey else light
        return Spectrum.of(srgb_from_linear(light) if self.blurs_encoded else light)

    def take(self, scene: Spectrum, blur_px: float, rng: np.random.Generator) -> Array:
        return deliver(self.renderer, self._light(scene, blur_px), rng, self.noise_gain)

    def take_two(
        self,
        back: Spectrum,
        front: Spectrum,
        cover: Spectrum,
        blurs_px: Array,
        rng: np.random.Generator,
    ) -> Array:
        """Of one surface before another. `front` is black outside its `cover`."""
        back_px, front_px = blurs_px.tolist()
        behind = self._light(back, back_px) * (1 - self._light(cover, front_px))
        return deliver(self.renderer, behind + self._light(front, front_px), rng, self.noise_gain)

    def _light(self, scene: Spectrum, blur_px: float) -> Array:
        if self.softness:
            # A disc's variance is that of a Gaussian whose deviation is a quarter of its diameter.
            variance = self.softness * (blur_px / 4) ** 2
            cycles_per_px = np.arange(scene.width_px, dtype=np.float32) / (2 * scene.width_px)
            transfer = np.exp(np.maximum(-2 * np.pi**2 * variance * cycles_per_px**2, -20))
            scene = replace(scene, coefficients=scene.coefficients * np.outer(transfer, transfer))
        disc_px = blur_px * (1 - self.softness) ** 0.5
        light = self.renderer.blur(scene, disc_px / self.renderer.blur_px_per_dioptre)
        return linear_from_srgb(light.clip(0)) if self.blurs_encoded else light


def own_shot(renderer: Renderer, rng: np.random.Generator) -> Shot:
    """Light and white balance vary, and now and then what is only assumed of Live View."""
    unusual = rng.random() < 0.25
    exposure = log_uniform(rng, 0.15 if unusual else 0.6, 1.2) * np.exp(rng.normal(0, 0.08, 3))
    if renderer.live_view is None:
        # A sensor's red and blue are weaker than its green until they are balanced.
        exposure[::2] *= rng.uniform(0.4, 1, 2) if unusual else 1
        exposure /= max(exposure.max(), 1)
    elif unusual and rng.random() < 0.5:
        view = renderer.live_view
        view = structs.replace(
            view,
            contrast=float(np.clip(view.contrast + rng.uniform(-0.3, 0.3), 0, 1)),
            sharpening=view.sharpening * rng.uniform(0, 2),
            box_px=view.box_px * float(rng.choice([0, 1, 1, 1.3])),
        )
        renderer = replace(renderer, live_view=view)
    noisiest = 1000 if renderer.live_view else 30
    noise_gain = log_uniform(rng, 0.5, noisiest) if unusual else 1.0
    return Shot(renderer, noise_gain, exposure.astype(np.float32))


def any_lens(rng: np.random.Generator) -> Lens:
    """From perfect to soft: the slowest are blurred by diffraction over about a pixel."""
    f_number = float(rng.choice([2, 2.8, 4, 5.6, 11, 22, 45, 64]))
    spherical_um = float(rng.normal(0, rng.choice([0.05, 0.9])) / f_number)
    return Lens(50, f_number, spherical_um=(spherical_um,) * 3)


def any_shot(lens: Lens, rng: np.random.Generator) -> Shot:
    """The luminance of a preview from a camera of which nothing is known."""
    coarseness = log_uniform(rng, 0.5, 2) if rng.random() < 0.8 else 0.05
    table = np.clip(np.rint(np.multiply(LiveView().luma_table, coarseness)), 1, 255)
    view = LiveView(
        box_px=float(rng.choice([0, 0, 1, 1, 1, 1.4])),
        contrast=rng.uniform(0, 0.6),
        sharpening=max(0.0, rng.uniform(-0.6, 1.4)),
        luma_table=tuple(table.astype(int).tolist()),
    )
    return Shot(
        Renderer(lens, _FULL_FRAME, view),
        noise_gain=log_uniform(rng, 1, 30_000),
        exposure=np.array(log_uniform(rng, 0.25, 2), np.float32),
        grey=True,
        softness=float(np.clip(rng.uniform(-1.6, 1.2), 0, 1)),
        blurs_encoded=rng.random() < 0.15,
    )


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())
