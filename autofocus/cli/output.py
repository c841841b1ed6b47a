"""How every command prints, and the arguments that several share.

Results go to standard output; warnings and progress go to standard error. Text is never read as
markup, and rich loads only for tables and progress.
"""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated

from cyclopts import Parameter

from autofocus.plain import to_json
from autofocus.region import Region, as_region

JsonFlag = Annotated[bool, Parameter(name="--json", help="Print one JSON object and nothing else.")]

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Names from cameras and files must not steer the terminal."""
    return _CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", text)


def say(text: str) -> None:
    print(printable(text), flush=True)


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    """Always UTF-8, as JSON must be, whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(to_json(value) + b"\n")
    sys.stdout.buffer.flush()


def print_fields(fields: Mapping[str, object]) -> None:
    """One aligned `name  value` line for each field."""
    width = max(map(len, fields), default=0)
    for name, value in fields.items():
        say(f"{name:<{width}}  {_cell(value)}")


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None
) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    if title:
        say(title)
    headers = (Column(name, overflow="fold") for name in columns)
    table = Table(*headers, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*map(_cell, row))
    # A pipe has no width to wrap to.
    width = None if sys.stdout.isatty() else 1000
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Shows a bar on a terminal. Call what it yields after each of the `total` steps."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    ) as bar:
        task = bar.add_task(escape(printable(description)), total=total)
        yield lambda: bar.advance(task)


def parse_region(text: str) -> Region:
    """`X,Y,W,H` as fractions of the frame, with an optional fifth number for the weight."""
    parts = text.strip("[]() ").split("," if "," in text else None)
    try:
        numbers = list(map(float, parts))
    except ValueError:
        numbers = []
    return as_region(numbers if len(numbers) in (4, 5) else text)


def _cell(value: object) -> str:
    if value is None or value != value:  # only NaN differs from itself
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.4g}" if isinstance(value, float) else printable(str(value))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
