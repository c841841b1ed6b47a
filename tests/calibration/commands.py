"""Runs `autofocus calibrate` as a user does."""

import io
import json
from contextlib import redirect_stdout

from autofocus.cli.main import main


def calibrate(*arguments, status=0):
    """The command's JSON result, or its error message if it is expected to fail."""
    with redirect_stdout(io.TextIOWrapper(io.BytesIO())) as printed:
        actual = main(["calibrate", *map(str, arguments), "--json"])
    result = json.loads(printed.buffer.getvalue())
    assert actual == status, result
    return result["error"]["message"] if status else result


def column(rows, key):
    return [row[key] for row in rows]
