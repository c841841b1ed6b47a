"""Time the daemon and its client, on the virtual D700 through the real libgphoto2.

python -m tools.bench_service
"""

import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import cyclopts
import numpy as np
import zmq

from autofocus.cli.output import print_table
from autofocus.simulation.virtual.faults import Fault
from autofocus.simulation.virtual.handle import VirtualBody
from tools.daemons import AUTOFOCUS, ServedDaemon, served

Row = tuple[str, str, str]
_STARTS = 9
_FLOOD = """
import sys, zmq
socket = zmq.Context().socket(zmq.DEALER)
socket.sndtimeo = 5000
socket.connect(sys.argv[1])
for _ in range(1_000_000):
    socket.send_multipart([b"", b'{"command": "status"}'])
"""


def wall_s(command: Sequence[str]) -> float:
    began_s = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began_s


def measuring(daemon: ServedDaemon) -> Row:
    daemon.wait_until(lambda status: status.connected)
    began_s = time.perf_counter()
    daemon.wait_until(lambda status: status.lens_measured)
    return "Measuring a new lens", f"{time.perf_counter() - began_s:.1f} s", "20 s"


def client_start(daemon: ServedDaemon) -> Row:
    commands = [
        (*AUTOFOCUS, "status", "--address", daemon.address),
        (sys.executable, "-c", "import zmq"),
    ]
    client_s, floor_s = np.median([list(map(wall_s, commands)) for _ in range(_STARTS)], axis=0)
    figure = f"{1e3 * client_s:.0f} ms, {client_s / floor_s:.1f} times {1e3 * floor_s:.0f} ms"
    return "`autofocus status`, beside `import zmq`", figure, "4 times"


def streaming(daemon: ServedDaemon, seconds: float) -> str:
    frames_per_second, share_of_core = daemon.throughput(seconds)
    return f"{frames_per_second:.1f} frames/s on {share_of_core:.0%} of a core"


def memory(daemon: ServedDaemon) -> str:
    own, *workers = (process.memory_info().rss / 1e6 for process in daemon.processes())
    return f"{own:.0f} + {sum(workers):.0f} MB"


def status_while_focusing(daemon: ServedDaemon, body: VirtualBody) -> Row:
    waits_s = []
    with ThreadPoolExecutor(1) as pool:
        for dioptres in (0.5, 1.8, 0.9, 1.5) * 3:
            body.move_subject(dioptres)
            run = pool.submit(daemon.client.focus)
            while not run.done():
                began_s = time.perf_counter()
                daemon.client.status()
                waits_s.append(time.perf_counter() - began_s)
                time.sleep(0.003)
            run.result()
    typical_ms, worst_ms = 1e3 * np.percentile(waits_s, (50, 99))
    figure = f"median {typical_ms:.2f} ms, 99th percentile {worst_ms:.2f} ms of {len(waits_s)}"
    return "`status` during focus runs", figure, "5 ms"


def recovery(daemon: ServedDaemon, body: VirtualBody) -> Row:
    waits_s = []
    for dioptres in (0.6, 1.6, 1.0):
        body.inject(Fault.UNPLUGGED)
        daemon.wait_until(lambda status: not status.connected)
        body.move_subject(dioptres)
        time.sleep(1)
        body.clear()
        began_s = time.perf_counter()
        focused = daemon.client.focus(timeout=10).focused
        waits_s.append(time.perf_counter() - began_s if focused else np.inf)
    figure = f"median {median(waits_s):.2f} s, worst {max(waits_s):.2f} s"
    return "From a camera's return to focused", figure, "3 s"


@contextmanager
def subscriber(daemon: ServedDaemon) -> Iterator[None]:
    """It takes every topic, which makes the daemon estimate the frames, and never reads."""
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.rcvhwm = 1
        socket.subscribe(b"")
        socket.connect(daemon.client.status().events)
        yield


@contextmanager
def flood(daemon: ServedDaemon) -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", _FLOOD, daemon.address]) as process:
        try:
            yield
        finally:
            process.terminate()


def rows(daemon: ServedDaemon, body: VirtualBody, seconds: float) -> Iterator[Row]:
    loop_target = "30 on 20%"
    yield measuring(daemon)
    yield client_start(daemon)
    yield "Loop, with no subscriber", streaming(daemon, seconds), loop_target
    daemon.client.mode("continuous")
    daemon.client.focus(timeout=10)
    yield "Loop, focusing continuously", streaming(daemon, seconds), loop_target
    daemon.client.mode("single")
    with subscriber(daemon):
        yield "Loop, estimating for a stalled subscriber", streaming(daemon, seconds), loop_target
        daemon.client.mode("continuous")
        daemon.client.focus(timeout=10)
        yield "The same, focusing continuously", streaming(daemon, seconds), loop_target
        daemon.client.mode("single")
        yield status_while_focusing(daemon, body)
        yield "Memory of the daemon + its worker", memory(daemon), "250 MB"
        with flood(daemon):
            yield "Loop, under a flood of requests too", streaming(daemon, seconds), "30"
            yield "Memory under that flood", memory(daemon), "no growth"
    yield recovery(daemon, body)


def bench(*, seconds: float = 4.0) -> None:
    """`seconds` is the length of each measurement of the loop."""
    with ExitStack() as stack:
        home = Path(stack.enter_context(TemporaryDirectory()))
        body = stack.enter_context(VirtualBody())
        daemon = stack.enter_context(served(home, "--camera", body.port))
        print_table(("What", "Measured", "Target"), list(rows(daemon, body, seconds)))


if __name__ == "__main__":
    cyclopts.run(bench)
