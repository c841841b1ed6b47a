"""A profile for one lens from focus sweeps, with no model of its optics."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec import structs

from autofocus.camera.sweep import frame_files
from autofocus.errors import BadInput
from autofocus.estimation.ama import AmaMethod
from autofocus.estimation.estimator import Estimator
from autofocus.estimation.readout import Readout, load_readout
from autofocus.estimation.trained import load_arrays, save_arrays
from autofocus.profile.schema import Profile
from autofocus.profile.store import SHIPPED, load_profile, save_profile
from autofocus.training.sweep_folds import pooled, scene_numbers
from autofocus.training.sweep_labels import label_sweep
from autofocus.training.sweep_sign import Cue, learn_sign, reads_backwards
from autofocus.training.sweep_size import learn_size

MOST_SWEEPS = 100
MOST_FRAMES_IN_ALL = 2500
"""Their features fill up to 800 MB, and learning holds a few copies."""

_TYPICAL_LENS = "d700-sigma50"
"""Most photographic lenses blur into a disc and bend colours as this one does. Its filters have
seen thousands of scenes, so where the sweeps bear them out, they beat what a few can teach."""


@dataclass(frozen=True)
class SweepReport:
    """Accuracies are for single 64 px patches of scenes that were left out of the fit."""

    profile: str
    folder: Path
    sweeps: int
    patches: int
    blur_from: str
    blur_error_px: float
    sign_known: bool
    sign_from: str | None
    sign_accuracy: float | None


def train_from_sweeps(
    profile: Profile,
    folders: Sequence[Path],
    output: Path,
    reverse: bool = False,
    seed: int = 0,
    tick: Callable[[], None] = lambda: None,
    warn: Callable[[str], None] = lambda message: None,
) -> SweepReport:
    """Writes a trained profile in `output`. `tick` is called for each folder and at the end.

    It starts from the profile's own filters, or else the generic ones. Each part of those is kept
    unless shipped filters, or ones learnt from the sweeps, do better on scenes new to them.
    """
    if profile.input == "raw":
        raise BadInput(f"{profile.name} reads raw mosaics, and sweeps are previews. Use generic.")
    _check_folders(folders)
    start, generic, typical = _holder(profile, "best"), _shipped("generic"), _shipped(_TYPICAL_LENS)
    own, lent, sweeps = load_readout(start), load_readout(typical), []
    for folder in folders:
        sweeps.append(label_sweep(folder, Estimator(profile, own), reverse=reverse))
        tick()
    numbers, rng = scene_numbers(sweeps), np.random.default_rng(seed)
    examples, mirrored = pooled(sweeps, numbers)
    # The more that filters assume of the lens, the better they focus it where that holds.
    ranked = [typical, generic] if start == generic else [start, typical, generic]
    known = [(each.name, load_readout(each).size) for each in ranked]
    size = learn_size(known, ranked.index(start), examples, rng)
    cues = Cue(own.sign, start.name, is_own=True), Cue(lent.sign, typical.name)
    sign = learn_sign(*cues, size.network, examples[mirrored], len(set(numbers)), rng)
    judge = cues[0] if own.sign else cues[1]
    for folder, sweep in zip(folders, sweeps, strict=True):
        if reads_backwards(judge, size.network, sweep.examples[sweep.mirrored]):
            warn(
                f"{judge.source} reads {folder} backwards, so the sign may be learnt wrong. Its "
                f"files must run from {'far to near' if reverse else 'near to far'}; see --reverse."
            )
    # A sweep has too few scenes for a Gaussian at each level, so `ama` is handed down. The
    # profile's own reads the sign as its `best` did, and is dropped if the sweeps overruled that.
    stands = sign.is_own or not (own.sign or sign.network)
    donor = _holder(profile, "ama") if stands else generic
    ama = load_arrays(donor, "ama", AmaMethod.from_arrays)
    saved = save_profile(_described(profile, output, len(sweeps), sign), output)
    save_arrays(saved, "best", Readout(size.network, sign.network).to_arrays())
    save_arrays(saved, "ama", ama.to_arrays())
    tick()
    return SweepReport(
        profile=saved.name,
        folder=output.absolute(),
        sweeps=len(sweeps),
        patches=len(examples),
        blur_from=size.source,
        blur_error_px=size.error_px,
        sign_known=saved.sign_known,
        sign_from=sign.source if saved.sign_known else None,
        sign_accuracy=sign.accuracy,
    )


def _check_folders(folders: Sequence[Path]) -> None:
    frames = sum(len(frame_files(folder)) for folder in folders)
    if not (0 < len(folders) <= MOST_SWEEPS and frames <= MOST_FRAMES_IN_ALL):
        raise BadInput(
            f"Give 1 to {MOST_SWEEPS} folders, each holding one sweep, with at most "
            f"{MOST_FRAMES_IN_ALL:,} frames in all. These are {len(folders)}, with {frames:,}."
        )
    [(commonest, times)] = Counter(folder.resolve() for folder in folders).most_common(1)
    if times > 1:
        raise BadInput(f"{commonest} is given twice. Give each sweep once.")


def _holder(profile: Profile, method: str) -> Profile:
    """The profile if it has been trained for the method, and otherwise `generic`."""
    generic = _shipped("generic")
    trained = profile.folder and (profile.folder / f"{method}.npz").exists()
    return profile if trained and profile.folder != generic.folder else generic


def _shipped(name: str) -> Profile:
    """Not whatever the user may keep under the same name."""
    return load_profile(SHIPPED / name)


def _described(profile: Profile, output: Path, sweeps: int, sign: Cue) -> Profile:
    origins = dict(profile.origins)
    if sign.accuracy:
        origins["sign_known"] = f"measured: {sign.accuracy:.0%} right on patches of the sweeps"
    return structs.replace(
        profile,
        name=output.resolve().name or profile.name,
        description=f"Learnt from {sweeps} focus sweep(s), starting from {profile.name}.",
        sign_known=sign.network is not None,
        origins=origins,
    )
