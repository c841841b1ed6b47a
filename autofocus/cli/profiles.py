"""`autofocus profiles`."""

from pathlib import Path
from typing import Any

import msgspec

from autofocus.cli.output import JsonFlag, print_json, print_table, say, warn
from autofocus.errors import BadProfile
from autofocus.estimation.method import load_method
from autofocus.profile.schema import Equipment, Profile
from autofocus.profile.store import SHIPPED, is_trained, load_profile, profile_folders
from autofocus.profile.writing import as_mapping, as_yaml


def profiles(profile: str | None = None, /, *, json: JsonFlag = False) -> None:
    """List the profiles, or show one with every value in force and its origin.

    Example: `autofocus profiles d700-sigma50`

    Parameters
    ----------
    profile
        A profile's name, or its folder.
    """
    if profile is None:
        _list(json)
    else:
        _show(load_profile(profile), json)


def _show(profile: Profile, json: bool) -> None:
    if json:
        print_json(as_mapping(profile) | _derived(profile))
    else:
        say(as_yaml(profile))
        for key, value in _derived(profile).items():
            say(f"# {key}: {msgspec.json.encode(value).decode()}")


def _list(json: bool) -> None:
    entries = [_entry(name, folder) for name, folder in profile_folders().items()]
    if json:
        print_json({"profiles": entries})
        return
    columns = ("name", "source", "input", "trained", "sign_known", "made_for", "description")
    print_table(
        [column.replace("_", " ") for column in columns],
        ([entry.get(column) for column in columns] for entry in entries),
    )
    for entry in entries:
        if "error" in entry:
            warn(entry["error"])


def _entry(name: str, folder: Path) -> dict[str, Any]:
    entry = {"name": name, "source": "shipped" if folder.parent == SHIPPED else "user"}
    try:
        profile = load_profile(folder)
    except BadProfile as error:
        return entry | {"error": str(error)}
    return entry | {
        "description": profile.description,
        "input": profile.input,
        "sign_known": profile.sign_known,
        "made_for": _describe(profile.made_for or Equipment()),
        **_derived(profile),
    }


def _derived(profile: Profile) -> dict[str, Any]:
    return {
        "folder": str(profile.folder),
        "trained": _has_usable_filters(profile),
        "blur_px_per_dioptre": profile.blur_px_per_dioptre,
    }


def _has_usable_filters(profile: Profile) -> bool:
    if not is_trained(profile):
        return False
    try:
        load_method("best", profile)
    except BadProfile as error:
        warn(str(error))
        return False
    return True


def _describe(equipment: Equipment) -> str:
    focal_length = equipment.focal_length_mm and f"{equipment.focal_length_mm:g} mm"
    aperture = equipment.f_number and f"f/{equipment.f_number:g}"
    parts = (equipment.body, equipment.lens, focal_length, aperture)
    return ", ".join(str(part) for part in parts if part)
