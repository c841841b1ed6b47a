from dataclasses import dataclass
from typing import Annotated

from cyclopts import App, Parameter

from autofocus.cli.connection import AddressOption, KeysOption, cancelling
from autofocus.cli.output import JsonFlag, print_fields, print_json, say
from autofocus.service.client import Client

app = App(
    name="positions",
    help="Save and recall named focus positions, which are kept for each body and lens.\n\n"
    "Example: `autofocus positions save door`",
)


@dataclass(frozen=True, kw_only=True)
class _Options:
    address: AddressOption = None
    keys: KeysOption = None
    json: JsonFlag = False


Options = Annotated[_Options, Parameter(name="*")]
_DEFAULTS = _Options()
_DONE = {
    "save": "Saved the lens's position as {!r}.",
    "recall": "The lens is at {!r}.",
    "delete": "Deleted {!r}.",
}


@app.default
@app.command(name="list")
def list_positions(*, options: Options = _DEFAULTS) -> None:
    """List the positions, in steps from the near stop.

    Example: `autofocus positions list --json`
    """
    _send("list", "", options)


@app.command
def save(name: str, /, *, options: Options = _DEFAULTS) -> None:
    """Name the lens's present position. The lens visits a stop, and comes back.

    Example: `autofocus positions save door`
    """
    _send("save", name, options)


@app.command
def recall(name: str, /, *, options: Options = _DEFAULTS) -> None:
    """Move the lens to a named position. This pauses continuous focus.

    Example: `autofocus positions recall door`
    """
    _send("recall", name, options)


@app.command
def delete(name: str, /, *, options: Options = _DEFAULTS) -> None:
    """Forget a named position.

    Example: `autofocus positions delete door`
    """
    _send("delete", name, options)


def _send(action: str, name: str, options: _Options) -> None:
    with Client(options.address, options.keys) as client, cancelling(client):
        reply = client.request("positions", action=action, name=name)
    if options.json:
        print_json(reply)
    elif action in _DONE:
        say(_DONE[action].format(name))
    elif reply.positions:
        print_fields(reply.positions)
    else:
        say("No positions are saved for this lens.")
