"""The contrast searches that autofocus is measured against, on the same cameras and odometer.

Each sees the Hann-weighted Sobel sharpness that defines the sweeps' labels, gets the same backlash
compensation, and never pays twice for a position that it has already measured.
"""

from dataclasses import dataclass, field
from math import inf, log

import numpy as np
from scipy.optimize import minimize_scalar

from autofocus.control.cues import log_sharpness
from autofocus.control.motor import FAR, NEAR, Odometer
from autofocus.control.routine import Routine, drive, look
from autofocus.control.sight import grey_of
from autofocus.region import Region
from autofocus.runner import Runner


@dataclass
class Probe:
    """Log sharpness at a share of the travel. The travel must be known."""

    odometer: Odometer
    region: Region
    seen: dict[int, float] = field(default_factory=dict)

    @property
    def travel(self) -> int:
        return self.odometer.travel or 1

    @property
    def here(self) -> float:
        return self.odometer.position / self.travel

    @property
    def best(self) -> float:
        return max(self.seen, key=self.seen.__getitem__) / self.travel

    def station(self, share: float) -> int:
        unit = self.odometer.min_step or 1
        return round(min(max(share, 0), 1) * self.travel / unit) * unit

    def begin(self) -> Routine[None]:
        """The first frame costs no move, unless the lens's position is unknown."""
        if not self.odometer.homed:
            yield from drive(round(1.2 * self.travel))  # most subjects are nearer that end
        yield from self._measure(self.station(self.here))

    def go(self, share: float) -> Routine[None]:
        if steps := self.odometer.steps_to(self.station(share)):
            yield from drive(steps)

    def at(self, share: float) -> Routine[float]:
        station = self.station(share)
        if station not in self.seen:
            yield from self.go(share)
            yield from self._measure(station)
        return self.seen[station]

    def _measure(self, station: int) -> Routine[None]:
        self.seen[station] = log_sharpness(grey_of(self.region, (yield from look()).pixels))


def brent(probe: Probe, runner: Runner, tolerance: float) -> bool:
    """SciPy's bounded search, as in Micro-Manager's OughtaFocus. It ends on the best frame seen."""
    runner.run(probe.begin(), inf)
    minimize_scalar(
        lambda share: -runner.run(probe.at(share), inf), bounds=(0, 1), options={"xatol": tolerance}
    )
    runner.run(probe.go(probe.best), inf)
    return True


def hill_climb(probe: Probe, first_step: float, last_step: float) -> Routine[bool]:
    """Step while sharpness rises; otherwise reverse, and halve once both ways have fallen."""
    yield from probe.begin()
    step = first_step * (1 if probe.here < 0.5 else -1)
    while abs(step) >= max(last_step, 0.5 * (probe.odometer.min_step or 1) / probe.travel):
        best = probe.best
        yield from probe.at(best + step)
        if probe.best == best:
            other_way_tried = probe.station(best - step) in probe.seen
            step *= -0.5 if other_way_tried else -1
    yield from probe.go(probe.best)
    return True


def libcamera_scan(
    probe: Probe, coarse: float = 1 / 12, fine: float = 1 / 48, fall: float = 0.75
) -> Routine[bool]:
    """libcamera's contrast scan: coarse steps until contrast falls, three fine ones, a parabola.

    It starts where the lens is and turns round if contrast falls at once, as recent versions do.
    Returns whether there was a clear peak.
    """
    yield from probe.begin()
    start = probe.here
    first = FAR if start < 0.5 else NEAR
    for direction in (first, -first):
        yield from _coarse_pass(probe, start, direction * coarse, fall)
        behind = [s for s in probe.seen if first * (s - probe.station(probe.best)) < 0]
        if any(_fallen(probe, probe.seen[station], fall) for station in behind):
            break
    centre = _vertex(probe)
    back = NEAR if probe.here > centre else FAR
    for offset in (-1, 0, 1):
        yield from probe.at(centre + back * offset * fine)
    yield from probe.go(_vertex(probe))
    return _fallen(probe, min(probe.seen.values()), fall)


def _coarse_pass(probe: Probe, start: float, step: float, fall: float) -> Routine[None]:
    for count in range(round(1 / abs(step)) + 2):
        share = start + count * step
        if (
            _fallen(probe, (yield from probe.at(share)), fall) and count
        ) or not -1e-9 <= share <= 1:
            return


def _fallen(probe: Probe, sharpness: float, fall: float) -> bool:
    return sharpness < max(probe.seen.values()) + log(fall)


def _vertex(probe: Probe) -> float:
    """The top of a parabola through the best position and its neighbours."""
    stations = sorted(probe.seen)
    best = stations.index(max(stations, key=probe.seen.__getitem__))
    if best in (0, len(stations) - 1):
        return probe.best
    three = stations[best - 1 : best + 2]
    curve, slope, _ = np.polyfit(np.subtract(three, three[1]), [probe.seen[s] for s in three], 2)
    return float((three[1] - slope / (2 * curve)) / probe.travel) if curve < 0 else probe.best
