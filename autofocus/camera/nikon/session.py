"""What is asked of a Nikon body, in the order that it needs. This runs in the child process."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from autofocus.camera.nikon import properties as nikon
from autofocus.camera.nikon.drive import Answer
from autofocus.camera.nikon.errors import (
    POWER_CYCLE,
    CameraBusy,
    CaptureFailed,
    LiveViewRefused,
    ManualFocus,
    TooHot,
    UnsupportedCamera,
)
from autofocus.camera.nikon.journal import Journal
from autofocus.camera.nikon.link import Link, Refused
from autofocus.camera.nikon.pictures import PictureStore
from autofocus.camera.nikon.properties import Property
from autofocus.camera.protocol import Identity, Photograph
from autofocus.errors import CameraError

_RETRY_S = 0.05
_BUSY_PATIENCE_S = 2.0
_LIBRARY_WAIT_FOR_MOVE_S = 1.0
_LAST_FILE_PATIENCE_S = 3.0
_FIRST_FILE_PATIENCE_S = 70.0


class Session:
    def __init__(self, link: Link, pictures: PictureStore, state_folder: Path) -> None:
        self._link = link
        self._pictures = pictures
        self._body = " ".join(str(link.get("cameramodel")).split())
        _check_support(link, self._body)
        link.drop_unreadable()  # after that check, which shows that the body is not just busy
        self._journal = Journal(state_folder, f"{self._body}-{link.get('serialnumber')}")
        self._zoom = nikon.WHOLE_FRAME
        self._aimed = False

    def identity(self) -> Identity:
        def figure(setting: Property) -> float:
            return (self._link.read(setting) or 0) / nikon.HUNDREDTHS

        lens = nikon.lens_name(
            self._link.read(Property.LENS_ID) or 0,
            map(figure, (Property.SHORTEST_FOCAL_LENGTH, Property.LONGEST_FOCAL_LENGTH)),
            map(figure, (Property.WIDEST_F_NUMBER_WHEN_SHORT, Property.WIDEST_F_NUMBER_WHEN_LONG)),
        )
        focal_length_mm, f_number = figure(Property.FOCAL_LENGTH), figure(Property.F_NUMBER)
        return Identity(self._body, lens, focal_length_mm or None, f_number or None)

    def change(self, setting: Property, value: int) -> None:
        """Until Live View stops. A setting that the body lacks or refuses stays as it is."""
        original = self._link.read(setting)
        if original is not None and original != value:
            self._journal.remember(setting, original)
            self._link.write(setting, value)

    def start_live_view(self, settings: dict[Property, int]) -> None:
        for setting, value in settings.items():
            self.change(setting, value)
        self._link.write(Property.RECORDING_MEDIA, nikon.MEMORY)
        try:
            # `viewfinder=1` checks the prohibitions too early, and restarts a running Live View.
            self._link.preview()
        except Refused as refusal:
            if not self._is_live():
                error = self._explain(refusal)
                self.stop_live_view()
                raise error from None

    def stop_live_view(self) -> None:
        """Ends Live View and puts every setting back."""
        self._restore(Property.ZOOM)
        if self._is_live():
            with suppress(Refused):
                self._put_when_ready("viewfinder", 0)
        for setting in list(self._journal.originals):
            self._restore(setting)
        # Always the card, whatever was found: a body left on its memory loses the next picture.
        on_card = self._link.read(Property.RECORDING_MEDIA) in (None, nikon.CARD)
        on_card = on_card or self._link.write(Property.RECORDING_MEDIA, nikon.CARD)
        if "controlmode" in self._link.widgets:
            # The library's `exit` skips this if the body will not end a Live View that is off.
            with suppress(Refused):
                self._link.put("controlmode", 0)
        if not on_card:
            raise CameraBusy(
                "The camera would not switch from its memory back to its card. "
                "Turn it off and on before taking pictures by hand."
            )

    def preview(self) -> bytes | None:
        """None if Live View has ended or lost its zoom. Empty if the body gave no picture."""
        # Left to itself the library restarts Live View unannounced, however hot the body is.
        if not self._is_live():
            return None
        try:
            jpeg = self._link.preview()
        except Refused:
            return b""
        zoom_lost = self._zoom and self._link.read(Property.ZOOM) != self._zoom
        return None if zoom_lost else jpeg

    def zoom(self, level: int, x: float, y: float) -> None:
        """A body that cannot magnify keeps the whole frame. One stuck magnified is an error."""
        if "changeafarea" in self._link.widgets and (level or self._aimed):
            sizes = (size.partition("x") for size in self._link.choices("imagesize"))
            known = [(int(w), int(h)) for w, _, h in sizes if w.isdecimal() and h.isdecimal()]
            width_px, height_px = max(known, default=nikon.D700_IMAGE_PX)
            with suppress(Refused):
                self._put_when_ready("changeafarea", f"{x * width_px:.0f}x{y * height_px:.0f}")
            self._aimed = bool(level)
        self.change(Property.ZOOM, level)
        self._zoom = self._link.read(Property.ZOOM) or nikon.WHOLE_FRAME
        if self._zoom not in (level, nikon.WHOLE_FRAME):
            raise CameraBusy(f"The camera would not change Live View's zoom. {POWER_CYCLE}")

    def move(self, steps: int) -> tuple[Answer, float]:
        """Sends one drive command, once. Returns the body's answer and how long it took."""
        self._require_autofocus()
        started_s = time.monotonic()
        try:
            self._link.put("manualfocusdrive", steps)
        except Refused as refusal:
            seconds = time.monotonic() - started_s
            return self._interpret(refusal, seconds), seconds
        return Answer.DONE, time.monotonic() - started_s

    def collect(self) -> None:
        """Saves what has appeared in the body's memory. With no disk to take it, it stays there."""
        self._pictures.rescue()
        if not self._pictures.unsaved:
            with suppress(Refused):
                for photograph in self._link.pictures():
                    self._pictures.rescue(photograph)

    def capture(self) -> list[tuple[Photograph, Path | None]]:
        """Every file of one shot, each with the path of a spare copy for the caller to delete."""
        self._pictures.rescue_spares()
        self.collect()
        files = []
        try:
            self._link.trigger()
            for photograph in self._files_of_shot():
                files.append((photograph, self._pictures.keep_spare(photograph)))
        except (Refused, CameraError) as error:
            self._pictures.rescue(*(photograph for photograph, spare in files if not spare))
            self._pictures.rescue_spares()
            if isinstance(error, CameraError):
                raise
            raise CaptureFailed(f"The camera gave no picture ({error}). {POWER_CYCLE}") from None
        if not files:
            raise CaptureFailed(f"The shutter was released, but no picture came. {POWER_CYCLE}")
        return files

    def _files_of_shot(self) -> Iterator[Photograph]:
        deadline_s = time.monotonic() + _FIRST_FILE_PATIENCE_S
        received = False
        while time.monotonic() < deadline_s:
            for photograph in self._link.pictures(include_card=True):
                yield photograph
                received, deadline_s = True, time.monotonic() + _LAST_FILE_PATIENCE_S
            if received and self._link.shot_is_complete:
                return
            time.sleep(_RETRY_S)

    def _interpret(self, refusal: Refused, seconds: float) -> Answer:
        """Each of the library's codes has two meanings, told apart by words or by time."""
        if refusal.unsupported:
            raise UnsupportedCamera(
                f"The {self._body} lists a focus drive but does not have one. Use another body."
            )
        if refusal.busy:
            return Answer.UNDER_WAY if seconds >= _LIBRARY_WAIT_FOR_MOVE_S else Answer.BUSY
        # These words are never translated, as this process sets no locale for messages.
        if "at limit" in str(refusal):
            return Answer.AT_STOP
        if "too small" in str(refusal):
            return Answer.TOO_SMALL
        if "only in LiveView" in str(refusal):
            return Answer.NOT_LIVE
        self._require_autofocus()
        return Answer.UNEXPLAINED

    def _explain(self, refusal: Refused) -> CameraError:
        if mask := self._link.read(Property.PROHIBITIONS):
            kind = TooHot if mask & nikon.TOO_HOT else LiveViewRefused
            return kind(nikon.explain_prohibitions(mask))
        return CameraBusy(
            f"Live View did not start ({refusal}). Check the card, that the exposure mode is "
            f"P, A, S or M, and that the release dial is not on Mup. {POWER_CYCLE}"
        )

    def _require_autofocus(self) -> None:
        if self._link.read(Property.FOCUS_MODE) == nikon.MANUAL_FOCUS:
            raise ManualFocus(
                "Focus is set to manual, which blocks the drive. Switch the lens to A or M/A, "
                "and the body's focus selector to S (AF)."
            )

    def _is_live(self) -> bool:
        # This is asked for each frame, and the library leaks with every read of a property.
        # `viewfinder` does not leak, but reads as off when the link is dead, too.
        return self._link.get("viewfinder") == 1 or self._link.read(Property.LIVE_VIEW_STATUS) == 1

    def _restore(self, setting: Property) -> None:
        original = self._journal.originals.get(setting)
        if original is not None and self._link.write(setting, original):
            self._journal.forget(setting)

    def _put_when_ready(self, name: str, value: int | str) -> None:
        deadline_s = time.monotonic() + _BUSY_PATIENCE_S
        while True:
            try:
                return self._link.put(name, value)
            except Refused as refusal:
                if not refusal.busy or time.monotonic() > deadline_s:
                    raise
            time.sleep(_RETRY_S)


def _check_support(link: Link, body: str) -> None:
    is_nikon = "nikon" in str(link.get("manufacturer")).lower()
    needs = {
        "Live View over the cable": "viewfinder" in link.widgets
        and link.read(Property.LIVE_VIEW_STATUS) is not None,
        "Nikon's focus drive, which takes signed steps": (
            is_nikon and link.takes_numbers("manualfocusdrive")
        ),
    }
    if lacking := [need for need, present in needs.items() if not present]:
        raise UnsupportedCamera(
            f"The {body} lacks {' and '.join(lacking)}. Use a Nikon that has Live View, "
            "or wrap this camera in an `autofocus.Camera` of your own."
        )
