"""The small frame that benchmarks and tests render, and what is true of a simulated lens."""

import numpy as np

from autofocus.control.measure import LensMeasurement
from autofocus.control.motor import Motor
from autofocus.region import Region
from autofocus.simulation.camera import SimulatedCamera

SIZE = (192, 256)
REGION = Region(0.25, 1 / 6, 0.5, 2 / 3)
"""128 px square, as the default region of a whole frame is."""


def true_measurement(camera: SimulatedCamera) -> LensMeasurement:
    """The motor as it is, and its blur per step all along the travel."""
    settings, lens = camera.settings, camera.lens
    travel = settings.travel_steps
    motor = Motor(travel, round(camera.position), settings.min_step, settings.backlash_steps)
    dioptres = [lens.dioptres(at) - lens.dioptres(at + 1) for at in np.linspace(0, travel - 1, 5)]
    return LensMeasurement(
        motor, tuple(settings.optics.blur_px_per_dioptre * each for each in dioptres)
    )
