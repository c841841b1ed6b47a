"""Whether the LPMR means what it says on scenes unlike the training photographs. All simulated.

python -m tools.study_sign --data ../shared/data
"""

from collections.abc import Sequence
from pathlib import Path

import cyclopts
import numpy as np
from scipy.ndimage import gaussian_filter

from autofocus.arrays import Array
from autofocus.cli.output import print_table
from autofocus.estimation.estimator import Estimator
from autofocus.optics.colour import LUMA_WEIGHTS
from autofocus.optics.textures import generated_scene
from autofocus.simulation.imager import Imager, View
from autofocus.simulation.scene import builtin_scene
from autofocus.simulation.settings import SimulationSettings
from autofocus.training.evaluation import ConfidenceBin, Trials, calibration
from autofocus.training.photos import load_photos

_IN_FOCUS_DIOPTRES = 1 / 16


def on_builtin_scene(estimator: Estimator, positions: int) -> tuple[Array, Array]:
    """The LPMR and the true defocus of each usable, blurred tile, over the lens's travel."""
    imager, found = Imager(builtin_scene(), SimulationSettings(), seed=0), []
    for focus_dioptres in np.linspace(0, 2, positions):
        estimate = estimator.estimate(imager.jpeg(focus_dioptres, View(), 0))
        depths = [np.median(imager.depths(focus_dioptres, tile)) for tile in estimate.regions]
        defocus = focus_dioptres - np.array(depths)
        judged = estimate.usable & (np.abs(defocus) > _IN_FOCUS_DIOPTRES)
        found.append((estimate.lpmr[judged], defocus[judged]))
    lpmr, defocus = map(np.concatenate, zip(*found, strict=True))
    return lpmr, defocus


def saturated(picture: Array) -> Array:
    """Twice as colourful, at the same luminance."""
    luminance = (picture @ LUMA_WEIGHTS)[..., None]
    return np.asarray((2 * picture - luminance).clip(0))


def glaring(picture: Array) -> Array:
    """With small highlights far brighter than white."""
    around = gaussian_filter(picture, 4, axes=(0, 1))
    return np.asarray(picture + 20 * (picture - around - 0.2).clip(0))


def _cells(bins: Sequence[ConfidenceBin]) -> list[str]:
    return [f"{100 * (each.observed - each.predicted):+.1f} ({each.count})" for each in bins]


def main(
    *, profile: str = "d700-sigma50", data: Path = Path("../shared/data"), patches: int = 300
) -> None:
    """Observed less predicted sign accuracy, in points, and the number of patches."""
    estimator, rng = Estimator.load(profile), np.random.default_rng(0)
    photos = load_photos(data / "photos" / "test")
    scenes = {
        "Test photographs, saturated": list(map(saturated, photos)),
        "Test photographs, with glare": list(map(glaring, photos)),
        "Generated, saturated": [saturated(generated_scene(rng, 128, 128)) for _ in range(100)],
    }
    rows = [["Built-in scene", *_cells(calibration(*on_builtin_scene(estimator, 40)))]]
    for name, pictures in scenes.items():
        trials = Trials.render(estimator.profile.renderer(), pictures, patches)
        rows.append([name, *_cells(trials.outcome(estimator).calibration())])
    headings = ["Predicted", *(f"{low} to {low + 10}%" for low in range(50, 100, 10))]
    print_table(headings, (row + ["-"] * (len(headings) - len(row)) for row in rows))


if __name__ == "__main__":
    cyclopts.run(main)
