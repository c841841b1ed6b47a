"""Where profiles live. Each is a folder that holds profile.yaml and the arrays trained for it."""

import hashlib
import json
import logging
import math
import shlex
from os import PathLike
from pathlib import Path

import msgspec
from platformdirs import user_data_path

from autofocus.errors import BadProfile
from autofocus.files import expand_home, keep_numbered_copy, write_atomically
from autofocus.profile.schema import FORMAT_VERSION, Equipment, Profile
from autofocus.profile.writing import as_yaml
from autofocus.yamlfiles import read_struct

PROFILE_FILE = "profile.yaml"
SHIPPED = (Path(__file__).parent / "shipped").resolve()
_SAME_SETTING = 0.03
"""Cameras round focal lengths and apertures; a third of a stop is four times this."""
_NOT_THE_MODEL = {"nikon", "dsc", "(ptp", "mode)"}
"""One body is `D700` over USB, `NIKON D700` in EXIF and `Nikon DSC D700 (PTP mode)` in gphoto2."""

_log = logging.getLogger(__name__)


def user_profiles() -> Path:
    return user_data_path("autofocus") / "profiles"


def profile_folders() -> dict[str, Path]:
    """Every profile that has a name: the user's first, which hide shipped ones of the same name."""
    folders: dict[str, Path] = {}
    for root in (user_profiles(), SHIPPED):
        for path in sorted(root.glob(f"*/{PROFILE_FILE}")):
            folders.setdefault(path.parent.name, path.parent)
    return folders


def find_profile(name_or_path: str | Path) -> Path | None:
    """The YAML file of a named profile, or at a path. A name wins over a folder so named."""
    named = profile_folders().get(name_or_path) if isinstance(name_or_path, str) else None
    path = named or expand_home(name_or_path)
    try:
        path = path / PROFILE_FILE if path.is_dir() else path
        return path.absolute() if path.is_file() else None
    except OSError as error:
        raise BadProfile(f"The profile {name_or_path} cannot be read: {error.strerror}.") from None


def read_profile(path: Path) -> Profile:
    profile = read_struct(path, Profile, BadProfile, FORMAT_VERSION)
    return msgspec.structs.replace(profile, folder=path.parent)


def load_profile(name_or_path: str | Path) -> Profile:
    path = find_profile(name_or_path) if isinstance(name_or_path, str | PathLike) else None
    if path is None:
        raise BadProfile(
            f"There is no profile {str(name_or_path)!r}. Give a folder that holds "
            f"{PROFILE_FILE}, or one of: {', '.join(profile_folders())}."
        )
    return read_profile(path)


def save_profile(profile: Profile, folder: Path | None = None, *, backup: bool = True) -> Profile:
    """Write profile.yaml in `folder`, by default among the user's profiles under its name.

    A different profile.yaml already there is kept as profile.yaml.1, .2 and so on.
    """
    folder = (folder or user_folder(profile.name)).absolute()
    path, text = folder / PROFILE_FILE, as_yaml(profile).encode()
    try:
        if backup and path.exists() and path.read_bytes() != text:
            keep_numbered_copy(path)
        write_atomically(path, text)
    except OSError as error:
        raise BadProfile(
            f"The profile cannot be written in {folder}: {error.strerror}. Choose another folder."
        ) from None
    return msgspec.structs.replace(profile, folder=folder)


def user_folder(name: str) -> Path:
    if Path(name).name != name or name.startswith(".") or not name.strip():
        raise BadProfile(f"{name!r} cannot name a profile. Use a plain name, such as d700-85mm.")
    return user_profiles() / name


def fingerprint(profile: Profile) -> str:
    """Changes with any value that training depends on, and with nothing else."""
    physics = (profile.input, profile.lens, profile.sensor, profile.live_view)
    # 50 and 50.0 are the same figure, and an optional key added later changes nothing while unset.
    plain = json.loads(
        msgspec.json.encode(physics),
        parse_int=float,
        object_hook=lambda section: {
            key: each for key, each in section.items() if each is not None
        },
    )
    return hashlib.sha256(msgspec.json.encode(plain, order="sorted")).hexdigest()[:16]


def check_fingerprint(profile: Profile, recorded: str) -> None:
    """Refuse arrays that were trained before the profile was edited."""
    if recorded != fingerprint(profile):
        raise BadProfile(
            f"The profile {profile.name} has changed since its filters were trained. "
            f"Retrain them: {training_command(profile)}"
        )


def training_command(profile: Profile) -> str:
    source = profile.folder or user_folder(profile.name)
    output = user_folder(source.name) if source.is_relative_to(SHIPPED) else source
    return shlex.join(["autofocus", "train", str(source), "--output", str(output)])


def is_trained(profile: Profile) -> bool:
    return profile.folder is not None and any(profile.folder.glob("*.npz"))


def profile_for(
    body: str | None, lens: str | None, focal_length_mm: float | None, f_number: float | None
) -> str:
    """The name of the trained preview profile made for this equipment, or else `generic`.

    The user's profiles come before shipped ones, then the one that states the most, and
    then the one saved last.
    """
    attached = Equipment(body, lens, focal_length_mm, f_number)
    ranks = {}
    for name, folder in profile_folders().items():
        try:
            profile = read_profile(folder / PROFILE_FILE)
        except BadProfile as error:
            _log.warning("Passing over a profile: %s", error)
            continue
        stated = _agreement(profile.made_for or Equipment(), attached)
        if stated and profile.input == "preview" and is_trained(profile):
            saved_ns = (folder / PROFILE_FILE).stat().st_mtime_ns
            ranks[name] = (folder.parent != SHIPPED, stated, saved_ns)
    return max(ranks, key=ranks.__getitem__, default="generic")


def _agreement(wanted: Equipment, attached: Equipment) -> int:
    """How many fields `wanted` states, or 0 if any of them is not what is attached."""
    pairs = zip(msgspec.structs.astuple(wanted), msgspec.structs.astuple(attached), strict=True)
    verdicts = [same_setting(want, have) for want, have in pairs if want is not None]
    return len(verdicts) if all(verdicts) else 0


def same_setting(wanted: str | float, attached: str | float | None) -> bool:
    if isinstance(wanted, str) or not isinstance(attached, int | float):
        words = _words(str(wanted))
        return attached is not None and (words - _NOT_THE_MODEL or words) <= _words(str(attached))
    return math.isclose(wanted, attached, rel_tol=_SAME_SETTING)


def _words(name: str) -> set[str]:
    return set(name.casefold().split())
