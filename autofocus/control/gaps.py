"""The policy's inputs: one row for each gap between the positions seen so far.

A row describes the two frames on each side of its gap, the sharpest frame, the current one, and
what is known of the motor. Frames of one subject share the scene's spectrum, so each is given as
a difference from the sharpest, which leaves only the lens.
"""

from math import log

import numpy as np

from autofocus.arrays import Array
from autofocus.control import cues as cue
from autofocus.control.evidence import Evidence
from autofocus.control.motor import FAR, NEAR

FILTER_COUNT = 6
SLOTS = 6

# Columns of one frame's description, for those who mask them to see what each is worth.
MAGNITUDE = slice(0, FILTER_COUNT + 3)
SIGN = slice(MAGNITUDE.stop, MAGNITUDE.stop + 1)
COMPARISON = slice(SIGN.stop, SIGN.stop + cue.RING_COUNT + 5)
_ARRIVAL = slice(COMPARISON.stop, COMPARISON.stop + 4)
_FRAME_WIDTH = _ARRIVAL.stop
SLOT_WIDTH = _FRAME_WIDTH + 3
ROW_WIDTH = SLOTS * SLOT_WIDTH + 7 + 22


def gap_rows(evidence: Evidence, filters: Array) -> tuple[Array, Array]:
    """The rows, and the readings at the gaps' edges. `filters` are AMA filters on the rings."""
    samples = evidence.samples
    readings = np.array([sample.reading for sample in samples])
    cues = np.array([sample.cues for sample in samples])
    order = readings.argsort(kind="stable")
    count, span = len(samples), evidence.span
    sharpest = int(cues[:, cue.SHARPNESS].argmax())
    low, high = evidence.bounds
    edges = np.concatenate(
        [[min(low, readings.min())], readings[order], [max(high, readings.max())]]
    )
    middles, widths = (edges[1:] + edges[:-1]) / 2, edges[1:] - edges[:-1] + span / 500

    slots = np.empty((count + 1, SLOTS), int)
    padded = np.concatenate([[count, count], order, [count, count]])
    slots[:, :4] = padded[np.arange(count + 1)[:, None] + np.arange(4)]
    slots[:, 4:] = sharpest, count - 1
    offsets = np.append(readings, 0)[slots] - middles[:, None]
    described = np.empty((count + 1, SLOTS, SLOT_WIDTH), np.float32)
    described[..., :_FRAME_WIDTH] = _frames(evidence, cues, sharpest, filters)[slots]
    described[..., -3] = 2 * offsets / span
    described[..., -2] = np.arcsinh(offsets / widths[:, None])
    described[..., -1] = np.log(np.abs(np.abs(offsets) - widths[:, None] / 2) / span + 0.01) / 2 + 1
    described[slots == count] = 0

    odometer = evidence.odometer
    from_here = (middles - odometer.reading) / span
    places = [
        np.log(widths / span) + 2,
        np.log(np.minimum(widths / evidence.resolution, 20)) - 2,
        *(
            np.clip(2 * (room / span - direction * from_here), -1, 3) - 1
            for direction in (NEAR, FAR)
            for room in odometer.room(direction)
        ),
        np.minimum(widths / span, 1) * 3 - 1,
    ]
    rows = np.empty((count + 1, ROW_WIDTH), np.float32)
    rows[:, : SLOTS * SLOT_WIDTH] = described.reshape(count + 1, -1)
    rows[:, SLOTS * SLOT_WIDTH : -22] = np.transpose(places)
    rows[:, -22:] = _situation(evidence, cues[sharpest])
    return rows, edges


def spectrum_shape(cues: Array) -> Array:
    """What the AMA filters see: the log spectrum, whatever the contrast."""
    rings = cues[..., cue.RINGS]
    return np.asarray(rings - rings[..., :4].mean(axis=-1, keepdims=True))


def _frames(evidence: Evidence, cues: Array, sharpest: int, filters: Array) -> Array:
    """One row a frame, then a row of zeros for an empty slot."""
    odometer, span = evidence.odometer, evidence.span
    change = cues - cues[sharpest]
    cells = np.exp(cues[:, cue.CELLS] - cues[sharpest, cue.SHARPNESS])
    frames = np.zeros((len(cues) + 1, _FRAME_WIDTH), np.float32)
    magnitude, comparison = frames[:-1, MAGNITUDE], frames[:-1, COMPARISON]
    magnitude[:, :-3] = spectrum_shape(cues) @ filters[:-1] + filters[-1]
    magnitude[:, -3] = 1.5 * (cues[:, cue.BLUR] - 1.5)
    magnitude[:, -2:] = (cues[:, cue.FINENESS] + (1.7, -0.25)) * (1.5, 4)
    frames[:-1, SIGN] = cues[:, cue.LPMR, None] / 2
    comparison[:, :-5] = np.arcsinh(4 * change[:, cue.RINGS]) / 2
    comparison[:, -5] = change[:, cue.SHARPNESS]
    comparison[:, -4] = np.arcsinh(20 * change[:, cue.SHARPNESS]) / 2
    comparison[:, -3] = np.tanh(4 * change[:, cue.LEVEL])
    # A cell that is sharper here than in the sharpest frame betrays a second surface.
    comparison[:, -2] = 4 * np.sqrt(np.maximum(cells - cells[sharpest], 0).sum(axis=1))
    comparison[:, -1] = np.arcsinh(3 * change[:, cue.CELLS].max(axis=1))
    frames[:-1, _ARRIVAL] = [
        (
            1,
            sample.direction * (odometer.backlash is None),
            3 * min((odometer.doubt - sample.doubt) / span, 1) ** 0.5,
            sample is evidence.samples[-1],
        )
        for sample in evidence.samples
    ]
    return frames


def _situation(evidence: Evidence, sharpest: Array) -> list[float]:
    odometer, memory, span = evidence.odometer, evidence.memory, evidence.span
    unsure_backlash = odometer.backlash is None
    level = 2 * sharpest[cue.LEVEL]
    return [
        (log(evidence.resolution / span) + 4) / 1.5,
        odometer.min_step is None,
        odometer.travel is None,
        min((odometer.near_room[1] - odometer.near_room[0]) / span, 1),
        unsure_backlash,
        min(20 * (odometer.backlash or 0) / span, 3),
        unsure_backlash * memory.reversing_runs / (memory.reversing_runs + 1),
        unsure_backlash * min(30 * memory.backlash_steps / span, 4),
        memory.trust,
        (memory.trust > 0) * min(max(memory.log_blur_per_step + log(span) - 3, -4), 4),
        memory.runs / (memory.runs + 1),
        (memory.runs > 0) * 2 * (memory.sharpest_blur - 0.7),
        evidence.tolerance_px is not None,
        2 * log(evidence.tolerance_px / 0.6) if evidence.tolerance_px else 0,
        log(evidence.looks) - 1,
        min(evidence.looks - len(evidence.samples), 3),
        NEAR in evidence.touched,
        FAR in evidence.touched,
        2 * (min(sharpest[cue.SIZE], 5.4) - 4.8),
        # Contrast in grey levels, which tells how much of each ring is noise.
        (sharpest[cue.SHARPNESS] + level - 3.5) / 1.5,
        (sharpest[cue.RINGS][2] + level - 9) / 2,
        sharpest[cue.LEVEL] - 4.5,
    ]
