from dataclasses import asdict
from pathlib import Path

from autofocus.cli.connection import RegionsOption, parse_subject
from autofocus.cli.output import JsonFlag, counted, print_json, print_table, progress, say, warn
from autofocus.errors import BadInput
from autofocus.region import Region
from autofocus.service.recording import replay as replaying
from autofocus.service.recording.reader import Footage, ImageFolder, Recording, open_footage
from autofocus.service.recording.replay import FrameSummary, Replay
from autofocus.service.replies import Message, explain
from autofocus.service.web.report import check_report_path, write_report

_ROUNDING_PX = 0.011
"""Recorded estimates have two decimals."""


def replay(
    path: Path,
    /,
    *,
    start: int | None = None,
    region: RegionsOption = None,
    profile: str | None = None,
    report: Path | None = None,
    json: JsonFlag = False,
) -> int:
    """Run footage through today's estimator and controller, and show what differs.

    Example: `autofocus replay takes/ --report takes.html` or `autofocus replay sweep/ --start 0`

    Parameters
    ----------
    path
        A recording's log, a folder of recordings (the newest is taken), a folder of frames,
        or an MJPEG file.
    start
        Treat the frames as a focus sweep, and focus in closed loop from this one. The first is 0.
    profile
        Use this profile. Default: the recorded one, or `generic`.
    report
        Also write this HTML file, with each run's frames, estimates, belief and moves.
    """
    subject = parse_subject(region)
    if subject and start is None:
        raise BadInput("--region says where to focus in a sweep, so it goes with --start.")
    if report:
        check_report_path(report)
    with open_footage(path) as footage:
        if start is None:
            with progress("Replaying") as advance:
                result, outcome = replaying.replay(footage, profile, advance), {}
        else:
            result, end = replaying.run_sweep(footage, start, subject or Region(), profile)
            outcome = _sweep_outcome(result, start, end)
        if report:
            write_report(report, footage, result, as_recorded=start is None)
            warn(f"The report is in {report}.")
    if footage.cut_short:
        warn(f"{footage.path} was cut short. It is replayed up to its last whole frame.")
    if json:
        print_json({**_as_message(footage, result), **outcome})
    elif outcome:
        _show_sweep(footage, result, outcome)
    elif isinstance(footage, Recording):
        _show_recording(footage, result)
    else:
        _show_frames(footage, result)
    return 0 if outcome.get("focused", True) else 1


def _sweep_outcome(result: Replay, start: int, end: int) -> Message:
    run = result.runs[0]
    focused = {"focused": run.reason is None, "reason": run.reason, "moves": len(run.moves)}
    return {**focused, "start": start, "end": end}


def _as_message(footage: Footage, result: Replay) -> Message:
    return {
        "path": footage.path,
        "profile": result.profile,
        "cut_short": footage.cut_short,
        "frames": len(result.frames),
        "changed_frames": len(_changed(result)),
        "differences": sum(len(run.differences) for run in result.runs),
        "runs": [asdict(run) for run in result.runs],
        "estimates": [_frame_fields(footage, frame) for frame in result.frames],
    }


def _frame_fields(footage: Footage, frame: FrameSummary) -> Message:
    number = frame.entry.frame
    return {
        "frame": number,
        "file": footage.images[number].name if isinstance(footage, ImageFolder) else None,
        "usable": frame.usable,
        "blur_px": frame.blur_px,
        "change_px": frame.change_px,
        "error": frame.error,
    }


def _changed(result: Replay) -> list[float]:
    changes = (frame.change_px or 0.0 for frame in result.frames)
    return [change for change in changes if change > _ROUNDING_PX]


def _show_frames(footage: Footage, result: Replay) -> None:
    rows = [_frame_fields(footage, frame) for frame in result.frames]
    optional = [name for name in ("file", "error") if any(row[name] for row in rows)]
    columns = ["frame", "usable", "blur_px", *optional]
    title = f"Usable regions and their median blur, with the profile {result.profile}"
    print_table(columns, ([row[name] for name in columns] for row in rows), title)


def _show_sweep(footage: Footage, result: Replay, outcome: Message) -> None:
    _show_frames(footage, result)
    moves, reason = counted(outcome["moves"], "move"), outcome["reason"]
    if reason is None:
        say(f"Focused on frame {outcome['end']} after {moves}.")
    else:
        say(f"Not focused ({reason}) on frame {outcome['end']} after {moves}. {explain(reason)}")


def _show_recording(footage: Footage, result: Replay) -> None:
    frames, runs = counted(len(result.frames), "frame"), counted(len(result.runs), "run")
    say(f"{footage.path}: {frames} and {runs}, with the profile {result.profile}.")
    if changes := _changed(result):
        say(
            f"Estimates differ in {counted(len(changes), 'frame')}, by up to {max(changes):.2f} px."
        )
    else:
        say("Every estimate is as recorded.")
    for frame in result.frames:
        if frame.error:
            warn(f"Frame {frame.entry.frame}: {frame.error}")
    for number, run in enumerate(result.runs, start=1):
        extent = f"{counted(len(run.frames), 'frame')}, {counted(len(run.moves), 'move')}"
        ending = (run.recorded_reason or "focused") if run.kind == "focus" else run.kind
        say(f"Run {number} ({ending}; {extent}): {'differs' if run.differences else 'as recorded'}")
        for each in run.differences:
            say(f"  after frame {each.frame}: recorded {each.recorded}, today {each.today}")
