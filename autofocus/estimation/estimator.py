"""Defocus in each region of a frame."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from autofocus.arrays import Array, Frame
from autofocus.errors import BadFrame, BadInput
from autofocus.estimation.frames import as_pixels
from autofocus.estimation.layout import lay_out
from autofocus.estimation.method import Method, load_method
from autofocus.estimation.patches import Patches
from autofocus.estimation.pooling import Pool
from autofocus.estimation.posterior import Posterior
from autofocus.estimation.readout import Readout
from autofocus.estimation.scale import Scale, frame_scale
from autofocus.estimation.texture import has_texture
from autofocus.profile.schema import Profile
from autofocus.profile.store import load_profile
from autofocus.region import Region, as_region

BATCH = 64
"""Patches at a time: few enough to stay in the processor's cache, whatever the frame's size."""


@dataclass(frozen=True)
class Estimate:
    """One entry a region. Those that are not `usable` have no sign, and a blur that means little.

    `blur` is the blur circle's diameter in pixels. `magnitude` is the same in dioptres,
    or NaN if the optics are unknown. `sign` is 1 for focus nearer than the subject, -1 for
    farther and 0 for unknown, and `lpmr` is its log odds.
    """

    regions: list[Region]
    usable: Array
    blur: Array
    magnitude: Array
    sign: Array
    lpmr: Array


@dataclass(frozen=True)
class Estimator:
    profile: Profile
    method: Method

    @classmethod
    def load(cls, profile: str | Path | Profile = "generic", method: str = "best") -> Self:
        profile = profile if isinstance(profile, Profile) else load_profile(profile)
        _keep_scratch_memory()
        return cls(profile, load_method(method, profile))

    def estimate(
        self, frame: Frame, regions: Sequence[Region] | None = None, *, scale: Scale | None = None
    ) -> Estimate:
        """By default the regions tile the frame, and the scale is the profile's."""
        pixels = self.pixels_of(frame)
        layout = lay_out(*pixels.shape[:2], None if regions is None else _checked(regions))
        scale = scale or frame_scale(self.profile, *pixels.shape[:2])
        logits, usable = self.read(pixels, layout.corners)
        posterior = self.posterior(logits, pixels, scale)
        pool = Pool(posterior, usable, layout.counts)
        blur, lpmr = pool.blur_px(self.blur_px(posterior)), pool.lpmr(posterior.lpmr)
        magnitude = blur / (scale.blur_px_per_dioptre or math.nan)
        sign = np.sign(lpmr).astype(int)
        return Estimate(list(layout.regions), pool.usable, blur, magnitude, sign, lpmr)

    def pixels_of(self, frame: Frame) -> Array:
        pixels = as_pixels(frame)
        is_developed = pixels.ndim == 3 or pixels.dtype == np.uint8 or isinstance(frame, bytes)
        if self.profile.input == "raw" and is_developed:
            raise BadFrame(
                f"The profile {self.profile.name} reads 16-bit RGGB mosaics, and this frame is a "
                "developed picture. Choose a preview profile, such as generic."
            )
        return pixels

    def read(self, pixels: Array, corners: Array) -> tuple[Array, Array]:
        """The log posterior of the patch at each corner, and whether it has texture."""
        logits = np.empty((len(corners), len(self.method.levels_px)), np.float32)
        usable = np.empty(len(corners), bool)
        for start in range(0, len(corners), BATCH):
            batch = slice(start, start + BATCH)
            patches = Patches.cut(pixels, corners[batch], self.profile)
            logits[batch], usable[batch] = self.method.log_posterior(patches), has_texture(patches)
        return logits, usable

    def posterior(self, logits: Array, pixels: Array, scale: Scale) -> Posterior:
        """What `read` gave, less any sign that cannot hold for this picture."""
        posterior = Posterior(self.method.levels_px, logits)
        has_colour = pixels.ndim == 3 or self.profile.input == "raw"
        if posterior.is_signed and not (scale.sign_holds and has_colour):
            posterior = posterior.without_sign()
        return posterior if scale.infinity_px is None else posterior.up_to(scale.infinity_px)

    def blur_px(self, posterior: Posterior) -> Array:
        """The papers' methods give the posterior's mean, and `best` its median."""
        is_best = isinstance(self.method, Readout)
        return posterior.median_blur_px if is_best else posterior.expected_blur_px


def _keep_scratch_memory() -> None:
    """Stops glibc from handing back a frame's scratch arrays, to be faulted in again for the next.

    It keeps twice the largest block yet freed (mallopt(3)), so one is freed here, untouched.
    """
    np.empty(4 << 20, np.uint8)


def _checked(regions: Iterable[Region]) -> tuple[Region, ...]:
    if not isinstance(regions, Iterable):
        raise BadInput("Give regions as a list of Region, such as [Region(0.4, 0.35, 0.2, 0.3)].")
    return tuple(map(as_region, regions))
