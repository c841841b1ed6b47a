"""Real DNG files, for the tests of the raw path."""

import numpy as np
import tifffile

COLOUR_FILTER_ARRAY = 32803


def write_dng(path, mosaic, *, order="RGGB", black=0, white=65535, orientation=1, **shot):
    """`mosaic` runs from 0 to 65535. `shot`: f_number, focal_length_mm, pitch_um, iso."""
    counts = np.rint(black + mosaic * ((white - black) / 65535)).astype(np.uint16)
    tags = [
        ("Make", "s", 0, "Simulated"),
        ("Model", "s", 0, "Body"),
        ("Orientation", "H", 1, orientation),
        ("DNGVersion", "B", 4, (1, 4, 0, 0)),
        ("CFARepeatPatternDim", "H", 2, (2, 2)),
        (33422, "B", 4, ["RGB".index(letter) for letter in order]),
        ("BlackLevel", "H", 1, black),
        ("WhiteLevel", "H", 1, white),
    ]
    if "pitch_um" in shot:
        shot["per_inch"] = 25_400 / shot.pop("pitch_um")
    if "iso" in shot:
        tags.append((34855, "H", 1, shot.pop("iso")))
    codes = {"f_number": 33437, "focal_length_mm": 37386, "per_inch": 41486}
    tags += [(codes[key], "2I", 1, (round(1000 * value), 1000)) for key, value in shot.items()]
    tifffile.imwrite(path, counts, photometric=COLOUR_FILTER_ARRAY, extratags=tags, metadata=None)
    return path
