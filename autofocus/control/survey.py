"""Choosing a subject: beliefs about many regions at once, from the same few moves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from autofocus.arrays import Array
from autofocus.control import stopping
from autofocus.control.belief import Beliefs
from autofocus.control.evidence import Evidence, Sample
from autofocus.control.motor import NEAR
from autofocus.control.pace import Pace
from autofocus.control.policy import Policy
from autofocus.control.routine import Routine
from autofocus.region import Region

AUTO_REGIONS = [
    Region(0.05 + 0.175 * column, 0.08 + 0.27 * row, 0.2, 0.3)
    for row in range(3)
    for column in range(5)
]
_SCOUTING_MOVES = 4
_CLEARLY_NEARER_PX = 3.0
_SETTLED_PX = 2.0


@dataclass
class Survey:
    """`measure` gives the cues of every region in a frame, in the order of `evidence`."""

    policy: Policy
    evidence: Sequence[Evidence]
    measure: Callable[[Array], list[Array]]
    pace: Pace = field(default_factory=Pace)

    def nearest(self) -> Routine[int | None]:
        """The index of the nearest subject that can be focused on; `None` if all is blank."""
        yield from self._look()
        if not (usable := self._usable()):
            return (yield from self._find_anything())
        for moves_left in reversed(range(_SCOUTING_MOVES + 1)):
            usable = self._usable() or usable
            searches = [self.evidence[index] for index in usable]
            beliefs = self.policy.believe(searches)
            perhaps, surely = beliefs.quantiles(np.array([0.15, 0.85])).T
            too_near = self._too_near(beliefs, surely)
            # Move for whichever region might be the nearest, until one surely is.
            hopeful = int(np.lexsort([perhaps, too_near])[0])
            doubt_px = (surely - perhaps) * np.exp(beliefs.log_blur_per_step)
            if doubt_px[hopeful] < _SETTLED_PX or not moves_left:
                break
            if not (yield from self._move(self.policy.choose(searches, beliefs).distance(hopeful))):
                break
        return usable[int(np.lexsort([surely, too_near])[0])]

    def nearer_than(self, chosen: int, frames: Sequence[tuple[Sample, Array]]) -> int | None:
        """Share the frames that focused one region, and see if another now looks clearly nearer."""
        for sample, pixels in frames:
            for index, cues in enumerate(self.measure(pixels)):
                if index != chosen:
                    self.evidence[index].insert(replace(sample, cues=cues))
        if not (usable := [index for index in self._usable() if index != chosen]):
            return None
        beliefs = self.policy.believe([self.evidence[index] for index in usable])
        likely = beliefs.quantiles(np.array([0.7]))[:, 0]
        lead_px = (self.evidence[chosen].odometer.reading - likely) * np.exp(
            beliefs.log_blur_per_step
        )
        clear = np.flatnonzero((lead_px > _CLEARLY_NEARER_PX) & ~self._too_near(beliefs, likely))
        return usable[int(clear[likely[clear].argmin()])] if len(clear) else None

    def _find_anything(self) -> Routine[int | None]:
        """Heavy blur can look blank. What it hid is faint, so take the region that shows most."""
        while not (usable := self._usable()):
            if not (yield from self._move(stopping.unseen(self.evidence[0]))):
                return None
        return max(usable, key=lambda index: self.evidence[index].sharpest.sharpness)

    def _usable(self) -> list[int]:
        return [index for index, evidence in enumerate(self.evidence) if not evidence.blank]

    def _look(self) -> Routine[None]:
        seen = yield from self.pace.look()
        for evidence, cues in zip(self.evidence, self.measure(seen.pixels), strict=True):
            evidence.suit(seen)
            evidence.add(cues)

    def _move(self, distance: float | None) -> Routine[bool]:
        """Go that far and look, if there is a distance, and time to come back."""
        lead = self.evidence[0]
        steps = lead.odometer.steps_by(distance or 0)
        if not (steps and self.pace.allows(2 * abs(steps))):
            return False
        moved = yield from self.pace.drive(steps, lead.span)
        for evidence in self.evidence:
            evidence.note(moved)
        yield from self._look()
        return True

    def _too_near(self, beliefs: Beliefs, surely: Array) -> Array:
        evidence = self.evidence[0]
        near_stop = evidence.odometer.reading - evidence.odometer.room(NEAR)[1]
        return np.asarray((beliefs.beyond > 0.5) & (surely <= near_stop + evidence.span / 20))
