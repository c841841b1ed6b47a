"""The moves open to each search, described so that one small network can price them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.special import expit

from autofocus.arrays import Array
from autofocus.control.belief import IN_FOCUS, Beliefs
from autofocus.control.evidence import Evidence
from autofocus.control.gaps import ROW_WIDTH

_SHARES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
OPTION_WIDTH = ROW_WIDTH + len(_SHARES) + 23
_LEAST_PROMISE = 0.1
_PROBE_NODES = 5
_WORTH_REVISITING = 0.4


@dataclass(frozen=True)
class Options:
    """One entry an option, search after search."""

    owner: Array
    distances: Array
    rows: Array
    """The option's gap, as `gaps` describes it, and then how the option lies to the belief."""


def list_options(searches: Sequence[Evidence], beliefs: Beliefs) -> Options:
    gaps = beliefs.gaps
    motors = np.array([_motor(evidence) for evidence in searches])
    here, unit, least, steady = motors[gaps.owner, :4, None].swapaxes(0, 1)
    distances = np.rint((beliefs.readings - here) / unit) * unit
    nodes = beliefs.node_at(here + distances, gaps.owner[:, None])
    logits = _between(beliefs.outputs[:, IN_FOCUS], nodes)
    clearances = np.abs((here + distances)[..., None] - gaps.seen[:, None])
    onto = clearances < (steady * unit / 2)[..., None]
    revisit, downhill = onto.any(axis=2), (onto & gaps.duller[:, None]).any(axis=2)
    in_focus = expit(logits)
    # A frame seen already is worth a second visit only if it may be the one to stay on.
    pointless = downhill | (revisit & (in_focus < _WORTH_REVISITING))
    possible = (np.abs(distances) >= least) & ~pointless
    in_focus *= possible
    # Costs are learnt only where searches go, so hopeless places are ruled out. Places beside
    # focus are not: a little blur is easier to read than none.
    most = np.maximum.reduceat(in_focus.max(axis=1), gaps.first)
    promising = in_focus > _LEAST_PROMISE * most[gaps.owner, None]
    possible &= maximum_filter1d(promising, 2 * _PROBE_NODES + 1, axis=1)
    possible[:, 1:] &= ~(possible[:, :-1] & (np.diff(distances) == 0))

    gap, node = chosen = np.nonzero(possible)
    owner, distance = gaps.owner[gap], distances[chosen]
    here, unit, _, _, direction = motors[owner].T
    span, px_per_step = beliefs.spans[owner], np.exp(beliefs.log_blur_per_step)[owner]
    past = (here + distance)[:, None] - beliefs.quantiles(_SHARES)[owner]
    wide, narrow, off = past[:, 0] - past[:, 4], past[:, 1] - past[:, 3], past[:, 2]
    side = 2 * (_between(beliefs.cumulative, nodes[chosen]) - owner) - 1
    lengths = [wide, narrow, off, distance, unit, *np.minimum(clearances[gap, node].T, span)]
    columns = [
        in_focus[chosen],
        logits[chosen].clip(-6, 6) / 3,
        most[owner],
        *beliefs.facts[owner, :3].T,
        *np.arcsinh(past.T * px_per_step) / 2,
        *(np.log(np.abs(length) * px_per_step + 0.15) / 1.5 for length in lengths),
        np.arcsinh(off / unit) / 2,
        np.arcsinh(2 * off / (wide + unit)),
        side,
        np.abs(side),
        3 * distance / span,
        3 * np.abs(distance) / span,
        3 * np.abs(past).mean(axis=1) / span,
        np.sign(distance) * direction,
        np.sign(distance) * np.tanh(off * px_per_step),
        revisit[chosen],
    ]
    return Options(owner, distance, np.hstack([gaps.rows[gap], np.array(columns, np.float32).T]))


def _motor(evidence: Evidence) -> tuple[float, ...]:
    odometer = evidence.odometer
    return (
        odometer.reading,
        evidence.resolution,
        evidence.least_move,
        odometer.min_step is not None,
        odometer.direction,
    )


def _between(at_nodes: Array, nodes: Array) -> Array:
    return np.asarray(np.interp(nodes, np.arange(at_nodes.size), at_nodes.ravel()))
