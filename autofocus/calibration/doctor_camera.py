"""Measuring what nobody has yet measured of a D700. Each finding is plain data, with no picture."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from io import BytesIO
from typing import Any

from PIL import Image, JpegImagePlugin

from autofocus.arrays import Frame
from autofocus.camera.nikon import properties as nikon
from autofocus.camera.nikon.camera import NikonCamera
from autofocus.camera.nikon.connection import SLOW_S
from autofocus.camera.nikon.properties import Property
from autofocus.control.magnified import adds_detail, magnification
from autofocus.control.motor import FAR, NEAR
from autofocus.errors import AutofocusError, DriveFault
from autofocus.estimation.frames import as_pixels
from autofocus.focuser import Focuser
from autofocus.region import Region

Finding = dict[str, Any]
Experiments = dict[str, Callable[[], Finding]]

_SUBSAMPLING = {0: "4:4:4", 1: "4:2:2", 2: "4:2:0"}
_MODES = {"tripod": nikon.TRIPOD, "hand_held": nikon.HAND_HELD}
_F8 = 8 * nikon.HUNDREDTHS
_LENS_LIMIT_S = 120.0
_FOCUS_LIMIT_S = 15.0
_COUNTING_S = 1.0
_PLAIN_BLUR_PX = 10.0
_CLEARLY_LESS = 0.65
_PUSH_STEPS = 1000


def experiments(focuser: Focuser) -> Experiments:
    """By name, in the order to run them. Later ones need the lens measured, and in focus."""
    common: Experiments = {"lens": lambda: _lens(focuser), "focus": lambda: _focus(focuser)}
    if not isinstance(focuser.camera, NikonCamera):
        return common
    body = _Nikon(focuser, focuser.camera)
    return {
        "start": body.start,
        "stream": body.stream,
        **common,
        "zoom": body.zoom,
        "restart": body.restart,
        "hand_held_drive": body.hand_held_drive,
        "iris": body.iris,
        "stops": body.stops,
        "exit": body.exit,
    }


def _lens(focuser: Focuser) -> Finding:
    found = focuser.measure_lens(_LENS_LIMIT_S)
    rate_hz, latency_s = found.frame_rate_hz, found.latency_s
    return {
        "travel_steps": found.motor.travel,
        "smallest_step": found.motor.min_step,
        "backlash_steps": found.motor.backlash,
        "steps_per_s": found.steps_per_s,
        "blur_px_per_step": found.blur_px_per_step,
        "latency_s": latency_s,
        "frames_to_settle": None if latency_s is None or not rate_hz else latency_s * rate_hz,
    }


def _focus(focuser: Focuser) -> Finding:
    result = focuser.focus(Region(), _FOCUS_LIMIT_S)
    return {name: getattr(result, name) for name in ("focused", "reason", "moves", "seconds")}


def _describe_jpeg(jpeg: bytes) -> Finding:
    with Image.open(BytesIO(jpeg)) as image:
        assert isinstance(image, JpegImagePlugin.JpegImageFile)
        return {
            "size_px": list(image.size),
            "bytes": len(jpeg),
            "subsampling": _SUBSAMPLING.get(JpegImagePlugin.get_sampling(image)),
            "quantisation_tables": [list(table) for table in image.quantization.values()],
        }


class _Nikon:
    def __init__(self, focuser: Focuser, camera: NikonCamera) -> None:
        self._focuser = focuser
        self._camera = camera
        self._probe = camera.connection.probe

    def start(self) -> Finding:
        settings = {setting.name.lower(): self._probe("read", setting) for setting in Property}
        return {
            **asdict(self._camera.identity()),
            "firmware": self._probe("firmware"),
            "properties": settings,
            "viewfinder_from_card": self._probe("viewfinder_from_card"),
        }

    def stream(self) -> Finding:
        self._camera.frame()
        return {
            "distinct_frames_per_s": self._probe("distinct_frames_per_second", _COUNTING_S),
            "header": self._probe("frame_header"),
        }

    def zoom(self) -> Finding:
        whole, levels = as_pixels(self._camera.frame()), {}
        for level in self._probe("allowed", Property.ZOOM):
            with self._magnified(level):
                jpeg = self._camera.frame()
                taken = self._probe("read", Property.ZOOM) == level
            scale = magnification(whole, as_pixels(jpeg), Region()) if level else 1.0
            levels[str(level)] = {
                "accepted": taken,
                "scale": scale,
                "adds_detail": adds_detail(as_pixels(jpeg), scale) if level and scale else None,
                "blur_px": self._blur_px(jpeg),
                **_describe_jpeg(jpeg),
            }
        return levels

    def restart(self) -> Finding:
        before_px = self._blur_px()
        with self._magnified(nikon.FULL_SIZE):
            self._camera.frame()
            keeps_zoom = self._probe("zoom_after_restart") == nikon.FULL_SIZE
        return {
            "keeps_zoom": keeps_zoom,
            "blur_px_before": before_px,
            "blur_px_after": self._blur_px(),
        }

    def hand_held_drive(self) -> Finding:
        with self._started_with({Property.LIVE_VIEW_MODE: nikon.HAND_HELD}):
            before_px = self._blur_px()
            try:
                with self._defocused():
                    return {"moves_the_lens": before_px < _CLEARLY_LESS * self._blur_px()}
            except DriveFault as fault:
                return {"moves_the_lens": False, "answer": str(fault)}

    def iris(self) -> Finding:
        """A defocused picture's blur is in proportion to the opening, whatever its brightness."""
        widest = min(self._probe("allowed", Property.F_NUMBER), default=_F8)
        if widest >= _CLEARLY_LESS * _F8:
            raise AutofocusError("The iris test needs a lens that opens to f/5 or wider.")
        with self._defocused():
            with self._started_with({Property.F_NUMBER: widest}):
                open_px = self._blur_px()
                self._camera.connection.ask("change", Property.F_NUMBER, _F8)
                found = {"set_during_live_view": self._iris_at_f8(open_px)}
            for name, mode in _MODES.items():
                with self._started_with({Property.LIVE_VIEW_MODE: mode, Property.F_NUMBER: _F8}):
                    found[f"set_before_{name}"] = self._iris_at_f8(open_px)
        return {"widest_f_number": widest / nikon.HUNDREDTHS, "blur_px_wide_open": open_px, **found}

    def stops(self) -> Finding:
        """The body's own answers to a move that runs into a stop, and to one made from there."""
        travel, found = self._travel_steps(), {}
        with self._lens_put_back():
            for name, direction in (("near", NEAR), ("far", FAR)):
                self._focuser.drive(direction * 2 * travel)
                self._focuser.drive(-direction * _PUSH_STEPS // 2)
                for case in ("running_into", "already_at"):
                    answer, _ = self._camera.connection.ask(
                        "move", direction * _PUSH_STEPS, limit_s=SLOW_S
                    )
                    found[f"{case}_{name}"] = answer.name.lower()
                self._focuser.drive(direction * _PUSH_STEPS)  # so that the odometer knows
        return found

    def exit(self) -> Finding:
        self._camera.frame()
        medium = self._probe("medium_after_exit")
        self._camera.rest()
        names = {nikon.CARD: "card", nikon.MEMORY: "memory"}
        return {
            "next_photo_if_left_to_libgphoto2": names.get(medium),
            "next_photo_after_autofocus": names.get(self._probe("read", Property.RECORDING_MEDIA)),
        }

    def _iris_at_f8(self, open_px: float) -> Finding:
        # An iris takes a moment, and so does the stream.
        blur_px = self._blur_px([self._camera.frame() for _ in range(8)][-1])
        return {
            "accepted": self._probe("read", Property.F_NUMBER) == _F8,
            "blur_px": blur_px,
            "closes": blur_px < _CLEARLY_LESS * open_px,
        }

    def _blur_px(self, frame: Frame | None = None) -> float:
        frame = self._camera.frame() if frame is None else frame
        return float(self._focuser.estimator.estimate(frame, [Region()]).blur[0])

    def _travel_steps(self) -> int:
        travel = self._focuser.odometer.motor.travel
        if travel is None or not self._focuser.odometer.homed:
            raise AutofocusError("This needs the lens measured first.")
        return travel

    @contextmanager
    def _lens_put_back(self) -> Iterator[None]:
        odometer = self._focuser.odometer
        start = odometer.position
        try:
            yield
        finally:
            self._focuser.drive(odometer.steps_to(start))

    @contextmanager
    def _defocused(self) -> Iterator[None]:
        half, odometer = self._travel_steps() / 2, self._focuser.odometer
        per_step = self._focuser.blur_px_per_step
        distance = min(_PLAIN_BLUR_PX / per_step, 0.9 * half) if per_step else half / 2
        direction = FAR if odometer.position < half else NEAR
        with self._lens_put_back():
            self._focuser.drive(odometer.steps_to(odometer.position + direction * distance))
            yield

    @contextmanager
    def _magnified(self, level: int) -> Iterator[None]:
        try:
            self._camera.zoom(level, Region())
            yield
        finally:
            self._camera.magnify(None)

    @contextmanager
    def _started_with(self, settings: dict[Property, int]) -> Iterator[None]:
        usual = self._camera.start_settings
        self._camera.rest()
        self._camera.start_settings = usual | settings
        try:
            yield
        finally:
            self._camera.start_settings = usual
            self._camera.rest()
