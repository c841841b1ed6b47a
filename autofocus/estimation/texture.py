"""Whether a patch has enough texture to say anything of its blur.

Plain RMS contrast would pass a shaded wall and a dark, noisy one. This looks for power at coarse
scales, which blur spares, over and above the flat spectrum of noise.
"""

from functools import cache

import numpy as np

from autofocus.arrays import Array
from autofocus.estimation.flattened import FREQUENCIES, TAPER
from autofocus.estimation.layout import PATCH_PX
from autofocus.estimation.patches import Patches
from autofocus.estimation.spectra import basis, radii, white_noise_power

# RMS amplitudes, in the levels of an 8-bit picture.
_FAINTEST_TEXTURE = 1.0
_FAINTEST_RAW_TEXTURE = 0.25  # No JPEG has erased it, and its sign is still right twice in three.
_STRONGEST_NOISE = 13.0
_NOISE_MARGIN = 2.2


def has_texture(patches: Patches) -> Array:
    levels_per_contrast = 255 / 2 * np.sqrt(patches.flattened.mean)
    variances = patches.flattened.power @ _bands(2 if patches.is_mosaic else 1)
    coarse, noise, total = variances.T * levels_per_contrast**2
    faintest = _FAINTEST_RAW_TEXTURE if patches.is_mosaic else _FAINTEST_TEXTURE
    # A texture as fine as noise is told from it by its strength alone.
    return np.asarray(
        (coarse - _NOISE_MARGIN * noise > faintest**2) | (total > _STRONGEST_NOISE**2)
    )


@cache
def _bands(step_px: int) -> Array:
    """From flattened power to variance: coarse, what noise adds to that, and at every scale."""
    radius = radii(FREQUENCIES)
    coarse, fine, every = (
        (low <= radius) & (radius < high)
        for low, high in ((2, 8), (12, 20), (2, 32 / step_px**0.5))
    )
    bands = np.column_stack([coarse, fine * coarse.sum() / fine.sum(), every])
    # In these units white noise has its variance in every bin, and a bin is four frequencies.
    unit = white_noise_power(basis(FREQUENCIES, TAPER, step_px), step_px) * PATCH_PX**2 / 4
    return np.asarray(bands / unit[:, None], np.float32)
