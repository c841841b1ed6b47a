"""Timing processes and calls, and printing the times as the manual's tables."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import median
from subprocess import DEVNULL, PIPE, Popen

from autofocus.cli.output import say, warn
from tools.daemons import private_environment


def time_process(command: Sequence[str], folder: Path) -> str:
    """Milliseconds from start to exit, and in brackets those of processor time."""
    began_s, environment = time.perf_counter(), private_environment(folder)
    with Popen(
        command, cwd=folder, env=environment, stdin=DEVNULL, stdout=DEVNULL, stderr=PIPE, text=True
    ) as process:
        complaints = process.stderr and process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    wall_s = time.perf_counter() - began_s
    if status:
        warn(str(complaints))
        return f"failed, with exit status {os.waitstatus_to_exitcode(status)}"
    return f"{_in_ms(wall_s)} ({_in_ms(usage.ru_utime + usage.ru_stime)})"


def time_call(job: Callable[[], object], runs: int = 9) -> str:
    """The median, in milliseconds."""
    times_s = []
    for _ in range(runs):
        began_s = time.perf_counter()
        job()
        times_s.append(time.perf_counter() - began_s)
    return _in_ms(median(times_s))


def _in_ms(seconds: float) -> str:
    return f"{1000 * seconds:,.{0 if seconds > 0.01 else 1}f}"


def print_section(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """In Markdown, each row as soon as it is measured."""
    say(f"\n## {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for row in rows:
        say(f"| {' | '.join(row)} |")
