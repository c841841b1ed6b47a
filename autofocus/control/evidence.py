"""Every frame of one search, placed along the lens's travel."""

from dataclasses import dataclass, field
from functools import cached_property
from math import log

from autofocus.arrays import Array
from autofocus.control import cues as cue
from autofocus.control.memory import LensMemory
from autofocus.control.motor import FAR, NEAR, Odometer
from autofocus.control.routine import Moved

_GUESSED_TRAVEL_STEPS = 3000
_SAME_SHARPNESS = 0.04
_MISPLACED = 0.05
_ENOUGH_FIRM_FRAMES = 3
_SAME_PICTURE = 0.012
_MEASURABLY_SHARPER = log(1.15)


@dataclass(frozen=True, eq=False)
class Sample:
    cues: Array
    reading: float
    direction: int
    doubt: float

    @cached_property
    def sharpness(self) -> float:
        return float(self.cues[cue.SHARPNESS])


@dataclass
class Evidence:
    """`tolerance_px` is the blur that counts as in focus; by default, 90% of peak sharpness."""

    odometer: Odometer
    memory: LensMemory
    tolerance_px: float | None = None
    samples: list[Sample] = field(default_factory=list)
    """In the order seen, so the last is the current one."""
    start: Sample | None = None
    began_homed: bool = False
    textured: bool = False
    looks: int = 0
    reversals: int = 0
    idle_steps: float = 0.0
    """How far the motor has turned, to and fro, since the picture last changed."""
    touched: set[int] = field(default_factory=set)
    """The stops that this search has run into."""

    def add(self, cues: Array) -> None:
        """A frame from where the lens is now."""
        odometer = self.odometer
        self.insert(Sample(cues, odometer.reading, odometer.direction, odometer.doubt))

    def insert(self, new: Sample) -> None:
        odometer, cues = self.odometer, new.cues
        self.reversals += self.looks > 1 and new.direction != self.samples[-1].direction
        self.looks += 1
        if self.samples and None in (odometer.min_step, odometer.backlash):
            last = self.samples[-1]
            idle = bool(cue.difference(cues, last.cues) < _SAME_PICTURE)
            self.idle_steps = idle * (self.idle_steps + abs(new.reading - last.reading))
        # A frame that only repeats an earlier one would crowd out its neighbours.
        apart = self.resolution / 2
        self.samples = [
            sample
            for sample in self.samples
            if abs(sample.reading - new.reading) >= apart
            or abs(sample.sharpness - new.sharpness) > _SAME_SHARPNESS
        ]
        self.samples.append(new)
        if self.start is None:
            self.start, self.began_homed = new, odometer.homed
        self.textured = self.textured or cue.has_texture(cues)

    def placed(self) -> list[tuple[int, Sample]]:
        """The frames to lay along the travel, with their indices.

        A stop that cut a move short leaves the frames before it misplaced. They are set aside as
        soon as there are enough newer ones, and then only show how sharp the subject can be.
        """
        numbered = list(enumerate(self.samples))
        if self.samples[0].doubt == self.odometer.doubt:
            return numbered
        least_doubt = self.odometer.doubt - _MISPLACED * self.span
        firm = [(n, sample) for n, sample in numbered if sample.doubt >= least_doubt]
        return firm if len(firm) >= _ENOUGH_FIRM_FRAMES else numbered

    def teach(self, log_blur_per_step: float, backlash_steps: float) -> None:
        """Pass on to memory what a search that has reached focus made of the lens."""
        if len(self.samples) > 2:
            self.memory.learn(
                float(log_blur_per_step),
                float(self.samples[-1].cues[cue.BLUR]),
                float(backlash_steps) if self.reversals else None,
            )

    def note(self, moved: Moved) -> None:
        if moved.hit_stop:
            self.touched.add(FAR if moved.steps > 0 else NEAR)

    @property
    def repeats(self) -> int:
        """Frames that only showed an earlier one again."""
        return self.looks - len(self.samples)

    @property
    def blank(self) -> bool:
        """Fine texture can pass for noise, but noise does not come and go with focus."""
        return not self.textured and self.sharpness_range < log(3)

    @property
    def refuge(self) -> Sample:
        """Where to leave the lens on giving up: the start, or somewhere measurably sharper."""
        start, sharpest, current = self.start or self.samples[0], self.sharpest, self.samples[-1]
        best = sharpest.sharpness
        if self.blank or best - start.sharpness < _MEASURABLY_SHARPER:
            return start
        return current if best - current.sharpness < _SAME_SHARPNESS else sharpest

    @property
    def span(self) -> float:
        """The travel, or a guess at it that grows as the lens explores."""
        least, most = self.odometer.travel_range
        guess = max(_GUESSED_TRAVEL_STEPS, 1.5 * least, 10 * (self.odometer.min_step or 0))
        return max(min(guess, (least + most) / 2), 1.0)

    @property
    def resolution(self) -> float:
        """Moves are multiples of this."""
        return self.odometer.min_step or max(round(self.span / 150), 1)

    @property
    def least_move(self) -> float:
        """Moves that backlash or a dead band swallows are followed by longer ones."""
        least = self.resolution * (1 if self.odometer.min_step else 2)
        return max(least, min(self.idle_steps, self.span / 12))

    def reach(self, direction: int) -> float:
        """How far that way focus might lie."""
        least, most = self.odometer.room(direction)
        room = min(most, least + self.span)
        if direction in self.touched:
            return room
        # Until the stop is touched, backlash may hide more travel behind it.
        hidden = 0.1 if self.odometer.backlash is None else 0.02
        return room + hidden * self.span

    @property
    def bounds(self) -> tuple[float, float]:
        reading = self.odometer.reading
        return reading - self.reach(NEAR), reading + self.reach(FAR)

    @property
    def sharpest(self) -> Sample:
        return max(self.samples, key=lambda sample: sample.sharpness)

    @property
    def sharpness_range(self) -> float:
        """The log of the highest sharpness over the lowest."""
        values = [sample.sharpness for sample in self.samples]
        return max(values) - min(values)
