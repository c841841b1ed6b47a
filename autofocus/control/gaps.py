"""The policy's inputs: one row for each gap between the positions seen so far.

A row describes the two frames on each side of its gap, the sharpest frame, the current one, and
what is known of the motor. Frames of one subject share the scene's spectrum, so each is given as
a difference from the sharpest, which leaves only the lens. Many searches are done in one batch.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import exp, expm1, log

import numpy as np

from autofocus.arrays import Array
from autofocus.control import cues as cue
from autofocus.control.evidence import Evidence
from autofocus.control.motor import FAR, NEAR
from autofocus.control.trends import Expected, blur_trend, sharpness_trend

FILTER_COUNT = 4
SLOTS = 6
"""Two frames nearer, two farther, the sharpest and the current."""


def _columns(*widths: int) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))]


MAGNITUDE, SIGN, COMPARISON, _ARRIVAL, _OFFSET = _columns(FILTER_COUNT + 3, 1, 12, 3, 3)
SLOT_WIDTH = _OFFSET.stop
FRAMES, SHARPNESS_TREND, BLUR_TREND, _PLACE, _SITUATION = _columns(
    SLOTS * SLOT_WIDTH, 13, 10, 7, 25
)
ROW_WIDTH = _SITUATION.stop

_CELL_SHARES = cue.cell_shares()
_BANDS = np.repeat(np.eye(6, dtype=np.float32), [3, 2, 2, 2, 2, 3], axis=0)
_BANDS /= _BANDS.sum(axis=0)


@dataclass(frozen=True)
class Gaps:
    rows: Array
    edges: Array
    """Each gap's near and far end, as odometer readings."""
    seen: Array
    """The same, but infinite at an end where there is no frame."""
    duller: Array
    """Whether the frame at each end is duller than the current one."""
    guesses: Array
    """Where focus would be if it were in the gap, from 0 to 1 across it."""
    owner: Array
    """Which search each gap belongs to."""
    first: Array
    """Each search's first gap."""
    beside: Array
    """Each search's lens is between this gap and the next."""


def describe(searches: Sequence[Evidence], filters: Array) -> Gaps:
    """`filters` are AMA filters on the rings, over a last row of offsets."""
    slots, edges, owner, first, beside = _lay_out(searches)
    samples = [sample for evidence in searches for sample in evidence.samples]
    cues = np.array([sample.cues for sample in samples])
    sharpest = cues[slots[first, 4]]
    sample_owner = np.repeat(np.arange(len(searches)), [len(each.samples) for each in searches])
    frames = np.zeros((len(samples) + 1, SLOT_WIDTH), np.float32)
    _describe_frames(frames[:-1], cues, sharpest[sample_owner], filters)
    frames[:-1, _ARRIVAL] = [row for evidence in searches for row in _arrivals(evidence)]

    scales = np.array([_scales(evidence) for evidence in searches])[owner]
    span, reading, resolution, *rooms = scales.T
    middles, widths = edges.mean(axis=1), edges[:, 1] - edges[:, 0] + span / 500
    present = slots >= 0
    offsets = np.array([sample.reading for sample in samples])[slots] - middles[:, None]
    in_gaps = np.where(present, offsets / widths[:, None], 0).astype(np.float32)
    in_spans = in_gaps * (widths / span).astype(np.float32)[:, None]
    clearance = np.abs(np.abs(in_spans) - (widths / span / 2).astype(np.float32)[:, None])
    described = frames[slots]
    described[..., _OFFSET] = np.dstack(
        [2 * in_spans, np.arcsinh(in_gaps), present * (np.log(clearance + 0.01) / 2 + 1)]
    )
    rooms_there = np.transpose(rooms) - np.outer(middles - reading, [NEAR, NEAR, FAR, FAR])
    log_sharpness = cues[slots[:, :4], cue.SHARPNESS] - sharpest[owner, cue.SHARPNESS, None]
    apart = cue.difference(cues[slots[:, :3]], cues[slots[:, 1:4]])
    likeness = (present[:, :3] & present[:, 1:4]) * np.log1p(0.3 / (apart + 0.005)) / 2
    blurs_px = np.expm1(cues[slots[:, :4], cue.BLUR])

    rows = np.empty((len(slots), ROW_WIDTH), np.float32)
    rows[:, FRAMES] = described.reshape(len(slots), -1)
    rows[:, SHARPNESS_TREND] = np.hstack(
        [sharpness_trend(in_gaps, log_sharpness, present), likeness]
    )
    per_step = Expected(*np.array([_expected(evidence) for evidence in searches])[owner].T)
    expected = per_step._replace(
        slope_px=per_step.slope_px * np.exp(per_step.bend * (middles - reading)) * widths,
        bend=per_step.bend * widths,
    )
    rows[:, BLUR_TREND], guesses = blur_trend(in_gaps[:, :4], blurs_px, present[:, :4], expected)
    rows[:, _PLACE] = np.column_stack(
        [
            np.log(widths / span) + 2,
            np.log(np.minimum(widths / resolution, 20)) - 2,
            np.minimum(widths / span, 1) * 3 - 1,
            np.clip(2 * rooms_there / span[:, None], -1, 3) - 1,
        ]
    )
    situations = np.hstack([[_knowledge(evidence) for evidence in searches], _contrast(sharpest)])
    rows[:, _SITUATION] = situations[owner]
    seen = np.where(present[:, 1:3], edges, np.inf)
    duller = cues[slots[:, 1:3], cue.SHARPNESS] < cues[slots[:, 5:], cue.SHARPNESS]
    return Gaps(rows, edges, seen, duller, guesses, owner, first, beside)


def spectrum_shape(cues: Array) -> Array:
    """What the AMA filters see: the log spectrum, whatever the contrast."""
    rings = cues[..., cue.RINGS]
    return np.asarray(rings - rings[..., :4].mean(axis=-1, keepdims=True))


def _lay_out(searches: Sequence[Evidence]) -> list[Array]:
    """Each gap's slots, as indices among all the samples (-1 for none); then the rest of `Gaps`."""
    slots: list[list[int]] = []
    edges: list[tuple[float, float]] = []
    owner, first, beside, base = [], [], [], 0
    for index, evidence in enumerate(searches):
        samples = evidence.samples
        placed = sorted((sample.reading, base + n) for n, sample in evidence.placed())
        readings, order = zip(*placed, strict=True)
        sharpest, current = base + samples.index(evidence.sharpest), base + len(samples) - 1
        low, high = evidence.bounds
        first.append(len(slots))
        beside.append(len(slots) + order.index(current))
        padded = [-1, -1, *order, -1, -1]
        slots += [[*padded[gap : gap + 4], sharpest, current] for gap in range(len(order) + 1)]
        edges += pairwise([min(low, readings[0]), *readings, max(high, readings[-1])])
        owner += [index] * (len(order) + 1)
        base += len(samples)
    return [np.array(each) for each in (slots, edges, owner, first, beside)]


def _describe_frames(frames: Array, cues: Array, sharpest: Array, filters: Array) -> None:
    change = cues - sharpest
    cells, best_cells = (
        np.exp(each[:, cue.CELLS] - sharpest[:, cue.SHARPNESS, None]) for each in (cues, sharpest)
    )
    densities = cues[:, cue.CELLS] - np.log(_CELL_SHARES)
    frames[:, MAGNITUDE] = np.column_stack(
        [
            spectrum_shape(cues) @ filters[:-1] + filters[-1],
            1.5 * (cues[:, cue.BLUR] - 1.5),
            4 * (cues[:, cue.UNEVENNESS] - 0.25),
            2 * np.sqrt(np.abs(cues[:, cue.SHARPNESS] - densities @ _CELL_SHARES)) - 1,
        ]
    )
    frames[:, SIGN] = cues[:, cue.LPMR, None] / 2
    frames[:, COMPARISON] = np.column_stack(
        [
            np.arcsinh(4 * change[:, cue.RINGS] @ _BANDS) / 2,
            change[:, cue.SHARPNESS],
            np.arcsinh(20 * change[:, cue.SHARPNESS]) / 2,
            np.tanh(4 * change[:, cue.LEVEL]),
            # A cell that is sharper here than in the sharpest frame betrays a second surface.
            4 * np.sqrt(np.maximum(cells - best_cells, 0).sum(axis=1)),
            np.arcsinh(3 * change[:, cue.CELLS].max(axis=1)),
            6 * np.clip(4 * change[:, cue.CELLS] - 0.2, 0, 1) @ _CELL_SHARES,
        ]
    )


def _arrivals(evidence: Evidence) -> list[tuple[float, float, float]]:
    """For each frame: that it is there, and how far backlash and stops may have misplaced it."""
    odometer, span = evidence.odometer, evidence.span
    unsure = odometer.backlash is None
    # Before the first move, the gear may be anywhere in its play.
    play = (odometer.backlash or 0) / 2
    doubts = [
        odometer.doubt - each.doubt + play * (not each.direction) for each in evidence.samples
    ]
    return [
        (1, sample.direction * unsure, 3 * min(doubt / span, 1) ** 0.5)
        for sample, doubt in zip(evidence.samples, doubts, strict=True)
    ]


def _scales(evidence: Evidence) -> tuple[float, ...]:
    odometer = evidence.odometer
    rooms = *odometer.near_room, *odometer.far_room
    return evidence.span, odometer.reading, evidence.resolution, *rooms


def _expected(evidence: Evidence) -> Expected[float]:
    """For a gap one step wide, where the lens is."""
    odometer, memory, span = evidence.odometer, evidence.memory, evidence.span
    off_centre = min(sum(odometer.near_room) / 2 / span, 1) - 0.5
    trusted = evidence.tolerance_px is not None
    return Expected(
        slope_px=evidence.blur_px_per_step * exp(memory.log_gain_ratio * off_centre),
        slope_error=(0.03 if odometer.homed and trusted else 0.12) if memory.measured else 0.35,
        bend=memory.log_gain_ratio / span,
        blur_error=(0.02 if memory.measured else 0.05) if trusted else 0.18,
        floor_px=expm1(memory.sharpest_blur) if memory.runs else 0.8 if trusted else 1.6,
    )


def _knowledge(evidence: Evidence) -> tuple[float, ...]:
    odometer, memory, span = evidence.odometer, evidence.memory, evidence.span
    unsure_backlash, (low, high) = odometer.backlash is None, evidence.widest_gap
    range_px = evidence.blur_px_per_step * span
    return (
        (log(evidence.resolution / span) + 4) / 1.5,
        odometer.min_step is None,
        odometer.travel is None,
        min((odometer.near_room[1] - odometer.near_room[0]) / span, 1),
        unsure_backlash,
        min(20 * (odometer.backlash or 0) / span, 3),
        unsure_backlash * memory.reversing_runs / (memory.reversing_runs + 1),
        unsure_backlash * min(30 * memory.backlash_steps / span, 4),
        memory.trust,
        min(max(log(range_px) - 3, -4), 4) if range_px else 0,
        memory.runs / (memory.runs + 1),
        (memory.runs > 0) * 2 * (memory.sharpest_blur - 0.9),
        evidence.tolerance_px is not None,
        2 * log(evidence.tolerance_px / 0.6) if evidence.tolerance_px else 0,
        log(evidence.looks) - 1,
        min(evidence.repeats, 3),
        min(20 * evidence.idle_steps / span, 3),
        NEAR in evidence.touched,
        FAR in evidence.touched,
        3 * (high - low) / span - 1.5,
        log(evidence.sharpness_range + 0.1),
    )


def _contrast(cues: Array) -> Array:
    """Size, and contrast in grey levels: together they tell how much of a cue is noise."""
    level = cues[:, cue.LEVEL]
    return np.column_stack(
        [
            2 * (np.minimum(cues[:, cue.SIZE], 5.4) - 4.8),
            (cues[:, cue.SHARPNESS] + 2 * level - 3.5) / 1.5,
            (cues[:, cue.RINGS.start + 2] + 2 * level - 9) / 2,
            level - 4.5,
        ]
    )
