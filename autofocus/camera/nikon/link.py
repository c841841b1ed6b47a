"""One open connection through libgphoto2, with the library's traps kept inside."""

import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import gphoto2 as gp

from autofocus.camera.nikon.discovery import PLUG_IN, isolated_library, unopened_camera
from autofocus.camera.nikon.errors import POWER_CYCLE, CameraBusy, CameraHeld, LinkLost
from autofocus.camera.nikon.holders import held_message
from autofocus.camera.nikon.properties import Property
from autofocus.camera.protocol import Photograph
from autofocus.errors import NoCamera

_OPENING_ATTEMPTS = 4
_WRITING_ATTEMPTS = 3
_RETRY_S = 0.1
_LINK_ERRORS = {
    gp.GP_ERROR_IO,
    gp.GP_ERROR_TIMEOUT,
    *range(gp.GP_ERROR_IO_LOCK, gp.GP_ERROR_IO_INIT + 1),
}


class Refused(Exception):
    """The link is up, and the library or the body said no."""

    def __init__(self, code: int, words: str) -> None:
        super().__init__(words or gp.gp_result_as_string(code))
        self.code = code
        self.busy = code == gp.GP_ERROR_CAMERA_BUSY
        self.unsupported = code == gp.GP_ERROR_NOT_SUPPORTED


def opening_error(code: int, port: str) -> NoCamera:
    # A PTP/IP body that has a host already refuses the handshake, which comes back as plain -1.
    if code == gp.GP_ERROR_IO_USB_CLAIM or (code == gp.GP_ERROR and port.startswith("ptpip:")):
        return CameraHeld(held_message(port))
    return NoCamera(f"No camera answers at {port} ({gp.gp_result_as_string(code)}). {PLUG_IN}")


class Link:
    def __init__(self, port: str, model: str) -> None:
        self._words: list[str] = []
        self._context = gp.Context()
        # Dropping this handle would remove the callback.
        self._callback = self._context.set_error_func(
            lambda _context, text, _data: self._words.append(os.fsdecode(text)), None
        )
        self._added: deque[tuple[str, str]] = deque()
        self.shot_is_complete = False
        with isolated_library(port):
            self._camera = self._connect(port, model)
        try:
            self.widgets = {name for name, _ in self._call("list_config")}
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with _descriptor_0_kept(), suppress(gp.GPhoto2Error):
            self._camera.exit()

    def drop_unreadable(self) -> None:
        """For some bodies the library lists properties that they turn out not to have."""
        for name in self.widgets & {f"{setting:04x}" for setting in Property}:
            if self._optional_widget(name) is None:
                self.widgets.remove(name)

    def get(self, name: str) -> Any:
        """A widget's value, or None if the body lacks it."""
        return self._widget(name).get_value() if name in self.widgets else None

    def choices(self, name: str) -> list[str]:
        widget = self._optional_widget(name)
        return list(widget.get_choices()) if widget is not None else []

    def takes_numbers(self, name: str) -> bool:
        widget = self._optional_widget(name)
        return widget is not None and widget.get_type() == gp.GP_WIDGET_RANGE

    def put(self, name: str, value: int | str) -> None:
        widget = self._widget(name)
        kinds = {gp.GP_WIDGET_RANGE: float, gp.GP_WIDGET_TOGGLE: int}
        widget.set_value(kinds.get(widget.get_type(), str)(value))
        # `set_config` would drop the second of two equal moves.
        self._call("set_single_config", name, widget)

    def read(self, setting: Property) -> int | None:
        """The raw number. The library's labels for some do not fit a D700."""
        value = self.get(f"{setting:04x}")
        return None if value is None else int(value) & 0xFFFFFFFF

    def write(self, setting: Property, value: int) -> bool:
        """Whether the body took it, which only reading it back can tell."""
        for attempt in range(_WRITING_ATTEMPTS if f"{setting:04x}" in self.widgets else 0):
            time.sleep(attempt * _RETRY_S)
            with suppress(Refused):
                self.put(f"{setting:04x}", value)
            if self.read(setting) == value:
                return True
        return False

    def preview(self) -> bytes:
        return _contents(self._call("capture_preview", None))

    def trigger(self) -> None:
        """`capture` would lose the first file's event when RAW and JPEG are announced together."""
        self.shot_is_complete = False
        self._call("trigger_capture")

    def pictures(self, include_card: bool = False) -> Iterator[Photograph]:
        """Each file that the body has announced. One from its memory now exists nowhere else."""
        while self._added or self._take_event():
            if not self._added:
                continue
            folder, name = self._added.popleft()
            in_memory = folder == "/"
            if in_memory or include_card:
                file = self._call("file_get", folder, name, gp.GP_FILE_TYPE_NORMAL, None)
                yield Photograph(name, _contents(file))
            if in_memory:
                self._call("file_delete", folder, name)  # only the library's own copy

    def _take_event(self) -> bool:
        try:
            kind, path = self._call("wait_for_event", 0)
        except Refused as refusal:
            if refusal.code != gp.GP_ERROR:
                raise
            # The library downloads inside this call. Only a new session announces the file again.
            raise LinkLost(
                "A transfer from the camera was cut short. Check its cable, and leave it on: "
                "any picture still in its memory is saved when it is next connected."
            ) from None
        if kind == gp.GP_EVENT_FILE_ADDED:
            self._added.append((path.folder, path.name))
        self.shot_is_complete |= kind == gp.GP_EVENT_CAPTURE_COMPLETE
        return bool(kind != gp.GP_EVENT_TIMEOUT)

    def _optional_widget(self, name: str) -> Any:
        with suppress(CameraBusy):
            return self._widget(name)
        return None

    def _widget(self, name: str) -> Any:
        try:
            return self._call("get_single_config", name)
        except Refused:
            # A dead link makes a property look missing. Asking for events tells which it is.
            self._take_event()
            raise CameraBusy(f"The camera would not report {name}. {POWER_CYCLE}") from None

    def _call(self, method: str, *arguments: object) -> Any:
        self._words.clear()
        try:
            return getattr(self._camera, method)(*arguments, self._context)
        except gp.GPhoto2Error as error:
            if error.code in _LINK_ERRORS:
                raise LinkLost(
                    f"The link to the camera was lost ({error.string}). "
                    "Check its cable and battery."
                ) from None
            raise Refused(error.code, " ".join(self._words)) from None

    def _connect(self, port: str, model: str) -> Any:
        for attempt in range(_OPENING_ATTEMPTS):
            # macOS restarts its own camera daemon, which leaves only moments to get in.
            time.sleep(attempt * _RETRY_S)
            try:
                camera = unopened_camera(port, model)
                with _descriptor_0_kept():
                    camera.init(self._context)
                return camera
            except gp.GPhoto2Error as error:
                failure = opening_error(error.code, port)
            if not isinstance(failure, CameraHeld):
                break
        raise failure


def _contents(file: Any) -> bytes:
    """The buffer does not keep its file alive, so the file needs a name until it is copied."""
    return bytes(file.get_data_and_size())


@contextmanager
def _descriptor_0_kept() -> Iterator[None]:
    """Leaving a PTP/IP camera closes descriptor 0, whichever file that is by then."""
    kept = os.dup(0)
    try:
        yield
    finally:
        os.dup2(kept, 0)
        os.close(kept)
