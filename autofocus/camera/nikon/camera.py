"""A tethered Nikon as a `Camera`."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from autofocus.arrays import Array, Frame
from autofocus.camera.child import Child
from autofocus.camera.nikon import properties as nikon
from autofocus.camera.nikon.connection import SLOW_S, WORKER, Address, Connection
from autofocus.camera.nikon.drive import Answer, Drive
from autofocus.camera.nikon.errors import POWER_CYCLE, CameraBusy, LinkLost, Stalled
from autofocus.camera.nikon.restarts import Restarts
from autofocus.camera.nikon.stream import Stream
from autofocus.camera.protocol import Identity, Photograph
from autofocus.clock import WallClock
from autofocus.errors import CameraError, NoCamera
from autofocus.region import Region

UNMEASURED_LATENCY_S = 0.15
_LONGEST_MOVE_S = 20.0
_CAPTURE_LIMIT_S = 180.0
_ATTEMPTS_PER_WORKER = 100
_IDENTITIES_PER_WORKER = 20_000
"""The library leaks about 350 bytes for each. A daemon asks once a second."""
_LIVE_PATIENCE = 4
"""A running Live View is interrupted for a new worker only after that many times as long."""
_UNMAGNIFIED = (nikon.WHOLE_FRAME, 0.5, 0.5)


class NikonCamera:
    """Live View starts with the first frame or move. Use it from one thread, and close it."""

    def __init__(self, connection: Connection) -> None:
        self.latency_s = UNMEASURED_LATENCY_S
        self.start_settings = {nikon.Property.LIVE_VIEW_MODE: nikon.TRIPOD}
        self.connection = connection
        self._stream = Stream(self._fetch)
        self._drive = Drive(self._send_move)
        self._restarts = Restarts(WallClock())
        self._zoom = _UNMAGNIFIED
        self._live = False
        self._needs_restoring = True
        self._spares: list[Path] = []
        self._identity: Identity | None = None
        self._identities = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def counters(self) -> dict[str, int]:
        return {
            "dropped_frames": self._stream.dropped,
            "live_view_restarts": self._restarts.count,
            "rescued_pictures": self.connection.rescued,
        }

    def frame(self) -> bytes:
        self._go_live()
        if jpeg := self._stream.next_frame(self.latency_s):
            return jpeg
        self._restarts.ended()
        self.rest()
        self._go_live()
        if jpeg := self._stream.next_frame(self.latency_s):
            return jpeg
        raise Stalled(f"Live View gives only repeated or broken frames. {POWER_CYCLE}")

    def decoded_pixels(self, frame: Frame) -> Array | None:
        last = self._stream.last
        return last.pixels if last and last.jpeg is frame else None

    def drive(self, steps: int) -> None:
        self._drive.move(steps)

    def identity(self) -> Identity:
        self._identities += 1
        if self._identities > _IDENTITIES_PER_WORKER * (_LIVE_PATIENCE if self._live else 1):
            self._replace_worker()
        before, identity = self._identity, self.connection.ask("identity")
        self._identity = identity
        # The iris takes its setting only as Live View starts.
        if self._live and before and before.f_number != identity.f_number:
            self.rest()
        assert isinstance(identity, Identity)
        return identity

    def magnify(self, region: Region | None) -> None:
        self.zoom(nikon.FULL_SIZE if region else nikon.WHOLE_FRAME, region or Region())

    def zoom(self, level: int, region: Region) -> None:
        """One of the body's own zoom levels, about the region's centre."""
        self._zoom = (level, region.x + region.width / 2, region.y + region.height / 2)
        if self._live:
            self._live = False  # so that a failure here is put right before the next frame
            self._apply_zoom()

    def capture(self) -> list[Photograph]:
        self._delete_spares()
        was_live, self._live, self._needs_restoring = self._live, False, True
        files = self.connection.ask("capture", limit_s=_CAPTURE_LIMIT_S)
        self._spares = [spare for _, spare in files if spare]
        resume = self._go_live if was_live else self.rest
        # The pictures matter more than a fault here, which the next call will meet again.
        with suppress(CameraError):
            resume()
        return [photograph for photograph, _ in files]

    def rest(self) -> None:
        """Ends Live View until it is next needed, and gives the body back its card and buttons."""
        self._live = False
        if self._needs_restoring:
            self.connection.ask("stop_live_view", limit_s=SLOW_S)
            self._needs_restoring = False

    def close(self) -> None:
        self._delete_spares()
        self.connection.close(restore=self._needs_restoring)

    def _replace_worker(self) -> None:
        """The lens stays where it is, and Live View starts again when it is next needed."""
        self._identities = 0
        self.rest()
        self._delete_spares()
        self.connection = self.connection.renewed()

    def _go_live(self) -> None:
        if self._live:
            return
        self._restarts.check()
        self.connection.collect()  # a picture left in memory would block Live View
        self._needs_restoring = True
        try:
            self.connection.ask("start_live_view", self.start_settings, limit_s=SLOW_S)
        except NoCamera:
            raise
        except CameraError as error:
            self._restarts.refused(error)
            raise
        self._restarts.started()
        self._apply_zoom()

    def _apply_zoom(self) -> None:
        self.connection.ask("zoom", *self._zoom, limit_s=SLOW_S)
        self._live = True
        self._stream.disturb()

    def _fetch(self) -> bytes:
        while (jpeg := self.connection.ask("preview")) is None:
            self._restart()
        return bytes(jpeg)

    def _restart(self) -> None:
        self._restarts.ended()
        self.rest()
        self._go_live()

    def _send_move(self, steps: int) -> tuple[Answer, float]:
        self._go_live()
        started_s = time.monotonic()
        answer, seconds = self.connection.ask("move", steps, limit_s=SLOW_S)
        if answer is Answer.NOT_LIVE:
            self._restart()
        if answer is Answer.UNDER_WAY:
            # A body gives no frames while it drives, and the library has no other way to ask.
            while not self._fetch():
                if time.monotonic() > started_s + _LONGEST_MOVE_S:
                    raise Stalled(f"The focus motor has not stopped. {POWER_CYCLE}")
            seconds = time.monotonic() - started_s
        self._stream.disturb()
        return answer, seconds

    def _delete_spares(self) -> None:
        while self._spares:
            self._spares.pop().unlink(missing_ok=True)


class NikonOpener:
    """Call it for an open camera. Between failed calls it keeps a worker, so waiting is cheap."""

    def __init__(self, address: Address | None = None) -> None:
        self._address = address or Address()
        self._worker: Child | None = None
        self._attempts = 0

    def __call__(self) -> NikonCamera:
        self._attempts += 1
        # Failing after the handshake leaks descriptors inside the library.
        if self._attempts % _ATTEMPTS_PER_WORKER == 0:
            self.close()
        worker = self._worker = self._worker or Child(WORKER)
        try:
            self._address.open_in(worker)
        except LinkLost:
            self.close()
            raise
        self._worker = None
        camera = NikonCamera(Connection(self._address, worker))
        try:
            camera.connection.collect()
            with suppress(CameraBusy):
                camera.rest()  # whatever the last program left running or changed
        except BaseException:
            camera.close()
            raise
        return camera

    def close(self) -> None:
        if self._worker:
            self._worker.close()
            self._worker = None


def open_nikon(port: str | None = None, model: str | None = None) -> NikonCamera:
    """The one attached camera, or the one at a gphoto2 port such as `usb:001,005`."""
    opener = NikonOpener(Address(port, model))
    try:
        return opener()
    finally:
        opener.close()
