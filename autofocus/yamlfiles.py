"""A msgspec struct from YAML as people type it, with errors that say what is allowed."""

import difflib
import operator
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml
from msgspec import inspect

from autofocus.errors import BadInput
from autofocus.numerals import parse_number

S = TypeVar("S", bound=msgspec.Struct)

LARGEST_BYTES = 256_000
DERIVED = msgspec.Meta(extra={"derived": True})
_ALLOWED: dict[type, str] = {
    inspect.BoolType: "true or false",
    inspect.FloatType: "a number",
    inspect.IntType: "a whole number",
    inspect.StrType: "text",
}
_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}
_DECIMAL_COMMA_IN_BRACKETS = re.compile(rb"[\[{](?:[^\[\]{}]*? )??(-?\d{1,2},\d+)(?:[,;] | *[\]}])")
_NULLS = ("", "~", "null", "Null", "NULL")
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class _Fault(Exception):
    """What is wrong with a file, before the file's name is put to it."""


def read_struct(path: Path, kind: type[S], error: type[BadInput] = BadInput, version: int = 1) -> S:
    """The file must state `format_version: <version>`. Fields marked `DERIVED` are not keys."""
    data = b""
    try:
        data = _read(path)
        struct: S = _section(_without_version(_parse(data), version), inspect.type_info(kind), "")
    except _Fault as fault:
        message = f"{path}: {fault}"
        if split := _DECIMAL_COMMA_IN_BRACKETS.search(data):
            message += f" In brackets {split[1].decode()} is two values: write a decimal point."
        raise error(message) from None
    return struct


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            data = stream.read(LARGEST_BYTES + 1)
    except OSError as error:
        raise _Fault(f"cannot be read: {error.strerror}.") from None
    if len(data) > LARGEST_BYTES:
        raise _Fault(f"is over {LARGEST_BYTES:,} bytes. Is this the right file?")
    return data


def _parse(data: bytes) -> yaml.Node | None:
    # Nodes leave every scalar as text, for the schema to type. YAML's own guesses would make
    # 1e-3 a string, 050 octal and a lens called 1:2.8 a number, and would hide a repeated key.
    try:
        node: yaml.Node | None = yaml.compose(data, yaml.SafeLoader)
    except yaml.reader.ReaderError as error:
        raise _Fault(f"is not UTF-8 text at byte {error.position}. Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = ", ".join(filter(None, (error.context, error.problem)))
        raise _Fault(
            f"line {line} is not valid YAML: {cause}. Use plain spaces, never tabs, "
            "and put text that holds a colon in quotes."
        ) from None
    except RecursionError:
        raise _Fault("is nested too deeply. Is this the right file?") from None
    return node


def _without_version(root: yaml.Node | None, expected: int) -> dict[str, yaml.Node]:
    entries = _entries(root, "the file")
    version = entries.pop("format_version", None)
    if version is None or version.value != str(expected):
        raise _Fault(
            f"format_version must be {expected}. Add that line if it is missing; "
            "a higher version needs a newer autofocus."
        )
    return entries


def _entries(node: yaml.Node | None, where: str) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        raise _Fault(f"{where} must be made of `key: value` lines.")
    entries: dict[str, yaml.Node] = {}
    for key, value in node.value:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise _Fault(f"the key on line {line} must be a plain word.")
        if key.value in entries:
            raise _Fault(f"{key.value} is given twice, the second time on line {line}. Keep one.")
        entries[key.value] = value
    return entries


def _section(entries: dict[str, yaml.Node], kind: Any, prefix: str) -> Any:
    fields = {field.name: field for field in kind.fields if not _is_derived(field.type)}
    for key in entries:
        if key not in fields:
            hint = "".join(
                f" Did you mean {near}?" for near in difflib.get_close_matches(key, fields, n=1)
            )
            raise _Fault(f"{prefix}{key} is not a known key.{hint} Allowed: {', '.join(fields)}.")
    for key, field in fields.items():
        if field.required and key not in entries:
            raise _Fault(f"{prefix}{key} is missing. It must be {_allowed(field.type)}.")
    values = {key: _value(node, fields[key].type, prefix + key) for key, node in entries.items()}
    try:
        return kind.cls(**values)
    except ValueError as error:
        raise _Fault(f"in {prefix.rstrip('.') or 'the file'}, {error}.") from None


def _is_derived(kind: inspect.Type) -> bool:
    return isinstance(kind, inspect.Metadata) and kind.extra == DERIVED.extra


def _value(node: yaml.Node, kind: inspect.Type, key: str) -> Any:
    match kind:
        case inspect.UnionType(types=(present, _)):
            is_null = isinstance(node, yaml.ScalarNode) and not node.style and node.value in _NULLS
            return None if is_null else _value(node, present, key)
        case inspect.StructType():
            return _section(_entries(node, key), kind, f"{key}.")
        case inspect.DictType(value_type=item):
            return {
                name: _value(each, item, f"{key}.{name}")
                for name, each in _entries(node, key).items()
            }
        case inspect.TupleType() | inspect.VarTupleType():
            item, least, most = _list_shape(kind)
            if isinstance(node, yaml.SequenceNode) and least <= len(node.value) <= most:
                return tuple(_value(each, item, f"each value of {key}") for each in node.value)
        case _ if isinstance(node, yaml.ScalarNode):
            if (value := _scalar(node.value, kind, key)) is not None:
                return value
    found = f", not {node.value[:40]!r}" if isinstance(node, yaml.ScalarNode) else ""
    raise _Fault(f"on line {node.start_mark.line + 1}, {key} must be {_allowed(kind)}{found}.")


def _scalar(text: str, kind: Any, key: str) -> object:
    """The value that `text` spells, or None if `kind` does not allow it."""
    match kind:
        case inspect.Metadata():
            return _scalar(text, kind.type, key)
        case inspect.BoolType():
            return _TRUTHS.get(text.lower())
        case inspect.LiteralType():
            return text.lower() if text.lower() in kind.values else None
        case inspect.StrType():
            fits = len(text) >= (kind.min_length or 0) and re.search(kind.pattern or "", text)
            return text if fits else None
    number = parse_number(re.sub(r"^[fF]/?", "", text) if key.endswith("f_number") else text)
    if number is None or not all(holds(number, limit) for _, holds, limit in _bounds(kind)):
        return None
    if isinstance(kind, inspect.IntType):
        return int(number) if number.is_integer() else None
    return number


def _bounds(kind: Any) -> list[tuple[str, Callable[[float, float], bool], float]]:
    return [
        (words, getattr(operator, name), getattr(kind, name))
        for name, words in _BOUNDS.items()
        if getattr(kind, name) is not None
    ]


def _list_shape(kind: Any) -> tuple[inspect.Type, int, int]:
    """The type of a list's items, and its least and greatest length."""
    if isinstance(kind, inspect.TupleType):
        return kind.item_types[0], len(kind.item_types), len(kind.item_types)
    return kind.item_type, kind.min_length or 0, kind.max_length or 1000


def _allowed(kind: Any) -> str:
    match kind:
        case inspect.LiteralType():
            return " or ".join(map(str, kind.values))
        case inspect.TupleType() | inspect.VarTupleType():
            item, least, most = _list_shape(kind)
            count = str(least) if least == most else f"{least} to {most}"
            return f"a list in brackets of {count} values, each {_allowed(item)}"
        case inspect.Metadata(extra_json_schema={"description": description}):
            return str(description)
        case inspect.FloatType() | inspect.IntType():
            limits = " and ".join(f"{words} {limit:g}" for words, _, limit in _bounds(kind))
            return f"{_ALLOWED[type(kind)]} {limits}".strip()
    return _ALLOWED.get(type(kind), "a section of `key: value` lines")
