"""The arrays that training leaves in a profile's folder: one .npz file a method."""

import zlib
from collections.abc import Callable, Mapping
from io import BytesIO
from typing import TypeVar
from zipfile import BadZipFile

import numpy as np

from autofocus.arrays import Array
from autofocus.errors import BadProfile
from autofocus.files import keep_numbered_copy, write_atomically
from autofocus.profile.schema import Profile
from autofocus.profile.store import check_fingerprint, fingerprint, training_command

FORMAT_VERSION = 1

_Trained = TypeVar("_Trained")


def nested(**parts: Mapping[str, Array]) -> dict[str, Array]:
    """Several sets of arrays as one, each under its own prefix."""
    return {f"{name}_{key}": each[key] for name, each in parts.items() for key in each}


def part(arrays: Mapping[str, Array], name: str) -> dict[str, Array]:
    prefix = f"{name}_"
    return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}


def save_arrays(profile: Profile, method: str, arrays: Mapping[str, Array]) -> None:
    """Arrays already there are kept as a numbered copy."""
    if profile.folder is None:
        raise BadProfile(f"The profile {profile.name} has no folder. Save it before its filters.")
    path, stream = profile.folder / f"{method}.npz", BytesIO()
    stamp = {"format_version": np.array(FORMAT_VERSION), "fingerprint": fingerprint(profile)}
    np.savez_compressed(stream, **stamp, **arrays)  # type: ignore[arg-type]
    try:
        keep_numbered_copy(path)
        write_atomically(path, stream.getvalue())
    except OSError as error:
        raise BadProfile(
            f"Filters cannot be written in {profile.folder}: {error.strerror}. "
            "Choose another folder."
        ) from None


def load_arrays(
    profile: Profile, method: str, build: Callable[[Mapping[str, Array]], _Trained]
) -> _Trained:
    cure = training_command(profile)
    if profile.folder is None or not (path := profile.folder / f"{method}.npz").exists():
        raise BadProfile(
            f"The profile {profile.name} has no filters for the method {method}. Train them: {cure}"
        )
    try:
        with path.open("rb") as stream:
            arrays = dict(np.load(stream))
        version, recorded = int(arrays["format_version"]), str(arrays["fingerprint"])
        trained = build(arrays) if version == FORMAT_VERSION else None
    except (OSError, ValueError, TypeError, KeyError, EOFError, BadZipFile, zlib.error) as error:
        raise BadProfile(f"{path} is damaged or unreadable. Train it again: {cure}") from error
    if trained is None:
        raise BadProfile(
            f"{path} is in format {version}, and this autofocus reads {FORMAT_VERSION}. "
            f"Train it again: {cure}"
        )
    check_fingerprint(profile, recorded)
    return trained
