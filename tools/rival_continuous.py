"""libcamera's continuous mode without phase detection: rescan when the scene changes."""

from dataclasses import dataclass
from math import log

import numpy as np

from autofocus.control.cues import log_sharpness
from autofocus.control.motor import Odometer
from autofocus.control.routine import Interrupted, Routine, look
from autofocus.region import Region
from tools.rivals import Probe, libcamera_scan

_STEADY_FRAMES = 10


@dataclass(frozen=True)
class Tuning:
    ratio: float
    """Contrast or colour must fall to this share, or rise by as much, to count as a change."""
    coarse: float
    fine: float


TUNINGS = (
    Tuning(0.75, 1 / 12, 1 / 48),  # libcamera's own
    Tuning(0.9, 1 / 12, 1 / 48),
    Tuning(0.75, 1 / 24, 1 / 72),
    Tuning(0.9, 1 / 24, 1 / 72),
)


def follow(odometer: Odometer, region: Region, tuning: Tuning) -> Routine[None]:
    """From a lens in focus, until interrupted."""
    try:
        while True:
            yield from _await_change(region, tuning.ratio)
            yield from libcamera_scan(Probe(odometer, region), tuning.coarse, tuning.fine)
    except Interrupted:
        return


def _await_change(region: Region, ratio: float) -> Routine[None]:
    before, steady = None, 0
    while steady < _STEADY_FRAMES:
        pixels = (yield from look()).pixels
        patch = pixels[region.pixels(pixels.shape[0], pixels.shape[1])]
        now = np.append(np.log(patch[::4, ::4].mean(axis=(0, 1)) + 1), log_sharpness(patch))
        if before is None:
            before = now
        elif np.abs(now - before).max() > -log(ratio):
            before, steady = now, 1
        elif steady:
            steady += 1
