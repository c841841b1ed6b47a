"""Focus stacks: one pass to find every part of the subject, and one to shoot them."""

from dataclasses import dataclass, field

from autofocus.control.measure_rig import MeasurementFailed, Rig
from autofocus.control.positions import find_position, home, known_travel, move_to, returning
from autofocus.control.routine import Routine, look
from autofocus.control.ruler import SIGNIFICANT, Noise, Ruler, signature
from autofocus.control.searcher import Searcher
from autofocus.control.stack_depths import slopes_between
from autofocus.control.stack_plan import choose_shots
from autofocus.control.stack_scan import scan_depths
from autofocus.region import Region

SHOT_PRICE_TILES = 3.5
"""Any spot lies in four tiles, so a shot that fewer need mostly serves an error in their depth."""


@dataclass(frozen=True)
class StackPlan:
    positions: list[int]
    """One for each shot, in steps from the near stop, increasing."""
    regions: int
    """How many regions have detail that the lens can bring into focus."""
    covered: int
    """How many of those are in focus in some shot. The rest were not worth another."""
    ruler: Ruler = field(repr=False)
    noise: Noise = field(repr=False)


def plan_stack(focuser: Searcher, region: Region = Region(0, 0, 1, 1)) -> Routine[StackPlan]:
    """Scans from the near stop to the far one. The lens must have been measured."""
    odometer = focuser.odometer
    began = odometer.position if odometer.homed else (yield from find_position(odometer))
    return (yield from returning(odometer, began, _plan(focuser, region)))


def _plan(focuser: Searcher, region: Region) -> Routine[StackPlan]:
    odometer, travel = focuser.odometer, known_travel(focuser.odometer)
    still = yield from Rig().hold_still()
    rows, marks = yield from scan_depths(focuser, region, still[0].pixels)
    depths = [depth for row in rows for depth in row if depth]
    if not depths:
        raise MeasurementFailed(
            "low_contrast",
            "Nothing in the region comes into focus. Add light, choose a region with detail, "
            "or move the camera back if the subject is nearer than the lens can focus.",
        )
    unit = odometer.min_step or 1
    positions = choose_shots([*depths, *slopes_between(rows, unit)], unit, travel, SHOT_PRICE_TILES)
    covered = sum(any(d.nearest <= shot <= d.farthest for shot in positions) for d in depths)
    noise = Noise.of(still)
    return StackPlan(positions, len(depths), covered, Ruler(marks, noise), noise)


class StackRun:
    """Takes the lens to each shot in turn, always toward infinity, as the scan went."""

    def __init__(self, focuser: Searcher, plan: StackPlan) -> None:
        self._odometer = focuser.odometer
        self._plan = plan
        self._shots = 0

    def advance(self) -> Routine[int]:
        """Moves to the next shot and returns its position, once the frames agree that it moved."""
        if not self._shots:
            yield from home(self._odometer)
        origin, position = self._odometer.position, self._plan.positions[self._shots]
        before = signature((yield from look()).pixels)
        yield from move_to(self._odometer, position)
        change = self._plan.noise.distance(before, signature((yield from look()).pixels))
        expected = self._plan.ruler.change_between(origin, position)
        if expected > SIGNIFICANT and change < expected / 2:
            self._odometer.forget_position()
            raise MeasurementFailed(
                "drive_fault",
                f"The lens did not move for shot {self._shots + 1} of {len(self._plan.positions)}. "
                "Check that it turns freely and that body and lens are switched to AF.",
            )
        self._shots += 1
        return position
