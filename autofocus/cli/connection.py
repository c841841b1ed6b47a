"""The options that every client command shares."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from autofocus.cli.output import parse_region
from autofocus.errors import AutofocusError
from autofocus.region import Subject
from autofocus.service.client import Client

AddressOption = Annotated[
    str | None,
    Parameter(help="The daemon's address. Default: AUTOFOCUS_ADDRESS, or your private socket."),
]
KeysOption = Annotated[Path | None, Parameter(help="This client's folder from `autofocus keys`.")]
RegionsOption = Annotated[
    list[str] | None,
    Parameter(
        help="X,Y,W,H as fractions of the frame, or `auto` for the nearest subject in view. "
        "Repeat it for several regions, each with an optional fifth number for its weight.",
        json_list=False,
        allow_leading_hyphen=True,
    ),
]


def parse_subject(texts: list[str] | None) -> Subject | None:
    if not texts:
        return None
    if [text.lower() for text in texts] == ["auto"]:
        return "auto"
    regions = [parse_region(text) for text in texts]
    return regions if len(regions) > 1 else regions[0]


@contextmanager
def cancelling(client: Client) -> Iterator[None]:
    """Ctrl-C stops the daemon's work too, and not only the waiting for it."""
    try:
        yield
    except KeyboardInterrupt:
        with suppress(AutofocusError):
            client.cancel()
        raise
