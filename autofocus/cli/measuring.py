"""What `calibrate star`, `noise` and `spectral` share: their options, input and output."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from autofocus.calibration.drafts import Draft
from autofocus.calibration.shots import Shot, TiffLevels, read_shot
from autofocus.cli.output import JsonFlag, print_json, print_table, progress, say, warn
from autofocus.errors import BadInput
from autofocus.imagefiles.picture import Picture
from autofocus.plots import MissingExtra, check_figure_path, save_figure
from autofocus.profile.store import training_command

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@Parameter(name="*")
@dataclass(frozen=True)
class Options:
    """Where a measurement goes, and what its files may not say.

    Parameters
    ----------
    profile
        The name or folder of the profile to create or add to. Without it nothing is saved.
    base
        A profile to start from.
    pixel_pitch
        In micrometres, if neither the files nor the profile give it.
    sensor_size
        Such as 4256x2832. By default, that of the profile or else of the first file.
    plot
        Draw the data and the fit into this file. By default they go in the profile's folder.
    """

    profile: str | None = None
    base: str | None = None
    pixel_pitch: float | None = None
    sensor_size: str | None = None
    plot: Path | None = None
    levels: Annotated[TiffLevels, Parameter(name="*")] = TiffLevels()  # noqa: RUF009 (frozen)
    json: JsonFlag = False


class Measuring:
    """One run of a command. A mistake in the options is found before any file is read."""

    def __init__(self, name: str, options: Options) -> None:
        self._name = name
        self._options = options
        self._sensor_size = _parse_size(options.sensor_size)
        self.draft = Draft.open(options.profile, options.base)
        if options.plot:
            check_figure_path(options.plot)

    def describe_sensor(self, picture: Picture | None) -> None:
        self.draft.describe_sensor(picture, self._options.pixel_pitch, self._sensor_size)
        if self.draft.folder:
            self.draft.sensor()

    def shots(self, paths: Sequence[Path]) -> Iterator[Shot]:
        """One in memory at a time. The first describes the sensor."""
        if not paths:
            raise BadInput("No files were given. Name the raw files or linear TIFFs.")
        with progress("Measuring", len(paths)) as advance:
            for index, path in enumerate(paths):
                shot = read_shot(path, self._options.levels)
                if index == 0:
                    self.describe_sensor(shot.picture)
                yield shot
                advance()

    def report(self, tables: dict[str, list[dict[str, Any]]], draw: Callable[[], Figure]) -> None:
        """Save the profile, draw the figure, and print each table of rows."""
        saved = self.draft.finish() if self.draft.folder else None
        plot = self._draw(draw)
        if self._options.json:
            print_json(tables | {"profile": self.draft.folder, "plot": plot})
            return
        for rows in tables.values():
            print_table(
                [key.replace("_", " ") for key in rows[0]], [list(row.values()) for row in rows]
            )
            say("")
        if plot:
            say(f"Drawn in {plot}")
        if saved is None:
            say("Nothing was saved. Add --profile NAME to keep the result.")
        elif saved.has_optics:
            say(f"Saved in {saved.folder}. Train it with: {training_command(saved)}")
        else:
            say(f"Saved in {saved.folder}. Add the lens with `autofocus calibrate star`.")

    def _draw(self, draw: Callable[[], Figure]) -> Path | None:
        path = self._options.plot or (
            self.draft.folder and self.draft.folder / f"{self._name}-fit.png"
        )
        try:
            if path:
                save_figure(draw(), path)
        except (MissingExtra, OSError) as error:  # the measurement is still worth printing
            warn(f"Nothing was drawn. {error}")
            return None
        return path


def _parse_size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"\s*(\d{2,6})\s*[xX\u00d7,]\s*(\d{2,6})\s*", text)):
        raise BadInput(f"{text!r} is not a sensor's size. Give it in pixels, such as 4256x2832.")
    height, width = sorted(map(int, match.groups()))
    return width, height
