"""The cue that tells near from far in one lens's sweeps."""

from dataclasses import dataclass, replace
from math import ceil, sqrt

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.network import Network
from autofocus.training.examples import Examples
from autofocus.training.readout import fit_sign, inputs_for_sign, trust
from autofocus.training.sweep_folds import FOLDS, left_out

_SAMPLES = 50_000  # shown to the network in all; more only learns the scenes by heart
_FEWEST_SIGNED = 100
_USEFUL = 0.56
_BACKWARDS = 0.4
_PATCHES_PER_SAMPLE = 4  # they overlap by half each way
_LEAD = 0.02
"""In accuracy: what a cue needs to displace one that was trained on thousands of scenes."""
_LEAD_WITHIN_A_SCENE = 0.1
"""Thirds of one frame share their colours, so leaving one out flatters a new cue."""
_CAUTION = 0.3
"""On the log odds. A cue learnt from a few scenes errs alike in all of a region's patches and in
every frame of a search, and both of those are added up as if they were fresh evidence."""


@dataclass(frozen=True)
class Cue:
    """`accuracy` is on patches that the network never learnt from, if there were enough."""

    network: Network | None = None
    source: str | None = None
    accuracy: float | None = None
    is_own: bool = False


def learn_sign(
    own: Cue, lent: Cue, size: Network, examples: Examples, scenes: int, rng: np.random.Generator
) -> Cue:
    """The best of the profile's own cue, another lens's and a new one; or none that is useful."""
    if len(examples) < _FEWEST_SIGNED:
        return own
    own, lent = (_tested(cue, size, examples) for cue in (own, lent))
    new = _accuracy(
        left_out(examples, lambda seen, held: _margins(_fit(seen, size, rng), size, held))
    )
    luck = 0.5 + 2.5 * 0.5 / sqrt(len(examples) / _PATCHES_PER_SAMPLE)
    useful = max(luck, _USEFUL)

    def bar(holder: Cue, lead: float) -> float:
        return max(useful, (holder.accuracy or 0.5) + lead)

    # The profile's own was made for this lens, so it stands unless it does no better than a coin.
    best = own if (own.accuracy or 0) > 0.5 + _LEAD else Cue()
    if (lent.accuracy or 0) > bar(best, _LEAD):
        best = lent
    if new > bar(best, _LEAD if scenes >= FOLDS else _LEAD_WITHIN_A_SCENE):
        best = Cue(_fit(examples, size, rng), "the sweeps", new)
    return best if best.network else Cue(accuracy=max(own.accuracy or 0, lent.accuracy or 0, new))


def reads_backwards(cue: Cue, size: Network, examples: Examples) -> bool:
    """Whether the cue is wrong far more often than a guess would be."""
    if cue.network is None or len(examples) < _FEWEST_SIGNED:
        return False
    return _accuracy(_margins(cue.network, size, examples)) < _BACKWARDS


def _tested(cue: Cue, size: Network, examples: Examples) -> Cue:
    """With its accuracy on these patches, and its odds cut down to what they bear out."""
    if cue.network is None:
        return cue
    margins = _margins(cue.network, size, examples)
    network = cue.network.scaled(min(trust(margins), 1))
    return replace(cue, network=network, accuracy=_accuracy(margins))


def _fit(examples: Examples, size: Network, rng: np.random.Generator) -> Network:
    epochs = min(ceil(_SAMPLES / len(examples)), 30)
    # With so few scenes, whitening would bring out their quirks.
    return fit_sign(examples, size, epochs, rng, whitening_strength=0).scaled(_CAUTION)


def _margins(sign: Network, size: Network, examples: Examples) -> Array:
    """The log odds on each patch's true sign."""
    return np.asarray(sign(inputs_for_sign(examples, size))[:, 0] * np.sign(examples.blur_px))


def _accuracy(margins: Array | None) -> float:
    return 0.0 if margins is None else float(np.mean(margins > 0))
