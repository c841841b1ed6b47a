"""Every frame of one search, placed along the lens's travel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from math import log

from autofocus.arrays import Array
from autofocus.control import cues as cue
from autofocus.control.memory import LensMemory
from autofocus.control.motor import FAR, NEAR, Odometer
from autofocus.control.routine import Moved, Seen

_LIVE_VIEW_PX = 640
CIRCLE_PX = _LIVE_VIEW_PX * 0.030 / 36
"""The usual circle of confusion, 30 um on a 36 mm frame, in Live View's pixels."""
LEAST_TOLERANCE_PX = 0.9 * CIRCLE_PX
"""It leaves a margin for the last frame's noise. A narrower frame can show no less."""
MOST_TOLERANCE_PX = 1.1

_GUESSED_TRAVEL_STEPS = 3000
_SAME_SHARPNESS = 0.04
_STEADY_PX = 0.7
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
    """`tolerance_px` is the blur that counts as in focus; by default, 90% of peak sharpness.

    Only a profiled or measured lens has one, so with it a frame's blur can be taken at its word.
    """

    odometer: Odometer
    memory: LensMemory
    tolerance_px: float | None = None
    shrunk_by: int = 1
    """Cues and tolerance are in pixels this many times the camera's. Memory is in the camera's."""
    samples: list[Sample] = field(default_factory=list)
    """In the order seen, so the last is the current one."""
    start: Sample | None = None
    anchored: bool = False
    """Whether the start is a frame that an earlier search found in focus."""
    textured: bool = False
    shaking: bool | None = None
    """`None` until frames have shown it."""
    looks: int = 0
    reversals: int = 0
    idle_steps: float = 0.0
    """How far the motor has turned, to and fro, since the picture last changed."""
    touched: set[int] = field(default_factory=set)
    """The stops that this search has run into."""

    def suit(self, seen: Seen) -> None:
        """Take the size of a pixel from this frame."""
        self.shrunk_by = seen.shrunk_by
        if self.tolerance_px:
            scaled_px = LEAST_TOLERANCE_PX * seen.pixels.shape[1] / _LIVE_VIEW_PX
            self.tolerance_px = max(self.tolerance_px, min(scaled_px, MOST_TOLERANCE_PX))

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
            self.start = new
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

    def reread(
        self, frames: Sequence[tuple[Sample, Array]], measure: Callable[[Array], Array]
    ) -> "Evidence":
        """The same frames as evidence of another subject, whose search starts from here."""
        samples = [
            replace(sample, cues=measure(pixels))
            for sample, pixels in frames
            if sample in self.samples
        ]
        touched, looks = set(self.touched), len(samples)
        return replace(
            self, samples=samples, start=samples[-1], anchored=True, touched=touched, looks=looks
        )

    def teach(self, log_blur_per_step: float, backlash_steps: float) -> None:
        """Pass on to memory what a search that has reached focus made of the lens."""
        if len(self.samples) > 2:
            self.memory.learn(
                float(log_blur_per_step) + log(self.shrunk_by),
                float(self.samples[-1].cues[cue.BLUR]),
                float(backlash_steps) if self.reversals else None,
            )

    def note(self, moved: Moved) -> None:
        if moved.hit_stop:
            self.touched.add(FAR if moved.steps > 0 else NEAR)

    def note_slide(self, slide_px: float, distance: float) -> None:
        """How far the picture slid during a move. A long one's breathing can pass for a slide."""
        if slide_px < _STEADY_PX:
            self.shaking = bool(self.shaking)
        elif abs(distance) < self.span / 6:
            self.shaking = True

    @property
    def blur_px_per_step(self) -> float:
        """As remembered; 0 if unknown."""
        return (self.memory.blur_px_per_step or 0) / self.shrunk_by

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
        if self.anchored or self.blank or best - start.sharpness < _MEASURABLY_SHARPER:
            return start
        return current if best - current.sharpness < _SAME_SHARPNESS else sharpest

    @property
    def span(self) -> float:
        """The travel, or a guess at it that grows as the lens explores."""
        least, most = self.odometer.travel_range
        if least == most > 0:
            return least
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
    def widest_gap(self) -> tuple[float, float]:
        """The longest stretch of the travel with no frame in it."""
        odometer = self.odometer
        ends = (odometer.reading + way * odometer.room(way)[0] for way in (NEAR, FAR))
        readings = sorted([*ends, *(sample.reading for sample in self.samples)])
        return max(pairwise(readings), key=lambda gap: gap[1] - gap[0])

    @property
    def same_place(self) -> float:
        """Frames closer than this show no slope."""
        return max(self.resolution / 2, self.span / 200)

    def neighbours(self, centre: Sample) -> dict[int, Sample]:
        """The closest frame on each side."""
        offsets = {sample: sample.reading - centre.reading for _, sample in self.placed()}
        return {
            FAR if offsets[sample] > 0 else NEAR: sample
            for sample in sorted(offsets, key=lambda sample: -abs(offsets[sample]))
            if abs(offsets[sample]) >= self.same_place
        }

    @property
    def sharpest(self) -> Sample:
        return max(self.samples, key=lambda sample: sample.sharpness)

    @property
    def sharpness_range(self) -> float:
        """The log of the highest sharpness over the lowest."""
        values = [sample.sharpness for sample in self.samples]
        return max(values) - min(values)
