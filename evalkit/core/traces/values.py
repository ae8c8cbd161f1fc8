"""Recorded values: JSON inside strings, text inside wrappers, and base64 inside both."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

DEEPEST = 64
_decode = msgspec.json.Decoder().decode
_PRINTED_BY_PYTHON = ("{'", "[{'", "['")  # common, and slow to refuse
_BLOB = 2000
_BASE64_PROBE = re.compile(f"[A-Za-z0-9+/]{{{_BLOB // 2}}}")
_BASE64 = re.compile(f"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{{{_BLOB},}}={{0,2}}")


def parsed(value: Any, openers: str | tuple[str, ...] = ("{", "[")) -> Any:
    """The object or array that a string encodes. Any other value, and text that only looks like JSON, is unchanged."""
    if isinstance(value, str) and value.startswith(openers) and not value.startswith(_PRINTED_BY_PYTHON):
        try:
            return _decode(value)
        except (msgspec.DecodeError, RecursionError):
            pass
    return value


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else msgspec.json.encode(value).decode()


def first(values: Mapping[str, Any], *keys: str) -> Any:
    """The value of the first key that has one."""
    for key in keys:
        if key in values and values[key] is not None:
            return values[key]
    return None


def label(values: Mapping[str, Any], *keys: str) -> str | None:
    """A name or id under the first key that has one."""
    for key in keys:
        if key in values and (value := values[key]):
            return str(value)
    return None


def take_indexed(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """Remove the attributes named `<prefix>N.rest`, and give `{rest: value}` for each N, in numeric order."""
    items: dict[str, dict[str, Any]] = {}
    for key in [key for key in attributes if prefix in key]:
        before, _, after = key.partition(prefix)
        index, _, rest = after.partition(".")
        if index.isdecimal() and not before:
            items.setdefault(index, {})[rest] = attributes.pop(key)
    return [items[index] for index in sorted(items, key=int)] if items else []


def call_arguments(value: Any) -> Any:
    """Take the arguments out of a recorded Python call, `{"args": [...], "kwargs": {...}}`."""
    if not (isinstance(value, dict) and isinstance(value.get("kwargs"), dict)):
        return value
    positional, named = value.get("args"), value["kwargs"]
    if not positional:
        return named
    if named or not isinstance(positional, list):
        return {"args": positional, **named}
    return positional[0] if len(positional) == 1 else positional


def without_blobs(value: Any, depth: int = 0) -> Any:
    """Put a short placeholder wherever a value holds a long run of base64, or nests deeper than `DEEPEST`."""
    if isinstance(value, str):
        # Long stretches with no space are rare, and looking for those is far cheaper than looking for base64.
        place = 0
        while place + _BLOB <= len(value):
            place = value.rfind(" ", place, place + _BLOB) + 1
            if not place:
                return _without_base64(value)
        return value
    if not (value and isinstance(value, (dict, list))):
        return value
    if depth > DEEPEST:
        return "[nested too deeply]"
    if isinstance(value, dict):
        return {key: without_blobs(item, depth + 1) for key, item in value.items()}
    return [without_blobs(item, depth + 1) for item in value]


def _without_base64(text: str) -> str:
    # Any long run covers one of these places.
    if any(_BASE64_PROBE.match(text, place) for place in range(0, len(text), _BLOB // 2)):
        return _BASE64.sub(_placeholder, text)
    return text


def _placeholder(match: re.Match[str]) -> str:
    run = match[0]
    # Letters of one case, such as a DNA sequence, are text unless they are declared to be base64.
    if (run.isupper() or run.islower()) and run.isalpha() and not match.string.endswith("base64,", 0, match.start()):
        return run if len(run) < 500 * _BLOB else f"[{len(run):,} characters of data]"
    return f"[{len(run):,} characters of base64]"
