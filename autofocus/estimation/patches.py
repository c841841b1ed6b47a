"""A batch of square patches, and the forms of it that estimators share."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from autofocus.arrays import Array
from autofocus.estimation.layout import PATCH_PX
from autofocus.estimation.spectra import NYQUIST, basis, cross_power, laplacian, transform
from autofocus.optics.colour import LUMA_WEIGHTS
from autofocus.optics.liveview import LiveView, tone_curve
from autofocus.optics.sensor import FULL_SCALE, mosaic
from autofocus.profile.schema import Profile

_DARKEST = 1e-4
_TAPER = 0.6
_SITES = np.array([mosaic(np.tile(one, (PATCH_PX, PATCH_PX, 1))) for one in np.eye(3)], np.float32)
SITE_WEIGHTS = _SITES / _SITES.mean(axis=(1, 2), keepdims=True)
"""For red, green and blue: 0 off the channel's photosites, and on them enough to keep its mean."""


@dataclass(frozen=True)
class Patches:
    """`pixels` is (n, 64, 64), with or without a last axis of RGB, as uint8 or uint16."""

    pixels: Array
    profile: Profile

    @classmethod
    def cut(cls, frame: Array, corners: Array, profile: Profile) -> Self:
        if profile.input == "raw":
            corners = corners & ~1  # so that every patch starts on red
        windows = sliding_window_view(frame, (PATCH_PX, PATCH_PX, *frame.shape[2:]))
        pixels = windows[corners[:, 0], corners[:, 1]]
        return cls(pixels.reshape(-1, PATCH_PX, PATCH_PX, *frame.shape[2:]), profile)

    def __len__(self) -> int:
        return len(self.pixels)

    @property
    def is_mosaic(self) -> bool:
        return self.profile.input == "raw"

    @property
    def has_colour(self) -> bool:
        return self.is_mosaic or self.pixels.ndim == 4

    @property
    def step_px(self) -> int:
        """The distance between samples of one colour."""
        return 2 if self.is_mosaic else 1

    @cached_property
    def linear(self) -> Array:
        """The pixels as linear light from 0 to 1."""
        if self.is_mosaic:
            return np.asarray(self.pixels * np.float32(1 / FULL_SCALE))
        view = self.profile.live_view or LiveView()
        table = _linear_light(view.contrast, np.iinfo(self.pixels.dtype).max)
        return np.asarray(table.take(self.pixels, mode="wrap"))  # the mode that checks least

    def mix(self, weights: Array) -> Array:
        """A weighted sum of red, green and blue, for one row of weights or for one a patch.

        In a mosaic, each colour is 0 between its own photosites.
        """
        weights = np.asarray(weights, np.float32).reshape(-1, 3)
        if self.is_mosaic:
            return np.asarray(self.linear * np.tensordot(weights, SITE_WEIGHTS, axes=1))
        if not self.has_colour:
            return np.asarray(self.linear * weights.sum(axis=1)[:, None, None])
        mixed = self.linear.reshape(len(self), -1, 3) @ weights[..., None]
        return np.asarray(mixed).reshape(-1, PATCH_PX, PATCH_PX)

    @cached_property
    def sampled_luminance(self) -> Array:
        """A mosaic's luminance is its green, with 0 at the other photosites."""
        if self.is_mosaic:
            return self.mix(np.array([0, 1, 0]))
        return self.mix(LUMA_WEIGHTS) if self.has_colour else self.linear

    @cached_property
    def luminance(self) -> Array:
        """(n, 64, 64) of linear light. A mosaic's green is interpolated."""
        if not self.is_mosaic:
            return self.sampled_luminance
        green = np.pad(self.sampled_luminance, [(0, 0), (1, 1), (1, 1)], mode="reflect")
        around = green[:, 2:, 1:-1] + green[:, :-2, 1:-1] + green[:, 1:-1, 2:] + green[:, 1:-1, :-2]
        return np.asarray(self.sampled_luminance / 2 + around / 8)

    @cached_property
    def mean(self) -> Array:
        """Mean luminance under the window, never quite 0."""
        window = self.waves(NYQUIST)[0]
        return np.asarray(self.sampled_luminance @ window @ window + _DARKEST)

    @cached_property
    def channel_means(self) -> Array:
        """(n, 3): the same for red, green and blue."""
        window = self.waves(NYQUIST)[0]
        weights, flat = np.outer(window, window), self.linear.reshape(len(self), -1)
        if self.is_mosaic:
            means = flat @ (SITE_WEIGHTS * weights).reshape(3, -1).T
        else:
            means = weights.ravel() @ flat.reshape(len(self), weights.size, -1)
        return np.broadcast_to(means + _DARKEST, (len(self), 3))

    def waves(self, frequencies: int) -> Array:
        return basis(frequencies, _TAPER, self.step_px)

    def flattened_spectrum(self, planes: Array, frequencies: int) -> Array:
        return transform(laplacian(planes, self.step_px), self.waves(frequencies))

    @cached_property
    def spectrum(self) -> Array:
        """The flattened spectrum of luminance contrast."""
        spectrum = self.flattened_spectrum(self.sampled_luminance, NYQUIST)
        spectrum /= self.mean[:, None, None]
        return spectrum

    @cached_property
    def power(self) -> Array:
        return cross_power(self.spectrum, self.spectrum)


@lru_cache(maxsize=8)
def _linear_light(contrast: float, white: int) -> Array:
    """Undoes the tone curve, since it is light that a lens blurs, and not its encoding."""
    curve = tone_curve(contrast)
    levels = np.linspace(0, curve[-1], white + 1)
    return np.asarray(np.interp(levels, curve, np.linspace(0, 1, len(curve))), np.float32)
