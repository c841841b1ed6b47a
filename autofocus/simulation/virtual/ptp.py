"""PTP's codes and datasets (ISO 15740), with Nikon's additions. All are little-endian."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum


class Operation(IntEnum):
    GET_DEVICE_INFO = 0x1001
    OPEN_SESSION = 0x1002
    CLOSE_SESSION = 0x1003
    GET_STORAGE_IDS = 0x1004
    GET_OBJECT_HANDLES = 0x1007
    GET_OBJECT_INFO = 0x1008
    GET_OBJECT = 0x1009
    DELETE_OBJECT = 0x100B
    GET_DESCRIPTION = 0x1014
    GET_VALUE = 0x1015
    SET_VALUE = 0x1016
    CAPTURE = 0x90C0
    CHANGE_CONTROL_MODE = 0x90C2
    GET_EVENTS = 0x90C7
    DEVICE_READY = 0x90C8
    GET_VENDOR_PROPERTIES = 0x90CA
    REFOCUS_AND_CAPTURE = 0x90CB
    START_LIVE_VIEW = 0x9201
    END_LIVE_VIEW = 0x9202
    GET_FRAME = 0x9203
    DRIVE_FOCUS = 0x9204
    CHANGE_AF_AREA = 0x9205


class Result(IntEnum):
    OK = 0x2001
    UNSUPPORTED = 0x2005
    BAD_HANDLE = 0x2009
    NO_SUCH_PROPERTY = 0x200A
    DENIED = 0x200F
    BUSY = 0x2019
    BAD_VALUE = 0x201C
    INVALID_STATUS = 0xA004
    NOT_LIVE = 0xA00B
    STEP_END = 0xA00C
    STEP_TOO_SMALL = 0xA00E


class Event(IntEnum):
    PROPERTY_CHANGED = 0x4006
    PICTURE_IN_MEMORY = 0xC101
    CAPTURE_COMPLETE = 0xC102


Reply = bytes | Result
"""Data, which implies success, or a bare result."""

MEMORY_HANDLE = 0xFFFF0001
_JPEG, _UNDEFINED_FORMAT = 0x3801, 0x3000
_MICROSOFT = 6
_TYPE_CODES = {"B": 2, "H": 4, "I": 6}


@dataclass
class Setting:
    """A device property. `kind` is its `struct` code, and `allowed` a range or a list."""

    kind: str
    value: int
    allowed: Sequence[int] = ()
    writable: bool = False

    def packed(self, *values: int) -> bytes:
        return struct.pack(f"<{len(values)}{self.kind}", *values)

    def description(self, code: int) -> bytes:
        form = b"\0"
        if isinstance(self.allowed, range):
            form = b"\1" + self.packed(self.allowed[0], self.allowed[-1], self.allowed.step)
        elif self.allowed:
            form = struct.pack("<BH", 2, len(self.allowed)) + self.packed(*self.allowed)
        head = struct.pack("<HHB", code, _TYPE_CODES[self.kind], self.writable)
        return head + self.packed(self.value, self.value) + form


def string(text: str) -> bytes:
    return bytes([len(text) + 1]) + f"{text}\0".encode("utf-16-le") if text else b"\0"


def array(kind: str, items: Sequence[int]) -> bytes:
    return struct.pack(f"<I{len(items)}{kind}", len(items), *items)


def device_info(model: str, serial: str, properties: Sequence[int]) -> bytes:
    """A D700 claims Microsoft's extension. libgphoto2 knows it for a Nikon by the maker's name."""
    lists = (list(Operation), list(Event), properties, [_JPEG], [_JPEG, _UNDEFINED_FORMAT])
    return b"".join(
        [
            struct.pack("<HIH", 100, _MICROSOFT, 100),
            string("microsoft.com: 1.0"),
            struct.pack("<H", 0),
            *(array("H", items) for items in lists),
            *map(string, ("Nikon Corporation", model, "V1.00", serial)),
        ]
    )


def object_info(name: str, size: int) -> bytes:
    """Storage 0 and parent 0 mark a file as being in the body's memory."""
    kind = _JPEG if name.endswith(".JPG") else _UNDEFINED_FORMAT
    fixed = struct.pack("<IHHI", 0, kind, 0, size) + bytes(40)
    return fixed + b"".join(map(string, (name, "", "", "")))


def events(queued: Sequence[tuple[Event, int]]) -> bytes:
    return struct.pack("<H", len(queued)) + b"".join(struct.pack("<HI", *each) for each in queued)
