"""What frames cost: through libgphoto2 from the virtual body, and to render in the simulator.

Run `python -m tools.bench_camera`.
"""

import time
from collections.abc import Callable
from contextlib import closing

import cyclopts
import psutil

from autofocus.camera.nikon.camera import open_nikon
from autofocus.cli.output import print_table
from autofocus.simulation.camera import SimulatedCamera
from autofocus.simulation.virtual.handle import VirtualBody


def main(seconds: float = 5.0, renders: int = 40) -> None:
    """Stream for `seconds`, then render `renders` frames of each kind."""
    with VirtualBody() as body, closing(open_nikon(body.port)) as camera:
        processes = {
            "caller": psutil.Process(),
            "libgphoto2 worker": psutil.Process(camera.connection.pid),
            "virtual body": psutil.Process(body.pid),
        }
        for _ in range(20):
            camera.frame()
        for process in processes.values():
            process.cpu_percent()
        before = {name: process.memory_info().rss for name, process in processes.items()}
        frames, deadline_s = 0, time.monotonic() + seconds
        while time.monotonic() < deadline_s:
            camera.frame()
            frames += 1
        rows = [
            (name, process.cpu_percent(), rss / 1e6, (rss - before[name]) / 1e3)
            for name, process in processes.items()
            for rss in [process.memory_info().rss]
        ]
    title = f"Streaming {frames / seconds:.1f} distinct frames a second"
    print_table(["process", "% of a core", "resident MB", "grew by kB"], rows, title)

    simulator = SimulatedCamera()

    def after_a_move() -> None:
        simulator.drive(-20)
        simulator.frame()

    costs = [
        ("first, which paints the scene", _processor_ms(simulator.frame, 1)),
        ("lens still", _processor_ms(simulator.frame, renders)),
        ("after a move", _processor_ms(after_a_move, renders)),
    ]
    print_table(["frame", "processor ms"], costs, "\nRendering the built-in scene")


def _processor_ms(work: Callable[[], object], times: int) -> float:
    start_s = time.process_time()
    for _ in range(times):
        work()
    return (time.process_time() - start_s) / times * 1000


if __name__ == "__main__":
    cyclopts.run(main)
