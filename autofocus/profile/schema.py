"""What a profile says about a camera and lens."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from autofocus.errors import BadProfile
from autofocus.optics.lens import Lens
from autofocus.optics.liveview import LiveView
from autofocus.optics.quantities import Figures, FNumber, Positive
from autofocus.optics.renderer import Renderer
from autofocus.optics.sensor import Sensor
from autofocus.yamlfiles import DERIVED

FORMAT_VERSION = 1
MEASURABLE_SECTIONS: dict[str, type[Figures]] = {
    "lens": Lens,
    "sensor": Sensor,
    "live_view": LiveView,
}

Origin = Annotated[
    str,
    Meta(
        pattern=r"^(measured|published|assumed)\b",
        description="text that starts with measured, published or assumed",
    ),
]


class Equipment(Figures, frozen=True):
    """What a profile is for, as the camera reports it. A field left out matches anything."""

    body: str | None = None
    lens: str | None = None
    focal_length_mm: Positive | None = None
    f_number: FNumber | None = None


class Profile(Figures, frozen=True):
    """One profile.yaml. The filters trained for it lie beside it, in `folder`.

    `origins` says where each value came from, under keys such as `lens.f_number`.
    """

    name: Annotated[str, Meta(min_length=1)]
    description: str = ""
    input: Literal["preview", "raw"] = "preview"
    sign_known: bool = False
    made_for: Equipment | None = None
    lens: Lens | None = None
    sensor: Sensor | None = None
    live_view: LiveView | None = None
    origins: dict[str, Origin] = {}  # noqa: RUF012 (msgspec copies an empty default)
    folder: Annotated[Path | None, DERIVED] = None

    def __post_init__(self) -> None:
        for key in self.origins:
            section, _, name = key.partition(".")
            owner = MEASURABLE_SECTIONS.get(section) if name else Profile
            if owner is None or (name or section) not in owner.__struct_fields__:
                raise ValueError(f"origins names {key}, which is not a key such as lens.f_number")

    @property
    def has_optics(self) -> bool:
        return self.lens is not None and self.sensor is not None

    @property
    def blur_px_per_dioptre(self) -> float | None:
        """In the pixels of this profile's input. None if the optics are unknown."""
        return self.renderer().blur_px_per_dioptre if self.has_optics else None

    def renderer(self) -> Renderer:
        """Renders this profile's input: Live View JPEGs, or raw mosaics."""
        if self.lens is None or self.sensor is None:
            raise BadProfile(
                f"The profile {self.name} does not describe both a lens and a sensor. "
                "Measure them with `autofocus calibrate star`, or choose another profile."
            )
        view = None if self.input == "raw" else self.live_view or LiveView()
        return Renderer(self.lens, self.sensor, view)
