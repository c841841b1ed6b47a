"""Choosing a subject: beliefs about many regions at once, from the same few moves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from autofocus.arrays import Array
from autofocus.control.evidence import Evidence
from autofocus.control.motor import NEAR
from autofocus.control.pace import Pace
from autofocus.control.policy import Belief, Policy
from autofocus.control.routine import Routine
from autofocus.region import Region

AUTO_REGIONS = [
    Region(0.05 + 0.175 * column, 0.08 + 0.27 * row, 0.2, 0.3)
    for row in range(3)
    for column in range(5)
]
_SCOUTING_MOVES = 4
_SETTLED_PX = 1.5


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
        for _ in range(_SCOUTING_MOVES):
            beliefs = self._beliefs()
            if not beliefs:
                return None
            # Move for whichever region might be the nearest, until one surely is.
            hopeful = min(beliefs, key=lambda index: beliefs[index].quantiles(0.2)[0])
            if self._settled(beliefs[hopeful]) or not (yield from self._move_for(hopeful, beliefs)):
                break
        beliefs = self._beliefs()
        return min(beliefs, key=lambda index: self._rank(index, beliefs[index]))

    def _beliefs(self) -> dict[int, Belief]:
        return {
            index: self.policy.believe(evidence)
            for index, evidence in enumerate(self.evidence)
            if not evidence.blank
        }

    def _settled(self, belief: Belief) -> bool:
        low, high = belief.quantiles(0.1, 0.9)
        enough = max(_SETTLED_PX / np.exp(belief.log_blur_per_step), self.evidence[0].resolution)
        return bool(high - low <= 2 * enough)

    def _rank(self, index: int, belief: Belief) -> tuple[bool, float]:
        """Nearest first, by where it surely is; last of all, what is too near to focus on."""
        evidence = self.evidence[index]
        surely = float(belief.quantiles(0.85)[0])
        near_stop = evidence.odometer.reading - evidence.odometer.room(NEAR)[1]
        return surely <= near_stop + evidence.resolution / 2, surely

    def _move_for(self, index: int, beliefs: dict[int, Belief]) -> Routine[bool]:
        evidence = self.evidence[index]
        distance = self.policy.choose(evidence, beliefs[index])
        if distance is None:
            return False
        moved = yield from self.pace.drive(evidence.odometer.steps_by(distance), evidence.span)
        for each in self.evidence:
            each.note(moved)
        yield from self._look()
        return True

    def _look(self) -> Routine[None]:
        seen = yield from self.pace.look()
        for evidence, cues in zip(self.evidence, self.measure(seen.pixels), strict=True):
            evidence.add(cues)
