"""The daemon's settings: from its YAML file, with the command line's options on top."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta
from platformdirs import user_config_path, user_pictures_path

from autofocus.errors import BadInput
from autofocus.files import expand_home
from autofocus.region import Region
from autofocus.service.requests import Mode
from autofocus.yamlfiles import read_struct

_PATH_KEYS = ("record", "photos", "keys")


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    camera: str = "auto"
    model: str | None = None
    profile: str | None = None
    """`None` chooses by the camera's identity."""
    mode: Mode = "single"
    region: tuple[float, float, float, float] = (0.4, 0.35, 0.2, 0.3)
    address: str | None = None
    events_address: str | None = None
    keys: str | None = None
    web: Annotated[int, Meta(ge=0, le=65_535)] | None = None
    web_host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    web_token: bool = False
    """Ask for the token on loopback too."""
    photos: str | None = None
    record: str | None = None
    record_limit_mb: Annotated[float, Meta(gt=0, le=1e9)] = 2000.0
    rest_after_s: Annotated[float, Meta(ge=0, le=1e9)] = 60.0
    max_fps: Annotated[float, Meta(ge=1, le=10_000)] = 30.0
    reuse_estimate_s: Annotated[float, Meta(ge=0, le=60)] = 0.09
    """Just under three frames at 30 a second."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    def __post_init__(self) -> None:
        Region(*self.region)

    @property
    def photos_folder(self) -> Path:
        return Path(self.photos).absolute() if self.photos else user_pictures_path() / "autofocus"


def default_settings_file() -> Path:
    return user_config_path("autofocus") / "daemon.yaml"


def load_settings(path: Path | None = None, **options: Any) -> Settings:
    """Options that are `None` were not given. With no `path`, the default file may be absent."""
    if path is None and default_settings_file().exists():
        path = default_settings_file()
    fields = _read(path) if path else {}
    fields.update({name: value for name, value in options.items() if value is not None})
    try:
        return msgspec.convert(fields, Settings)
    except msgspec.ValidationError as error:
        raise BadInput(f"An option is out of range: {str(error).replace('$.', '')}.") from None


def _read(path: Path) -> dict[str, Any]:
    fields = msgspec.structs.asdict(read_struct(path, Settings))
    # A service has no working folder worth the name, so paths are relative to the file.
    for key in filter(fields.get, _PATH_KEYS):
        fields[key] = str(path.absolute().parent / expand_home(fields[key]))
    return fields
