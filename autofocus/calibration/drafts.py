"""A profile that measurements are being added to."""

import logging
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from autofocus.calibration.noise import NoiseFit
from autofocus.calibration.spectral import Sensitivities
from autofocus.calibration.star.aberrations import Aberrations
from autofocus.errors import BadInput, BadProfile
from autofocus.files import check_writable, expand_home
from autofocus.imagefiles.picture import Picture
from autofocus.optics.lens import Lens
from autofocus.optics.liveview import LiveView
from autofocus.optics.sensor import CHANNELS, Sensor
from autofocus.profile.schema import Profile
from autofocus.profile.store import (
    PROFILE_FILE,
    SHIPPED,
    find_profile,
    load_profile,
    same_setting,
    save_profile,
    user_folder,
)

S = TypeVar("S", bound=msgspec.Struct)

_OPTIONS = {
    "lens.focal_length_mm": "--focal-length",
    "lens.f_number": "--f-number",
    "sensor.pixel_pitch_um": "--pixel-pitch",
    "sensor.width_px": "--sensor-size",
    "sensor.height_px": "--sensor-size",
}
_MARGINS = 1.02
"""A raw file holds a few more rows and columns than the size that its maker states."""
_FROM_FILE = "published: the files' metadata"

_log = logging.getLogger(__name__)


@dataclass
class Draft:
    """Plain values until `finish` checks them. `folder` is None if nothing is to be saved."""

    folder: Path | None = None
    values: dict[str, Any] = field(default_factory=lambda: {"name": "unsaved"})
    is_continued: bool = False

    @classmethod
    def open(cls, target: str | None, base: str | None) -> "Draft":
        """`target` is a name or a folder. It starts from `base`, or else from what it holds."""
        folder = _folder_of(target) if target is not None else None
        if folder:
            check_writable(folder)
        existing = folder if folder and (folder / PROFILE_FILE).exists() else None
        if base and existing:
            _log.warning(
                "--base starts %s afresh, without its earlier measurements. Leave it out to add "
                "to them.",
                target,
            )
        source = base or existing
        draft = cls(folder, is_continued=not base)
        if source:
            start = msgspec.structs.replace(load_profile(source), folder=None)
            draft.values = msgspec.to_builtins(start)
        if folder and source != folder:
            draft.values |= {
                "name": folder.name,
                "description": "Measured with autofocus calibrate.",
            }
        return draft

    def get(self, key: str) -> Any:
        section, name = key.split(".")
        return (self.values.get(section) or {}).get(name)

    def set(self, key: str, value: object, origin: str | None = None) -> None:
        section, name = key.split(".")
        self.values[section] = (self.values.get(section) or {}) | {name: value}
        origins = self.values.setdefault("origins", {})
        origins.pop(key, None)
        if origin and value is not None:
            origins[key] = origin

    def offer(self, key: str, given: float | None, in_file: float | None) -> None:
        """What the user gives comes first, then what the file says, then the profile."""
        if given is not None:
            self.set(key, given, f"published: given with {_OPTIONS[key]}")
        elif in_file is not None:
            self.set(key, round(in_file, 4), _FROM_FILE)

    def describe_sensor(
        self, picture: Picture | None, pitch_um: float | None, size_px: tuple[int, int] | None
    ) -> None:
        stated_um = picture.pixel_pitch_um if picture else None
        self.offer("sensor.pixel_pitch_um", pitch_um, stated_um)
        if pitch_um or stated_um:
            self.set("sensor.samples_per_degree", None)
        # A picture may be a crop, so it replaces only a size that is too small to hold it.
        shape = sorted(picture.pixels.shape[:2], reverse=True) if picture else [0, 0]
        is_larger = shape[0] > _MARGINS * (self.get("sensor.width_px") or 0)
        sides = shape if is_larger else (None, None)
        for key, given, side in zip(
            ("width", "height"), size_px or (None, None), sides, strict=True
        ):
            self.offer(f"sensor.{key}_px", given, side)
        if picture and picture.metadata.camera:
            self._made_for("body", picture.metadata.camera)

    def sensor(self) -> Sensor:
        self._require("sensor")
        return _checked(self.values["sensor"], Sensor)

    def lens(self) -> Lens:
        self._require("lens")
        return _checked(self.values["lens"], Lens)

    def add_noise(self, fits: list[NoiseFit]) -> None:
        source = f"measured: {len(fits[0].means)} flat fields"
        for name in ("alpha", "variance"):
            values, errors = (
                [getattr(fit, key) for fit in fits] for key in (name, f"{name}_error")
            )
            self._measured(f"sensor.noise_{name}", values, source, errors)

    def add_sensitivities(self, found: Sensitivities, table: Path) -> None:
        source = f"{'published' if found.errors is None else 'measured'}: {table.name}"
        self._measured("sensor.wavelengths_nm", found.wavelengths_nm, source)
        for channel, curve in zip(CHANNELS, found.curves, strict=True):
            self._measured(f"sensor.{channel}", curve, source, found.errors)

    def add_aberrations(self, found: Aberrations) -> None:
        source = "measured: Siemens star"
        self._measured("lens.wavelengths_nm", found.wavelengths_nm, source)
        self._measured(
            "lens.focus_shift_dioptres", found.focus_shift_dioptres, source, found.focus_shift_error
        )
        self._measured("lens.spherical_um", found.spherical_um, source, found.spherical_error)
        self.set("sensor.pixel_blur_px", round(found.pixel_blur_px, 2), source)
        self.values["sign_known"] = found.tells_sign
        for name in ("focal_length_mm", "f_number"):
            self._made_for(name, self.get(f"lens.{name}"))

    def finish(self) -> Profile:
        """Check every value, and write the profile."""
        self._require("sensor")
        if self.values.get("input") != "raw" and not self.values.get("live_view"):
            self.values["live_view"] = msgspec.to_builtins(LiveView())
        return save_profile(_checked(self.values, Profile), self.folder)

    def _made_for(self, name: str, value: str | float) -> None:
        before = self.get(f"made_for.{name}")
        if before and self.is_continued and not same_setting(before, value):
            _log.warning(
                "The profile's made_for.%s changes from %s to %s, though its other values stay. "
                "Give each camera, lens and aperture a profile of its own.",
                *(name, before, value),
            )
        self.set(f"made_for.{name}", value)

    def _measured(
        self, key: str, values: ArrayLike | None, source: str, errors: ArrayLike | None = None
    ) -> None:
        rounded = None if values is None else [float(f"{each:.5g}") for each in np.ravel(values)]
        doubt = "" if errors is None else f", standard error up to {np.max(errors):.2g}"
        self.set(key, rounded, source + doubt)

    def _require(self, section: str) -> None:
        missing = (key for key in _OPTIONS if key.startswith(section) and self.get(key) is None)
        if options := sorted({_OPTIONS[key] for key in missing}):
            raise BadInput(
                f"Neither the files nor the profile describe the {section} fully. "
                f"Give {' and '.join(options)}."
            )


def _checked(values: dict[str, Any], kind: type[S]) -> S:
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        raise BadInput(f"A figure is out of range: {error}. Check the options and units.") from None


def _folder_of(target: str) -> Path:
    existing = find_profile(target)
    if existing and existing.resolve().is_relative_to(SHIPPED):
        raise BadProfile(
            f"{target} is a shipped profile, which stays as it is. "
            f"Start your own from it: --profile NAME --base {target}"
        )
    path = existing or expand_home(target)
    if path.name == PROFILE_FILE:
        return path.absolute().parent
    if existing or path.suffix in (".yaml", ".yml"):
        raise BadProfile(
            f"A profile is a folder that holds {PROFILE_FILE}. Give a name or a folder."
        )
    if re.search(r"[fF]/[\d.]+$", target) and not path.parent.exists():
        raise BadProfile(f"A slash would make {target} two folders. Write f2.8 for f/2.8.")
    return user_folder(target) if path.name == target else path.absolute()
