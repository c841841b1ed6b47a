from collections.abc import Mapping
from typing import Any

from autofocus.cli.connection import AddressOption, KeysOption, RegionsOption, parse_subject
from autofocus.cli.output import JsonFlag, counted, print_json, say, warn
from autofocus.service.client import Client


def focus(
    *,
    region: RegionsOption = None,
    timeout: float = 3.0,
    precise: bool = False,
    address: AddressOption = None,
    keys: KeysOption = None,
    json: JsonFlag = False,
) -> int:
    """Focus once, on the centre unless told otherwise.

    Exits with 0 if focused, 1 if not, 2 for bad usage, and 3 with no daemon or no camera.

    Example: `autofocus focus --region 0.1,0.2,0.3,0.3`

    Parameters
    ----------
    timeout
        Seconds to allow, any wait behind other clients included.
    precise
        Spend more moves to end nearer to the sharpest position.
    """
    subject = parse_subject(region)
    with Client(address, keys) as client:
        reply = client.focus(subject, timeout, precise=precise)
    if json:
        print_json(reply)
    else:
        report_focus(reply)
    return 0 if reply.focused else 1


def report_focus(run: Mapping[str, Any]) -> None:
    if run["focused"]:
        moves, frames = counted(run["moves"], "move"), counted(run["frames"], "frame")
        say(f"Focused in {run['seconds']:.2f} s, with {moves} and {frames}.")
    else:
        warn(f"Not focused ({run['reason']}). {run['message']}")
