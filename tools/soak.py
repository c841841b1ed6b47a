"""Soak the daemon, through the real libgphoto2, with bursts of requests and random faults.

python -m tools.soak               # about 40 minutes
python -m tools.soak --share 0.02  # a fiftieth of it
"""

import os
import random
import signal
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import cyclopts
import numpy as np
import psutil
import zmq

from autofocus.cli.output import print_fields, progress
from autofocus.errors import AutofocusError, NoDaemon
from autofocus.optics.textures import generated_scene
from autofocus.service.client import Client
from autofocus.simulation.scene import photo_scene
from autofocus.simulation.settings import live_settings
from autofocus.simulation.virtual.faults import Fault
from autofocus.simulation.virtual.handle import VirtualBody
from tools.daemons import ServedDaemon, served
from tools.simulated_truth import SIZE

FRAMES, REQUESTS, FAULTS, CLIENTS = 100_000, 2_000, 200, 8
_TIMEOUT_S = 3.0
_FLAT_MB = 5.0


@dataclass(frozen=True)
class Usage:
    memory_mb: float
    threads: float
    descriptors: float

    def __str__(self) -> str:
        return (
            f"{self.memory_mb:.1f} MB, {self.threads:g} threads, {self.descriptors:g} descriptors"
        )


def usage(daemon: ServedDaemon) -> Usage:
    processes = daemon.processes()
    return Usage(
        sum(process.memory_info().rss for process in processes) / 1e6,
        sum(process.num_threads() for process in processes),
        sum(process.num_fds() for process in processes),
    )


def typical(samples: list[Usage]) -> Usage:
    return Usage(*(median(getattr(s, name) for s in samples) for name in Usage.__annotations__))


def faults(body: VirtualBody, daemon: ServedDaemon, rng: random.Random) -> list[Callable[[], None]]:
    def crash_library() -> None:
        for worker in daemon.processes()[1:]:
            with suppress(psutil.NoSuchProcess):
                worker.send_signal(signal.SIGKILL)

    return [
        *(partial(body.inject, fault) for fault in Fault),
        crash_library,
        body.end_live_view,
        lambda: body.turn_ring(rng.uniform(-2000, 2000)),
        lambda: body.change_lens(rng.choice((118, 119))),
    ]


def ask(client: Client) -> tuple[str, float]:
    began_s = time.monotonic()
    try:
        outcome = client.focus(timeout=_TIMEOUT_S).reason or "focused"
    except NoDaemon:
        outcome = "unanswered"
    except AutofocusError as error:
        outcome = error.code
    return outcome, time.monotonic() - began_s


def run_rounds(
    daemon: ServedDaemon, body: VirtualBody, share: float, rng: random.Random
) -> tuple[list[tuple[str, float]], list[Usage], int]:
    """In each round the subject moves and every client asks at once. Most rounds have a fault."""
    rounds = max(round(share * REQUESTS / CLIENTS), 4)
    faulty = set(rng.sample(range(rounds), round(rounds * CLIENTS * FAULTS / REQUESTS)))
    choices, replies, samples = faults(body, daemon, rng), [], []
    with ExitStack() as stack:
        clients = [stack.enter_context(Client(daemon.address)) for _ in range(CLIENTS)]
        pool = stack.enter_context(ThreadPoolExecutor(CLIENTS))
        advance = stack.enter_context(progress("Soaking", rounds))
        for number in range(rounds):
            body.move_subject(rng.uniform(0.3, 1.9))
            pending = pool.map(ask, clients)
            if number in faulty:
                time.sleep(rng.uniform(0, 0.5))
                rng.choice(choices)()
                time.sleep(rng.uniform(0.1, 2.0))
                body.clear()
            replies += list(pending)
            frames = share * FRAMES * (number + 1) / rounds
            daemon.wait_until(partial(_is_streaming, frames))
            with suppress(psutil.Error):  # a worker may be being replaced
                samples.append(usage(daemon))
            advance()
    return replies, samples, len(faulty)


def _is_streaming(frames: float, status: dict[str, dict[str, int]]) -> bool:
    time.sleep(0.2)
    return bool(status["connected"]) and status["counters"]["frames"] >= frames


def soak(*, share: float = 1.0, seed: int = 0) -> int:
    """`share` scales the frames, requests and faults together. Exits with 1 on any failure."""
    picture = generated_scene(np.random.default_rng(seed), *SIZE, "leaves")
    # A quicker body than the D700, so that the frames take less time.
    settings = replace(
        live_settings(), frames_per_second=100, latency_s=0.025, steps_per_second=36_000
    )
    began_s = time.monotonic()
    with ExitStack() as stack:
        home = Path(stack.enter_context(TemporaryDirectory()))
        body = stack.enter_context(VirtualBody(photo_scene(picture, 1, size=SIZE), settings))
        (home / "soak.yaml").write_text("format_version: 1\nmax_fps: 1000\n")
        options = ("--camera", body.port, "--config", str(home / "soak.yaml"))
        daemon = stack.enter_context(served(home, *options))
        status = daemon.wait_until(lambda status: status.lens_measured)
        stalled = stack.enter_context(stack.enter_context(zmq.Context()).socket(zmq.SUB))
        stalled.rcvhwm = 1
        stalled.subscribe(b"")
        stalled.connect(status.events)
        replies, samples, injected = run_rounds(daemon, body, share, random.Random(seed))
        counters, log = daemon.client.status().counters, daemon.log.read_text()
    ends = [len(samples) * number // 4 for number in range(5)]
    quarters = [typical(samples[start : max(end, start + 1)]) for start, end in pairwise(ends)]
    early, late = quarters[0], quarters[-1]
    outcomes = Counter(outcome for outcome, _ in replies)
    late_replies = sum(seconds > _TIMEOUT_S for _, seconds in replies)
    print_fields(
        {
            "minutes": (time.monotonic() - began_s) / 60,
            "frames": counters["frames"],
            "requests": len(replies),
            "faults": injected,
            "reconnects": counters["reconnects"],
            "unanswered": outcomes["unanswered"],
            "late": late_replies,
            "outcomes": dict(outcomes.most_common()),
            f"slowest reply, of {_TIMEOUT_S:g} s": max(seconds for _, seconds in replies),
            **{f"quarter {number}": each for number, each in enumerate(quarters, 1)},
            "tracebacks": log.count("Traceback"),
            "load average": os.getloadavg()[2],
        }
    )
    if "Traceback" in log:
        print(log[log.index("Traceback") :][:4000])
    flat = (
        late.memory_mb <= early.memory_mb + _FLAT_MB
        and late.threads <= early.threads
        and late.descriptors <= early.descriptors
    )
    return 0 if flat and not (late_replies or outcomes["unanswered"] or "Traceback" in log) else 1


if __name__ == "__main__":
    cyclopts.run(soak)
