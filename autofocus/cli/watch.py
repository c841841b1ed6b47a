import time
from contextlib import suppress
from itertools import islice
from statistics import median
from typing import Annotated

from cyclopts import Parameter, validators

from autofocus.cli.connection import AddressOption, KeysOption
from autofocus.cli.output import print_json, say
from autofocus.service.client import Client, Reply


def watch(
    *,
    count: Annotated[int | None, Parameter(validator=validators.Number(gte=1, lt=2**63))] = None,
    address: AddressOption = None,
    keys: KeysOption = None,
    json: bool = False,
) -> None:
    """Follow each frame's estimates, the moves and the changes of state, until Ctrl-C.

    Example: `autofocus watch --count 30`

    Parameters
    ----------
    count
        Stop after this many events.
    json
        Print each event as one line of JSON.
    """
    with Client(address, keys) as client, suppress(KeyboardInterrupt):
        if not json:
            say(_line(Reply(client.status(), event="state", time=time.time())))
        for event in islice(client.events("estimate", "move", "state"), count):
            if json:
                print_json(event)
            else:
                say(_line(event))


def _line(event: Reply) -> str:
    clock = time.strftime("%H:%M:%S", time.localtime(event.time))
    describe = {"estimate": _estimate, "move": _move, "state": _state}[event.event]
    return f"{clock}  {describe(event)}"


def _estimate(event: Reply) -> str:
    blurs = [blur for blur, usable in zip(event.blur, event.usable, strict=True) if usable]
    text = f"frame {event.frame}: {len(blurs)} of {len(event.blur)} regions usable"
    if not blurs:
        return text
    return f"{text}, blur {min(blurs):.1f} to {max(blurs):.1f} px, median {median(blurs):.1f}"


def _move(event: Reply) -> str:
    return f"move {event.moved['steps']:+d}{', into a stop' if event.moved['hit_stop'] else ''}"


def _state(event: Reply) -> str:
    trouble = event.problem["message"] if event.problem else event.message
    return f"{event.state} ({event.mode} mode, {event.activity}) {trouble or ''}".strip()
