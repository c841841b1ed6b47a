"""The real focus sweeps and their computed labels, as the benchmarks read them."""

import json
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from autofocus.camera.sweep import frame_files
from autofocus.region import Region


@dataclass(frozen=True)
class Label:
    region: Region
    sharpest: int
    in_focus: list[int]
    """The frames with at least 90% of the peak's sharpness."""
    sharpness: list[float]
    """Each frame's, as a share of the peak."""


@dataclass(frozen=True)
class Sweep:
    folder: Path
    files: list[Path]
    labels: list[Label]

    @property
    def starts(self) -> list[int]:
        """The frames on which the sweep test begins its runs."""
        return [round((len(self.files) - 1) * third / 3) for third in range(4)]


def load_sweeps(data: Path) -> list[Sweep]:
    sweeps = []
    for name, entries in json.loads((data / "sweeps" / "regions.json").read_bytes()).items():
        files = frame_files(data / "sweeps" / name)
        with Image.open(files[0]) as image:
            scale = dict(zip(("x", "y", "width", "height"), image.size * 2, strict=True))
        labels = [
            Label(
                Region(**{key: entry[key] / size_px for key, size_px in scale.items()}),
                entry["sharpest"],
                entry["in_focus"],
                entry["sharpness"],
            )
            for entry in entries
        ]
        sweeps.append(Sweep(files[0].parent, files, labels))
    return sweeps
