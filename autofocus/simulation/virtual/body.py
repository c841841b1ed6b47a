"""A D700's answers to PTP operations, as libgphoto2 and other drivers expect them to be."""

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass

from autofocus.camera.nikon import properties as nikon
from autofocus.camera.nikon.properties import Property
from autofocus.camera.protocol import Photograph
from autofocus.simulation.simulator import Simulator
from autofocus.simulation.virtual import ptp
from autofocus.simulation.virtual.faults import Fault, Faults
from autofocus.simulation.virtual.live_view import SENSOR_PX_PER_FRAME_PX, LiveView
from autofocus.simulation.virtual.ptp import Event, Operation, Reply, Result, Setting

# Lens measurements are stored by body, and these must never be taken for a real lens's.
# libgphoto2 takes any model that starts with V for a Nikon 1.
MODEL = "D700 virtual"
SERIAL = "000002468013"
_AF_S = 0x8010
_APERTURE_PRIORITY = 3
_FIRST_VENDOR_PROPERTY = 0xD000
_F_NUMBERS = (280, 400, 560, 800, 1100, 1600)


@dataclass(frozen=True)
class BodyState:
    """What a test can see from outside. `moves` are the last drive commands accepted."""

    properties: dict[Property, int]
    host_control: bool
    position: float
    moves: list[int]
    operations: Counter[Operation]
    in_memory: int
    on_card: int


class Body:
    def __init__(self, simulator: Simulator) -> None:
        self.simulator = simulator
        self.faults = Faults()
        self.live_view = LiveView(simulator, self.faults)
        self._prohibitions = 0
        self._settings = _settings(simulator)
        self._events: deque[tuple[Event, int]] = deque(maxlen=1000)
        self._memory: deque[Photograph] = deque()
        self._on_card = 0
        self._host_control = False
        self._operations: Counter[Operation] = Counter()
        self._handlers = self._operation_table()

    def answer(self, code: int, parameters: tuple[int, ...], data: bytes) -> Reply:
        if code not in self._handlers:
            return Result.UNSUPPORTED
        operation = Operation(code)
        self._operations[operation] += 1
        self._refresh()
        first, second, *_ = (*parameters, 0, 0)
        return self._handlers[operation](first, second, data)

    def delivered(self, code: int) -> None:
        """A picture leaves the memory only when the whole of it has been sent."""
        if code == Operation.GET_OBJECT:
            self._memory.popleft()
            if not self._memory:
                self._events.append((Event.CAPTURE_COMPLETE, 0))

    def press_shutter(self) -> list[Photograph]:
        files = self.simulator.shoot()
        if self._settings[Property.RECORDING_MEDIA].value == nikon.CARD:
            self._on_card += len(files)
        else:
            self._hold(files)
        return files

    def prohibit(self, mask: int) -> None:
        self._prohibitions = mask

    def set_property(self, setting: Property, value: int) -> None:
        self._settings[setting].value = value
        self._events.append((Event.PROPERTY_CHANGED, setting))

    def state(self) -> BodyState:
        self._refresh()
        return BodyState(
            {code: setting.value for code, setting in self._settings.items()},
            self._host_control,
            self.simulator.position,
            list(self.live_view.moves),
            self._operations.copy(),
            len(self._memory),
            self._on_card,
        )

    def _operation_table(self) -> dict[int, Callable[[int, int, bytes], Reply]]:
        standard = [code for code in self._settings if code < _FIRST_VENDOR_PROPERTY]
        vendor = [code for code in self._settings if code >= _FIRST_VENDOR_PROPERTY]
        view = self.live_view
        return {
            Operation.GET_DEVICE_INFO: lambda *_: ptp.device_info(MODEL, SERIAL, standard),
            Operation.GET_VENDOR_PROPERTIES: lambda *_: ptp.array("H", vendor),
            Operation.OPEN_SESSION: lambda *_: self._open_session(),
            Operation.CLOSE_SESSION: lambda *_: Result.OK,
            Operation.GET_STORAGE_IDS: lambda *_: ptp.array("I", [0x10001]),
            Operation.GET_OBJECT_HANDLES: lambda *_: ptp.array("I", []),
            Operation.GET_OBJECT_INFO: lambda handle, *_: self._picture(handle, describe=True),
            Operation.GET_OBJECT: lambda handle, *_: self._picture(handle, describe=False),
            # The picture went when it was sent. Deleting by the same handle would take the next.
            Operation.DELETE_OBJECT: lambda *_: Result.BAD_HANDLE,
            Operation.GET_DESCRIPTION: lambda code, *_: self._read(code, describe=True),
            Operation.GET_VALUE: lambda code, *_: self._read(code, describe=False),
            Operation.SET_VALUE: lambda code, _, data: self._write(code, data),
            Operation.CAPTURE: lambda *_: self._capture(),
            Operation.REFOCUS_AND_CAPTURE: lambda *_: self._capture(),
            Operation.CHANGE_CONTROL_MODE: lambda mode, *_: self._change_control(mode),
            Operation.GET_EVENTS: lambda *_: self._take_events(),
            Operation.DEVICE_READY: lambda *_: view.ready(),
            Operation.START_LIVE_VIEW: lambda *_: self._start_live_view(),
            Operation.END_LIVE_VIEW: lambda *_: view.end(),
            Operation.GET_FRAME: lambda *_: view.frame(),
            Operation.DRIVE_FOCUS: lambda direction, steps, _: view.drive(direction, steps),
            Operation.CHANGE_AF_AREA: lambda x, y, _: view.aim(x, y),
        }

    def _refresh(self) -> None:
        """Brings up to date the properties that report on the rest of the body."""
        mask = self._prohibitions | nikon.TOO_HOT * (Fault.TOO_HOT in self.faults)
        self.live_view.running &= not mask
        on_card = self._settings[Property.RECORDING_MEDIA].value == nikon.CARD
        mask |= nikon.DESTINATION_IS_CARD * on_card | nikon.PICTURE_WAITING * bool(self._memory)
        manual = Fault.MANUAL_FOCUS in self.faults
        self._settings[Property.PROHIBITIONS].value = mask
        self._settings[Property.LIVE_VIEW_STATUS].value = int(self.live_view.running)
        self._settings[Property.ZOOM].value = self.live_view.zoom_level
        self._settings[Property.FOCUS_MODE].value = nikon.MANUAL_FOCUS if manual else _AF_S

    def _open_session(self) -> Result:
        self._events.clear()
        self._announce(len(self._memory))
        return Result.OK

    def _change_control(self, mode: int) -> Result:
        self._host_control = bool(mode)
        return Result.OK

    def _start_live_view(self) -> Result:
        if self._settings[Property.PROHIBITIONS].value:
            return Result.INVALID_STATUS
        if not self.live_view.running:
            self.simulator.set_iris(self._settings[Property.F_NUMBER].value / nikon.HUNDREDTHS)
        return Result.BUSY if Fault.BUSY_STARTING in self.faults else self.live_view.start()

    def _read(self, code: int, describe: bool) -> Reply:
        if code not in self._settings:
            return Result.NO_SUCH_PROPERTY
        setting = self._settings[Property(code)]
        return setting.description(code) if describe else setting.packed(setting.value)

    def _write(self, code: int, data: bytes) -> Result:
        if code not in self._settings:
            return Result.NO_SUCH_PROPERTY
        setting, value = self._settings[Property(code)], int.from_bytes(data, "little")
        if not setting.writable or self.faults.strikes(Fault.REFUSES_WRITES):
            return Result.DENIED
        if value not in setting.allowed:
            return Result.BAD_VALUE
        setting.value = value
        if code == Property.ZOOM:
            self.live_view.set_zoom(value)
        return Result.OK

    def _capture(self) -> Result:
        if self.live_view.busy or self.faults.strikes(Fault.BUSY_SHUTTER):
            return Result.BUSY
        self._hold(self.simulator.shoot())
        self.live_view.running = False
        return Result.OK

    def _hold(self, files: list[Photograph]) -> None:
        self._memory.extend(files)
        self._announce(len(files))

    def _announce(self, count: int) -> None:
        self._events.extend([(Event.PICTURE_IN_MEMORY, ptp.MEMORY_HANDLE)] * count)

    def _picture(self, handle: int, describe: bool) -> Reply:
        if handle != ptp.MEMORY_HANDLE or not self._memory:
            return Result.BAD_HANDLE
        oldest = self._memory[0]
        return ptp.object_info(oldest.name, len(oldest.data)) if describe else oldest.data

    def _take_events(self) -> bytes:
        queued = ptp.events(self._events)
        self._events.clear()
        return queued


def _settings(simulator: Simulator) -> dict[Property, Setting]:
    """Types and ranges follow libgphoto2's dump of a D700."""
    lens = simulator.settings.optics.lens
    focal, f_number = (
        round(each * nikon.HUNDREDTHS) for each in (lens.focal_length_mm, lens.f_number)
    )
    return {
        Property.F_NUMBER: Setting("H", f_number, sorted({f_number, *_F_NUMBERS}), writable=True),
        Property.FOCAL_LENGTH: Setting("I", focal),
        Property.FOCUS_MODE: Setting("H", _AF_S, [nikon.MANUAL_FOCUS, _AF_S, _AF_S + 1]),
        Property.EXPOSURE_PROGRAM: Setting("H", _APERTURE_PRIORITY, [1, 2, 3, 4], writable=True),
        Property.LENS_ID: Setting("B", simulator.settings.lens_id),
        Property.SHORTEST_FOCAL_LENGTH: Setting("I", focal),
        Property.LONGEST_FOCAL_LENGTH: Setting("I", focal),
        Property.WIDEST_F_NUMBER_WHEN_SHORT: Setting("H", f_number),
        Property.WIDEST_F_NUMBER_WHEN_LONG: Setting("H", f_number),
        Property.RECORDING_MEDIA: Setting("B", nikon.CARD, range(2), writable=True),
        Property.LIVE_VIEW_MODE: Setting("B", nikon.HAND_HELD, range(2), writable=True),
        Property.LIVE_VIEW_STATUS: Setting("B", 0, range(2)),
        Property.ZOOM: Setting("B", 0, range(len(SENSOR_PX_PER_FRAME_PX)), writable=True),
        Property.PROHIBITIONS: Setting("I", 0),
    }
