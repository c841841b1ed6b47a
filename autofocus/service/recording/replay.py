"""Running footage through today's estimator and controller."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from autofocus.arrays import Array, Frame
from autofocus.camera.sweep import SweepCamera
from autofocus.control.continuous import ContinuousFocus
from autofocus.control.routine import Moved, Request, Seen
from autofocus.errors import BadFrame
from autofocus.estimation.estimator import Estimate, Estimator
from autofocus.estimation.frames import as_pixels
from autofocus.focuser import Focuser
from autofocus.profile.store import profile_folders
from autofocus.region import Subject, as_region, as_subject
from autofocus.service.recording.entries import (
    CameraEntry,
    Entry,
    EstimateEntry,
    FrameEntry,
    MagnifyEntry,
    MoveEntry,
    RunEnded,
    RunStarted,
)
from autofocus.service.recording.reader import BadRecording, Footage, ImageFolder
from autofocus.service.recording.rerun import Rerun, Run
from autofocus.service.requests import subject_to_wire

_SWEEP_TIMEOUT_S = 60.0


@dataclass(slots=True)
class FrameSummary:
    entry: FrameEntry
    """What `Footage.frame` needs to fetch the picture."""
    usable: int = 0
    blur_px: float | None = None
    """The median over usable regions."""
    change_px: float | None = None
    """The largest difference in any usable region from the recorded estimate."""
    error: str | None = None
    estimator: Estimator | None = None
    """The one that read it, so that a report can estimate it again and need keep no arrays."""


@dataclass
class Replay:
    profile: str = ""
    frames: list[FrameSummary] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)


def replay(
    footage: Footage, profile: str | None = None, on_frame: Callable[[], None] = lambda: None
) -> Replay:
    """`profile` replaces the recorded one, or `generic` where there is none."""
    player = _Player(footage, profile)
    for entry in footage.entries():
        player.play(entry)
        if isinstance(entry, FrameEntry):
            on_frame()
    player.end_run()
    errors = [frame.error for frame in player.result.frames]
    if all(errors):
        cure = errors[0] if errors else "Give a recording, a folder of frames or an MJPEG file."
        raise BadRecording(f"{footage.path} holds no whole frame that can be read. {cure}")
    return player.result


def run_sweep(
    footage: Footage, start: int, subject: Subject, profile: str | None = None
) -> tuple[Replay, int]:
    """Focus in closed loop, with the frames as camera and lens. Gives the last frame too."""
    entries = [entry for entry in footage.entries() if isinstance(entry, FrameEntry)]
    estimator = Estimator.load(profile or "generic")
    run = Run("focus", subject_to_wire(subject))
    result = Replay(estimator.profile.name, runs=[run])

    def observe(_: Request, answer: object) -> None:
        if isinstance(answer, Seen):
            run.frames.append(entries[camera.index].frame)
            estimate = estimator.estimate(answer.pixels)
            result.frames.append(_summarise(entries[camera.index], estimate, estimator))
        elif isinstance(answer, Moved):
            run.moves.append(answer.steps)

    with _as_folder(footage, entries) as folder:
        camera = SweepCamera(folder, start)
        focuser = Focuser(camera, estimator, camera.motor)
        focuser.observer = observe
        outcome = focuser.focus(subject, _SWEEP_TIMEOUT_S)
    run.recorded_reason = run.reason = outcome.reason
    run.decisions = outcome.decisions
    return result, camera.index


@contextmanager
def _as_folder(footage: Footage, entries: list[FrameEntry]) -> Iterator[Path]:
    if isinstance(footage, ImageFolder):
        yield footage.path
        return
    if len(entries) < 2:
        raise BadRecording(f"{footage.path} holds no sweep, which needs two frames or more.")
    with TemporaryDirectory() as folder:
        for number, entry in enumerate(entries):
            Path(folder, f"{number}.jpg").write_bytes(bytes(footage.frame(entry)))
        yield Path(folder)


class _Absent:
    """The camera of a replay, in which the recording answers every request."""

    def frame(self) -> Frame:
        raise AssertionError("A replay has no camera.")

    def drive(self, steps: int) -> None:
        raise AssertionError("A replay has no lens.")


class _Player:
    def __init__(self, footage: Footage, profile: str | None) -> None:
        self.result = Replay()
        self._footage, self._profile = footage, profile
        self._rerun: Rerun | None = None
        self._blur_px: Array | None = None
        self._reasons = iter(_recorded_reasons(footage))
        self._use_profile("generic")

    def play(self, entry: Entry) -> None:
        match entry:
            case FrameEntry():
                self._frame(entry)
            case EstimateEntry():
                self._compare_estimate(entry)
            case MoveEntry() if self._rerun:
                self._rerun.moved(entry.moved)
            case MagnifyEntry() if self._rerun:
                self._rerun.magnified(entry.done)
            case CameraEntry():
                by_name = entry.profile in profile_folders() and not Path(entry.folder).exists()
                self._use_profile(entry.profile if by_name else entry.folder)
            case RunStarted():
                self._start_run(entry)
            case RunEnded():
                self.end_run()

    def end_run(self) -> None:
        if self._rerun:
            self._rerun.end()
        self._rerun = None

    def _use_profile(self, recorded: str) -> None:
        estimator = Estimator.load(self._profile or recorded)
        self._focuser = Focuser(_Absent(), estimator)
        self._follower = ContinuousFocus(self._focuser)
        self.result.profile = estimator.profile.name

    def _frame(self, entry: FrameEntry) -> None:
        self._blur_px = None
        try:
            frame = self._footage.frame(entry)
            pixels = as_pixels(frame)
            estimate = self._focuser.estimator.estimate(pixels)
        except BadFrame as error:
            self.result.frames.append(FrameSummary(entry, error=str(error)))
            return
        self._blur_px = estimate.blur
        self.result.frames.append(_summarise(entry, estimate, self._focuser.estimator))
        if self._rerun:
            self._rerun.saw(entry.frame, Seen(pixels, entry.clock_s, frame))

    def _compare_estimate(self, entry: EstimateEntry) -> None:
        today = self._blur_px
        if today is not None and len(today) == len(entry.blur) == len(entry.usable):
            changes = np.abs(today - np.array(entry.blur, dtype=float))[entry.usable]
            self.result.frames[-1].change_px = float(changes.max(initial=0.0))

    def _start_run(self, entry: RunStarted) -> None:
        self.end_run()
        subject = as_subject(entry.region)
        try:
            self._focuser.restore(entry.knowledge)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise BadRecording(
                f"Run {len(self.result.runs) + 1} of {self._footage.path} starts from knowledge "
                f"that cannot be read ({error!r}). Replay the MJPEG file beside it instead."
            ) from None
        run = Run(entry.kind, entry.region, next(self._reasons, "cut_short"))
        self.result.runs.append(run)
        if entry.kind == "focus":
            search = self._focuser.search(subject, entry.deadline_s, entry.precise)
            self._rerun = Rerun(run, self._focuser, search)
            return
        if entry.aimed:
            self._follower.aim(subject, as_region(entry.sharp) if entry.sharp else None)
        self._rerun = Rerun(run, self._focuser, self._follower.follow())


def _recorded_reasons(footage: Footage) -> list[str | None]:
    return [entry.reason for entry in footage.entries() if isinstance(entry, RunEnded)]


def _summarise(entry: FrameEntry, estimate: Estimate, estimator: Estimator) -> FrameSummary:
    blurs = estimate.blur[estimate.usable]
    blur_px = float(np.median(blurs)) if len(blurs) else None
    return FrameSummary(entry, len(blurs), blur_px, estimator=estimator)
