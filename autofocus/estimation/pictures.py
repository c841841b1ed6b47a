"""Estimating in image files, which need not come from the profile's camera."""

import math
from dataclasses import dataclass, replace

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.estimator import Estimate, Estimator
from autofocus.estimation.scale import Scale, keeps_sign
from autofocus.imagefiles.picture import Picture
from autofocus.optics.liveview import LiveView
from autofocus.profile.schema import Equipment, Profile
from autofocus.profile.store import same_setting
from autofocus.region import Region

_PROFILE_FOR_KIND = {"preview": "generic", "raw": "d700-sigma50-raw"}
_INFINITY_SLACK_DIOPTRES = 0.05
_SATURATED = 0.9
_IN_FOCUS_PX = 2.0
_SURE_LPMR = 1.0


@dataclass(frozen=True)
class Reading:
    """How one picture is to be read. `note` says what of the profile does not hold for it."""

    estimator: Estimator
    picture: Picture
    scale: Scale
    note: str | None = None
    focus_dioptres: float | None = None

    def focused_at(self, distance_m: float) -> "Reading":
        """Knowing the focus distance rules out subjects beyond infinity."""
        if self.scale.blur_px_per_dioptre is None:
            return self
        infinity_px = (1 / distance_m + _INFINITY_SLACK_DIOPTRES) * self.scale.blur_px_per_dioptre
        scale = replace(self.scale, infinity_px=infinity_px)
        return replace(self, scale=scale, focus_dioptres=1 / distance_m)

    def estimate(self, regions: list[Region] | None = None) -> Estimate:
        """Gives no dioptres for a region that is unusable, or blurred past the method's range."""
        estimate = self.estimator.estimate(self.picture.pixels, regions, scale=self.scale)
        usable = estimate.usable & [self._is_opaque(region) for region in estimate.regions]
        in_range = estimate.blur < _SATURATED * self.estimator.method.levels_px.max()
        magnitude = np.where(usable & in_range, estimate.magnitude, np.nan)
        sign, lpmr = np.where(usable, estimate.sign, 0), np.where(usable, estimate.lpmr, 0.0)
        return replace(estimate, usable=usable, magnitude=magnitude, sign=sign, lpmr=lpmr)

    def distances_m(self, estimate: Estimate) -> Array:
        """NaN where the sign is in doubt and matters, and infinite at the horizon."""
        if self.focus_dioptres is None:
            return np.full(len(estimate.regions), np.nan)
        sure = np.abs(estimate.lpmr) >= _SURE_LPMR
        sign = np.where(sure, estimate.sign, np.where(estimate.blur <= _IN_FOCUS_PX, 0, np.nan))
        with np.errstate(divide="ignore"):
            return np.asarray(1 / np.maximum(self.focus_dioptres - sign * estimate.magnitude, 0))

    def _is_opaque(self, region: Region) -> bool:
        transparent = self.picture.transparent
        return transparent is None or not transparent[region.pixels(*transparent.shape)].any()


def reading_of(picture: Picture, estimator: Estimator, method: str) -> Reading:
    profile, kind = estimator.profile, "raw" if picture.is_mosaic else "preview"
    if kind == profile.input:
        return Reading(estimator, picture, *_scale_of(picture, profile))
    other = _PROFILE_FOR_KIND[kind]
    files = "raw" if picture.is_mosaic else "developed"
    note = f"Blur only: {profile.name} does not read {files} files, so {other} measured it."
    return Reading(Estimator.load(other, method), picture, Scale(None, sign_holds=False), note)


def _scale_of(picture: Picture, profile: Profile) -> tuple[Scale, str | None]:
    stated, wanted = picture.metadata, profile.made_for or Equipment()
    focal_length_mm = profile.lens.focal_length_mm if profile.lens else wanted.focal_length_mm
    same_body = _agrees(wanted.body, stated.camera)
    same_lens = _agrees(wanted.lens, stated.lens) and _agrees(
        focal_length_mm, stated.focal_length_mm
    )
    sign_holds = profile.sign_known and same_body and same_lens
    if (trained := profile.blur_px_per_dioptre) is None:
        lost_sign = profile.sign_known and not sign_holds
        return Scale(None, sign_holds), "No sign: another camera or lens." if lost_sign else None
    optics = _optics_of(picture, profile, same_body)
    known = [value for value in optics.values() if value is not None]
    if len(known) < len(optics):
        unknown = ", ".join(name for name, value in optics.items() if value is None)
        height, width = picture.pixels.shape[:2]
        note = (
            f"Blur only: the file ({stated.camera or 'camera unknown'}, {width}x{height}) is not "
            f"what {profile.name} was made for, and does not state: {unknown}."
        )
        return Scale(None, sign_holds=False), note
    focal_mm, f_number, pitch_um = known
    per_dioptre = focal_mm**2 / f_number / pitch_um
    sign_holds &= keeps_sign(per_dioptre / trained)
    notes = []
    if not same_setting(per_dioptre, trained):
        notes.append(f"Scaled to {focal_mm:g} mm at f/{f_number:g} on {pitch_um:.3g} um pixels.")
    if profile.sign_known and not sign_holds:
        notes.append(f"No sign: {profile.name} learnt it for another camera, lens or aperture.")
    return Scale(per_dioptre, sign_holds), " ".join(notes) or None


def _optics_of(picture: Picture, profile: Profile, same_body: bool) -> dict[str, float | None]:
    """What the file states, and from the profile what a file of its own camera would not."""
    stated, renderer = picture.metadata, profile.renderer()
    focal_mm, f_number, pitch_um = stated.focal_length_mm, stated.f_number, picture.pixel_pitch_um
    if same_body and renderer.live_view and _is_live_view(picture, renderer.live_view):
        focal_mm = focal_mm or renderer.lens.focal_length_mm
        f_number = f_number or renderer.lens.f_number
        pitch_um = 1000 * renderer.lens.focal_length_mm / renderer.px_per_radian
    elif same_body and stated.camera and profile.made_for and picture.is_mosaic:
        pitch_um = pitch_um or renderer.sensor.pixel_pitch_um
    return {"focal length": focal_mm, "aperture": f_number, "pixel pitch": pitch_um}


def _is_live_view(picture: Picture, view: LiveView) -> bool:
    sides = zip(
        sorted(picture.pixels.shape[:2]), sorted([view.height_px, view.width_px]), strict=True
    )
    return all(math.isclose(side, wanted, rel_tol=0.01) for side, wanted in sides)


def _agrees(wanted: str | float | None, stated: str | float | None) -> bool:
    return wanted is None or stated is None or same_setting(wanted, stated)
