"""A batch of square patches, and the forms of it that estimators share."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.flattened import Flattened
from autofocus.estimation.layout import PATCH_PX
from autofocus.estimation.light import Light
from autofocus.optics.colour import LUMA_WEIGHTS
from autofocus.optics.liveview import LiveView, tone_curve
from autofocus.profile.schema import Profile


@dataclass(frozen=True)
class Patches:
    """`pixels` is (n, 64, 64), with or without a last axis of RGB, as uint8 or uint16."""

    pixels: Array
    profile: Profile

    @classmethod
    def cut(cls, frame: Array, corners: Array, profile: Profile) -> Self:
        if profile.input == "raw":
            corners = corners & ~1  # so that every patch starts on red
        squares = [frame[y : y + PATCH_PX, x : x + PATCH_PX] for y, x in corners.tolist()]
        return cls(np.array(squares), profile)

    def __len__(self) -> int:
        return len(self.pixels)

    @property
    def is_mosaic(self) -> bool:
        return self.profile.input == "raw"

    @cached_property
    def flattened(self) -> Flattened:
        """It has colour if the profile has a sign to read from it."""
        return Flattened.of(self.pixels, is_mosaic=self.is_mosaic, colour=self.profile.sign_known)

    @cached_property
    def luminance(self) -> Array:
        """(n, 64, 64) of exactly linear light from 0 to 1, for methods that model the optics.

        A mosaic's is its green, interpolated.
        """
        if not self.is_mosaic:
            view = self.profile.live_view or LiveView()
            linear = _linear_light(view.contrast, np.iinfo(self.pixels.dtype).max)[self.pixels]
            return np.asarray(linear @ LUMA_WEIGHTS if linear.ndim == 4 else linear)
        light = Light(self.pixels, is_mosaic=True)
        green = np.pad(light.mix(light.luminance), [(0, 0), (1, 1), (1, 1)], mode="reflect")
        around = green[:, 2:, 1:-1] + green[:, :-2, 1:-1] + green[:, 1:-1, 2:] + green[:, 1:-1, :-2]
        return np.asarray(green[:, 1:-1, 1:-1] / 2 + around / 8)

    @cached_property
    def mean(self) -> Array:
        """The mean of `luminance`, never quite 0."""
        return np.asarray(self.luminance.mean(axis=(1, 2)) + 1e-4)


@lru_cache(maxsize=8)
def _linear_light(contrast: float, white: int) -> Array:
    """The table that undoes the tone curve."""
    curve = tone_curve(contrast)
    levels = np.linspace(0, curve[-1], white + 1)
    return np.asarray(np.interp(levels, curve, np.linspace(0, 1, len(curve))), np.float32)
