"""Focus stacks: how many regions end up in focus, and with how many shots beside the fewest.

python -m tools.bench_stack --data ../shared/data

The planner was tuned on seeds 0 and 1, and on the sweeps that are not held out.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import cyclopts
import numpy as np

from autofocus.arrays import Array
from autofocus.camera.sweep import SweepCamera
from autofocus.cli.output import print_table
from autofocus.control.cues import log_sharpness
from autofocus.control.stack import SHOT_PRICE_TILES, StackRun, plan_stack
from autofocus.control.stack_depths import focus_depth
from autofocus.control.stack_plan import choose_shots
from autofocus.estimation.estimator import Estimator
from autofocus.estimation.frames import as_pixels
from autofocus.focuser import Focuser
from autofocus.region import Region
from autofocus.simulation.camera import SimulatedCamera
from autofocus.simulation.scene import Scene, builtin_scene, photo_layer, photo_scene
from autofocus.simulation.settings import IN_FOCUS_DIOPTRES
from autofocus.training.photos import load_photos
from tools.focus_cases import HELD_OUT
from tools.labelled_sweeps import Sweep, load_sweeps
from tools.simulated_truth import true_measurement

_SIZE = (256, 448)
_WHOLE, _MIDDLE = Region(0, 0, 1, 1), Region(0.2, 0.15, 0.6, 0.7)
_TILES_IN_LABEL = 16
"""A labelled region is 128 px square, and a stack has a tile every 32 px."""
Interval = tuple[float, float]


class Score(NamedTuple):
    regions: int
    in_focus: int
    shots: int
    fewest: int


def score(intervals: Sequence[Interval], shots: Sequence[float]) -> Score:
    """`intervals` holds, for each region, the focus settings that would do."""
    fewest, last = 0, -np.inf
    for first, end in sorted(intervals, key=lambda interval: interval[1]):
        if first > last:
            fewest, last = fewest + 1, end
    in_focus = sum(any(first <= shot <= end for shot in shots) for first, end in intervals)
    return Score(len(intervals), in_focus, len(shots), fewest)


def shoot(focuser: Focuser, region: Region = _WHOLE) -> Iterable[None]:
    """Pauses wherever the shutter would fire."""
    plan = focuser.run(plan_stack(focuser, region), 300)
    run = StackRun(focuser, plan)
    for _ in plan.positions:
        focuser.run(run.advance(), 30)
        yield


def simulated(scene: Scene, profile: str = "d700-sigma50") -> Score:
    """A region is a 64 px tile that the estimator can use when its main surface is in focus."""
    camera = SimulatedCamera(scene)
    focuser = Focuser(camera, profile)
    focuser.adopt(true_measurement(camera))
    shots = [camera.lens.dioptres(camera.position) for _ in shoot(focuser)]
    intervals = []
    for dioptres in {layer.dioptres for layer in scene.layers}:
        camera.turn_ring(camera.lens.position_for(dioptres) - camera.position)
        camera.clock.sleep(1)
        estimate = focuser.estimator.estimate(camera.frame())
        for region, usable in zip(estimate.regions, estimate.usable, strict=True):
            if usable and abs(camera.true_defocus(region)) < 1e-3:
                intervals.append((dioptres - IN_FOCUS_DIOPTRES, dioptres + IN_FOCUS_DIOPTRES))
    return score(intervals, shots)


def random_scene(photos: Sequence[Array], rng: np.random.Generator, slanted: bool) -> Scene:
    """Objects at any depth before a background, or one surface that recedes in seven strips."""
    back, *others = (photos[n] for n in rng.choice(len(photos), 5, replace=False))
    if slanted:
        farthest, step = rng.uniform(0.3, 1.2), rng.uniform(0.015, 0.05)
        strips = [
            photo_layer(back, farthest + n * step, Region(n / 7, 0, 1 - n / 7, 1), _SIZE)
            for n in range(1, 7)
        ]
        return photo_scene(back, farthest, strips, _SIZE)
    objects = [
        photo_layer(
            photo, rng.uniform(0.4, 2), Region(n / 4, rng.uniform(0, 0.45), 0.24, 0.55), _SIZE
        )
        for n, photo in enumerate(others)
    ]
    return photo_scene(back, rng.uniform(0.05, 0.4), objects, _SIZE)


def real(sweep: Sweep) -> dict[str, Score]:
    """Stacks of the whole frame and of its middle, and a plan for the labelled regions alone."""
    frames, estimator = [as_pixels(path.read_bytes()) for path in sweep.files], Estimator.load()
    tiles = _tile_intervals(frames, estimator)
    middle = [interval for tile, interval in tiles.items() if _is_inside(tile, _MIDDLE)]
    labelled = [(min(label.in_focus), max(label.in_focus)) for label in sweep.labels]
    of_whole = _stacked_frames(sweep, _WHOLE)
    planned = _planned_frames(frames, [label.region for label in sweep.labels], estimator)
    return {
        "whole frame, on its tiles": score(list(tiles.values()), of_whole),
        "middle, on its tiles": score(middle, _stacked_frames(sweep, _MIDDLE)),
        "labelled regions, on those": score(labelled, planned),
        "whole frame, on labelled regions": score(labelled, of_whole),
    }


def _stacked_frames(sweep: Sweep, region: Region) -> list[int]:
    camera = SweepCamera(sweep.folder)
    return [camera.index for _ in shoot(Focuser(camera, motor=camera.motor), region)]


def _planned_frames(frames: list[Array], regions: list[Region], estimator: Estimator) -> list[int]:
    """The planner alone, given these regions in place of its own tiles."""
    estimates = [estimator.estimate(frame, regions) for frame in frames]
    blurs_px = np.array([np.where(each.usable, each.blur, np.nan) for each in estimates]).T
    depths = (
        focus_depth(np.arange(len(frames)), _log_sharpness(frames, region), blur_px, None)
        for region, blur_px in zip(regions, blurs_px, strict=True)
    )
    price = SHOT_PRICE_TILES / _TILES_IN_LABEL
    return choose_shots(list(filter(None, depths)), 1, len(frames) - 1, price)


def _tile_intervals(frames: list[Array], estimator: Estimator) -> dict[Region, Interval]:
    """For each usable 64 px tile with a peak inside the sweep, the frames within 90% of it."""
    estimates = [estimator.estimate(frame) for frame in frames]
    intervals: dict[Region, Interval] = {}
    for tile, region in enumerate(estimates[0].regions):
        sharpness = np.exp(_log_sharpness(frames, region))
        peak, sharp = int(sharpness.argmax()), np.flatnonzero(sharpness >= 0.9 * sharpness.max())
        clear = sharpness.max() > 2 * sharpness.min() and np.ptp(sharp) == len(sharp) - 1
        if clear and 0 < peak < len(frames) - 1 and estimates[peak].usable[tile]:
            intervals[region] = sharp[0], sharp[-1]
    return intervals


def _log_sharpness(frames: list[Array], region: Region) -> Array:
    window = region.pixels(*frames[0].shape[:2])
    return np.array([log_sharpness(frame[window]) for frame in frames])


def _is_inside(tile: Region, region: Region) -> bool:
    margins = [tile.x - region.x, tile.y - region.y]
    margins += [region.width - tile.width - margins[0], region.height - tile.height - margins[1]]
    return min(margins) > -1e-6


def _row(name: str, scores: Sequence[Score]) -> list[object]:
    regions, in_focus, shots, fewest = map(int, np.sum(scores, axis=0))
    return [name, len(scores), regions, in_focus / regions, shots, fewest, shots / fewest]


def main(data: Path = Path("../shared/data"), scenes: int = 12, seed: int = 2) -> None:
    """The built-in scene, `scenes` random ones of each kind, and the real sweeps."""
    rng, photos = np.random.default_rng(seed), load_photos(data / "photos" / "test")
    rows = [_row("simulated: built in", [simulated(builtin_scene())])]
    for name, slanted in (("simulated: objects", False), ("simulated: slanted", True)):
        drawn = [random_scene(photos, rng, slanted) for _ in range(scenes)]
        rows.append(_row(name, [simulated(scene) for scene in drawn]))
        rows.append(_row(f"{name}, generic", [simulated(scene, "generic") for scene in drawn]))
    sweeps = {sweep.folder.name: real(sweep) for sweep in load_sweeps(data)}
    for part, names in (("real", sweeps.keys()), ("real, held out", HELD_OUT)):
        stacks = [sweeps[name] for name in names]
        rows += [_row(f"{part}: {kind}", [each[kind] for each in stacks]) for kind in stacks[0]]
    print_table(["scenes", "count", "regions", "in focus", "shots", "fewest", "ratio"], rows)


if __name__ == "__main__":
    cyclopts.run(main)
