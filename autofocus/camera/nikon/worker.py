"""The child process that makes every libgphoto2 call. Some hang or crash, so it is replaceable."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from autofocus.camera.child import serve
from autofocus.camera.nikon.claim import claim
from autofocus.camera.nikon.discovery import library_version, locate
from autofocus.camera.nikon.errors import POWER_CYCLE, CameraBusy
from autofocus.camera.nikon.link import Link, Refused
from autofocus.camera.nikon.pictures import PictureStore
from autofocus.camera.nikon.probes import Probes
from autofocus.camera.nikon.session import Session

CLOSING_LIMIT_S = 60.0


class Worker:
    """Holds at most one session. Its `close` runs even after the parent was killed."""

    session: Session
    probes: Probes
    pictures: PictureStore

    def __init__(self) -> None:
        self._cleanup = ExitStack()

    def library_version(self) -> str:
        return library_version()

    def open(
        self,
        port: str | None,
        model: str | None,
        rescue_folder: Path,
        state_folder: Path,
        owner: tuple[int, str],
    ) -> None:
        port, model = locate(port, model)
        with ExitStack() as cleanup:
            if lock := claim(state_folder, port, *owner):
                cleanup.enter_context(lock)
            self.pictures = PictureStore(rescue_folder)
            self.pictures.rescue_spares()
            cleanup.callback(self.pictures.rescue)
            cleanup.callback(self.pictures.rescue_spares)
            try:
                link = Link(port, model)
                cleanup.callback(link.close)
                self.session = Session(link, self.pictures, state_folder)
            except Refused as refusal:
                raise CameraBusy(f"The camera would not open ({refusal}). {POWER_CYCLE}") from None
            self.probes = Probes(link, self.session, port)
            cleanup.callback(self.session.collect)
            cleanup.callback(self.session.stop_live_view)
            self._cleanup = cleanup.pop_all()

    def ask(self, part: str, method: str, *arguments: object) -> Any:
        try:
            return getattr(getattr(self, part), method)(*arguments)
        except Refused as refusal:
            raise CameraBusy(f"The camera refused a command ({refusal}). {POWER_CYCLE}") from None

    def news(self) -> tuple[list[Path], int]:
        """The pictures rescued since the last call, and how many no disk would take."""
        return self.pictures.news(), len(self.pictures.unsaved)

    def close(self) -> None:
        self._cleanup.close()


if __name__ == "__main__":
    serve(Worker(), CLOSING_LIMIT_S)
