import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Annotated

from cyclopts import Parameter

from autofocus.cli.connection import AddressOption, KeysOption, RegionsOption, parse_subject
from autofocus.cli.focus import report_focus
from autofocus.cli.output import JsonFlag, print_json, say, warn
from autofocus.errors import AutofocusError, BadInput
from autofocus.service.client import Client, Reply
from autofocus.service.replies import Message, refusal
from autofocus.service.requests import Refocus

_LONGEST_INTERVAL_S = 366 * 86_400


def capture(
    *,
    region: RegionsOption = None,
    focus: Annotated[Refocus | None, Parameter(show_default=False)] = None,
    shoot_unfocused: bool = False,
    precise: bool = False,
    timeout: float = 3.0,
    name: str = "photo",
    every: float | None = None,
    count: int | None = None,
    address: AddressOption = None,
    keys: KeysOption = None,
    json: JsonFlag = False,
) -> int:
    """Focus, shoot, and save every file in the daemon's photo folder. Prints their paths.

    Exits with 1 if any shot was not taken. A time-lapse carries on past a failure.

    Example: `autofocus capture --every 60 --count 100 --name garden`

    Parameters
    ----------
    focus
        When to focus first. Default: always for one shot, if_needed for several.
    shoot_unfocused
        Shoot even if focusing fails.
    precise
        Spend more moves to end nearer to the sharpest position.
    timeout
        Seconds to allow for focusing.
    name
        The start of each file's name.
    every
        Seconds from one shot to the next.
    count
        How many shots. Default: one, or with --every, until Ctrl-C.
    """
    if every is not None and not 0 <= every <= _LONGEST_INTERVAL_S:
        raise BadInput(f"--every takes seconds, from 0 to {_LONGEST_INTERVAL_S:,}, not {every:g}.")
    if count is not None and not 1 <= count <= 10**9:
        raise BadInput(f"--count takes a number of shots from 1 to a billion, not {count}.")
    series = every is not None or count is not None
    with Client(address, keys) as client:
        shoot = partial(
            client.capture,
            parse_subject(region),
            focus=focus or ("if_needed" if series else "always"),
            shoot_unfocused=shoot_unfocused,
            precise=precise,
            focus_timeout=timeout,
            name=name,
        )
        result = _series(shoot, every or 0.0, count, json) if series else _report(shoot(), json)
    if json:
        print_json(result)
    return 0 if result["shot"] else 1


def _series(shoot: Callable[[], Reply], every_s: float, count: int | None, quiet: bool) -> Message:
    shots: list[Message] = []
    try:
        for _ in islice(_ticks(every_s), count):
            try:
                shots.append(_report(shoot(), quiet))
            except AutofocusError as error:
                if not shots:
                    raise  # the user is still there to put it right
                warn(f"Shot {len(shots) + 1} failed. {error}")
                shots.append({**refusal(error), "shot": False, "files": []})
    except KeyboardInterrupt:
        warn("Stopped.")
    files = [file for shot in shots for file in shot["files"]]
    complete = bool(shots) and all(shot["shot"] for shot in shots)
    return {"ok": True, "shot": complete, "files": files, "shots": shots}


def _ticks(every_s: float) -> Iterator[None]:
    """Times are counted from the first, so they never drift. Those missed are not made up."""
    start_s, tick = time.monotonic(), 0
    while True:
        yield
        if every_s:
            tick = max(tick + 1, math.floor((time.monotonic() - start_s) / every_s))
            time.sleep(max(start_s + tick * every_s - time.monotonic(), 0))


def _report(reply: Reply, quiet: bool) -> Message:
    if reply.focus and not reply.focus["focused"]:
        report_focus(reply.focus)
    if not reply.shot:
        warn("No photograph was taken. Add --shoot-unfocused to shoot all the same.")
    for file in [] if quiet else reply.files:
        say(file)
    return reply
