"""The real AstrAFocus package as a rival, where it is installed: a sweep and a LOWESS fit."""

import logging
import warnings
from importlib.util import find_spec
from math import inf
from typing import Any

import numpy as np

from autofocus.runner import Runner
from tools.rivals import Probe

INSTALLED = find_spec("astrafocus") is not None


def astrafocus(probe: Probe, runner: Runner, sweeps: tuple[int, ...], smoothing: float) -> bool:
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
            return np.full((1, 1), runner.run(probe.at(lens.position / probe.travel), inf))

    class ItsValue(FocusMeasureOperator):  # type: ignore[misc]
        smaller_is_better = False

        def measure_focus(self, image: Any, **_: Any) -> float:
            return float(image[0, 0])

    logging.disable(logging.WARNING)
    warnings.filterwarnings("ignore", module="statsmodels")  # positions that it repeats
    runner.run(probe.begin(), inf)
    lens = Lens(probe.station(probe.here), (0, probe.travel))
    NonParametricResponseAutofocuser(
        AutofocusDeviceManager(OnePixel(), lens),
        exposure_time=0,
        focus_measure_operator=ItsValue(),
        extremum_estimator=LOWESSExtremumEstimator(frac=smoothing, it=0),
        n_steps=sweeps,
    ).run()
    runner.run(probe.go(lens.position / probe.travel), inf)
    return True
