"""A replay as one HTML file: each run's frames, estimates, belief and moves, and why it stopped."""

from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image

from autofocus.arrays import Array
from autofocus.errors import BadInput
from autofocus.estimation.frames import as_pixels
from autofocus.files import check_replaceable, write_atomically
from autofocus.plain import to_json
from autofocus.service.recording.reader import Footage, ImageFolder
from autofocus.service.recording.replay import FrameSummary, Replay
from autofocus.service.recording.rerun import Run
from autofocus.service.replies import Message, explain
from autofocus.service.telemetry import describe
from autofocus.service.web.assets import data_url, standalone_page
from autofocus.service.web.history import History, of_recording, of_sweep
from autofocus.service.web.marks import Marks

FORMAT_VERSION = 1
PICTURE_BUDGET_BYTES = 50_000_000
_MOST_FRAMES = 200
"""In one section. More are thinned evenly."""
_QUIET_FRAMES = 30
"""Kept of the stretches in which the lens stood still."""
_LONGEST_SIDE_PX = 800
_JPEG_QUALITY = 85
_MARK = b"<title>autofocus replay</title>"

_Shot = tuple[int, Marks]
"""A frame's number, and the marks that have followed its run up to it."""


def check_report_path(path: Path) -> None:
    """Call this before the long work."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise BadInput(f"Cannot write a report to {path}. Name a file that ends in .html.")
    check_replaceable(path, _MARK, "report")


def write_report(path: Path, footage: Footage, replay: Replay, as_recorded: bool) -> None:
    """`as_recorded` is false for a sweep that was run in closed loop."""
    histories = of_recording(footage) if as_recorded else list(map(of_sweep, replay.runs))
    runs = list(map(_describe_run, replay.runs, histories))
    numbers = sorted({summary.entry.frame for summary in replay.frames})
    overview = _thinned(numbers, _QUIET_FRAMES if runs else _MOST_FRAMES)
    # If the pictures cannot all fit, the runs that went wrong are the ones worth seeing.
    by_interest = sorted(range(len(runs)), key=lambda index: not runs[index]["suspect"])
    shots = chain(
        *(_shots(replay.runs[index], histories[index]) for index in by_interest),
        ((number, Marks()) for number in overview),
    )
    content = {
        "version": FORMAT_VERSION,
        "source": footage.path.absolute().name,
        "profile": replay.profile,
        "cut_short": footage.cut_short,
        "frame_count": len(numbers),
        "runs": runs,
        "overview": overview,
        "pictures": _pictures(footage, replay, shots),
    }
    try:
        write_atomically(path, standalone_page("report", content))
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}. Name another file.") from None


def _describe_run(run: Run, history: History) -> Message:
    failed = any(search.reason not in (None, "cancelled") for search in history.searches)
    failed |= run.kind == "focus" and run.recorded_reason is not None
    frames = [
        {
            "index": index,
            "number": run.frames[index],
            "moves": history.moves_after.get(index, []),
            "magnified": index in history.magnified,
        }
        for index in _telling_frames(run, history.moves_after)
    ]
    return {
        "kind": run.kind,
        "region": run.region,
        "reason": run.recorded_reason,
        "why": _why_it_stopped(run),
        "suspect": failed or bool(run.differences),
        "frame_count": len(run.frames),
        "moves": len(run.moves),
        "frames": frames,
        "searches": history.searches,
        "differences": run.differences,
    }


def _why_it_stopped(run: Run) -> str:
    if run.recorded_reason == "cut_short":
        return "The recording ends during this run."
    if run.kind == "continuous" and run.recorded_reason == "cancelled":
        return "Following ended for a request, a change of mode or subject, or the daemon's exit."
    return explain(run.recorded_reason) or "The frames confirmed focus."


def _telling_frames(run: Run, before_moves: Iterable[int]) -> list[int]:
    """Those on either side of a move, and a sample of the rest, as indices into the run."""
    indices = range(len(run.frames))
    beside_moves = {index + side for index in before_moves for side in (0, 1)}
    chosen = {index for index in beside_moves if index in indices}
    return _thinned(sorted(chosen.union(_thinned(indices, _QUIET_FRAMES))), _MOST_FRAMES)


def _thinned(numbers: Sequence[int], most: int) -> list[int]:
    places = np.linspace(0, len(numbers) - 1, min(most, len(numbers)))
    return [numbers[round(place)] for place in places]


def _shots(run: Run, history: History) -> Iterator[_Shot]:
    marks, last = Marks(), 0
    for index in _telling_frames(run, history.moves_after):
        for between in range(last, index):
            marks.moved(sum(history.moves_after.get(between, ())))
        last = index
        yield run.frames[index], Marks() if index in history.magnified else marks


def _pictures(footage: Footage, replay: Replay, shots: Iterable[_Shot]) -> dict[int, Message]:
    summaries = {summary.entry.frame: summary for summary in replay.frames}
    pictures: dict[int, Message] = {}
    spent_bytes = 0
    for number, marks in shots:
        picture = _picture(footage, summaries[number], marks)
        if number not in pictures:
            pictures[number] = picture
            spent_bytes += len(to_json(picture))
        if spent_bytes >= PICTURE_BUDGET_BYTES:
            break
    return pictures


def _picture(footage: Footage, summary: FrameSummary, marks: Marks) -> Message:
    if summary.estimator is None:
        return {"error": summary.error}
    pixels = as_pixels(footage.frame(summary.entry))
    files = footage.images if isinstance(footage, ImageFolder) else None
    return {
        "file": files[summary.entry.frame].name if files else None,
        "size": pixels.shape[1::-1],
        "source": data_url("image/jpeg", _as_small_jpeg(pixels)),
        "marks": marks.of(describe(summary.estimator.estimate(pixels))),
    }


def _as_small_jpeg(pixels: Array) -> bytes:
    image = Image.fromarray((pixels >> 8 * (pixels.itemsize - 1)).astype(np.uint8))
    image.thumbnail((_LONGEST_SIDE_PX, _LONGEST_SIDE_PX))
    stream = BytesIO()
    image.save(stream, "JPEG", quality=_JPEG_QUALITY)
    return stream.getvalue()
