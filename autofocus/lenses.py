"""What is remembered about each lens: its measurements and its named focus positions."""

import hashlib
import logging
import re
import unicodedata
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
from platformdirs import user_data_path

from autofocus.camera.protocol import Identity
from autofocus.control.measure import LensMeasurement
from autofocus.control.measure_rig import LONGEST_LAG_S
from autofocus.errors import BadInput
from autofocus.files import write_atomically

MOST_POSITIONS = 1000
LONGEST_NAME = 64

_Stored = TypeVar("_Stored")
_log = logging.getLogger(__name__)


class _Entry(msgspec.Struct):
    identity: Identity
    measurement: LensMeasurement


class _Measurements(msgspec.Struct, forbid_unknown_fields=True):
    version: Literal[1]
    measurements: list[_Entry]


class _Positions(msgspec.Struct, forbid_unknown_fields=True):
    version: Literal[1]
    positions: dict[str, Annotated[int, msgspec.Meta(ge=0, le=10**7)]]


def lens_folder(identity: Identity) -> Path:
    """One folder for a body and lens, whatever the zoom and aperture."""
    name = f"{identity.body}\n{identity.lens}"
    slug = re.sub("[^a-z0-9]+", "-", name.lower()).strip("-")[:60]
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return user_data_path("autofocus") / "lenses" / f"{slug}-{digest}"


def load_measurement(identity: Identity) -> LensMeasurement | None:
    """The motor holds for any zoom and aperture; the blur only for those it was measured at."""
    entries = _entries(identity)
    for entry in entries:
        if entry.identity == identity:
            return entry.measurement
    return replace(entries[-1].measurement, blur_curve=()) if entries else None


def save_measurement(identity: Identity, measurement: LensMeasurement) -> None:
    """Leaves out the position, which a hand on the ring may change before it is read again."""
    lasting = replace(measurement, motor=replace(measurement.motor, position=None))
    others = [entry for entry in _entries(identity) if entry.identity != identity]
    stored = _Measurements(1, [*others, _Entry(identity, lasting)])
    _write(lens_folder(identity) / "measurements.json", stored)


def save_latency(identity: Identity, latency_s: float) -> None:
    """Corrects every measurement of this body and lens."""
    if entries := _entries(identity):
        for entry in entries:
            entry.measurement = replace(entry.measurement, latency_s=latency_s)
        _write(lens_folder(identity) / "measurements.json", _Measurements(1, entries))


def load_positions(identity: Identity) -> dict[str, int]:
    """Steps from the near stop, by name."""
    stored = _read(lens_folder(identity) / "positions.json", _Positions)
    return stored.positions if stored else {}


def named_position(identity: Identity, name: str) -> int:
    positions = load_positions(identity)
    if (key := position_name(name)) not in positions:
        known = ", ".join(map(repr, sorted(positions)[:20])) or "none yet"
        raise BadInput(f"This lens has no position named {key!r}. Saved positions: {known}.")
    return positions[key]


def save_position(identity: Identity, name: str, steps: int) -> None:
    positions = load_positions(identity) | {position_name(name): steps}
    if len(positions) > MOST_POSITIONS:
        raise BadInput(f"This lens has {MOST_POSITIONS} named positions. Delete one first.")
    _write(lens_folder(identity) / "positions.json", _Positions(1, positions))


def delete_position(identity: Identity, name: str) -> None:
    named_position(identity, name)
    positions = load_positions(identity)
    del positions[position_name(name)]
    _write(lens_folder(identity) / "positions.json", _Positions(1, positions))


def position_name(name: str) -> str:
    """The name as it is stored: the same however its accents were typed."""
    key = unicodedata.normalize("NFC", name.strip())
    if not (0 < len(key) <= LONGEST_NAME and key.isprintable()):
        raise BadInput(
            f"A position's name is 1 to {LONGEST_NAME} printable characters, such as 'doorway'."
        )
    return key


def _entries(identity: Identity) -> list[_Entry]:
    """A damaged file never stops focusing: the lens is simply measured again."""
    try:
        stored = _read(lens_folder(identity) / "measurements.json", _Measurements)
    except BadInput as error:
        _log.warning("%s", error)
        return []
    entries = stored.measurements if stored else []
    for entry in entries:
        # No longer lag can be measured, so this one was the machine's and not the camera's.
        if (entry.measurement.latency_s or 0) > LONGEST_LAG_S:
            entry.measurement = replace(entry.measurement, latency_s=LONGEST_LAG_S)
    return entries


def _read(path: Path, kind: type[_Stored]) -> _Stored | None:
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=kind)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise BadInput(
            f"Cannot read {path}: {error}. Correct it and save it as UTF-8, or delete it."
        ) from None


def _write(path: Path, stored: msgspec.Struct) -> None:
    write_atomically(path, msgspec.json.format(msgspec.json.encode(stored)) + b"\n")
