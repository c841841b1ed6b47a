"""A focus mechanism with two stops and play in its gears, for cameras that have no real one."""

from dataclasses import dataclass


@dataclass
class Gears:
    """All lengths are in motor steps, and `position` counts from the near stop."""

    travel: float
    position: float = 0.0
    backlash: float = 0.0
    slack: float = 0.0
    """Play to take up before the lens moves toward infinity; the rest lies the other way."""

    def play(self, steps: float) -> float:
        """How much of a move in the direction of `steps` leaves the lens where it is."""
        return self.slack if steps > 0 else self.backlash - self.slack

    def reach(self, steps: float) -> float:
        """How far the motor can turn in the direction of `steps` before the lens meets a stop."""
        return self.play(steps) + (self.travel - self.position if steps > 0 else self.position)

    def turn(self, steps: float) -> bool:
        """Turn the motor. Returns whether a stop cut the move short."""
        hit_stop = abs(steps) > self.reach(steps)
        slack = min(max(self.slack - steps, 0.0), self.backlash)
        self.position = min(max(self.position + steps + slack - self.slack, 0.0), self.travel)
        self.slack = slack
        return hit_stop
