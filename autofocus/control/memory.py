"""What earlier searches taught of the lens. It holds no frames and no subject's position."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp

import numpy as np

MOST_RUNS = 6


@dataclass
class LensMemory:
    """Running means over the searches that succeeded."""

    runs: int = 0
    log_blur_per_step: float = 0.0
    measured: bool = False
    """Whether blur per step comes from a measurement, which searches leave alone."""
    log_gain_ratio: float = 0.0
    """Of blur per step at the far stop to that at the near one. Only a measurement gives it."""
    sharpest_blur: float = 0.0
    """The blur cue of a frame in focus: how sharp this camera ever gets."""
    reversing_runs: int = 0
    backlash_steps: float = 0.0

    @property
    def trust(self) -> float:
        """In `log_blur_per_step`, from 0 for none to 1."""
        return 1.0 if self.measured else 0.8 * self.runs / (self.runs + 1)

    @property
    def blur_px_per_step(self) -> float | None:
        return exp(self.log_blur_per_step) if self.trust else None

    def adopt(self, blur_curve: Sequence[float]) -> None:
        """Take a measured blur per step, at even positions from the near stop to the far one."""
        places = np.linspace(-0.5, 0.5, len(blur_curve))
        self.log_blur_per_step = float(np.log(blur_curve).mean())
        self.log_gain_ratio = float(
            np.linalg.lstsq(places[:, None], np.log(blur_curve) - self.log_blur_per_step)[0][0]
        )
        self.measured = True

    def learn(
        self, log_blur_per_step: float, sharpest_blur: float, backlash_steps: float | None
    ) -> None:
        # The count is capped so that the means follow a zoom ring or a new aperture.
        self.runs = min(self.runs + 1, MOST_RUNS)
        self.sharpest_blur += (sharpest_blur - self.sharpest_blur) / self.runs
        if not self.measured:
            self.log_blur_per_step += (log_blur_per_step - self.log_blur_per_step) / self.runs
        if backlash_steps is not None:
            self.reversing_runs = min(self.reversing_runs + 1, MOST_RUNS)
            self.backlash_steps += (backlash_steps - self.backlash_steps) / self.reversing_runs
