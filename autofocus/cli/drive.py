from typing import Annotated

from cyclopts import Parameter

from autofocus.cli.connection import AddressOption, KeysOption
from autofocus.cli.output import JsonFlag, print_json, say
from autofocus.service.client import Client


def drive(
    steps: Annotated[int, Parameter(allow_leading_hyphen=True)],
    *,
    address: AddressOption = None,
    keys: KeysOption = None,
    json: JsonFlag = False,
) -> None:
    """Move the lens. This pauses continuous focus.

    Example: `autofocus drive -200`

    Parameters
    ----------
    steps
        Negative is nearer, and positive is toward infinity.
    """
    with Client(address, keys) as client:
        reply = client.drive(steps)
    if json:
        print_json(reply)
    elif reply.hit_stop:
        say(f"The lens is at its {'near' if steps < 0 else 'far'} stop.")
    else:
        place = "" if reply.position is None else f", to about {reply.position} from the near stop"
        say(f"Moved {reply.steps:+d} steps{place}.")
