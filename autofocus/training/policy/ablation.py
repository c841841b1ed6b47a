"""Hiding one kind of evidence from the policy.

A few training decisions are made so, which lets one network show what each kind is worth.
"""

from dataclasses import replace

import numpy as np

from autofocus.arrays import Array
from autofocus.control import gaps
from autofocus.control.policy import Policy
from autofocus.estimation.network import Network

ABLATIONS = ("magnitude", "sign", "fusion")


def mask(hidden: str) -> Array:
    """1 for each input that is left, and 0 for the rest."""
    row = np.ones(gaps.ROW_WIDTH, np.float32)
    slots = row[gaps.FRAMES].reshape(gaps.SLOTS, gaps.SLOT_WIDTH)
    if hidden == "magnitude":
        slots[:, gaps.MAGNITUDE] = row[gaps.BLUR_TREND] = 0
    elif hidden == "sign":
        slots[:, gaps.SIGN] = 0
    else:
        # This leaves the current frame's own estimate, and where the lens has been.
        slots[:-1, : gaps.COMPARISON.stop] = slots[-1, gaps.COMPARISON] = slots[-2] = 0
        row[gaps.SHARPNESS_TREND] = row[gaps.BLUR_TREND] = 0
    return row


def without(policy: Policy, hidden: str) -> Policy:
    def blinded(network: Network) -> Network:
        first = network.weights[0].copy()
        first[: gaps.ROW_WIDTH] *= mask(hidden)[:, None]
        return replace(network, weights=[first, *network.weights[1:]])

    return replace(policy, reader=blinded(policy.reader), planner=blinded(policy.planner))
