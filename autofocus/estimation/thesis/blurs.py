"""The blur levels that the estimators choose among, and what each does to a patch's luminance."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.frames import as_pixels
from autofocus.estimation.layout import PATCH_PX
from autofocus.estimation.patches import Patches
from autofocus.estimation.texture import has_texture
from autofocus.optics.lens import Lens
from autofocus.optics.liveview import box_transfer
from autofocus.optics.renderer import Renderer, Spectrum
from autofocus.optics.sensor import Sensor
from autofocus.optics.textures import generated_scene
from autofocus.profile.schema import Profile

LEVELS_PX = np.arange(25.0)
"""A wider blur circle leaves too little of a 64 px patch untouched by its surroundings."""

_PERFECT = Profile("perfect", lens=Lens(50, 2.8), sensor=Sensor(8.46, 4256, 2832))
_SCENE_PX = PATCH_PX + 32
_SCENES = 64


@dataclass(frozen=True)
class Blurs:
    renderer: Renderer

    @classmethod
    def of(cls, profile: Profile) -> "Blurs":
        """A profile with no optics gets a lens without aberrations."""
        return cls((profile if profile.has_optics else _PERFECT).renderer())

    @property
    def levels_dioptres(self) -> Array:
        return LEVELS_PX / self.renderer.blur_px_per_dioptre

    def power_transfer(self, down: Array, across: Array) -> Array:
        """|H_d|^2 from scene to luminance, for each level, on a grid of cycles per pixel."""
        defocus = np.multiply.outer([-1, 1], self.levels_dioptres)[..., None, None]
        green = self.renderer.otf(np.hypot(down[:, None], across), defocus)[1]
        return np.asarray(np.mean(green**2, axis=0) * self._pipeline(down[:, None], across) ** 2)

    def _pipeline(self, down: Array, across: Array) -> Array:
        view = self.renderer.live_view
        if view is None:  # interpolating a mosaic's green
            return np.asarray((np.cos(np.pi * down) ** 2 + np.cos(np.pi * across) ** 2) / 2)
        return np.asarray(
            box_transfer(down, across, view.box_px) * view.sharpening_transfer(down, across)
        )


@lru_cache(maxsize=1)
def sharp_scenes() -> Spectrum:
    """Small grey generated scenes, the same every time."""
    rng = np.random.default_rng(0)
    return Spectrum.of(
        np.array([generated_scene(rng, _SCENE_PX, _SCENE_PX)[..., 1:2] for _ in range(_SCENES)])
    )


def middle(blurred: Array) -> Array:
    """The patch of each scene that its mirrored edges do not reach."""
    margin = (_SCENE_PX - PATCH_PX) // 2
    return blurred[:, margin:-margin, margin:-margin]


@lru_cache(maxsize=2)
def examples(blurs: Blurs) -> tuple[Patches, Array]:
    """The usable patches of those scenes as the camera delivers them, and each one's level."""
    renderer, rng, pixels = blurs.renderer, np.random.default_rng(0), []
    for index, size in enumerate(blurs.levels_dioptres):
        light = middle(renderer.blur(sharp_scenes(), (-1) ** index * size))
        if renderer.live_view:
            strip = as_pixels(renderer.jpeg(np.concatenate(light), rng))
            pixels.append(strip.reshape(-1, PATCH_PX, PATCH_PX))
        else:
            pixels.append(renderer.raw(light.repeat(3, axis=-1), rng))
    view = renderer.live_view
    profile = Profile(
        "examples", input="preview" if view else "raw", sensor=renderer.sensor, live_view=view
    )
    patches = Patches(np.concatenate(pixels), profile)
    usable = has_texture(patches)
    levels = np.arange(len(LEVELS_PX)).repeat(_SCENES)
    return Patches(patches.pixels[usable], profile), levels[usable]
