"""Questions for `autofocus doctor` that take a body off the safe path. They run in the worker."""

import ctypes
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import gphoto2 as gp

from autofocus.camera.nikon.link import Link, Refused
from autofocus.camera.nikon.properties import Property
from autofocus.camera.nikon.session import Session

_HEX_COLUMNS = slice(6, 53)
_USB_FRAMING_BYTES, _PTPIP_FRAMING_BYTES = 12, 4
_LONGEST_HEADER_BYTES = 1024


class Probes:
    def __init__(self, link: Link, session: Session, port: str) -> None:
        self._link = link
        self._session = session
        self._framing_bytes = _USB_FRAMING_BYTES if port.startswith("usb") else _PTPIP_FRAMING_BYTES

    def read(self, setting: Property) -> int | None:
        return self._link.read(setting)

    def allowed(self, setting: Property) -> list[int]:
        return [int(choice) for choice in self._link.choices(f"{setting:04x}")]

    def firmware(self) -> str:
        return str(self._link.get("deviceversion"))

    def viewfinder_from_card(self) -> str:
        """What comes of starting Live View the obvious way, with the card still selected."""
        try:
            self._link.put("viewfinder", 1)
        except Refused as refusal:
            return f"refused: {refusal}"
        finally:
            self._session.stop_live_view()
        return "started"

    def zoom_after_restart(self) -> int | None:
        self._link.put("viewfinder", 0)
        self._link.preview()
        return self._link.read(Property.ZOOM)

    def medium_after_exit(self) -> int | None:
        """Leaves as the library would. The next call reconnects by itself."""
        self._link.close()
        return self._link.read(Property.RECORDING_MEDIA)

    def distinct_frames_per_second(self, seconds: float) -> float:
        last, changes_s, deadline_s = self._link.preview(), [], time.monotonic() + seconds
        while time.monotonic() < deadline_s:
            jpeg = self._link.preview()
            if jpeg and jpeg != last:
                last = jpeg
                changes_s.append(time.monotonic())
        return (len(changes_s) - 1) / (changes_s[-1] - changes_s[0]) if len(changes_s) > 1 else 0.0

    def frame_header(self) -> str | None:
        """In hex. The library discards it, so it is read from the log of what crossed the wire."""
        for transfer in self._transfers_of_a_preview():
            end = transfer.find(b"\xff\xd8\xff", 0, _LONGEST_HEADER_BYTES)
            if end >= 0:
                return transfer[self._framing_bytes : end].hex(" ")
        return None

    def _transfers_of_a_preview(self) -> list[bytes]:
        with _library_log() as messages:
            self._link.preview()
        dumps = (text.splitlines()[1:] for text in messages if "(hexdump of" in text)
        return [
            bytes.fromhex(" ".join(line[_HEX_COLUMNS] for line in dump).replace("-", " "))
            for dump in dumps
        ]


@contextmanager
def _library_log() -> Iterator[list[str]]:
    messages: list[str] = []
    listener = gp.gp_log_add_func(
        gp.GP_LOG_DATA, lambda _level, _domain, text: messages.append(text)
    )
    with ExitStack() as cleanup:
        if "CAMLIBS" in os.environ:
            # The wheel's driver has its own copy of the log, which stays shut without a listener.
            driver = ctypes.CDLL(str(Path(os.environ["CAMLIBS"], "ptp2.so")))
            idle = ctypes.CFUNCTYPE(None)(lambda: None)
            cleanup.callback(
                driver.gp_log_remove_func, driver.gp_log_add_func(gp.GP_LOG_DATA, idle, None)
            )
        yield messages
    del listener  # which is what removes it
