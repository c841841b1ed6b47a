"""What photographs seldom show, and what imitates the cue to the sign.

The cue is that green is a little sharper or softer than red and blue. So it is too where one
colour clips before the others, where colour follows brightness, and where a pattern has a tint of
its own. A network that has met none of these is sure of them, and wrong.
"""

import numpy as np
from scipy import fft

from autofocus.arrays import Array
from autofocus.optics.colour import LUMA_WEIGHTS, linear_from_srgb, srgb_from_linear


def hazardous(crops: Array, rng: np.random.Generator) -> Array:
    """Squares of linear light, all made harder in one way or two."""
    hazards = [None, patterned, with_lamps, overexposed]
    hazard = hazards[rng.choice(len(hazards), p=[0.22, 0.23, 0.3, 0.25])]
    if hazard is None or rng.random() < 0.5:
        crops = recoloured(crops, rng)
    return hazard(crops, rng) if hazard else crops


def recoloured(crops: Array, rng: np.random.Generator) -> Array:
    """Each square with its channels shuffled, and a saturation and tone curves of its own."""
    levels = srgb_from_linear(crops[..., rng.permutation(3)])
    luma = (levels @ LUMA_WEIGHTS)[..., None]
    saturations = rng.lognormal(0.3, 0.4, (len(crops), 1, 1, 1)).astype(np.float32)
    gammas = rng.lognormal(0, 0.35, (len(crops), 1, 1, 3)).astype(np.float32)
    return linear_from_srgb((luma + saturations * (levels - luma)).clip(1e-3, 1) ** gammas)


def patterned(crops: Array, rng: np.random.Generator) -> Array:
    """Each square under a tinted pattern of one pitch, as of seeds, scales or weave."""
    count, side = crops.shape[:2]
    frequencies = np.hypot(*np.ogrid[:side, :side]) / (2 * side)
    pitches_px, octaves = rng.uniform(4, 18, (count, 1, 1)), rng.uniform(0.1, 0.5, (count, 1, 1))
    band = np.exp(-np.square(np.log2(frequencies * pitches_px + 1e-3) / octaves).clip(0, 30))
    waves = fft.idctn(band * rng.standard_normal(band.shape), axes=(1, 2))
    pattern = np.tanh(waves / waves.std(axis=(1, 2), keepdims=True) * rng.uniform(0.5, 2))
    tints = rng.normal(1, 0.3, (count, 1, 1, 3)) * rng.uniform(0.1, 1, (count, 1, 1, 1))
    return np.asarray(crops * np.exp((pattern[..., None] - 0.5) * tints), np.float32)


def with_lamps(crops: Array, rng: np.random.Generator) -> Array:
    """Each square made fainter, under a few small lights. Most are brighter than white."""
    means = crops.mean(axis=(1, 2), keepdims=True)
    lit = means + (crops - means) * rng.random((len(crops), 1, 1, 1), np.float32) ** 2
    rows, columns = np.ogrid[: crops.shape[1], : crops.shape[2]]
    for crop in lit:
        centres = rng.uniform(0, len(crop), (2, rng.integers(1, 7), 1, 1))
        radii = np.hypot(rows - centres[0], columns - centres[1]).min(axis=0)
        glow = 1 / (1 + (radii / rng.lognormal(0.6, 0.5)) ** rng.uniform(3, 10))
        # Real lights run from orange to blue, and a few are of any colour.
        log_colour = rng.normal(0, 1) * np.array([1, 0, -1]) + rng.normal(0, 0.4, 3)
        crop *= rng.uniform(0.2, 1)
        crop += glow[..., None] * np.exp(log_colour + rng.normal(1.2, 1))
    return np.asarray(lit)


def overexposed(crops: Array, rng: np.random.Generator) -> Array:
    """Each square with its brightest parts, from a few glints to all of it, pushed past white."""
    shares = rng.lognormal(-2.5, 1.3, len(crops)).clip(0, 1)
    pairs = zip(crops[:, ::4, ::4], shares, strict=True)
    knees = np.array([np.quantile(crop, 1 - share, axis=(0, 1)) for crop, share in pairs])
    gains = rng.lognormal(1.5, 1, (len(crops), 1, 1, 1))
    return np.asarray(crops + gains * (crops - knees[:, None, None]).clip(0), np.float32)
