from typing import Literal

from autofocus.cli.connection import AddressOption, KeysOption, RegionsOption, parse_subject
from autofocus.cli.output import JsonFlag, counted, print_fields, print_json, say
from autofocus.errors import BadInput
from autofocus.service.client import Client


def mode(
    change: Literal["manual", "single", "continuous", "pause", "resume"] | None = None,
    /,
    *,
    region: RegionsOption = None,
    deferred: bool = False,
    address: AddressOption = None,
    keys: KeysOption = None,
    json: JsonFlag = False,
) -> None:
    """Show or change the focus mode.

    In `single` mode the lens is focused on request. In `continuous` mode it follows the subject,
    and can `pause` and `resume`. In `manual` mode it moves only where it is sent.

    Example: `autofocus mode continuous --region auto`

    Parameters
    ----------
    change
        The new mode, or pause, or resume.
    deferred
        Let a search that is under way finish before pausing.
    """
    if region and change != "continuous":
        raise BadInput("--region says what to follow, so it goes with `mode continuous`.")
    if deferred and change != "pause":
        raise BadInput("--deferred goes with `mode pause`.")
    subject = parse_subject(region)
    with Client(address, keys) as client:
        if change is None:
            reply = client.status()
        elif change == "pause":
            reply = client.pause(deferred=deferred)
        elif change == "resume":
            reply = client.resume()
        else:
            reply = client.mode(change, subject)
    if json:
        print_json(reply)
    else:
        print_fields({name: reply[name] for name in ("mode", "pause_state", "state")})


def cancel(
    *, address: AddressOption = None, keys: KeysOption = None, json: JsonFlag = False
) -> None:
    """Stop the request under way, and drop those that wait.

    Example: `autofocus cancel`
    """
    with Client(address, keys) as client:
        reply = client.cancel()
    if json:
        print_json(reply)
    else:
        say(f"Cancelled {counted(reply.cancelled, 'request')}.")
