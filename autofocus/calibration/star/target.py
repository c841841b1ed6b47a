"""A Siemens star to print."""

from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from autofocus.errors import BadInput
from autofocus.files import write_atomically

SPOKES = 36
_DOTS_PER_INCH = 600
_DIAMETER_IN = 7.2
"""Fits both A4 and US Letter."""


def write_target(path: Path) -> None:
    kind = path.suffix.lower().lstrip(".")
    if kind not in ("pdf", "png"):
        raise BadInput(f"Cannot write the target as {path}. End its name in .pdf or .png.")
    if path.exists():
        raise BadInput(f"{path} exists already. Choose another name.")
    side = round(_DIAMETER_IN * _DOTS_PER_INCH)
    page = Image.new("1", (side, side), "white")
    for spoke in range(SPOKES):
        angles = 2 * np.pi * (spoke + np.linspace(0, 0.5, 9)) / SPOKES
        rim = side / 2 * (1 + np.column_stack([np.cos(angles), np.sin(angles)]))
        ImageDraw.Draw(page).polygon([side / 2, side / 2, *rim.ravel().tolist()], "black")
    stream = BytesIO()
    page.save(stream, kind, dpi=(_DOTS_PER_INCH, _DOTS_PER_INCH))
    write_atomically(path, stream.getvalue())
