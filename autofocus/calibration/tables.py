"""CSV tables with one row a wavelength, as spreadsheets save them."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from autofocus.arrays import Array
from autofocus.calibration.shots import Unusable
from autofocus.numerals import parse_number

LARGEST_BYTES = 1_000_000
_HEADINGS = {
    "wavelength": r"wave ?length|lambda|\u03bb|nm",
    "radiance": r"radiance",
    "exposure": r"exposure|shutter",
    "f_number": r"f ?(number|stop)|aperture",
    "file": r"file( ?name)?|image|path",
    "red": r"r|red",
    "green": r"g|green",
    "blue": r"b|blue",
}
_DECORATION = {"wavelength": r"\s*nm$", "exposure": r"\s*(s|sec)$", "f_number": r"^f/?"}
_GROUPED_WITH_POINT = re.compile(r"[1-9]\d{0,2}\.\d{3}")


@dataclass(frozen=True)
class Table:
    """The cells under each recognised heading, and the line of the file that each row is on."""

    path: Path
    columns: dict[str, list[str]]
    lines: list[int]

    def require(self, *names: str) -> None:
        for name in names:
            if name not in self.columns:
                raise Unusable(f"{self.path} has no column headed {name}. Add one.")

    def numbers(self, name: str) -> Array:
        """Fractions such as 1/60 are numbers too."""
        self.require(name)
        decimal_comma = self._has_decimal_commas()
        values = []
        for line, cell in zip(self.lines, self.columns[name], strict=True):
            text = re.sub(_DECORATION.get(name, ""), "", cell, flags=re.IGNORECASE)
            top, *rest = (
                parse_number(part, decimal_comma=decimal_comma) for part in text.split("/", 1)
            )
            bottom = rest[0] if rest else 1.0
            if top is None or not bottom or (decimal_comma and _GROUPED_WITH_POINT.fullmatch(text)):
                raise Unusable(
                    f"{self.path}, line {line}: {name} is {cell[:40]!r}. "
                    "Write a plain number, with no thousands separator."
                )
            values.append(top / bottom)
        return np.array(values)

    def _has_decimal_commas(self) -> bool:
        cells = (cell for column in self.columns.values() for cell in column)
        return any("," in cell and parse_number(cell) is not None for cell in cells)


def read_text(path: Path) -> str:
    try:
        if not path.is_file() or path.stat().st_size > LARGEST_BYTES:
            raise Unusable(
                f"{path} is not a file of at most {LARGEST_BYTES:,} bytes. Check the name."
            )
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Unusable(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None


def read_table(path: Path) -> Table:
    """The table starts at the first row that heads a wavelength and another known column."""
    text = read_text(path)
    for delimiter in ";\t,":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise Unusable(f"{path} is not CSV ({error}). Save it as CSV UTF-8.") from None
        for index, (_, row) in enumerate(rows):
            names = [_heading(cell) for cell in row]
            if "wavelength" in names and len(set(names) - {None}) > 1:
                return _table(path, names, rows[index + 1 :])
    raise Unusable(
        f"{path} has no header row. Head its columns file,wavelength,radiance,exposure for "
        "shots, or wavelength,red,green,blue for published curves."
    )


def _heading(cell: str) -> str | None:
    words = " ".join(re.findall(r"[^\W_]+", cell.casefold()))
    matches = (name for name, start in _HEADINGS.items() if re.match(rf"({start})\b", words))
    return next(matches, None)


def _table(path: Path, names: list[str | None], rows: list[tuple[int, list[str]]]) -> Table:
    columns: dict[str, list[str]] = {name: [] for name in names if name}
    if repeated := [name for name in columns if names.count(name) > 1]:
        raise Unusable(f"{path} has more than one column headed {repeated[0]}. Keep one.")
    rows = [(line, row) for line, row in rows if _holds_data(row)]
    for line, row in rows:
        if any(row[len(names) :]):
            raise Unusable(
                f"{path}, line {line}: there are more cells than headings. "
                "With decimal commas, separate the cells with semicolons."
            )
        for name, cells in columns.items():
            cells.append(row[names.index(name)] if names.index(name) < len(row) else "")
    return Table(path, columns, [line for line, _ in rows])


def _holds_data(row: list[str]) -> bool:
    """Not an empty row, a comment, or the row of units that instruments put under the headings."""
    return any(cell[:1].isdigit() for cell in row) and not row[0].startswith("#")
