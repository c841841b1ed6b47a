"""From each level's misfit to a posterior over the levels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from autofocus.arrays import Array
from autofocus.estimation.patches import Patches
from autofocus.estimation.thesis.blurs import LEVELS_PX, Blurs, examples

Misfit = Callable[[Array], Array]
"""From (n, 64, 64) of contrast to (n, levels) of residual energy, above 0."""

_FLOOR = 1e-20
_BATCH = 64


@dataclass(frozen=True)
class Weighed:
    """Residuals differ in size between levels whatever the patch, so each level has a weight.

    The weights, and one temperature, are those most likely on generated scenes.
    """

    misfit: Misfit
    log_weights: Array
    sharpness: float

    @property
    def levels_px(self) -> Array:
        return LEVELS_PX

    @classmethod
    def fit(cls, misfit: Misfit, blurs: Blurs) -> "Weighed":
        patches, levels = examples(blurs)
        scores = _log_misfits(misfit, patches)
        centre = scores.mean(axis=0)
        spread = (scores - centre).std(axis=1).mean()
        scores, truth = (scores - centre) / spread, np.eye(len(LEVELS_PX))[levels]

        def cost(unknowns: Array) -> tuple[float, Array]:
            log_posterior = log_softmax(unknowns[1:] - unknowns[0] * scores, axis=1)
            excess = np.exp(log_posterior) - truth
            gradient = np.r_[-np.sum(excess * scores), excess.sum(axis=0)]
            return -np.sum(truth * log_posterior), gradient

        best = minimize(cost, np.zeros(1 + len(LEVELS_PX)), jac=True, method="L-BFGS-B").x
        sharpness = best[0] / spread
        return cls(misfit, best[1:] + sharpness * centre, sharpness)

    def log_posterior(self, patches: Patches) -> Array:
        return np.asarray(self.log_weights - self.sharpness * _log_misfits(self.misfit, patches))


def _log_misfits(misfit: Misfit, patches: Patches) -> Array:
    contrast = (patches.luminance / patches.mean[:, None, None] - 1).astype(np.float32)
    batches = (contrast[start : start + _BATCH] for start in range(0, len(contrast), _BATCH))
    logs = np.log(np.concatenate([misfit(batch) for batch in batches], dtype=float) + _FLOOR)
    return np.asarray(logs - logs.mean(axis=1, keepdims=True))
