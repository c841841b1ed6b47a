"""Turning what the `Focuser` sees and does into events and counts."""

from functools import lru_cache
from math import inf

import numpy as np
import simplejpeg

from autofocus.arrays import Array
from autofocus.control.routine import Magnify, Moved, Request, Seen
from autofocus.errors import BadInput
from autofocus.estimation.estimator import Estimate, Estimator
from autofocus.region import Region
from autofocus.service.events import EventHub
from autofocus.service.jobs import JobQueue
from autofocus.service.replies import Message
from autofocus.service.requests import region_to_wire
from autofocus.service.state import StateBoard

_JPEG_QUALITY = 95


class Telemetry:
    """A `Focuser`'s observer. It estimates a frame only if somebody is listening.

    An estimate costs more than all the rest of a frame. So until the lens or the view changes, it
    stands for the frames of the next `reuse_s` too.
    """

    def __init__(
        self,
        estimator: Estimator,
        events: EventHub,
        board: StateBoard,
        jobs: JobQueue,
        reuse_s: float,
    ) -> None:
        self._estimator, self._events, self._board, self._jobs = estimator, events, board, jobs
        self._reuse_s = reuse_s
        self._estimate: Message = {}
        self._expires_s = -inf

    def __call__(self, request: Request, answer: object) -> None:
        if isinstance(answer, Seen):
            self._on_frame(answer)
            return
        self._expires_s = -inf
        if isinstance(answer, Moved):
            self._on_move(answer)
        elif isinstance(request, Magnify):
            region = request.region and region_to_wire(request.region)
            self._events.publish("magnify", {"region": region, "done": answer})

    def _on_frame(self, seen: Seen) -> None:
        counters = self._board.counters
        number = counters.frames
        counters.frames += 1
        if job := self._jobs.current:
            job.frames += 1
        if self._board.now.problem:
            self._board.update(problem=None)
        if self._events.wants("frame"):
            height, width = seen.pixels.shape[:2]
            size = {"width": width, "height": height}
            body = {"frame": number, "clock_s": seen.time_s, **size}
            self._events.publish("frame", body, as_jpeg(seen))
        if self._events.wants("estimate"):
            self._publish_estimate(number, seen)

    def _publish_estimate(self, number: int, seen: Seen) -> None:
        if seen.time_s >= self._expires_s:
            try:
                estimate = self._estimator.estimate(seen.pixels)
            except BadInput:
                self._board.counters.dropped_frames += 1
                return
            self._estimate = {"estimated_frame": number, **describe(estimate)}
            self._expires_s = seen.time_s + self._reuse_s
        self._events.publish("estimate", {"frame": number, **self._estimate})

    def _on_move(self, moved: Moved) -> None:
        self._board.counters.moves += 1
        if job := self._jobs.current:
            job.moves += 1
        self._events.publish("move", {"moved": moved})


def as_jpeg(seen: Seen) -> bytes:
    """The camera's own bytes, if it gave a JPEG."""
    if isinstance(seen.frame, bytes):
        return seen.frame
    jpeg: bytes = simplejpeg.encode_jpeg(np.ascontiguousarray(seen.pixels), _JPEG_QUALITY)
    return jpeg


def describe(estimate: Estimate) -> Message:
    return {
        "regions": _rounded_regions(tuple(estimate.regions)),
        "usable": estimate.usable.tolist(),
        "blur": _rounded(estimate.blur, 2),
        "magnitude": _rounded(estimate.magnitude, 3),
        "sign": estimate.sign.astype(int).tolist(),
        "lpmr": _rounded(estimate.lpmr, 2),
    }


@lru_cache(maxsize=2)
def _rounded_regions(regions: tuple[Region, ...]) -> object:
    return _rounded(np.array([region_to_wire(region) for region in regions]), 4)


def _rounded(values: Array, digits: int) -> object:
    return values.astype(float).round(digits).tolist()
