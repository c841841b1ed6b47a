"""Pictures that have left the camera's memory and exist nowhere else."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from tempfile import mkdtemp

from autofocus.camera.protocol import Photograph
from autofocus.files import write_atomically


class PictureStore:
    """Each picture is on disk before the next call to the camera."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._spares = folder / ".last-shot"
        self._saved: list[Path] = []
        self.unsaved: list[Photograph] = []

    def rescue(self, *photographs: Photograph) -> None:
        """Saves pictures that nobody asked for, and retries those that no disk would take."""
        waiting, self.unsaved = [*self.unsaved, *photographs], []
        for photograph in waiting:
            try:
                self._saved.append(self._write_somewhere(photograph))
            except OSError:
                self.unsaved.append(photograph)

    def keep_spare(self, photograph: Photograph) -> Path | None:
        """A copy of a requested picture, in case its caller dies before saving it."""
        with suppress(OSError):
            return _write(photograph, self._spares)
        return None

    def rescue_spares(self) -> None:
        """Callers delete the spares of what they receive, so any left here never reached one."""
        with suppress(OSError):
            for spare in sorted(self._spares.glob("[!.]*")):
                self._saved.append(spare.rename(self._folder / spare.name))

    def news(self) -> list[Path]:
        """What has been rescued since the last call."""
        saved, self._saved = self._saved, []
        return saved

    def _write_somewhere(self, photograph: Photograph) -> Path:
        with suppress(OSError):
            return _write(photograph, self._folder)
        elsewhere = Path(mkdtemp(prefix="autofocus-rescued-"))
        try:
            return _write(photograph, elsewhere)
        except OSError:
            elsewhere.rmdir()
            raise


def _write(photograph: Photograph, folder: Path) -> Path:
    path = folder / f"{datetime.now():%Y%m%d-%H%M%S-%f}-{Path(photograph.name).name}"
    write_atomically(path, photograph.data)
    return path
