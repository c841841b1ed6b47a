"""Generated inputs for `bench_interfaces`, small and large."""

import shutil
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from autofocus.optics.lens import Lens
from autofocus.optics.textures import generated_scene
from autofocus.profile.store import load_profile
from autofocus.simulation.laboratory import StarChart, flat_shot, star_shot

SWEEP_SIZES = {"small": (640, 426), "large": (1920, 1280)}
_DEFOCUS_DIOPTRES = np.linspace(0.9, -0.54, 25)
_FULL_FRAME_PX = (2832, 4256)


def write_sweeps(folder: Path) -> None:
    """And their sharpest frame, as a folder of one photograph."""
    rng, renderer = np.random.default_rng(11), load_profile("d700-sigma50").renderer()
    scene = generated_scene(rng, 426, 640, "leaves")
    for name in SWEEP_SIZES:
        (folder / name).mkdir()
    for number, dioptres in enumerate(_DEFOCUS_DIOPTRES):
        small, large = (folder / name / f"{number}.jpg" for name in SWEEP_SIZES)
        small.write_bytes(renderer.jpeg(renderer.blur(scene, dioptres), rng))
        with Image.open(small) as image:
            image.resize(SWEEP_SIZES["large"]).save(large, quality=85)
    (folder / "photos").mkdir()
    shutil.copy(folder / "small" / "15.jpg", folder / "photos" / "sharp.jpg")


def write_files(folder: Path) -> None:
    """Call `write_sweeps` first."""
    frames = b"".join(path.read_bytes() for path in sorted((folder / "small").iterdir()))
    (folder / "1000-frames.mjpg").write_bytes(frames * (1000 // len(_DEFOCUS_DIOPTRES)))
    with Image.open(folder / "photos" / "sharp.jpg") as sharp:
        tiled = np.tile(np.asarray(sharp), (10, 10, 1))[:4000, :6000]
    Image.fromarray(tiled).save(folder / "photo-24mp.jpg", quality=90)
    _write_laboratory_files(folder)


def _write_laboratory_files(folder: Path) -> None:
    rng, sensor = np.random.default_rng(12), load_profile("d700-sigma50").renderer().sensor
    for number, level in enumerate((0.05, 0.15, 0.3, 0.6)):
        tifffile.imwrite(folder / f"flat-small-{number}.tif", flat_shot(sensor, level, rng))
        tifffile.imwrite(folder / f"flat-12mp-{number}.tif", flat_shot(sensor, level, rng, 3470))
    star, large = (
        star_shot(Lens(50, 8), sensor, chart, -0.4, rng)
        for chart in (StarChart(), StarChart(side_px=1400, radius_px=660))
    )
    margins = [((side - len(large)) // 2,) * 2 for side in _FULL_FRAME_PX]
    tifffile.imwrite(folder / "star-small.tif", star)
    tifffile.imwrite(folder / "star-12mp.tif", np.pad(large, margins, constant_values=9000))
    curves = np.transpose([sensor.wavelengths_nm, sensor.red, sensor.green, sensor.blue])
    header = "wavelength,red,green,blue"
    np.savetxt(folder / "curves.csv", curves, delimiter=",", header=header, comments="")
