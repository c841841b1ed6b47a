"""Results as JSON, the same on the command line, on the wire and in recordings."""

from os import PathLike, fspath
from typing import Any

import msgspec

from autofocus.errors import BadInput


def _plain(value: Any) -> Any:
    if isinstance(value, PathLike):
        return fspath(value)
    # NumPy's arrays and scalars both have `tolist`, and clients must not import NumPy.
    if hasattr(value, "tolist"):
        return value.tolist()
    raise BadInput(f"JSON cannot hold {value!r:.60}. Give numbers, text or lists of them.")


def to_json(value: object) -> bytes:
    """Takes dataclasses, structs, paths and arrays too. NaN and infinity become null."""
    try:
        return msgspec.json.encode(value, enc_hook=_plain)
    except UnicodeEncodeError:  # the system passes on names that are not text, and JSON cannot
        return msgspec.json.encode(_as_text(msgspec.to_builtins(value, enc_hook=_plain)))


def _as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {_as_text(key): _as_text(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_text, value))
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
