"""The files that browsers get, and folding them into a page that needs no server."""

import json
import re
from base64 import b64encode
from pathlib import Path
from string import Template

from autofocus.plain import to_json

STATIC = Path(__file__).with_name("static")
_IMPORT = re.compile(r'from "\./([\w.]+)"')


def data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(data).decode()}"


def standalone_page(name: str, content: object) -> bytes:
    """`name`.html, holding its styles, its script with all that it imports, and `content`."""
    page = Template(_read(f"{name}.html")).substitute(
        styles=_read("base.css") + _read(f"{name}.css"),
        modules=json.dumps({"imports": _modules(f"{name}.js")}),
        # With no "<" in it, no text can end the script element that holds it.
        content=to_json(content).decode().replace("<", r"\u003c"),
    )
    return page.encode()


def _modules(name: str) -> dict[str, str]:
    """An import map. A data URL has no folder, so imports go by bare name."""
    source = _read(name)
    modules = {name: data_url("text/javascript", _IMPORT.sub(r'from "\1"', source).encode())}
    for imported in _IMPORT.findall(source):
        modules |= _modules(imported)
    return modules


def _read(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")
