"""`autofocus train`: filters for any profile, from simulation or from real sweeps."""

import math
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from threadpoolctl import threadpool_limits

from autofocus.cli.output import JsonFlag, print_fields, print_json, progress, warn
from autofocus.errors import BadInput
from autofocus.files import check_writable
from autofocus.profile.schema import Profile
from autofocus.profile.store import SHIPPED, load_profile
from autofocus.training.photos import load_photos
from autofocus.training.profiles import DEFAULT_PATCHES, Training
from autofocus.training.sweeps import train_from_sweeps

_PERCENT = 100


def train(
    profile: str,
    /,
    *,
    output: Path,
    photos: Path | None = None,
    sweeps: Annotated[list[Path] | None, Parameter(consume_multiple=True)] = None,
    reverse: bool = False,
    patches: int | None = None,
    seed: int = 0,
    json: JsonFlag = False,
) -> None:
    """Learn a profile's filters. The output folder is then usable as --profile.

    Example: `autofocus train d700-sigma50 --photos holiday/ --output my-d700`

    Parameters
    ----------
    profile
        A profile's name or path.
    output
        The folder to write. Any profile and filters already there are kept as numbered copies.
    photos
        A folder of sharp photographs to defocus. Without it, all scenes are generated.
    sweeps
        Folders of real frames, each in order from near to far, to learn from instead.
    reverse
        The sweeps run from far to near.
    patches
        How many to simulate. The default is 256,000, which takes a few minutes.
    seed
        The same seed gives the same filters.
    """
    if sweeps and (photos or patches is not None):
        raise BadInput(
            "--sweeps learns from real frames, so --photos and --patches do not apply. "
            "For both, train with those first, and then train the result with --sweeps."
        )
    if reverse and not sweeps:
        raise BadInput("--reverse describes sweeps. Add --sweeps DIR, or leave it out.")
    if seed < 0:
        raise BadInput(f"The seed must be 0 or more, not {seed}.")
    source = load_profile(profile)
    if output.resolve().is_relative_to(SHIPPED):
        raise BadInput(f"{output} is among the shipped profiles. Choose a folder of your own.")
    check_writable(output)
    # The products are too small to share out, and one thread gives the same sums everywhere.
    with threadpool_limits(1):
        if sweeps:
            with progress("Learning from sweeps", len(sweeps) + 1) as advance:
                report = train_from_sweeps(source, sweeps, output, reverse, seed, advance, warn)
            result = asdict(report)
        else:
            count = DEFAULT_PATCHES if patches is None else patches
            result = _simulate(source, output, photos, count, seed)
    (print_json if json else print_fields)(result)


def _simulate(
    source: Profile, output: Path, photos: Path | None, patches: int, seed: int
) -> dict[str, object]:
    pictures = load_photos(photos) if photos else []
    with progress("Training", _PERCENT) as advance:
        saved = Training(pictures, patches, seed, _by_percent(advance)).run(source, output)
    return {
        "profile": saved.name,
        "folder": saved.folder,
        "photos": len(pictures),
        "patches": patches,
        "sign_known": saved.sign_known,
    }


def _by_percent(advance: Callable[[], None]) -> Callable[[float], None]:
    done = 0.0

    def advance_by(share: float) -> None:
        nonlocal done
        before, done = done, done + share * _PERCENT
        for _ in range(math.floor(done) - math.floor(before)):
            advance()

    return advance_by
