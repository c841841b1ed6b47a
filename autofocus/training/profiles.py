"""From any profile to a folder that holds it and its filters."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec import structs

from autofocus.arrays import Array
from autofocus.errors import BadInput, BadProfile
from autofocus.estimation.readout import Readout
from autofocus.estimation.trained import save_arrays
from autofocus.profile.schema import Profile
from autofocus.profile.store import save_profile
from autofocus.training.ama_method import ama_for_any_camera, ama_for_optics
from autofocus.training.evaluation import PATCHES, paper_levels
from autofocus.training.examples import Batch, Examples, Kind
from autofocus.training.readout import FOLDS, fit_readout
from autofocus.training.rendering import BATCH, rendered_batches
from autofocus.training.replica import save_replicas, train_replicas
from autofocus.training.scenes import Scenes

DEFAULT_PATCHES = 256_000
FEWEST_PATCHES = 2_000
MOST_PATCHES = 640_000
"""Training on this many takes under 4 GB."""

_EPOCHS = 16


@dataclass(frozen=True)
class Training:
    """The same settings give the same filters. With no photographs, all scenes are generated."""

    photos: Sequence[Array] = ()
    patches: int = DEFAULT_PATCHES
    seed: int = 0
    advance: Callable[[float], None] = lambda share: None
    """Told each share of the work as it is done. The shares add up to about 1."""

    def __post_init__(self) -> None:
        if not FEWEST_PATCHES <= self.patches <= MOST_PATCHES:
            raise BadInput(f"Train on {FEWEST_PATCHES:,} to {MOST_PATCHES:,} patches.")

    def run(self, profile: Profile, output: Path) -> Profile:
        """Nothing in `output` changes until all is learnt, and what it held is kept as copies."""
        if not profile.has_optics and (profile.input == "raw" or profile.sign_known):
            raise BadProfile(
                f"The profile {profile.name} has no lens and sensor to simulate. Measure them "
                "with `autofocus calibrate star`, or learn from real frames with --sweeps."
            )
        rng = np.random.default_rng(self.seed)
        generated = min(self.patches // 60 + 30, 2500 if self.photos else 4000)
        scenes = Scenes(self.photos, generated, rng)
        best = self._best(profile, scenes, rng)
        pictures = self.photos or scenes.generated
        per_level = min(max(self.patches // 300, 15), PATCHES)
        if profile.has_optics:
            seeds = range(self.seed, self.seed + (3 if profile.input == "raw" else 1))
            ama = ama_for_optics(profile, pictures, 2 * per_level, seeds)
        else:
            rng = np.random.default_rng(self.seed)
            ama = ama_for_any_camera(rendered_batches(profile, scenes, per_level, rng))
        self.advance(0.1)
        replicas = None
        if profile.input == "raw":
            replicas = train_replicas(profile, pictures, per_level, self.seed)
        saved = save_profile(structs.replace(profile, name=output.resolve().name), output)
        save_arrays(saved, "best", best.to_arrays())
        save_arrays(saved, "ama", ama.to_arrays())
        if replicas:
            save_replicas(saved, replicas)
        return saved

    def _best(self, profile: Profile, scenes: Scenes, rng: np.random.Generator) -> Readout:
        count = self.patches // BATCH
        batches = self._counted(rendered_batches(profile, scenes, count, rng), 0.6 / count)
        examples = Examples.of(batches, signed=profile.sign_known)
        if profile.sign_known:
            examples.kinds[_out_of_range(examples, profile)] = Kind.UNUSUAL
        share = 0.3 / _EPOCHS / (1 + profile.sign_known * (FOLDS + 1) / 2)
        return fit_readout(examples, _EPOCHS, rng, lambda: self.advance(share))

    def _counted(self, batches: Iterable[Batch], share: float) -> Iterator[Batch]:
        for batch in batches:
            yield batch
            self.advance(share)


def _out_of_range(examples: Examples, profile: Profile) -> Array:
    """Typical patches that should not set the odds: in focus, or past the paper's levels."""
    renderer = profile.renderer()
    levels_px = paper_levels(renderer) * renderer.blur_px_per_dioptre
    half_step_px, sizes_px = (levels_px[1] - levels_px[0]) / 2, np.abs(examples.blur_px)
    outside = (sizes_px < half_step_px) | (sizes_px > levels_px[-1] + half_step_px)
    return np.asarray(outside & (examples.kinds == Kind.TYPICAL))
