"""Train the two shipped D700 profiles again, in about 15 minutes on one core.

python -m tools.regenerate_profiles --data ../shared/data

`generic` is trained only if it is named. The result is not the shipped one, which saw other
generated scenes, and the focus policy must then be trained again on what it reads.
"""

import tempfile
from pathlib import Path

import cyclopts
from threadpoolctl import threadpool_limits

from autofocus.cli.output import say
from autofocus.files import write_atomically
from autofocus.profile.store import SHIPPED, load_profile
from autofocus.training.photos import load_photos
from autofocus.training.profiles import Training

PATCHES = {"generic": 384_000, "d700-sigma50": 640_000, "d700-sigma50-raw": 384_000}
_SAFE_TO_REPLACE = ("d700-sigma50", "d700-sigma50-raw")


def main(*names: str, data: Path = Path("../shared/data")) -> None:
    """Replace the arrays of the named profiles, from the training photographs alone."""
    if unknown := set(names) - set(PATCHES):
        raise SystemExit(f"{', '.join(unknown)} is not shipped. Choose from {', '.join(PATCHES)}.")
    photos = load_photos(data / "photos" / "train")
    for name in names or _SAFE_TO_REPLACE:
        with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
            Training(photos, PATCHES[name]).run(load_profile(SHIPPED / name), Path(folder))
            for arrays in Path(folder).glob("*.npz"):
                write_atomically(SHIPPED / name / arrays.name, arrays.read_bytes())
        say(f"Trained {name}.")
    if "generic" in names:
        say("The focus policy no longer fits generic. Run python -m tools.train_policy.")


if __name__ == "__main__":
    cyclopts.run(main)
