"""Dead reckoning for a lens that takes relative moves and never says where it is."""

from dataclasses import InitVar, dataclass, fields
from math import inf
from numbers import Real

from autofocus.control.routine import Moved
from autofocus.errors import BadInput

NEAR, FAR = -1, 1
MAX_STEPS = 10_000_000
# Travel counts as known once the stops have bracketed it this tightly.
_TRAVEL_TOLERANCE = 0.04


@dataclass(frozen=True, slots=True)
class Motor:
    """What is known of a focus motor, in steps. `None` means unknown."""

    travel: int | None = None
    """From stop to stop, backlash excluded."""
    position: int | None = None
    """From the near stop."""
    min_step: int | None = None
    backlash: int | None = None
    """Steps lost when the motor reverses."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            least = 1 if field.name in ("travel", "min_step") else 0
            most = MAX_STEPS if field.name == "travel" else self.travel or MAX_STEPS
            if value is not None and not (
                isinstance(value, Real) and least <= float(value) <= most
            ):
                raise BadInput(
                    f"The motor's {field.name} must be from {least} to {most} steps, "
                    f"not {value!r}. Leave it out to have it found."
                )


@dataclass
class Odometer:
    """Tracks the lens, and brackets how far away each stop may be.

    `reading` has an arbitrary origin and never jumps, so frames can be placed against it.
    """

    known: InitVar[Motor | None] = None
    reading: float = 0.0
    doubt: float = 0.0
    """Total error that the reading may have gathered. Stops add to it: they cut moves short."""
    direction: int = 0
    """Of the last move; 0 while unknown."""
    play: float = 0.5
    """Where the gear sits in its backlash: 0 pushing nearer, 1 pushing farther."""
    min_step: int | None = None
    backlash: int | None = None
    travel_range: tuple[float, float] = (0.0, inf)
    near_room: tuple[float, float] = (0.0, inf)
    far_room: tuple[float, float] = (0.0, inf)

    def __post_init__(self, known: Motor | None) -> None:
        if known:
            self.learn(known)

    @property
    def travel(self) -> int | None:
        least, most = self.travel_range
        return round((least + most) / 2) if 0 < most <= least * (1 + _TRAVEL_TOLERANCE) else None

    @property
    def homed(self) -> bool:
        least, most = self.near_room
        return most - least <= _TRAVEL_TOLERANCE * self.travel_range[0]

    @property
    def position(self) -> float:
        """From the near stop if `homed`; otherwise the reading."""
        return sum(self.near_room) / 2 if self.homed else self.reading

    @property
    def motor(self) -> Motor:
        position = min(round(self.position), self.travel or MAX_STEPS) if self.homed else None
        return Motor(self.travel, position, self.min_step, self.backlash)

    def room(self, direction: int) -> tuple[float, float]:
        """The least and the most that the lens can go that way."""
        return self.far_room if direction == FAR else self.near_room

    def slack(self, direction: int) -> float:
        """Steps that a move that way loses before the lens follows."""
        return (self.backlash or 0) * (1 - self.play if direction == FAR else self.play)

    def steps_by(self, distance: float) -> int:
        """The command that moves the lens this far, or 0 if no command comes closer than none."""
        smallest = self.min_step or 1
        if abs(distance) < smallest / 2:
            return 0
        direction = FAR if distance > 0 else NEAR
        return direction * max(round(abs(distance) + self.slack(direction)), smallest)

    def steps_to(self, position: float) -> int:
        return self.steps_by(position - self.position)

    def learn(self, motor: Motor) -> None:
        """Adopt whatever `motor` knows, and keep the rest."""
        self.min_step = int(motor.min_step) if motor.min_step else self.min_step
        self.backlash = self.backlash if motor.backlash is None else int(motor.backlash)
        if motor.travel is not None:
            self.travel_range = (float(motor.travel), float(motor.travel))
        if motor.position is not None:
            self.near_room, self.far_room = (float(motor.position),) * 2, (0.0, inf)
        self._tighten(NEAR if motor.position is not None or self.homed else FAR)

    def forget_position(self) -> None:
        self.near_room = self.far_room = (0.0, self.travel_range[1])
        self.direction, self.play = 0, 0.5

    def record(self, moved: Moved) -> None:
        if moved.too_small:
            self.min_step = min(
                max(self.min_step or 0, 2 * abs(moved.steps)), self.travel or MAX_STEPS
            )
            return
        self.direction = direction = FAR if moved.steps > 0 else NEAR
        distance = max(abs(moved.steps) - self.slack(direction), 0.0)
        if self.backlash:
            self.play = min(max(self.play + moved.steps / self.backlash, 0.0), 1.0)
        least, most = self.room(direction)
        if moved.hit_stop:
            # A stop that comes far too early means that someone has turned the ring.
            expected = least <= distance + 0.1 * self.travel_range[0]
            went = (min(least, distance) if expected else 0.0, min(most, distance))
            ahead = (0.0, 0.0)
        else:
            went = (distance, distance)
            ahead = (max(least - distance, 0.0), max(most - distance, 0.0))
            # So does one that fails to come.
            if distance > most + 0.12 * self.travel_range[0]:
                ahead = (0.0, self.travel_range[1])
                self.near_room = self.far_room = ahead
        self.reading += direction * sum(went) / 2
        self.doubt += (went[1] - went[0]) / 2
        least, most = self.room(-direction)
        behind = (least + went[0], most + went[1])
        self.near_room, self.far_room = (behind, ahead) if direction == FAR else (ahead, behind)
        self._tighten(direction)

    def _tighten(self, trusted: int) -> None:
        """Make the two rooms add up to the travel, believing the `trusted` side if they cannot."""
        kept, other = self.room(trusted), self.room(-trusted)
        if self.travel is None:
            least = max(self.travel_range[0], kept[0] + other[0])
            self.travel_range = (least, max(least, min(self.travel_range[1], kept[1] + other[1])))
        other = _remainder(self.travel_range, kept, other)
        kept = _remainder(self.travel_range, other, kept)
        self.near_room, self.far_room = (other, kept) if trusted == FAR else (kept, other)


def _remainder(
    whole: tuple[float, float], part: tuple[float, float], believed: tuple[float, float]
) -> tuple[float, float]:
    """`believed`, moved or narrowed into what `part` leaves of `whole`."""
    least, most = max(whole[0] - part[1], 0.0), max(whole[1] - part[0], 0.0)
    return min(max(believed[0], least), most), min(max(believed[1], least), most)
