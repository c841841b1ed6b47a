"""Recording focus sweeps from a camera, and fitting what is learnt from them to its lens."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from io import BytesIO
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

from autofocus.camera.protocol import Identity
from autofocus.camera.sweep import frame_files
from autofocus.control.measure import LensMeasurement
from autofocus.control.measure_blur import blur_curve
from autofocus.control.positions import home, known_travel, move_to, returning
from autofocus.control.routine import Routine, Seen, look
from autofocus.errors import BadInput
from autofocus.estimation.estimator import Estimator
from autofocus.focuser import Focuser
from autofocus.imagefiles.reader import read_picture
from autofocus.profile.schema import Equipment

_STRIDE_PX = 0.7
_FRAMES = (16, 100)
_SWEEP_S = 300.0


def record_sweep(
    focuser: Focuser, parent: Path, cancelled: Callable[[], bool] | None = None
) -> Path:
    """Saves frames from near to far in a new folder under `parent`, and puts the lens back."""
    odometer, began = focuser.odometer, focuser.odometer.position
    frames = focuser.run(returning(odometer, began, _sweep(focuser)), _SWEEP_S, cancelled)
    focuser.drive(odometer.steps_to(began))
    try:
        folder = _new_folder(parent)
        for number, seen in enumerate(frames):
            suffix, data = _encoded(seen)
            (folder / f"frame-{number:03d}{suffix}").write_bytes(data)
    except OSError as error:
        raise BadInput(
            f"Cannot save a sweep in {parent}: {error.strerror}. Choose another folder."
        ) from None
    return folder


def _sweep(focuser: Focuser) -> Routine[list[Seen]]:
    odometer, travel = focuser.odometer, known_travel(focuser.odometer)
    unit, wanted = odometer.min_step or 1, travel * (focuser.blur_px_per_step or 0) / _STRIDE_PX
    stride = unit * max(round(travel / min(max(wanted, _FRAMES[0]), _FRAMES[1]) / unit), 1)
    frames = []
    yield from home(odometer)
    for position in range(0, travel + 1, stride):
        yield from move_to(odometer, position)
        frames.append((yield from look()))
    return frames


def _new_folder(parent: Path) -> Path:
    names = (parent / f"sweep-{number}" for number in count(1))
    folder = next(name for name in names if not name.exists())
    folder.mkdir(parents=True)
    return folder


def _encoded(seen: Seen) -> tuple[str, bytes]:
    """A JPEG is kept as it came: encoding it again would change what is to be learnt."""
    if isinstance(seen.frame, bytes):
        return ".jpg", seen.frame
    stream = BytesIO()
    Image.fromarray(seen.pixels).save(stream, "PNG")
    return ".png", stream.getvalue()


def as_read_by(
    measurement: LensMeasurement, sweeps: Sequence[Path], before: Estimator, after: Estimator
) -> LensMeasurement:
    """Filters differ by a tenth in the blur that they read, and a step must be in the same unit."""
    ratios = []
    for folder in sweeps:
        frames = (read_picture(path).pixels for path in frame_files(folder))
        readings = [(before.estimate(pixels), after.estimate(pixels)) for pixels in frames]
        places = np.arange(len(readings))
        old, new = (blur_curve(places, each, places[-1]) for each in zip(*readings, strict=True))
        if old and new:
            ratios.append(np.median(np.divide(new, old)))
    factor = float(np.median(ratios or [1]))
    return replace(measurement, blur_curve=tuple(factor * px for px in measurement.blur_curve))


def equipment(identity: Identity) -> Equipment:
    return Equipment(identity.body, identity.lens, identity.focal_length_mm, identity.f_number)


def profile_name(identity: Identity) -> str:
    """One for each body, lens, focal length and aperture."""
    settings = [f"{identity.focal_length_mm:g}mm"] if identity.focal_length_mm else []
    settings += [f"f{identity.f_number:g}"] if identity.f_number else []
    words = [identity.body[:40], identity.lens[:60], *settings]
    return re.sub("[^a-z0-9.]+", "-", " ".join(words).lower()).strip("-.") or "my-lens"
