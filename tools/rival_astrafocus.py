"""The real AstrAFocus package as a rival, where it is installed: a sweep and a LOWESS fit."""

import logging
from importlib.util import find_spec
from typing import Any

import numpy as np

from autofocus.control.routine import Routine
from tools.rivals import Probe, Sharpness, inverted

INSTALLED = find_spec("astrafocus") is not None


def astrafocus(probe: Probe, sweeps: tuple[int, ...], smoothing: float) -> Routine[bool]:
    yield from probe.home()
    start = probe.station(probe.here)
    yield from probe.at(probe.here)
    best = yield from inverted(lambda at: _run(at, probe.travel, start, sweeps, smoothing), probe)
    yield from probe.go(best)
    return True


def _run(
    at: Sharpness, travel: int, start: int, sweeps: tuple[int, ...], smoothing: float
) -> float:
    from astrafocus.autofocuser import NonParametricResponseAutofocuser
    from astrafocus.extremum_estimators import LOWESSExtremumEstimator
    from astrafocus.focus_measure_operators import FocusMeasureOperator
    from astrafocus.interface.camera import CameraInterface
    from astrafocus.interface.device_manager import AutofocusDeviceManager
    from astrafocus.interface.focuser import FocuserInterface

    class Lens(FocuserInterface):  # type: ignore[misc]
        def move_focuser_to_position(self, new_position: int) -> None:
            """`Probe` moves the lens when the picture is asked for."""

    class OnePixel(CameraInterface):  # type: ignore[misc]
        def perform_exposure(self, texp: float) -> Any:
            return np.full((1, 1), at(lens.position / travel))

    class ItsValue(FocusMeasureOperator):  # type: ignore[misc]
        smaller_is_better = False

        def measure_focus(self, image: Any, **_: Any) -> float:
            return float(image[0, 0])

    logging.disable(logging.WARNING)
    lens = Lens(start, (0, travel))
    NonParametricResponseAutofocuser(
        AutofocusDeviceManager(OnePixel(), lens),
        exposure_time=0,
        focus_measure_operator=ItsValue(),
        extremum_estimator=LOWESSExtremumEstimator(frac=smoothing, it=0),
        n_steps=sweeps,
    ).run()
    return float(lens.position / travel)
