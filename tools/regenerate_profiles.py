"""Train the shipped profiles again. It takes about 20 minutes on one core.

python -m tools.regenerate_profiles --data ../shared/data
"""

import shutil
import tempfile
from pathlib import Path

import cyclopts
from threadpoolctl import threadpool_limits

from autofocus.cli.output import say
from autofocus.profile.store import SHIPPED, load_profile
from autofocus.training.photos import load_photos
from autofocus.training.profiles import Training

PATCHES = {"generic": 384_000, "d700-sigma50": 640_000, "d700-sigma50-raw": 384_000}


def main(*names: str, data: Path = Path("../shared/data")) -> None:
    """Replace the arrays of the named profiles, or of all, from the training photographs alone."""
    photos = load_photos(data / "photos" / "train")
    for name in names or PATCHES:
        with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
            Training(photos, PATCHES[name]).run(load_profile(SHIPPED / name), Path(folder))
            for arrays in Path(folder).glob("*.npz"):
                shutil.copyfile(arrays, SHIPPED / name / arrays.name)
        say(f"Trained {name}.")


if __name__ == "__main__":
    cyclopts.run(main)
