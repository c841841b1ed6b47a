"""`autofocus estimate`: defocus in image files."""

import csv
import sys
from collections.abc import Iterator
from dataclasses import asdict, astuple, dataclass, fields
from pathlib import Path
from typing import Annotated

import numpy as np
from cyclopts import Parameter

from autofocus.cli.output import (
    JsonFlag,
    parse_region,
    print_json,
    print_table,
    printable,
    progress,
    warn,
)
from autofocus.errors import BadFrame, BadInput
from autofocus.estimation.estimator import Estimator
from autofocus.estimation.layout import grid_starts
from autofocus.estimation.maps import blur_map, draw_map
from autofocus.estimation.method import MethodName
from autofocus.estimation.pictures import Reading, reading_of
from autofocus.imagefiles.picture import BadImage
from autofocus.imagefiles.reader import read_picture
from autofocus.plots import check_figure_path, save_figure
from autofocus.region import Region

_POINTS_ACROSS_MAP = 80


@dataclass(frozen=True)
class Row:
    x: float
    y: float
    width: float
    height: float
    usable: bool
    blur: float
    magnitude: float
    sign: int
    lpmr: float
    distance_m: float


@dataclass(frozen=True)
class Image:
    file: str
    width_px: int
    height_px: int
    note: str | None
    regions: list[Row]
    map: Path | None


def estimate(
    images: list[Path],
    /,
    *,
    profile: str = "generic",
    method: MethodName = "best",
    region: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)] = None,
    focus_distance: float | None = None,
    map_path: Annotated[Path | None, Parameter(name="--map")] = None,
    stride: int | None = None,
    json: JsonFlag = False,
    as_csv: Annotated[bool, Parameter(name="--csv")] = False,
) -> int:
    """Estimate defocus in JPEG, PNG, TIFF or raw files.

    Example: `autofocus estimate frame.jpg --profile d700-sigma50 --map defocus.png`

    Parameters
    ----------
    images
        The files. One that cannot be read is named, and the others are still done.
    profile
        A profile's name or path. Dioptres and sign need one made for the camera.
    method
        The estimator.
    region
        X,Y,W,H as fractions of the picture; repeat it for more. By default, 64 px tiles.
    focus_distance
        Where the lens was focused, in metres (or inf). Settles some signs, and gives distances.
    map_path
        Draw a defocus map here. With several images, each one's number is added to the name.
    stride
        Pixels between the points of the map, down to 1. By default, about 80 points across.
    as_csv
        Print CSV, one row a region.
    """
    _check(focus_distance, stride, one_format=not (json and as_csv))
    regions = [parse_region(text) for text in region] if region else None
    maps = _map_paths(map_path, images)
    estimator = Estimator.load(profile, method)
    if focus_distance and not estimator.profile.has_optics:
        raise BadInput(f"--focus-distance needs a profile that has optics, and {profile} has none.")
    done, errors = [], []
    with progress("Estimating", len(images)) as advance:
        for path, map_file in zip(images, maps, strict=True):
            try:
                reading = reading_of(read_picture(path), estimator, method)
                reading = reading.focused_at(focus_distance) if focus_distance else reading
                done.append(_measure(path, reading, regions, map_file, stride))
            except BadFrame as error:
                message = str(error) if isinstance(error, BadImage) else f"{path}: {error}"
                errors.append({"file": str(path), "code": error.code, "message": message})
                warn(message)
            advance()
    if json:
        names = {"profile": estimator.profile.name, "method": method}
        print_json(names | {"images": [asdict(image) for image in done], "errors": errors})
    elif done:
        _print(done, as_csv=as_csv, by_region=regions is not None)
    return BadFrame.exit_status if errors else 0


def _check(focus_distance: float | None, stride: int | None, *, one_format: bool) -> None:
    if focus_distance is not None and not focus_distance > 0:
        raise BadInput(f"--focus-distance must be metres above 0, or inf, not {focus_distance:g}.")
    if stride is not None and stride < 1:
        raise BadInput(f"--stride must be at least 1 pixel, not {stride}.")
    if not one_format:
        raise BadInput("Choose one of --json and --csv.")


def _map_paths(path: Path | None, images: list[Path]) -> list[Path | None]:
    if path is None:
        return [None] * len(images)
    numbered = [path.parent / f"{path.stem}-{n + 1}{path.suffix}" for n in range(len(images))]
    paths = numbered if len(images) > 1 else [path]
    for each in paths:
        check_figure_path(each)
    return list(paths)


def _measure(
    path: Path,
    reading: Reading,
    regions: list[Region] | None,
    map_file: Path | None,
    stride: int | None,
) -> Image:
    found = reading.estimate(regions)
    columns = found.usable, found.blur, found.magnitude, found.sign, found.lpmr
    values = zip(*(each.tolist() for each in (*columns, reading.distances_m(found))), strict=True)
    rows = [
        Row(region.x, region.y, region.width, region.height, *row)
        for region, row in zip(found.regions, values, strict=True)
    ]
    height, width = reading.picture.pixels.shape[:2]
    if map_file:
        stride = stride or max(height, width) // _POINTS_ACROSS_MAP + 1
        with progress("Mapping", len(grid_starts(height, width, stride)[0])) as advance:
            blur_px = blur_map(reading, stride, advance)
        save_figure(draw_map(reading, blur_px, stride, printable(path.name)), map_file)
    return Image(str(path), width, height, reading.note, rows, map_file)


def _print(images: list[Image], *, as_csv: bool, by_region: bool) -> None:
    if as_csv:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(["file", *(field.name for field in fields(Row))])
        writer.writerows(_csv_rows(images))
    elif by_region:
        print_table(
            ["file", "region", "usable", "blur (px)", "defocus (D)", "sign", "LPMR", "metres"],
            (
                [image.file, ",".join(f"{n:g}" for n in astuple(row)[:4]), *astuple(row)[4:]]
                for image in images
                for row in image.regions
            ),
        )
    else:
        blurs = ["least blur (px)", "median blur (px)", "median defocus (D)", "median metres"]
        print_table(["file", "usable tiles", *blurs], map(_summary, images))
    for image in images:
        if image.note:
            warn(f"{image.file}: {image.note}")


def _csv_rows(images: list[Image]) -> Iterator[list[object]]:
    for image in images:
        # A spreadsheet would run a name that starts like a formula. This one is the same path.
        name = printable(f"./{image.file}" if image.file[0] in "=+-@\t\r " else image.file)
        for row in image.regions:
            yield [name, *("" if np.isnan(value) else value for value in astuple(row))]


def _summary(image: Image) -> list[object]:
    usable = [(row.blur, row.magnitude, row.distance_m) for row in image.regions if row.usable]
    columns = [column[~np.isnan(column)] for column in np.reshape(usable, (-1, 3)).T]
    medians = [float(np.median(column)) if len(column) else None for column in columns]
    least = min(columns[0], default=None)
    return [image.file, f"{len(usable)} of {len(image.regions)}", least, *medians]
