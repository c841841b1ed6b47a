"""Whether a patch has enough texture to say anything of its blur.

Plain RMS contrast would pass a shaded wall and a dark, noisy one. This looks for power at coarse
scales, which blur spares, over and above the flat spectrum of noise.
"""

from functools import cache

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.patches import Patches
from autofocus.estimation.spectra import NYQUIST, laplacian_gain, radii

# RMS amplitudes, in the levels of an 8-bit picture.
_FAINTEST_TEXTURE = 1.0
_STRONGEST_NOISE = 20.0
_NOISE_MARGIN = 3.0
_GAMMA = 2.2


def has_texture(patches: Patches) -> Array:
    levels_per_contrast = 255 / _GAMMA * patches.mean ** (1 / _GAMMA)
    variances = patches.power @ _bands(patches.step_px)
    coarse, noise, total = variances.T * levels_per_contrast**2
    # A texture as fine as noise is told from it by its strength alone.
    return np.asarray(
        (coarse - _NOISE_MARGIN * noise > _FAINTEST_TEXTURE**2) | (total > _STRONGEST_NOISE**2)
    )


@cache
def _bands(step_px: int) -> Array:
    """From flattened power to variance: coarse, what noise adds to that, and at every scale."""
    radius = radii(NYQUIST)
    coarse, fine, every = (
        (low <= radius) & (radius < high)
        for low, high in ((2, 8), (12, 20), (2, 32 / step_px**0.5))
    )
    bands = np.column_stack([coarse, fine * coarse.sum() / fine.sum(), every])
    # A bin stands for four frequencies, and the window spreads each over about 1.8 bins.
    gain = laplacian_gain(NYQUIST, step_px).clip(1e-6) * 1.8 / 4
    return np.asarray(bands / gain[:, None], np.float32)
