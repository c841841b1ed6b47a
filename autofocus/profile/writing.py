"""A profile as commented YAML."""

import textwrap
from collections.abc import Iterator
from typing import Any

import msgspec
import yaml

from autofocus.profile.schema import FORMAT_VERSION, MEASURABLE_SECTIONS, Profile

_WIDTH = 100
_COMMENTS = {
    "input": "What the filters read: preview (a developed picture) or raw (a mosaic).",
    "sign_known": "Whether one frame can tell near from far. If not, sign and LPMR are 0.",
    "made_for": "The daemon picks this profile when the camera reports all of these.",
    "lens.wavelengths_nm": "Without this list, the two below hold red, green and blue.",
    "lens.focus_shift_dioptres": "Chromatic defocus. Positive focuses farther behind the lens.",
    "lens.spherical_um": "Zernike (4, 0), RMS. Positive is more power at the edge of the pupil.",
    "sensor.samples_per_degree": "Overrides the scale that pixel pitch and focal length give.",
    "sensor.pixel_blur_px": "Gaussian sigma of the photosites and anti-aliasing filter.",
    "sensor.noise_alpha": "Red, green, blue, in 16-bit counts: variance = alpha * mean + variance.",
    "sensor.red": "Relative spectral sensitivities, one value a wavelength.",
    "live_view.box_px": "Frame pixels that the shrink averages over; 0 is point sampling.",
    "live_view.noise_gain": "Multiplies the variance of the sensor's noise.",
    "live_view.contrast": "From 0, the sRGB curve, to 1, a full S-curve on top of it.",
    "live_view.sharpening": "Strength of a 3x3 unsharp mask on luma.",
    "live_view.luma_table": "JPEG quantisation tables, row by row.",
    "origins": "Where each value comes from: measured, published or assumed.",
}


def as_mapping(profile: Profile) -> dict[str, Any]:
    """Every value in force, defaults included. One whose origin is not stated is assumed."""
    mapping = {"format_version": FORMAT_VERSION, **_stated(profile)}
    mapping.pop("folder", None)
    keys = [f"{name}.{key}" for name in MEASURABLE_SECTIONS for key in mapping.get(name, ())]
    mapping["origins"] = dict.fromkeys(keys, "assumed") | profile.origins
    return mapping


def as_yaml(profile: Profile) -> str:
    header = "# An autofocus profile. Each key's name ends in its unit, if it has one."
    return "\n".join([header, *_lines(as_mapping(profile), "")]) + "\n"


def _stated(section: msgspec.Struct) -> dict[str, Any]:
    return {
        key: _stated(value) if isinstance(value, msgspec.Struct) else value
        for key, value in msgspec.structs.asdict(section).items()
        if value is not None
    }


def _lines(mapping: dict[str, Any], prefix: str) -> Iterator[str]:
    indent = "  " if prefix else ""
    for key, value in mapping.items():
        is_section = isinstance(value, dict) and bool(value)
        if is_section:
            yield ""
        if comment := _COMMENTS.get(prefix + key):
            yield f"{indent}# {comment}"
        if is_section:
            yield f"{key}:"
            yield from _lines(value, f"{key}.")
        else:
            text = yaml.safe_dump(
                {key: value},
                default_flow_style=None if isinstance(value, tuple) else False,
                allow_unicode=True,
                width=_WIDTH - 12,
            )
            yield textwrap.indent(text.rstrip("\n"), indent)
