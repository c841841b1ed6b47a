"""The policy with one kind of evidence hidden.

A few training episodes are run so, which lets one network show what each kind is worth.
"""

from dataclasses import dataclass

from autofocus.arrays import Array
from autofocus.control import gaps
from autofocus.control.policy import Policy

ABLATIONS = ("magnitude", "sign", "fusion")


@dataclass(frozen=True)
class Ablated(Policy):
    hidden: str | None = None

    def masked(self, rows: Array) -> Array:
        width = gaps.SLOTS * gaps.SLOT_WIDTH
        slots = rows[:, :width].reshape(len(rows), gaps.SLOTS, gaps.SLOT_WIDTH)
        if self.hidden == "magnitude":
            slots[..., gaps.MAGNITUDE] = 0
        elif self.hidden == "sign":
            slots[..., gaps.SIGN] = 0
        elif self.hidden == "fusion":
            # Left with the current frame's own estimate, and where the lens has been.
            slots[:, :-2, : gaps.COMPARISON.stop] = slots[:, -1, gaps.COMPARISON] = 0
            slots[:, -2] = 0
        rows[:, :width] = slots.reshape(len(rows), width)
        return rows
