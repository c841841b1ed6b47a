"""Generated scenes, for training and testing without photographs."""

import string
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import fft

from autofocus.arrays import Array
from autofocus.optics.colour import linear_from_srgb

_OVERSAMPLING = 3
"""Shapes are drawn this much larger and then shrunk, so that their edges are not aliased."""

Colour = tuple[int, ...]


def generated_scene(
    rng: np.random.Generator, height_px: int, width_px: int, kind: str | None = None
) -> Array:
    """Sharp linear RGB from 0 to 1, of one of `KINDS`. By default, most are dead leaves."""
    kind = kind or str(rng.choice(KINDS, p=[share for _, share in _PAINTERS.values()]))
    canvas = Image.new("RGB", (width_px * _OVERSAMPLING, height_px * _OVERSAMPLING))
    paint, _ = _PAINTERS[kind]
    paint(canvas, rng)
    to_linear = linear_from_srgb(np.arange(256, dtype=np.float32) / 255)
    planes = [
        Image.fromarray(to_linear[np.asarray(band)]).resize(
            (width_px, height_px), Image.Resampling.LANCZOS
        )
        for band in canvas.split()
    ]
    # Real surfaces are never flat: shade them, mostly in brightness and a little in colour.
    shading = [_power_law_noise(rng, height_px, width_px) for _ in range(4)]
    depth = rng.uniform(0.3, 0.7) if kind == "clouds" else rng.uniform(0.03, 0.35)
    log_gain = depth * (shading[3][..., None] + rng.uniform(0, 0.3) * np.dstack(shading[:3]))
    painted = np.dstack([np.asarray(plane) for plane in planes])
    return np.asarray((painted * np.exp(log_gain - depth)).clip(0, 1), np.float32)


def _power_law_noise(rng: np.random.Generator, height_px: int, width_px: int) -> Array:
    """Unit variance, with an amplitude spectrum near the 1/f of natural scenes."""
    frequency = np.hypot(fft.fftfreq(height_px)[:, None], fft.rfftfreq(width_px))
    frequency[0, 0] = np.inf
    spectrum = fft.rfft2(rng.standard_normal((height_px, width_px), np.float32))
    noise = fft.irfft2(spectrum / frequency ** rng.uniform(0.9, 1.5), (height_px, width_px))
    return np.asarray(noise / noise.std())


def _palette(rng: np.random.Generator, count: int) -> list[Colour]:
    """Colours that differ more in brightness than in hue, as those of natural scenes do."""
    brightness = rng.uniform(25, 235, (count, 1))
    tint = rng.normal(0, 0.1, 3) + rng.normal(0, rng.uniform(0.02, 0.2), (count, 3))
    return [tuple(row) for row in (brightness * np.exp(tint)).clip(0, 255).astype(int).tolist()]


def _dead_leaves(canvas: Image.Image, rng: np.random.Generator) -> None:
    """Overlapping shapes whose radii follow r^-3, which makes the scene free of scale."""
    smallest = _OVERSAMPLING * rng.uniform(1.5, 6)
    count = int(0.25 * canvas.width * canvas.height / smallest**2) + 1
    radii = np.minimum(smallest / np.sqrt(1 - rng.random(count)), max(canvas.size) / 4)
    centres = rng.random((count, 1, 2)) * canvas.size
    corners = int(rng.choice([3, 4, 6, 16]))
    angles = rng.uniform(0, 2 * np.pi, (count, 1)) + np.linspace(0, 2 * np.pi, corners, False)
    outlines = centres + radii[:, None, None] * np.stack([np.cos(angles), np.sin(angles)], -1)
    colours = _palette(rng, count)
    canvas.paste(colours[-1], (0, 0, *canvas.size))
    draw = ImageDraw.Draw(canvas)
    for outline, colour in zip(outlines.reshape(count, -1).tolist(), colours, strict=True):
        draw.polygon(outline, colour)


def _text(canvas: Image.Image, rng: np.random.Generator) -> None:
    ink, *_, paper = sorted(_palette(rng, 6), key=sum, reverse=bool(rng.random() < 0.25))
    side = int(np.hypot(*canvas.size))
    page = Image.new("RGB", (side, side), paper)
    size = int(_OVERSAMPLING * rng.uniform(7, 36))
    font, letters = ImageFont.load_default(size), list(string.ascii_letters + " " * 10)
    for top in range(0, side, int(1.25 * size)):
        line = "".join(rng.choice(letters, 3 * side // size + 1))
        ImageDraw.Draw(page).text((0, top), line, ink, font)
    corner = ((canvas.width - side) // 2, (canvas.height - side) // 2)
    canvas.paste(page.rotate(rng.normal(0, 15)), corner)


def _stripes(canvas: Image.Image, rng: np.random.Generator) -> None:
    """Parallel bars, regular as a fence or uneven as a shelf of books."""
    angle = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)]) + rng.normal(0, 0.03)
    rows, columns = np.ogrid[: canvas.height, : canvas.width]
    along = rows * np.sin(angle) + columns * np.cos(angle)
    along = (along - along.min()).astype(np.intp)
    count = int(along.max()) + 1
    widths = _OVERSAMPLING * rng.uniform(2, 24) * rng.lognormal(0, rng.uniform(0, 0.8), count)
    colours = np.array(_palette(rng, int(rng.choice([2, 64]))), np.uint8)
    bars = np.searchsorted(np.cumsum(widths), np.arange(count))
    canvas.paste(Image.fromarray(colours[bars % len(colours)].take(along, axis=0)))


def _strands(canvas: Image.Image, rng: np.random.Generator) -> None:
    """Thin lines, as of grass, twigs or fur."""
    count = int(canvas.width * canvas.height / rng.uniform(300, 4000)) + 1
    starts = rng.random((count, 2)) * canvas.size
    angles = rng.normal(rng.uniform(0, np.pi), rng.uniform(0.1, 1.5), count)
    reach = _OVERSAMPLING * rng.lognormal(3, 0.7, count)
    steps = (reach * [np.cos(angles), np.sin(angles)]).T
    widths = np.ceil(_OVERSAMPLING * rng.lognormal(0.3, 0.6, count)).astype(int)
    colours = _palette(rng, count)
    canvas.paste(colours[-1], (0, 0, *canvas.size))
    draw = ImageDraw.Draw(canvas)
    lines = np.hstack([starts - steps, starts + steps]).tolist()
    for line, colour, width in zip(lines, colours, widths.tolist(), strict=True):
        draw.line(line, colour, width)


def _clouds(canvas: Image.Image, rng: np.random.Generator) -> None:
    """One colour, whose only texture is its shading."""
    canvas.paste(sorted(_palette(rng, 5), key=sum)[3], (0, 0, *canvas.size))


_PAINTERS: dict[str, tuple[Callable[[Image.Image, np.random.Generator], None], float]] = {
    "leaves": (_dead_leaves, 0.55),
    "strands": (_strands, 0.15),
    "clouds": (_clouds, 0.1),
    "text": (_text, 0.1),
    "stripes": (_stripes, 0.1),
}
KINDS = tuple(_PAINTERS)
