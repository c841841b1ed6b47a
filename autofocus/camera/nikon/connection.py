"""The parent's side of the worker process: opening a camera, calling it and letting it go."""

import logging
import os
import shlex
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from platformdirs import user_data_path, user_state_path

from autofocus.camera.child import Child, ChildLost
from autofocus.camera.nikon.errors import POWER_CYCLE, LinkLost
from autofocus.errors import AutofocusError, CameraError, NoCamera

WORKER = "autofocus.camera.nikon.worker"

# Each is longer than the library's own time-out on PTP/IP, and than anything that it waits for.
QUICK_S = 3.0
SLOW_S = 8.0
_OPENING_S = 15.0
_DOWNLOAD_S = 60.0
_COLLECT_EVERY_S = 0.5
_LETTING_GO_S = 0.5

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Address:
    """Which camera, and where its unasked-for pictures go. No port means the one attached."""

    port: str | None = None
    model: str | None = None
    rescue_folder: Path | None = None

    def open_in(self, worker: Child) -> None:
        owner = (os.getpid(), shlex.join([Path(sys.argv[0]).name, *sys.argv[1:]]))
        rescued = self.rescue_folder or user_data_path("autofocus") / "rescued"
        folders = (rescued.absolute(), user_state_path("autofocus") / "cameras")
        _call(worker, "open", self.port, self.model, *folders, owner, limit_s=_OPENING_S)


class Connection:
    """Takes over a worker that has the camera open. Once lost, it stays lost."""

    def __init__(self, address: Address, worker: Child) -> None:
        self._address = address
        self._worker = worker
        self.pid = worker.pid
        self.rescued = 0
        self._unsaved = 0
        self._lost: str | None = None
        self._closing = threading.Event()
        # A picture taken by hand must reach the disk even while nobody is asking for frames.
        self._collector = threading.Thread(target=self._keep_collecting, daemon=True)
        self._collector.start()

    def ask(self, method: str, *arguments: object, limit_s: float | None = None) -> Any:
        """Calls a method of the worker's `Session`."""
        return self._call("ask", "session", method, *arguments, limit_s=limit_s or QUICK_S)

    def probe(self, method: str, *arguments: object) -> Any:
        """Calls a method of the worker's `Probes`."""
        return self._call("ask", "probes", method, *arguments, limit_s=_OPENING_S)

    def collect(self) -> None:
        self.ask("collect", limit_s=_DOWNLOAD_S)
        self._report(*self._call("news", limit_s=QUICK_S))

    def close(self, restore: bool) -> None:
        """If the link is lost, `restore` tries once to put the settings back over a new one."""
        if self._closing.is_set():
            return
        self._closing.set()
        self._collector.join()
        failure = self._release(self._worker)
        if restore and (self._lost or isinstance(failure, NoCamera)):
            try:
                failure = self._release(self._open_again())
            except AutofocusError as error:
                failure = error
        self._lost = "The camera has been closed. Open it again."
        if restore and failure:
            _log.warning(
                "The camera may still be recording to its memory and not its card, "
                "until it is next connected or turned off. %s",
                failure,
            )

    def renewed(self) -> "Connection":
        """Closes this one, and opens the same camera in a new worker."""
        self.close(restore=False)
        connection = Connection(self._address, self._open_again())
        connection.rescued = self.rescued
        return connection

    def _open_again(self) -> Child:
        worker = Child(WORKER)
        try:
            self._address.open_in(worker)
        except AutofocusError:
            worker.close()
            raise
        return worker

    def _release(self, worker: Child) -> AutofocusError | None:
        try:
            _call(worker, "close", limit_s=_LETTING_GO_S if self._lost else _DOWNLOAD_S)
        except CameraError as error:
            return error
        finally:
            with suppress(LinkLost):
                self._report(*_call(worker, "news", limit_s=QUICK_S))
            worker.close()
        return None

    def _call(self, method: str, *arguments: object, limit_s: float) -> Any:
        if self._lost:
            raise LinkLost(self._lost)
        try:
            return _call(self._worker, method, *arguments, limit_s=limit_s)
        except LinkLost as error:
            self._lost = self._lost or str(error)
            raise LinkLost(self._lost) from None

    def _keep_collecting(self) -> None:
        while not self._closing.wait(_COLLECT_EVERY_S):
            with suppress(CameraError):
                self.collect()

    def _report(self, saved: list[Path], unsaved: int) -> None:
        self.rescued += len(saved)
        for path in saved:
            _log.warning("Saved a picture from the camera's memory as %s", path)
        if unsaved > self._unsaved:
            _log.error("No disk will take a picture from the camera. Free some space now.")
        self._unsaved = unsaved


def _call(worker: Child, method: str, *arguments: object, limit_s: float) -> Any:
    try:
        return worker.call(method, *arguments, limit_s=limit_s)
    except ChildLost as lost:
        raise LinkLost(f"libgphoto2 {lost}. Check the camera's cable. {POWER_CYCLE}") from None
