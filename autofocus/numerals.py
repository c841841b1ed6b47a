"""Numbers as people type them in YAML and spreadsheets save them in CSV."""

import math
import re

_GROUPED_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def parse_number(text: str, *, decimal_comma: bool = False) -> float | None:
    """The finite number that `text` spells, with a decimal point or comma; otherwise None.

    `4,256` could be four or four thousand, so it needs `decimal_comma`.
    """
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    if not decimal_comma and _GROUPED_OR_DECIMAL.fullmatch(text):
        return None
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
