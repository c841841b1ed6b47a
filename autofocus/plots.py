"""Figures, drawn with no display. matplotlib is an extra, and loads only when one is made."""

from __future__ import annotations

from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autofocus.errors import AutofocusError, BadInput
from autofocus.files import check_replaceable, write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CHANNEL_COLOURS = {"red": "#c8332b", "green": "#1b8a4a", "blue": "#2a62c9", "grey": "#444444"}
_MARK = "A figure drawn by autofocus"
_MARKING_BY_FORMAT: dict[str, dict[str, Any]] = {
    **{kind: {"metadata": {"Creator": _MARK}} for kind in ("png", "svg", "pdf")},
    **{kind: {"pil_kwargs": {"comment": _MARK}} for kind in ("jpg", "jpeg")},
}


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


def check_figure_path(path: Path) -> None:
    """Call this before long work, on a name that the user gave."""
    _format(path)
    check_replaceable(path, _MARK.encode(), "figure")
    new_figure()  # so that a missing matplotlib is named now


def save_figure(figure: Figure, path: Path) -> None:
    stream, kind = BytesIO(), _format(path)
    figure.savefig(stream, format=kind, **_MARKING_BY_FORMAT[kind])
    write_atomically(path, stream.getvalue())


def _format(path: Path) -> str:
    kind = path.suffix.lower().lstrip(".")
    if kind not in _MARKING_BY_FORMAT:
        kinds = ", ".join(_MARKING_BY_FORMAT)
        raise BadInput(f"Cannot draw into {path}. End its name in one of: {kinds}.")
    return kind
