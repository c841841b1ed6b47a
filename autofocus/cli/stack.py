from typing import Annotated

from cyclopts import Parameter

from autofocus.cli.connection import AddressOption, KeysOption, cancelling
from autofocus.cli.output import JsonFlag, counted, parse_region, print_json, progress, say, warn
from autofocus.service.client import Client


def stack(
    *,
    region: Annotated[str, Parameter(allow_leading_hyphen=True)] = "0,0,1,1",
    name: str = "stack",
    timeout: float = 1800.0,
    address: AddressOption = None,
    keys: KeysOption = None,
    json: JsonFlag = False,
) -> None:
    """Shoot a focus stack from near to far, as numbered files in a new folder.

    Example: `autofocus stack --region 0.25,0.25,0.5,0.5 --name beetle`

    Parameters
    ----------
    region
        X,Y,W,H as fractions of the frame: the part that must be sharp in some shot.
    name
        The start of the folder's name, and of each file's.
    timeout
        Seconds to allow for the whole stack.
    """
    subject = parse_region(region)
    with Client(address, keys) as client, cancelling(client), progress("Scanning and shooting"):
        reply = client.stack(subject, name=name, timeout=timeout)
    if json:
        print_json(reply)
        return
    for file in reply.files:
        say(file)
    shots = counted(len(reply.positions), "shot")
    warn(f"{shots}, planned to cover {reply.covered} of {reply.regions} usable regions.")
