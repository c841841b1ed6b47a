"""The time that users wait: every command, the Python API, ZeroMQ and the page, small and large.

python -m tools.bench_interfaces [files] [python] [daemon]

The daemon's camera is a sweep, which answers at once, so the times are this software's alone.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Literal, get_args
from urllib.request import ProxyHandler, build_opener

import cyclopts
import zmq
from threadpoolctl import threadpool_limits

import autofocus as af
from autofocus.camera.sweep import SweepCamera
from autofocus.cli.output import print_table, warn
from tools import bench_inputs
from tools.daemons import AUTOFOCUS, private_environment, served

Part = Literal["files", "python", "daemon"]
Row = tuple[str, str, str]

_DIRECT = build_opener(ProxyHandler({}))
_STAR = "--defocus -0.4 --focal-length 50 --f-number 8 --pixel-pitch 8.46"
_COMMANDS = [
    "--help",
    "keys",
    "profiles",
    "doctor --camera sweep:small",
    "estimate small/0.jpg",
    "estimate small/*.jpg",
    "estimate photo-24mp.jpg",
    "estimate small/0.jpg --map map.png",
    "estimate photo-24mp.jpg --map map.png",
    "replay small --start 0",
    "replay large --start 0",
    "replay small --report report.html",
    "replay 1000-frames.mjpg --report report.html",
    "calibrate noise flat-small-*.tif",
    "calibrate noise flat-12mp-*.tif",
    f"calibrate star star-small.tif {_STAR}",
    f"calibrate star star-12mp.tif {_STAR}",
    "calibrate spectral curves.csv",
    "evaluate --profile d700-sigma50 --photos photos --patches 40",
]
_CLIENT_COMMANDS = ["status", "drive -300", "focus", "capture", "mode single", "stack"]
_FIRST_FOCUS = (
    "import autofocus as af; from autofocus.camera.sweep import SweepCamera;"
    "camera = SweepCamera('small'); af.Focuser(camera, motor=camera.motor).focus()"
)


def _process(name: str, command: Sequence[str], folder: Path) -> Row:
    """From start to exit, imports included."""
    began_s = time.perf_counter()
    with subprocess.Popen(
        command, cwd=folder, env=private_environment(folder), stdout=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        warn(f"{name} exited with {os.waitstatus_to_exitcode(status)}.")
    wall_s, processor_s = time.perf_counter() - began_s, usage.ru_utime + usage.ru_stime
    return name, _in_ms(wall_s), _in_ms(processor_s)


def _command(line: str, folder: Path, *more: str, note: str = "") -> Row:
    words = [each for word in line.split() for each in _expanded(word, folder)]
    return _process(f"{line.removesuffix(_STAR)}{note}", [*AUTOFOCUS, *words, *more], folder)


def _expanded(word: str, folder: Path) -> list[str]:
    return sorted(map(str, folder.glob(word))) if "*" in word else [word]


def _call(name: str, job: Callable[[], object], runs: int) -> Row:
    times = []
    for _ in range(runs):
        wall_s, processor_s = time.perf_counter(), time.process_time()
        job()
        times.append((time.perf_counter() - wall_s, time.process_time() - processor_s))
    wall_s, processor_s = map(median, zip(*times, strict=True))
    return name, _in_ms(wall_s), _in_ms(processor_s)


def _in_ms(seconds: float) -> str:
    return f"{1000 * seconds:,.{0 if seconds > 0.01 else 2}f}"


def files(folder: Path) -> Iterator[Row]:
    bench_inputs.write_files(folder)
    yield _process("floor: import numpy", [sys.executable, "-c", "import numpy"], folder)
    yield from (_command(line, folder) for line in _COMMANDS)


def python(folder: Path) -> Iterator[Row]:
    def focus(sweep: Path) -> None:
        camera = SweepCamera(sweep)
        if not af.Focuser(camera, motor=camera.motor).focus(timeout=60).focused:
            warn(f"The {sweep.name} sweep was not focused.")

    yield _process("Python: start to first focus", [sys.executable, "-c", _FIRST_FOCUS], folder)
    for size in bench_inputs.SWEEP_SIZES:
        jpeg = (folder / size / "0.jpg").read_bytes()
        yield _call(f"Estimator.estimate, {size}", partial(af.Estimator.load().estimate, jpeg), 9)
        yield _call(f"Focuser.focus, {size}", partial(focus, folder / size), 3)


def daemon(folder: Path) -> Iterator[Row]:
    for size in bench_inputs.SWEEP_SIZES:
        options = "--camera", f"sweep:{folder / size}", "--web", "0"
        with served(folder, *options) as host, zmq.Context() as context:
            start = partial(host.wait_until, lambda status: status.connected)
            yield _call(f"serve, until connected, {size}", start, 1)
            page = host.wait_until(lambda status: status.lens_measured).web
            for line in _CLIENT_COMMANDS:
                yield _command(line, folder, "--address", host.address, note=f", {size}")
            with context.socket(zmq.REQ) as socket:
                socket.connect(host.address)
                for name in ("status", "focus"):
                    yield _call(f"ZeroMQ {name}, {size}", partial(_ask, socket, name), 9)
            yield _call(f"HTTP the page, {size}", partial(_fetch, page), 9)
            yield _call(f"HTTP frame.jpg, {size}", partial(_fetch, f"{page}frame.jpg"), 9)
            status = partial(_fetch, f"{page}request", b'{"command": "status"}')
            yield _call(f"HTTP status, {size}", status, 9)


def _ask(socket: zmq.Socket[bytes], command: str) -> None:
    socket.send_json({"command": command})
    socket.recv()


def _fetch(address: str, body: bytes | None = None) -> None:
    with _DIRECT.open(address, body) as response:
        response.read()


def main(*parts: Part) -> None:
    """Every part, unless some are named."""
    benches = {"files": files, "python": python, "daemon": daemon}
    with TemporaryDirectory() as name, threadpool_limits(1):
        bench_inputs.write_sweeps(Path(name))
        rows = [row for part in parts or get_args(Part) for row in benches[part](Path(name))]
    print_table(["what", "wall, ms", "processor, ms"], rows)


if __name__ == "__main__":
    cyclopts.run(main)
