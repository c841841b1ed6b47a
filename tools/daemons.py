"""A real `autofocus serve` process, for the soak, the benchmark and the tests."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from autofocus.errors import NoDaemon
from autofocus.service.client import Client, Reply

AUTOFOCUS = (sys.executable, "-m", "autofocus")
_FOLDERS = ("CONFIG_HOME", "DATA_HOME", "STATE_HOME", "RUNTIME_DIR")


@dataclass(frozen=True)
class ServedDaemon:
    process: subprocess.Popen[bytes]
    address: str
    client: Client
    log: Path

    def wait_until(self, condition: Callable[[Reply], object], limit_s: float = 120) -> Reply:
        """The first status that meets the condition."""
        deadline_s = time.monotonic() + limit_s
        while time.monotonic() < deadline_s and self.process.poll() is None:
            with suppress(NoDaemon):
                if condition(status := self.client.status()):
                    return status
            time.sleep(0.02)
        raise TimeoutError(f"The daemon never got there. Its log:\n{self.log.read_text()}")

    def processes(self) -> list[psutil.Process]:
        """The daemon, then the worker that holds libgphoto2."""
        daemon = psutil.Process(self.process.pid)
        return [daemon, *daemon.children(recursive=True)]

    def throughput(self, seconds: float) -> tuple[float, float]:
        """Frames a second, and the share of a core that the daemon and its worker take."""

        def sample() -> list[float]:
            processor_s = sum(sum(process.cpu_times()[:2]) for process in self.processes())
            return [self.client.status().counters["frames"], processor_s, time.perf_counter()]

        time.sleep(0.5)
        before = sample()
        time.sleep(seconds)
        frames, processor_s, elapsed_s = (b - a for a, b in zip(before, sample(), strict=True))
        return frames / elapsed_s, processor_s / elapsed_s


def private_environment(home: Path) -> dict[str, str]:
    """Keeps a daemon away from the user's own settings, lenses and pictures."""
    return os.environ | {"HOME": str(home)} | {f"XDG_{name}": str(home) for name in _FOLDERS}


@contextmanager
def served(home: Path, *options: str) -> Iterator[ServedDaemon]:
    address, log = f"ipc://{home}/socket", home / "daemon.log"
    command = [*AUTOFOCUS, "serve", "--address", address, *options]
    with log.open("ab") as stream:
        process = subprocess.Popen(command, stderr=stream, env=private_environment(home))
    try:
        with Client(address) as client:
            yield ServedDaemon(process, address, client, log)
    finally:
        process.terminate()
        try:
            process.wait(60)
        finally:
            process.kill()
