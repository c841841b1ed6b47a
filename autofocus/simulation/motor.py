"""The simulated focus motor: speed, dead band, backlash, stops, and where it was a moment ago."""

from collections import deque
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from autofocus.camera.gears import Gears
from autofocus.simulation.settings import SimulationSettings

_REMEMBERED_WAYPOINTS = 512


class Ending(Enum):
    DONE = auto()
    AT_STOP = auto()
    TOO_SMALL = auto()


@dataclass(frozen=True)
class Move:
    ending: Ending
    seconds: float = 0.0


class LensMotor:
    def __init__(self, settings: SimulationSettings, position: float) -> None:
        if not 0 <= position <= settings.travel_steps:
            raise ValueError(f"position must be from 0 to {settings.travel_steps}, not {position}")
        self._settings = settings
        self._gears = Gears(settings.travel_steps, position, settings.backlash_steps)
        self._waypoints = deque([(0.0, position)], _REMEMBERED_WAYPOINTS)

    @property
    def position(self) -> float:
        """Steps from the near stop, once any move under way has ended."""
        return self._gears.position

    def position_at(self, time_s: float) -> float:
        last_s, position = self._waypoints[-1]
        if time_s >= last_s:
            return position
        times_s, positions = np.array(self._waypoints).T
        if not self._settings.shows_motion:
            time_s = times_s[times_s <= time_s].max(initial=0)
        return float(np.interp(time_s, times_s, positions))

    def dioptres(self, position: float) -> float:
        """Where the lens focuses. Dioptres per step change linearly along the travel."""
        nearness = 1 - position / self._settings.travel_steps
        curve = (self._settings.gain_ratio - 1) / 2
        return nearness * (1 + curve * nearness) / (1 + curve) / self._settings.nearest_m

    def position_for(self, dioptres: float) -> float:
        """The inverse of `dioptres`. It lies past the near stop for a subject that is too near."""
        curve = (self._settings.gain_ratio - 1) / 2
        share = dioptres * self._settings.nearest_m * (1 + curve)
        nearness = 2 * share / (1 + float(np.sqrt(max(1 + 4 * curve * share, 0))))
        return (1 - nearness) * self._settings.travel_steps

    def start(self, steps: int, now_s: float) -> Move:
        if abs(steps) < self._settings.min_step:
            return Move(Ending.TOO_SMALL)
        speed = self._settings.steps_per_second
        seconds = min(abs(steps), self._gears.reach(steps)) / speed
        self._mark(now_s + min(self._gears.play(steps) / speed, seconds))
        hit_stop = self._gears.turn(steps)
        self._mark(now_s + seconds)
        return Move(Ending.AT_STOP if hit_stop else Ending.DONE, seconds)

    def turn_ring(self, steps: float, now_s: float) -> None:
        """A hand moves the lens at once, and the motor does not know."""
        self._mark(now_s)
        self._gears.position = min(max(self.position + steps, 0.0), self._gears.travel)
        self._mark(now_s)

    def _mark(self, time_s: float) -> None:
        self._waypoints.append((max(time_s, self._waypoints[-1][0]), self.position))
