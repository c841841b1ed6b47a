"""The settings to put back, kept on disk so that the next start can do it after a kill -9."""

import json
from contextlib import suppress
from pathlib import Path

from autofocus.camera.nikon.claim import state_file
from autofocus.camera.nikon.properties import Property
from autofocus.files import write_atomically

FORMAT_VERSION = 1


class Journal:
    """Disk faults are passed over: they must not stop focusing, and the card needs no entry."""

    def __init__(self, folder: Path, body_key: str) -> None:
        self._path = state_file(folder, body_key, ".json")
        self.originals: dict[Property, int] = {}
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            stored = json.loads(self._path.read_bytes())
            if stored["format_version"] == FORMAT_VERSION:
                settings = stored["settings"].items()
                self.originals = {Property[name]: int(value) for name, value in settings}

    def remember(self, setting: Property, original: int) -> None:
        """Call before changing it. The first value remembered is the one that stays."""
        if setting not in self.originals:
            self.originals[setting] = original
            self._write()

    def forget(self, setting: Property) -> None:
        del self.originals[setting]
        self._write()

    def _write(self) -> None:
        settings = {setting.name: value for setting, value in self.originals.items()}
        text = json.dumps({"format_version": FORMAT_VERSION, "settings": settings})
        with suppress(OSError):
            if settings:
                write_atomically(self._path, text.encode())
            else:
                self._path.unlink()
