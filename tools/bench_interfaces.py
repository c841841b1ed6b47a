"""The time that users wait: every command, the Python API, ZeroMQ and the page, small and large.

python -m tools.bench_interfaces [files] [python] [daemon] [positions] [slow]

It prints the sections of docs/timings.md. The daemon's camera is a sweep, which answers at once,
so the times are this software's alone.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple
from urllib.request import ProxyHandler, build_opener

import cyclopts
import zmq
from threadpoolctl import threadpool_limits

import autofocus as af
from autofocus.camera.sweep import SweepCamera
from autofocus.lenses import MOST_POSITIONS
from autofocus.plain import to_json
from tools import bench_inputs
from tools.browser import chromium
from tools.daemons import AUTOFOCUS, served
from tools.stopwatch import print_section, time_call, time_process

Part = Literal["files", "python", "daemon", "positions", "slow"]
Timed = Iterator[tuple[str, str]]


class Command(NamedTuple):
    """`{}` in the line takes each input's arguments. The inputs are keyed by their description."""

    name: str
    line: str
    inputs: dict[str, str]


_NONE = {"": ""}
_SWEEPS = {"The small sweep": "small", "The large sweep": "large"}
_PICTURES = {"1 frame": "small/0.jpg", "24 megapixels": "photo-24mp.jpg"}
ON_FILES = [
    Command("--help", "--help", _NONE),
    Command("keys", "keys", _NONE),
    Command("profiles", "profiles", _NONE),
    Command("doctor", "doctor --camera sweep:{}", _SWEEPS),
    Command("estimate", "estimate {}", _PICTURES),
    Command("estimate", "estimate {}/*.jpg", _SWEEPS),
    Command("estimate --map", "estimate {} --map map.png", _PICTURES),
    Command("replay --start 0", "replay {} --start 0", _SWEEPS),
    Command(
        "replay --report",
        "replay {} --report report.html",
        {"The small sweep": "small", "1,000 frames": "1000-frames.mjpg"},
    ),
    Command(
        "calibrate noise",
        "calibrate noise flat-{}-*.tif",
        {"4 flats of 400 px": "small", "4 of 12 megapixels": "12mp"},
    ),
    Command(
        "calibrate star",
        "calibrate star star-{}.tif --defocus -0.4 --focal-length 50 --f-number 8"
        " --pixel-pitch 8.46",
        {"400 px": "small", "12 megapixels": "12mp"},
    ),
    Command("calibrate spectral", "calibrate spectral {}", {"Published curves": "curves.csv"}),
]
SLOW = [
    Command("demo", "demo", {"The virtual D700": ""}),
    Command("calibrate lens", "calibrate lens --camera sweep:{}", _SWEEPS),
    Command("train --sweeps", "train generic --sweeps {} --output from-sweep", _SWEEPS),
    Command(
        "train",
        "train d700-sigma50 --photos photos --output trained --patches {}",
        {"2,000 patches": "2000", "20,000 patches": "20000"},
    ),
    Command(
        "evaluate",
        "evaluate --profile d700-sigma50 --photos photos --patches {}",
        {"40 patches a level": "40", "400, the default": "400"},
    ),
]
AS_CLIENT = [
    "status",
    "watch --count 1",
    "mode single",
    "cancel",
    "drive -300",
    "focus",
    "capture",
    "capture --count 10",
    "stack",
]
ON_POSITIONS = ["positions save a", "positions list", "positions recall a", "positions delete a"]
_FIRST_FOCUS = (
    "import sys, autofocus as af; from autofocus.camera.sweep import SweepCamera;"
    "camera = SweepCamera(sys.argv[1]);"
    "sys.exit(not af.Focuser(camera, motor=camera.motor).focus())"
)
_DIRECT = build_opener(ProxyHandler({}))


def _time_command(line: str, folder: Path, address: str | None = None) -> str:
    words = [each for word in line.split() for each in _expanded(word, folder)]
    return time_process([*AUTOFOCUS, *words, *(["--address", address] if address else [])], folder)


def _expanded(word: str, folder: Path) -> list[str]:
    return sorted(map(str, folder.glob(word))) if "*" in word else [word]


def _print_commands(title: str, commands: Sequence[Command], folder: Path) -> None:
    def row(command: Command) -> list[str]:
        cells = [f"`{command.name}`"]
        for description, arguments in command.inputs.items():
            cells += [description, _time_command(command.line.format(arguments), folder)]
        return cells + [""] * (len(columns) - len(cells))

    columns = ["Command", "Small input", "ms", "Large input", "ms"]
    print_section(title, columns, map(row, commands))


def _print_by_size(title: str, bench: Callable[[Path], Timed], folder: Path) -> None:
    small, large = (dict(bench(folder / size)) for size in bench_inputs.SWEEP_SIZES)
    rows = ([name, small[name], large[name]] for name in small)
    print_section(title, ["What", "Small sweep, ms", "Large sweep, ms"], rows)


def python(sweep: Path) -> Timed:
    def focuser() -> af.Focuser:
        camera = SweepCamera(sweep)
        return af.Focuser(camera, motor=camera.motor)

    for name, code in (("`import numpy`, the floor", "import numpy"), ("focus", _FIRST_FOCUS)):
        command = [sys.executable, "-c", code, str(sweep)]
        yield f"A new process: {name}", time_process(command, sweep.parent)
    estimate = partial(af.Estimator.load().estimate, (sweep / "0.jpg").read_bytes())
    yield "`Estimator.load`", time_call(af.Estimator.load)
    yield "`Estimator.estimate`, a whole JPEG", time_call(estimate)
    yield "`Focuser.focus`, a whole search", time_call(lambda: focuser().focus(timeout=60), 3)
    yield "`Focuser.measure_lens`", time_call(lambda: focuser().measure_lens(), 1)


def daemon(sweep: Path) -> Timed:
    with served(sweep.parent, "--camera", f"sweep:{sweep}", "--web", "0") as host:
        connect = partial(host.wait_until, lambda status: status.connected)
        yield "`serve`, until it has the camera", time_call(connect, 1)
        page = host.wait_until(lambda status: status.lens_measured).web
        for line in AS_CLIENT:
            yield f"`{line}`", _time_command(line, sweep.parent, host.address)
        yield "`Client.status`", time_call(host.client.status)
        yield from _zeromq(host.address)
        yield from _web(page)


def _print_positions(folder: Path) -> None:
    """A sweep cannot name its lens, so this takes the simulator, whose motor takes real time."""
    with served(folder, "--camera", "sim") as host:
        host.wait_until(lambda status: status.lens_measured)
        run = partial(_time_command, folder=folder, address=host.address)
        alone = list(map(run, ON_POSITIONS))
        others = {"version": 1, "positions": {str(n): n for n in range(MOST_POSITIONS - 1)}}
        next(folder.rglob("positions.json")).write_bytes(to_json(others))
        names = (f"`{line}`" for line in ON_POSITIONS)
        rows = zip(names, alone, map(run, ON_POSITIONS), strict=True)
        columns = ["Command", "1 position, ms", f"{MOST_POSITIONS:,} positions, ms"]
        print_section("Named positions, with the simulated D700's moves", columns, rows)


def _zeromq(address: str) -> Timed:
    def ask(**request: object) -> None:
        socket.send_json(request)
        reply = socket.recv_json()
        assert isinstance(reply, dict)
        assert reply["ok"], reply

    with zmq.Context() as context, context.socket(zmq.REQ) as socket:
        socket.connect(address)
        yield "ZeroMQ `status`", time_call(partial(ask, command="status"))
        yield "ZeroMQ `drive`", time_call(partial(ask, command="drive", steps=100), 3)
        for name in ("focus", "capture"):
            yield f"ZeroMQ `{name}`, already in focus", time_call(partial(ask, command=name))


def _web(address: str) -> Timed:
    def fetch(path: str, body: bytes | None = None) -> None:
        with _DIRECT.open(address + path, body) as response:
            response.read()

    def visit() -> None:
        page.goto(address)
        page.wait_for_selector("#viewfinder.live .mark", state="attached")

    yield "HTTP `status`", time_call(partial(fetch, "request", b'{"command": "status"}'))
    yield "HTTP `frame.jpg`, which awaits the next frame", time_call(partial(fetch, "frame.jpg"))
    with chromium() as browser:
        page = browser.new_page()
        yield "The page in Chromium, until picture and overlay show", time_call(visit, 3)


def main(*parts: Part) -> None:
    """By default `files`, `python` and `daemon`, which take about a minute."""
    benches: dict[Part, Callable[[Path], None]] = {
        "files": partial(_print_commands, "Commands on files", ON_FILES),
        "python": partial(_print_by_size, "Python", python),
        "daemon": partial(_print_by_size, "Through the daemon", daemon),
        "positions": _print_positions,
        "slow": partial(_print_commands, "Slow commands", SLOW),
    }
    with TemporaryDirectory() as name, threadpool_limits(1):
        bench_inputs.write_sweeps(Path(name))
        if not parts or "files" in parts:
            bench_inputs.write_files(Path(name))
        for part in parts or ("files", "python", "daemon"):
            benches[part](Path(name))


if __name__ == "__main__":
    cyclopts.run(main)
