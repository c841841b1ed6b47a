"""The estimator's time and memory beside their floors, on one core.

python -m tools.bench_estimate
"""

import multiprocessing
import resource
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import cyclopts
import numpy as np
import simplejpeg
from scipy import fft
from threadpoolctl import threadpool_limits

from autofocus.cli.output import print_table, say
from autofocus.estimation.ama import RED_GREEN, AmaMethod
from autofocus.estimation.estimator import Estimator
from autofocus.estimation.layout import PATCH_PX
from autofocus.estimation.trained import load_arrays
from autofocus.optics.textures import generated_scene
from autofocus.profile.store import load_profile
from autofocus.training.ama_method import fit_ama, labelled_power
from autofocus.training.evaluation import Trials
from tools.textbook import Textbook

PROFILES = ("generic", "d700-sigma50")
_TILES = 60


def median_seconds(
    jobs: Mapping[str, Callable[[], object]], rounds: int, runs: int
) -> dict[str, float]:
    """Processor time. The jobs take turns, so that a change in load falls on all alike."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            for _ in range(runs):
                start = time.process_time()
                job()
                times[name].append(time.process_time() - start)
    return {name: float(np.median(each)) for name, each in times.items()}


def floor(jpeg: bytes) -> Callable[[], None]:
    """Decoding, and the FFT of three colours of every tile, with nothing in between."""
    height, width, *_ = simplejpeg.decode_jpeg_header(jpeg)
    frames = round((height // PATCH_PX) * (width // PATCH_PX) / _TILES)
    patches = np.random.default_rng(0).random((3 * _TILES, PATCH_PX, PATCH_PX), np.float32)

    def job() -> None:
        simplejpeg.decode_jpeg(jpeg)
        for _ in range(frames):
            fft.rfft2(patches)

    return job


def bench_frame(jpeg: bytes) -> None:
    ama = load_arrays(load_profile("d700-sigma50"), "ama", AmaMethod.from_arrays)
    jobs: dict[str, Callable[[], object]] = {"floor": floor(jpeg)}
    jobs |= {name: partial(Estimator.load(name).estimate, jpeg) for name in PROFILES}
    jobs["textbook"] = partial(Textbook(ama).blur_px, jpeg)
    seconds = median_seconds(jobs, rounds=12, runs=9)
    print_table(
        ["640x426 JPEG to 60 regions", "ms", "times the floor", "times faster than textbook"],
        (
            [name, 1000 * each, each / seconds["floor"], seconds["textbook"] / each]
            for name, each in seconds.items()
        ),
    )


def large_image(jpeg: bytes, profile: str) -> list[object]:
    """Runs in a process of its own, so that the peak of memory is this job's."""
    with threadpool_limits(1):
        estimate = partial(Estimator.load(profile).estimate, jpeg)
        height, width, *_ = simplejpeg.decode_jpeg_header(jpeg)
        seconds = median_seconds(
            {"floor": floor(jpeg), "ours": estimate}, rounds=3 if height < 5000 else 1, runs=1
        )
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    ours = seconds["ours"]
    return [height * width / 1e6, profile, ours, ours / seconds["floor"], peak_mb]


def bench_large(jpeg: bytes) -> None:
    tile, rows = simplejpeg.decode_jpeg(jpeg)[:400], []
    context = multiprocessing.get_context("forkserver")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for down, across in (7, 7), (22, 22):
            large = simplejpeg.encode_jpeg(np.tile(tile, (down, across, 1)), 90, "RGB", "422")
            rows += [pool.submit(large_image, large, name).result() for name in PROFILES]
    print_table(["megapixels, stride 64", "profile", "s", "times the floor", "peak MB"], rows)


def bench_learning(rng: np.random.Generator) -> None:
    profile = load_profile("d700-sigma50-raw")
    trials = Trials.render(profile.renderer(), [generated_scene(rng, 192, 192) for _ in range(40)])
    job = partial(fit_ama, *labelled_power(trials, profile, RED_GREEN), RED_GREEN)
    seconds = median_seconds({"ama": job}, rounds=1, runs=1)["ama"]
    say(f"8 AMA-Gauss filters from 400 patches at 29 levels: {seconds:.1f} s")


def main(*, frame_only: bool = False) -> None:
    """Time a Live View frame, large images, and the learning of filters."""
    rng, renderer = np.random.default_rng(0), load_profile("d700-sigma50").renderer()
    jpeg = renderer.jpeg(renderer.blur(generated_scene(rng, 426, 640, "leaves"), 0.2), rng)
    with threadpool_limits(1):
        bench_frame(jpeg)
        if not frame_only:
            bench_large(jpeg)
            bench_learning(rng)


if __name__ == "__main__":
    cyclopts.run(main)
