"""Derive the shipped profile.yaml files from the published lens and sensor figures.

python -m tools.derive_profiles --data ../shared/data
"""

import csv
import json
from pathlib import Path

import cyclopts
import numpy as np
from msgspec.structs import replace

from autofocus.arrays import Array
from autofocus.optics.lens import Lens
from autofocus.optics.liveview import LiveView
from autofocus.optics.sensor import CHANNELS, Sensor
from autofocus.profile.schema import Equipment, Profile
from autofocus.profile.store import SHIPPED, save_profile

WAVELENGTHS_NM = tuple(float(nm) for nm in range(400, 701, 10))
_PAPER = "published: Burge & Geisler 2012"
_STAND_IN = (
    "assumed: the mean of four 50 mm lenses ray-traced from patents stands in for the Sigma, "
    "whose values the paper only plots"
)
_ORIGINS = {
    "lens.focal_length_mm": _PAPER,
    "lens.f_number": _PAPER,
    "lens.wavelengths_nm": _PAPER,
    "lens.focus_shift_dioptres": _STAND_IN,
    "lens.spherical_um": _STAND_IN,
    "sensor.pixel_pitch_um": "published: Nikon's 36.0 mm across 4256 pixels",
    **{f"sensor.{key}": _PAPER for key in ("width_px", "height_px")},
    **{f"sensor.{key}": _PAPER for key in ("noise_alpha", "noise_variance")},
    **{
        f"sensor.{key}": "published: AcademySoftwareFoundation/rawtoaces-data (Apache-2.0)"
        for key in ("wavelengths_nm", *CHANNELS)
    },
}
_REAL_PREVIEW = "measured: a real 640x426 gphoto2 preview (chameleooo/photobooth), body unknown"


def mean_lens(table: Path, f_number: float, traced_f_number: float) -> Lens:
    """The mean of the traced lenses. Spherical aberration goes as the aperture's fourth power."""
    with table.open(newline="", encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream) if float(row["f_number"]) == traced_f_number]

    def mean(column: str) -> Array:
        return np.array(
            [
                np.mean([float(row[column]) for row in rows if float(row["wavelength_nm"]) == nm])
                for nm in WAVELENGTHS_NM
            ]
        )

    spherical_um = mean("zernike_4_0_um_rms") * (traced_f_number / f_number) ** 4
    shifts = _rounded(mean("best_focus_shift_D"))
    return Lens(50.0, f_number, WAVELENGTHS_NM, shifts, _rounded(spherical_um))


def d700_sensor(curves: Path) -> Sensor:
    samples = json.loads(curves.read_bytes())["spectral_data"]["data"]["main"]
    red, green, blue = map(_rounded, np.array([samples[f"{nm:g}"] for nm in WAVELENGTHS_NM]).T)
    return Sensor(8.46, 4256, 2832, wavelengths_nm=WAVELENGTHS_NM, red=red, green=green, blue=blue)


def shipped_profiles(data: Path) -> list[Profile]:
    traced = data / "optics" / "lens_50mm_traced.csv"
    sensor = d700_sensor(data / "optics" / "d700_sensitivity.json")
    generic = Profile("generic", "Any camera's preview. Gives blur, but no dioptres and no sign.")
    live_view = Profile(
        "d700-sigma50",
        "Nikon D700 Live View with a 50 mm lens at f/2.8.",
        sign_known=True,
        made_for=Equipment("D700", focal_length_mm=50.0, f_number=2.8),
        lens=mean_lens(traced, 2.8, traced_f_number=2.8),
        sensor=sensor,
        live_view=LiveView(),
        origins=_ORIGINS | {f"live_view.{key}_table": _REAL_PREVIEW for key in ("luma", "chroma")},
    )
    raw = Profile(
        "d700-sigma50-raw",
        "Burge & Geisler's set-up: Nikon D700 Bayer raw with a 50 mm lens at f/10.",
        input="raw",
        sign_known=True,
        made_for=Equipment("D700", focal_length_mm=50.0, f_number=10.0),
        lens=mean_lens(traced, 10.0, traced_f_number=5.0),
        sensor=replace(sensor, samples_per_degree=91.5),
        origins=_ORIGINS | {"sensor.samples_per_degree": _PAPER},
    )
    return [generic, live_view, raw]


def _rounded(values: Array) -> tuple[float, ...]:
    return tuple(round(float(value), 6) for value in values)


def main(data: Path = Path("../shared/data"), output: Path = SHIPPED) -> None:
    """Write each shipped profile.yaml under OUTPUT."""
    for profile in shipped_profiles(data):
        print(save_profile(profile, output / profile.name, backup=False).folder)


if __name__ == "__main__":
    cyclopts.run(main)
