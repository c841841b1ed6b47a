"""The single-shot search: look, fold the frame into the belief, and move or stop."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import copysign, exp, expm1, log

from autofocus.arrays import Array
from autofocus.control import climb, stopping
from autofocus.control import cues as cue
from autofocus.control.belief import Beliefs
from autofocus.control.evidence import Evidence, Sample
from autofocus.control.motor import FAR, NEAR
from autofocus.control.pace import Pace
from autofocus.control.policy import Policy
from autofocus.control.routine import Interrupted, Routine
from autofocus.control.shake import slide_px, thumbnail

MOST_MOVES = 24
_UNCHANGED = log(1.06)
_OUT_OF_FOCUS = log(1 + 2.5)
_LONG_TRAVEL_STEPS = 15_000


@dataclass(frozen=True)
class Decision:
    """One frame of a search. Positions are steps from the near stop, if that is known."""

    position: float
    sharpness: float
    blur_px: float
    lpmr: float
    in_focus_probability: float
    belief_positions: list[float]
    belief: list[float]
    """The probability that focus lies about each of `belief_positions`."""
    steps: int
    """The move that followed; 0 for none."""


@dataclass
class Search:
    """One attempt to focus on one subject. `measure` turns a frame into that subject's cues."""

    policy: Policy
    evidence: Evidence
    measure: Callable[[Array], Array]
    pace: Pace = field(default_factory=Pace)
    frames: list[tuple[Sample, Array]] = field(default_factory=list)
    climbing: bool = False
    """Whether a contrast search has taken over from the policy."""
    known_sharp: bool = False
    """Whether the last frame came with word that it is in focus."""
    _returning: bool = False
    _thumbnail: Array | None = None
    _trail: list[tuple[Sample, Beliefs, int]] = field(default_factory=list)

    def run(self, afresh: bool = False) -> Routine[str | None]:
        """Returns `None` once frames confirm focus, and otherwise the reason for giving up.

        `afresh` is for when the lens has moved since the last frame.
        """
        try:
            if afresh or not self.evidence.samples:
                yield from self._look()
            reason = yield from self._close_in()
        except Interrupted as interruption:
            reason = interruption.reason
        if reason:
            yield from self.retreat()
        return reason

    def include(self, other: "Search") -> None:
        """Take in the decisions of a search that carried on from this one."""
        self._trail += other._trail

    def retreat(self) -> Routine[None]:
        """Leave the lens where it started, or somewhere measurably sharper."""
        evidence = self.evidence
        if evidence.samples:
            steps = evidence.odometer.steps_by(evidence.refuge.reading - evidence.odometer.reading)
            if steps:
                yield from self._drive(steps)

    def teach(self) -> None:
        """Pass on to memory what this search, having reached focus, made of the lens."""
        beliefs = self._trail[-1][1]
        self.evidence.teach(beliefs.log_blur_per_step[0], beliefs.backlash_steps[0])

    @property
    def has_moved(self) -> bool:
        return any(steps for _, _, steps in self._trail)

    @property
    def log_blur_per_step(self) -> float:
        """As the last frame left it, in the camera's pixels."""
        return float(self._trail[-1][1].log_blur_per_step[0]) + log(self.evidence.shrunk_by)

    @property
    def decisions(self) -> list[Decision]:
        odometer = self.evidence.odometer
        origin = odometer.reading - odometer.position
        decisions = []
        for sample, beliefs, steps in self._trail:
            readings, probabilities = beliefs.posterior(0)
            decisions.append(
                Decision(
                    position=sample.reading - origin,
                    sharpness=exp(sample.sharpness),
                    blur_px=expm1(sample.cues[cue.BLUR]) * self.evidence.shrunk_by,
                    lpmr=float(sample.cues[cue.LPMR]),
                    in_focus_probability=float(beliefs.in_focus[0]),
                    belief_positions=(readings - origin).round(1).tolist(),
                    belief=probabilities.astype(float).round(4).tolist(),
                    steps=steps,
                )
            )
        return decisions

    def _close_in(self) -> Routine[str | None]:
        evidence = self.evidence
        while True:
            beliefs = self.policy.believe([evidence])
            wish = self._next_step(beliefs)
            if isinstance(wish, str | None):
                steps, reason = 0, wish
            else:
                reason = self._obstacle(wish)
                steps = 0 if reason else self._command(wish)
            self._trail.append((evidence.samples[-1], beliefs, steps))
            if not steps:
                enough = reason == "timeout" and stopping.good_enough(evidence, beliefs)
                return None if enough else reason
            yield from self._drive(steps)
            yield from self._look()

    def _next_step(self, beliefs: Beliefs) -> float | str | None:
        """A distance to move, a reason to give up, or `None` for focused."""
        evidence = self.evidence
        if self.known_sharp:
            return None
        if evidence.blank:
            return stopping.unseen(evidence) or "low_contrast"
        # A return to the sharpest frame ends the search, or the policy might leave it again.
        returned, self._returning = self._returning, False
        if returned and stopping.shortfall(evidence) is None:
            return None
        distance = None if self.climbing else self.policy.choose([evidence], beliefs).distance(0)
        if self._unmoved() and (distance is None or evidence.looks > 3):
            return self._try_the_drive()
        self.climbing = self.climbing or climb.takes_over(evidence, distance is None)
        if self.climbing:
            return self._climb(beliefs)
        return self._before_stopping(beliefs) if distance is None else distance

    def _climb(self, beliefs: Beliefs) -> float | str | None:
        evidence = self.evidence
        if (reading := climb.next_reading(evidence)) is not None:
            return reading - evidence.odometer.reading
        at_an_end = len(evidence.neighbours(evidence.samples[-1])) < 2
        return self._try_the_stop() if at_an_end and beliefs.beyond[0] > 0.5 else None

    def _before_stopping(self, beliefs: Beliefs) -> float | str | None:
        evidence = self.evidence
        if beliefs.beyond[0] > 0.5:
            return self._try_the_stop()
        if evidence.looks < MOST_MOVES - 4:
            if (reading := stopping.elsewhere(evidence)) is not None:
                return reading - evidence.odometer.reading
            if (distance := stopping.shortfall(evidence)) is not None:
                self._returning = True
                return distance
        return None if beliefs.in_focus[0] > 0.5 else "not_confirmed"

    def _obstacle(self, distance: float) -> str | None:
        """Why there is no more room for this move, if there is none."""
        evidence = self.evidence
        if len(self._trail) >= MOST_MOVES:
            return "low_contrast" if evidence.sharpness_range < log(1.5) else "not_confirmed"
        way_back = abs(evidence.odometer.reading + distance - evidence.refuge.reading)
        return None if self.pace.allows(abs(distance) + way_back) else "timeout"

    def _command(self, distance: float) -> int:
        least = copysign(self.evidence.resolution, distance)
        return self.evidence.odometer.steps_by(max(distance, least, key=abs))

    def _unmoved(self) -> bool:
        """Whether moves have left a blurred picture as it was. A flat curve is no peak."""
        evidence = self.evidence
        blurs = [float(sample.cues[cue.BLUR]) for sample in evidence.samples]
        alike = evidence.sharpness_range < _UNCHANGED and max(blurs) - min(blurs) < 4 * _UNCHANGED
        return evidence.looks > 1 and alike and blurs[-1] > _OUT_OF_FOCUS

    def _try_the_drive(self) -> float | str:
        """Make a move so long that the picture must change, unless that has been tried."""
        evidence = self.evidence
        readings = [sample.reading for sample in evidence.samples]
        needed = 0.7 * (evidence.odometer.travel or _LONG_TRAVEL_STEPS)
        if max(readings) - min(readings) >= needed or len(evidence.touched) == 2:
            return "drive_fault"
        direction = max((NEAR, FAR), key=evidence.reach)
        return direction * evidence.reach(direction)

    def _try_the_stop(self) -> float | str:
        """Only a stop that was really touched proves that the lens can go no farther."""
        evidence = self.evidence
        direction = min((NEAR, FAR), key=evidence.reach)
        if direction in evidence.touched:
            return "out_of_range"
        return direction * (evidence.reach(direction) + evidence.span / 10)

    def _look(self) -> Routine[None]:
        seen, evidence = (yield from self.pace.look()), self.evidence
        evidence.suit(seen)
        evidence.add(self.measure(seen.pixels))
        self.known_sharp = seen.known_sharp
        if evidence.tolerance_px:
            before, self._thumbnail = self._thumbnail, thumbnail(seen.pixels)
            if before is not None:
                distance = evidence.odometer.reading - self.frames[-1][0].reading
                evidence.note_slide(slide_px(before, self._thumbnail), distance)
        self.frames.append((evidence.samples[-1], seen.pixels))

    def _drive(self, steps: int) -> Routine[None]:
        self.evidence.note((yield from self.pace.drive(steps, self.evidence.span)))
