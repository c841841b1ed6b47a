"""Figures, drawn with no display. matplotlib is an extra, and loads only when one is made."""

from __future__ import annotations

from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from autofocus.errors import AutofocusError, BadInput
from autofocus.files import write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CHANNEL_COLOURS = {"red": "#c8332b", "green": "#1b8a4a", "blue": "#2a62c9", "grey": "#444444"}
_FORMATS = ("png", "svg", "pdf", "jpg", "jpeg")


class MissingExtra(AutofocusError):
    """An optional library is not installed."""

    code = "missing_extra"


def new_figure(width_in: float = 8.0, height_in: float = 5.0) -> Figure:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise MissingExtra(
            "Drawing needs matplotlib. Install the plots extra: pip install 'autofocus[plots]'"
        ) from None
    return Figure(figsize=(width_in, height_in), dpi=130, layout="constrained")


def figure_format(path: Path) -> str:
    """Call this before long work, so that a mistyped name does not waste it."""
    kind = path.suffix.lower().lstrip(".")
    if kind not in _FORMATS:
        raise BadInput(f"Cannot draw into {path}. End its name in one of: {', '.join(_FORMATS)}.")
    return kind


def save_figure(figure: Figure, path: Path) -> None:
    stream = BytesIO()
    figure.savefig(stream, format=figure_format(path))
    write_atomically(path, stream.getvalue())
