"""What five viewers of the live page, one of them stalled, cost the loop.

python -m tools.bench_web

The camera is the virtual D700 behind the real libgphoto2. Rounds with and without viewers
alternate, so that other load on the machine falls on both.
"""

import asyncio
import socket
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import cyclopts
import numpy as np
from yarl import URL

from autofocus.cli.output import print_table, say
from autofocus.simulation.virtual.handle import VirtualBody
from tools.daemons import ServedDaemon, served

_PAGES = 3
_SUBJECT_DIOPTRES = (0.7, 1.4, 1.0)
_MEASURES = (
    "Loop, frames a second",
    "Focus runs, ms a frame",
    "`status`, median ms",
    "Daemon and worker, % of a core",
)


async def watch_page(
    session: aiohttp.ClientSession, page: URL, name: str, seen: Counter[str]
) -> None:
    async with session.ws_connect(page / "events") as events:
        async for message in events:
            if message.type is aiohttp.WSMsgType.BINARY:
                seen[name] += 1
                await events.send_str("shown")


async def watch_mjpeg(session: aiohttp.ClientSession, page: URL, seen: Counter[str]) -> None:
    async with session.get(page / "stream.mjpg") as response:
        async for chunk in response.content.iter_any():
            seen["MJPEG"] += chunk.count(b"Content-Type")


@asynccontextmanager
async def five_viewers(page: URL, seen: Counter[str]) -> AsyncIterator[None]:
    """Three pages, an MJPEG reader, and one that asks for MJPEG and never reads."""
    with socket.create_connection((page.host, page.port or 80)) as stalled:
        stalled.sendall(f"GET /stream.mjpg HTTP/1.1\r\nHost: {page.authority}\r\n\r\n".encode())
        async with aiohttp.ClientSession() as session, asyncio.TaskGroup() as group:
            viewers = [watch_page(session, page, f"page {n + 1}", seen) for n in range(_PAGES)]
            tasks = [group.create_task(v) for v in (*viewers, watch_mjpeg(session, page, seen))]
            yield
            for task in tasks:
                task.cancel()


def measure(daemon: ServedDaemon, body: VirtualBody, seconds: float) -> list[float]:
    """One value for each of `_MEASURES`."""
    frames_per_second, share_of_core = daemon.throughput(seconds)
    waits_s, runs = [], []
    for _ in range(50):
        began_s = time.perf_counter()
        daemon.client.status()
        waits_s.append(time.perf_counter() - began_s)
        time.sleep(0.003)
    for dioptres in _SUBJECT_DIOPTRES:
        body.move_subject(dioptres)
        time.sleep(0.15)
        runs.append(daemon.client.focus(timeout=10))
    cycle_s = sum(run.seconds for run in runs) / sum(run.frames for run in runs)
    return [frames_per_second, 1e3 * cycle_s, 1e3 * float(np.median(waits_s)), 100 * share_of_core]


async def compare(daemon: ServedDaemon, body: VirtualBody, rounds: int, seconds: float) -> None:
    page = URL(daemon.wait_until(lambda status: status.lens_measured).web)
    alone, viewed, frames = [], [], 0
    seen: Counter[str] = Counter()
    for _ in range(rounds):
        alone.append(await asyncio.to_thread(measure, daemon, body, seconds))
        frames -= daemon.client.status().counters["frames"]
        async with five_viewers(page, seen):
            viewed.append(await asyncio.to_thread(measure, daemon, body, seconds))
        frames += daemon.client.status().counters["frames"]
    medians = zip(_MEASURES, np.median(alone, axis=0), np.median(viewed, axis=0), strict=True)
    rows = [(name, f"{a:.1f}", f"{b:.1f}", f"{b / a - 1:+.1%}") for name, a, b in medians]
    print_table(("Median of the rounds", "No viewer", "Five viewers", "Change"), rows)
    shares = ", ".join(f"{name} {count / frames:.0%}" for name, count in sorted(seen.items()))
    say(f"Share of the frames that reached each reading viewer: {shares}.")


def bench(*, rounds: int = 3, seconds: float = 3.0) -> None:
    """`seconds` is the length of each measurement of the frame rate."""
    with (
        TemporaryDirectory() as home,
        VirtualBody() as body,
        served(Path(home), "--camera", body.port, "--web", "0") as daemon,
    ):
        asyncio.run(compare(daemon, body, rounds, seconds))


if __name__ == "__main__":
    cyclopts.run(bench)
