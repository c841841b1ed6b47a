"""What happened in each run of a replay: where its moves fell, and what was believed then."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from autofocus.service.recording.entries import (
    Entry,
    FrameEntry,
    MagnifyEntry,
    MoveEntry,
    RunEnded,
    RunStarted,
    SearchEnded,
)
from autofocus.service.recording.reader import Footage
from autofocus.service.recording.rerun import Run
from autofocus.service.replies import explain
from autofocus.service.requests import WireSubject


@dataclass(frozen=True)
class Search:
    first_frame: int
    """Where in its run the first decision was made. Each later one takes the next frame."""
    decisions: Sequence[object]
    reason: str | None
    message: str | None
    region: WireSubject | None


@dataclass
class History:
    """Frames are counted from the start of the run."""

    moves_after: defaultdict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    searches: list[Search] = field(default_factory=list)
    magnified: set[int] = field(default_factory=set)


def of_sweep(run: Run) -> History:
    """A search looks and moves by turns."""
    history = History()
    for index, steps in enumerate(run.moves):
        history.moves_after[min(index, len(run.frames) - 1)].append(steps)
    first = len(run.frames) - len(run.decisions)
    history.searches.append(Search(first, run.decisions, run.reason, explain(run.reason), None))
    return history


def of_recording(footage: Footage) -> list[History]:
    """The beliefs are the recorded ones, which hold even where today's controller differs."""
    runs = 0

    def run_number(entry: Entry) -> int:
        nonlocal runs
        runs += isinstance(entry, RunStarted)
        return runs

    return [_read_run(run) for number, run in groupby(footage.entries(), run_number) if number]


def _read_run(entries: Iterator[Entry]) -> History:
    history, frames, magnifying = History(), 0, False
    for entry in entries:
        match entry:
            case FrameEntry():
                if magnifying:
                    history.magnified.add(frames)
                frames += 1
            case MoveEntry():
                history.moves_after[max(frames - 1, 0)].append(entry.moved.steps)
            case MagnifyEntry():
                magnifying = entry.done and entry.region is not None
            case SearchEnded() | RunEnded() if entry.decisions:
                # Refining in magnified view comes after the search, and begins with a plain look.
                end = min(history.magnified, default=frames + 1) - 1
                first = end - len(entry.decisions)
                search = Search(first, entry.decisions, entry.reason, entry.message, entry.region)
                history.searches.append(search)
        if isinstance(entry, RunEnded):
            break
    return history
