"""What the simulated camera looks at: flat layers at different depths. Change them at any time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image
from scipy.ndimage import uniform_filter

from autofocus.arrays import Array
from autofocus.optics.colour import LUMA_WEIGHTS
from autofocus.region import Region
from autofocus.simulation import garden
from autofocus.simulation.canvas import Canvas, Picture, Window

FRAME_SIZE = (426, 640)
_WHOLE_FRAME = Region(0, 0, 1, 1)


@dataclass(eq=False)
class Layer:
    picture: Picture
    dioptres: float
    """One over its distance in metres."""

    shift_px: tuple[float, float] = (0.0, 0.0)
    """Right and down, to the nearest pixel. What leaves by one edge comes back by the other."""

    visible: bool = True


@dataclass(eq=False)
class Scene:
    layers: list[Layer]
    subject: Layer
    size: tuple[int, int] = FRAME_SIZE
    """Rows and columns. A smaller scene is a crop at the same blur, and quicker to render."""

    light: float = 1.0
    """The body makes up for dim light with gain, so it changes the noise alone."""

    exposure: float = 1.0
    """Multiplies the picture's brightness."""

    flicker: float = 0.0
    """How far mains lighting swings about its mean, from 0 to 1."""

    shake_px: float = 0.0
    """The root mean square of a hand's tremor, along each axis."""

    script: Callable[[float], None] | None = None
    """Given the time of each exposure in seconds, to set any of the above or move layers."""

    def far_to_near(self) -> list[Layer]:
        visible = (layer for layer in self.layers if layer.visible)
        return sorted(visible, key=lambda layer: layer.dioptres)


def builtin_scene() -> Scene:
    """A sunflower at 1 m fills the centre, between lavender at 0.65 m and a field at 10 m."""
    subject = Layer(garden.sunflower, 1.0)
    behind = [Layer(garden.landscape, 0.1), Layer(garden.neighbours, 0.4)]
    return Scene([*behind, subject, Layer(garden.lavender, 1 / 0.65)], subject)


def photo_scene(
    linear_rgb: Array,
    dioptres: float = 1.0,
    in_front: Sequence[Layer] = (),
    size: tuple[int, int] = FRAME_SIZE,
) -> Scene:
    """A photograph that fills the frame. The subject is the last layer in front, or else itself."""
    layers = [photo_layer(linear_rgb, dioptres, size=size), *in_front]
    return Scene(layers, layers[-1], size)


def photo_layer(
    linear_rgb: Array,
    dioptres: float,
    outline: Region = _WHOLE_FRAME,
    size: tuple[int, int] = FRAME_SIZE,
) -> Layer:
    """A photograph scaled to cover a frame of `size`, of which only `outline` is kept."""
    return Layer(partial(_paint_photo, linear_rgb, outline, size), dioptres)


def _paint_photo(photo: Array, outline: Region, size: tuple[int, int], window: Window) -> Array:
    photo_px = min(photo.shape[0] / size[0], photo.shape[1] / size[1])
    left = max((photo.shape[1] - size[1] * photo_px) / 2 + window.left * photo_px, 0)
    top = max((photo.shape[0] - size[0] * photo_px) / 2 + window.top * photo_px, 0)
    right = min(left + window.width_px / window.zoom * photo_px, photo.shape[1])
    bottom = min(top + window.height_px / window.zoom * photo_px, photo.shape[0])
    planes = [
        Image.fromarray(plane.astype(np.float32)).resize(
            (window.width_px, window.height_px),
            Image.Resampling.LANCZOS,
            (left, top, right, bottom),
        )
        for plane in np.moveaxis(photo, -1, 0)
    ]
    light = np.maximum(np.array(planes), 0)

    canvas = Canvas(window)
    rows, columns = outline.pixels(*size)
    across = np.minimum(canvas.x - columns.start, columns.stop - canvas.x)
    canvas.fill(light, np.minimum(across, np.minimum(canvas.y - rows.start, rows.stop - canvas.y)))
    if window.zoom > max(photo_px, 1):
        # Grain stands in for the octaves that the photograph lacks. At this strength their power
        # carries on falling by about half each octave, as in the photograph. Blank stays blank.
        contrast = _local_contrast(light, round(3 * window.zoom / photo_px))
        canvas.roughen(1.5, where=contrast, coarsest_px=1 / photo_px)
    return canvas.planes


def _local_contrast(planes: Array, across_px: int) -> Array:
    luminance = np.tensordot(LUMA_WEIGHTS, planes, axes=1)
    mean = uniform_filter(luminance, across_px)
    deviation = uniform_filter(np.abs(luminance - mean), 2 * across_px)
    return np.asarray(np.minimum(deviation / (mean + 0.01), 0.35))
