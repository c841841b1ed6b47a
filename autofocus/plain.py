"""Results as JSON, the same on the command line, on the wire and in recordings."""

from os import PathLike, fspath
from typing import Any

import msgspec


def _plain(value: Any) -> Any:
    # NumPy's arrays and scalars both have `tolist`, and clients must not import NumPy.
    return fspath(value) if isinstance(value, PathLike) else value.tolist()


def to_json(value: object) -> bytes:
    """Takes dataclasses, structs, paths and arrays too. NaN and infinity become null."""
    return msgspec.json.encode(value, enc_hook=_plain)
