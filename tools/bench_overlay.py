"""How often the overlay's nearer and farther are right, just after a focus run.

python -m tools.bench_overlay

On the real sweeps, the tile at the centre of each labelled region is judged by which side that
region's sharpest frame lies. On the simulator's built-in scene, every tile is judged by the surface
that covers most of it. Tiles marked as in focus or without detail are left out.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import cyclopts
import numpy as np

from autofocus.camera.sweep import SweepCamera
from autofocus.cli.output import print_table
from autofocus.control.motor import Motor
from autofocus.control.routine import Moved, Request, Seen
from autofocus.estimation.estimator import Estimator
from autofocus.focuser import Focuser
from autofocus.region import Region, as_region
from autofocus.service.telemetry import describe
from autofocus.service.web.marks import Marks
from autofocus.simulation.camera import SimulatedCamera
from tools.labelled_sweeps import load_sweeps

Judged = tuple[str, list[bool]]
"""A tile's mark, and whether each of its surfaces truly lies farther. The main one comes first."""
_VERDICTS = ("right", "true of a lesser surface", "wrong", "unsure")


def marks_after_focusing(focuser: Focuser, region: Region) -> list[tuple[Region, str]]:
    marks, tiles = Marks(), {}

    def observe(_: Request, answer: object) -> None:
        if isinstance(answer, Moved):
            marks.moved(answer.steps)
        elif isinstance(answer, Seen):
            tiles.update(marks.of(describe(focuser.estimator.estimate(answer.pixels))))

    focuser.observer = observe
    focused = focuser.focus(region, timeout=60).focused
    pairs = zip(map(as_region, tiles["regions"]), tiles["kinds"], strict=True)
    return list(pairs) if focused else []


def on_sweeps(data: Path) -> Iterator[Judged]:
    for sweep in load_sweeps(data):
        for start, target in zip(sweep.starts, sweep.labels[::-2], strict=False):
            camera = SweepCamera(sweep.folder, start)
            tiles = marks_after_focusing(Focuser(camera, "generic", camera.motor), target.region)
            for label in sweep.labels:
                kinds = (kind for tile, kind in tiles if _holds_centre(tile, label.region))
                if camera.index not in label.in_focus:
                    yield from ((kind, [label.sharpest > camera.index]) for kind in kinds)


def _holds_centre(tile: Region, region: Region) -> bool:
    x, y = region.x + region.width / 2, region.y + region.height / 2
    return 0 <= x - tile.x < tile.width and 0 <= y - tile.y < tile.height


def on_simulator(profile: str, trials: int, seed: int) -> Iterator[Judged]:
    camera = SimulatedCamera()
    lens = camera.settings
    motor = Motor(lens.travel_steps, round(camera.position), lens.min_step, lens.backlash_steps)
    focuser = Focuser(camera, profile, motor)
    for dioptres in np.random.default_rng(seed).uniform(0.5, 2.0, trials):
        camera.move_subject(dioptres)
        for tile, kind in marks_after_focusing(focuser, Region()):
            yield kind, _sides(camera, tile)


def before_any_move(trials: int) -> Iterator[Judged]:
    estimator = Estimator.load("d700-sigma50")
    for position in np.linspace(0, 6000, trials):
        camera = SimulatedCamera(position=position)
        estimate = estimator.estimate(camera.frame())
        for tile, kind in zip(
            estimate.regions, Marks().of(describe(estimate))["kinds"], strict=True
        ):
            yield kind, _sides(camera, tile)


def _sides(camera: SimulatedCamera, tile: Region) -> list[bool]:
    others = camera.lens.dioptres(camera.position) > np.unique(camera.depths(tile))
    return [camera.true_defocus(tile) > 0, *others.tolist()]


def _verdict(kind: str, sides: list[bool]) -> str:
    right, lesser, wrong, unsure = _VERDICTS
    if kind == "unsure":
        return unsure
    claim = kind == "farther"
    return right if claim == sides[0] else lesser if claim in sides else wrong


def row(name: str, tiles: Iterable[Judged]) -> list[object]:
    counts = Counter(_verdict(*tile) for tile in tiles if tile[0] not in ("sharp", "blank"))
    return [name, counts.total(), *(f"{counts[each] / counts.total():.1%}" for each in _VERDICTS)]


def bench(*, data: Path = Path("../shared/data"), trials: int = 20, seed: int = 1) -> None:
    """`trials` is the number of runs on the simulator. The marks were tuned on seed 0."""
    rows = [row("Real sweeps, generic", on_sweeps(data))]
    for profile in ("generic", "d700-sigma50"):
        rows.append(row(f"Built-in scene, {profile}", on_simulator(profile, trials, seed)))
    rows.append(row("Built-in scene, d700-sigma50, one frame", before_any_move(trials)))
    print_table(("Scene and profile", "Tiles", *_VERDICTS), rows)


if __name__ == "__main__":
    cyclopts.run(bench)
