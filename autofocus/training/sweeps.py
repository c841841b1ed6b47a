"""Learning one lens's filters and sign cue from focus sweeps, with no model of its optics."""

from collections import Counter
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, sqrt
from pathlib import Path

import numpy as np
from msgspec import structs

from autofocus.arrays import Array
from autofocus.camera.sweep import frame_files
from autofocus.errors import BadInput
from autofocus.estimation.ama import AmaMethod
from autofocus.estimation.estimator import Estimator
from autofocus.estimation.network import Network
from autofocus.estimation.posterior import Posterior
from autofocus.estimation.readout import SIZES_PX, Readout, load_readout, sign_inputs
from autofocus.estimation.trained import load_arrays, save_arrays
from autofocus.profile.schema import Profile
from autofocus.profile.store import load_profile, save_profile
from autofocus.training.descent import Adam, cosine_rate, network_gradients
from autofocus.training.examples import Examples
from autofocus.training.readout import fit_sign
from autofocus.training.sweep_labels import LabelledSweep, label_sweep

MOST_SWEEPS = 100
MOST_FRAMES_IN_ALL = 2500
"""Their features fill up to 800 MB, and learning holds a few copies."""

_FOLDS = 3
_BATCH = 256
_SIZE_UPDATES = 200
_SIZE_RATE = 1e-4
_WORTH_TUNING = 0.6  # the search learnt how the shipped filters read, and a small gain costs moves
_SIGN_SAMPLES = 50_000  # shown to the network in all; more only learns the scenes by heart
_FEWEST_SIGNED = 100
_USEFUL_SIGN = 0.56
_CAUTION = 0.3
"""On the log odds. A cue learnt from a few scenes errs alike in all of a region's patches and in
every frame of a search, and both of those are added up as if they were fresh evidence."""
_PATCHES_PER_SAMPLE = 4  # they overlap by half each way


@dataclass(frozen=True)
class SweepReport:
    """Accuracies are for single 64 px patches of scenes that were left out of the fit."""

    profile: str
    folder: Path
    sweeps: int
    patches: int
    blur_error_px: float
    sign_known: bool
    sign_accuracy: float | None


def train_from_sweeps(
    profile: Profile,
    folders: Sequence[Path],
    output: Path,
    reverse: bool = False,
    seed: int = 0,
    tick: Callable[[], None] = lambda: None,
) -> SweepReport:
    """Writes a trained profile in `output`. `tick` is called for each folder and at the end.

    It starts from the profile's own filters, or else the generic ones, and keeps each part of
    those unless the sweeps teach it something that holds on scenes left out.
    """
    if profile.input == "raw":
        raise BadInput(f"{profile.name} reads raw mosaics, and sweeps are previews. Use generic.")
    _check_folders(folders)
    start, sweeps = load_readout(_holder(profile, "best")), []
    for folder in folders:
        sweeps.append(label_sweep(folder, Estimator(profile, start), reverse=reverse))
        tick()
    examples, mirrored = _pool(sweeps)
    rng = np.random.default_rng(seed)
    size, blur_error_px = _learn_size(start.size, examples, rng)
    sign, accuracy = _learn_sign(start, size, examples[mirrored], rng)
    # A sweep has too few scenes for a Gaussian at each level, so `ama` is handed down. The
    # profile's own reads the sign as its `best` did, and is dropped if the sweeps overruled that.
    donor = _holder(profile, "ama") if sign is start.sign else load_profile("generic")
    ama = load_arrays(donor, "ama", AmaMethod.from_arrays)
    saved = _save(profile, Readout(size, sign), output, accuracy, len(folders))
    save_arrays(saved, "ama", ama.to_arrays())
    tick()
    return SweepReport(
        saved.name,
        output.absolute(),
        len(folders),
        len(mirrored),
        blur_error_px,
        bool(sign),
        accuracy,
    )


def _check_folders(folders: Sequence[Path]) -> None:
    frames = sum(len(frame_files(folder)) for folder in folders)
    if not (0 < len(folders) <= MOST_SWEEPS and frames <= MOST_FRAMES_IN_ALL):
        raise BadInput(
            f"Give 1 to {MOST_SWEEPS} folders, each holding one sweep, with at most "
            f"{MOST_FRAMES_IN_ALL:,} frames in all. These are {len(folders)}, with {frames:,}."
        )
    # A scene that is both learnt from and left out would vouch for any cue.
    [(commonest, times)] = Counter(folder.resolve() for folder in folders).most_common(1)
    if times > 1:
        raise BadInput(f"{commonest} is given twice. Give each sweep once.")


def _holder(profile: Profile, method: str) -> Profile:
    """The profile if it has been trained for the method, and otherwise `generic`."""
    trained = profile.folder and (profile.folder / f"{method}.npz").exists()
    return profile if trained else load_profile("generic")


def _pool(sweeps: Sequence[LabelledSweep]) -> tuple[Examples, Array]:
    """Whole sweeps are left out in turn. With too few for that, thirds of the frame are."""
    examples = Examples.joined([sweep.examples for sweep in sweeps])
    if len(sweeps) >= _FOLDS:
        numbers = np.repeat(np.arange(len(sweeps)), [len(sweep.examples) for sweep in sweeps])
        examples = replace(examples, scenes=numbers)
    return examples, np.concatenate([sweep.mirrored for sweep in sweeps])


def _left_out(examples: Examples, predict: Callable[[Examples, Examples], Array]) -> Array | None:
    """Each example's prediction by a fit that never saw its scene; None with too few scenes."""
    scenes, numbers = np.unique(examples.scenes, return_inverse=True)
    if len(scenes) < _FOLDS:
        return None
    predictions = np.empty(len(numbers))
    for fold in range(_FOLDS):
        held = numbers % _FOLDS == fold
        predictions[held] = predict(examples[~held], examples[held])
    return predictions


def _learn_size(
    start: Network, examples: Examples, rng: np.random.Generator
) -> tuple[Network, float]:
    def blur_px(network: Network, of: Examples) -> Array:
        return Posterior(SIZES_PX, network(of.luminance)).expected_blur_px

    def error_px(predictions: Array) -> float:
        return float(np.median(np.abs(predictions - np.abs(examples.blur_px))))

    before = error_px(blur_px(start, examples))
    tuned = _left_out(examples, lambda seen, held: blur_px(_tune(start, seen, rng), held))
    if tuned is None or error_px(tuned) > _WORTH_TUNING * before:
        return start, before
    return _tune(start, examples, rng), error_px(tuned)


def _tune(start: Network, examples: Examples, rng: np.random.Generator) -> Network:
    """Halfway from what the network said to the labels, so that a few scenes cannot undo it."""
    network = deepcopy(start)
    adam = Adam(network.weights + network.biases)
    for update in range(_SIZE_UPDATES):
        rows = rng.integers(len(examples), size=_BATCH)
        inputs, sizes_px = examples.luminance[rows], np.abs(examples.blur_px[rows, None])
        labels = _probabilities(-np.square((SIZES_PX - sizes_px) / (0.4 + 0.1 * sizes_px)) / 2)
        targets = (labels + _probabilities(start(inputs))) / 2
        gradients = network_gradients(network, inputs, partial(_cross_entropy_gradient, targets))
        adam.step(gradients, cosine_rate(_SIZE_RATE, update / _SIZE_UPDATES))
    return network


def _cross_entropy_gradient(targets: Array, logits: Array) -> Array:
    return np.asarray(_probabilities(logits) - targets)


def _probabilities(logits: Array) -> Array:
    return Posterior(SIZES_PX, logits).probabilities


def _learn_sign(
    start: Readout, size: Network, examples: Examples, rng: np.random.Generator
) -> tuple[Network | None, float | None]:
    """The better of the old cue and a new one, or none if neither clearly beats a coin."""
    if len(examples) < _FEWEST_SIGNED:
        return start.sign, None

    def fit(seen: Examples) -> Network:
        epochs = min(ceil(_SIGN_SAMPLES / len(seen)), 30)
        # With so few scenes, whitening would bring out their quirks.
        return fit_sign(seen, size, epochs, rng, whitening_strength=0).scaled(_CAUTION)

    def log_odds(network: Network, of: Examples) -> Array:
        return network(sign_inputs(of.luminance, of.colour, size(of.luminance)))[:, 0]

    def accuracy(predictions: Array | None) -> float:
        return 0.0 if predictions is None else float(np.mean(predictions * examples.blur_px > 0))

    old = accuracy(log_odds(start.sign, examples) if start.sign else None)
    new = accuracy(_left_out(examples, lambda seen, held: log_odds(fit(seen), held)))
    luck = 0.5 + 2.5 * 0.5 / sqrt(len(examples) / _PATCHES_PER_SAMPLE)
    if new > max(old, luck, _USEFUL_SIGN):
        return fit(examples), new
    if old > 0.5:  # it was trained on more than these sweeps, and they do not contradict it
        return start.sign, old
    return None, max(old, new) or None


def _save(
    profile: Profile, readout: Readout, output: Path, accuracy: float | None, sweeps: int
) -> Profile:
    found = "too few patches to test" if accuracy is None else f"{accuracy:.0%} right on patches"
    trained = structs.replace(
        profile,
        name=output.resolve().name or profile.name,
        description=f"Learnt from {sweeps} focus sweep(s), starting from {profile.name}.",
        sign_known=readout.sign is not None,
        origins=profile.origins | {"sign_known": f"measured: {found} left out of the sweeps"},
    )
    saved = save_profile(trained, output)
    save_arrays(saved, "best", readout.to_arrays())
    return saved
