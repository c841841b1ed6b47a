"""Nikon's PTP properties, and what their values mean."""

from collections.abc import Iterable
from enum import IntEnum


class Property(IntEnum):
    F_NUMBER = 0x5007
    FOCAL_LENGTH = 0x5008
    FOCUS_MODE = 0x500A
    EXPOSURE_PROGRAM = 0x500E
    LENS_ID = 0xD0E0
    SHORTEST_FOCAL_LENGTH = 0xD0E3
    LONGEST_FOCAL_LENGTH = 0xD0E4
    WIDEST_F_NUMBER_WHEN_SHORT = 0xD0E5
    WIDEST_F_NUMBER_WHEN_LONG = 0xD0E6
    RECORDING_MEDIA = 0xD10B
    LIVE_VIEW_MODE = 0xD1A0
    LIVE_VIEW_STATUS = 0xD1A2
    ZOOM = 0xD1A3
    PROHIBITIONS = 0xD1A4


HUNDREDTHS = 100
"""Focal lengths and f-numbers travel as whole hundredths."""

CARD, MEMORY = 0, 1
HAND_HELD, TRIPOD = 0, 1
MANUAL_FOCUS = 1
WHOLE_FRAME, FULL_SIZE = 0, 5
D700_IMAGE_PX = (4256, 2832)

DESTINATION_IS_CARD = 1 << 0
PICTURE_WAITING = 1 << 12
TOO_HOT = 1 << 17

# Meanings are libgphoto2's and digiCamControl's.
_INSTRUCTIONS = {
    0: "it is set to record to the card and refused to switch; turn it off and on",
    2: "it reports a sequence error; press the shutter button once, or turn it off and on",
    4: "the shutter button is held down; let it go",
    5: "the lens's aperture ring is not at its minimum; turn it to the highest f-number",
    6: "the shutter speed is Bulb; choose another",
    7: "the mirror is locked up for cleaning; turn the camera off and on",
    8: "the battery is exhausted; charge it or use mains power",
    9: "the flash reports a TTL error; remove the flash or change its mode",
    11: "the lens has no CPU; set the exposure mode to M",
    12: "a picture is waiting in its memory; leave it on and plug its cable in again",
    13: "the release dial is on Mup; turn it to S",
    14: "it has no card; insert one",
    15: "it is taking a picture; wait for it to finish",
    17: "it is too hot; let it cool",
    18: "the card is locked; unlock it",
    19: "the card is faulty; replace it",
    20: "the card is not formatted; format it",
    21: "the shutter speed is Bulb or Time; choose another",
    22: "the mirror is up; turn the release dial to S",
    24: "the lens is retracted; extend it",
    31: "the exposure mode is not P, A, S or M; choose one of those",
}


def explain_prohibitions(mask: int) -> str:
    """Each reason why Live View cannot start, with its cure."""
    reasons = (
        _INSTRUCTIONS.get(
            bit, f"it reports condition {bit}; see its display, or turn it off and on"
        )
        for bit in range(32)
        if mask >> bit & 1
    )
    return f"The camera will not start Live View: {'. Also, '.join(reasons)}."


def lens_name(lens_id: int, focal_lengths_mm: Iterable[float], f_numbers: Iterable[float]) -> str:
    """Such as `24-70mm f/2.8 id147`. Makers reuse ids, so the id alone does not name a lens."""
    focal, apertures = (
        "-".join(f"{value:g}" for value in sorted(set(values)))
        for values in (focal_lengths_mm, f_numbers)
    )
    return f"{focal}mm f/{apertures} id{lens_id}"
