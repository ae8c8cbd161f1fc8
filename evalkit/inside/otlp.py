"""A span as plain data, and its OTLP/JSON form."""

import base64
import dataclasses
import enum
import json
import math
import os
import time
import traceback
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False)
class Span:
    """`error` is None unless it failed. Each event is its name, its time and its attributes."""

    name: str
    attributes: dict[str, Any] = field(default_factory=dict)
    # Not from `random`, which an agent may seed.
    id: str = field(default_factory=lambda: os.urandom(8).hex())
    parent: str = ""
    scope: str = "evalkit"
    kind: int = 1
    start_ns: int = field(default_factory=time.time_ns)
    end_ns: int | None = None
    error: str | None = None
    events: list[tuple[str, int, dict[str, Any]]] = field(default_factory=list)

    def fail(self, error: BaseException) -> None:
        details = {
            "exception.type": type(error).__name__,
            "exception.message": str(error),
            "exception.stacktrace": "".join(traceback.format_exception(error)),
        }
        self.error = f"{type(error).__name__}: {error}"
        self.events.append(("exception", time.time_ns(), details))


def request_of(span: Span, trace_id: str) -> bytes:
    """An export request that holds one span, on one line."""
    written = {
        "traceId": trace_id,
        "spanId": span.id,
        "parentSpanId": span.parent,
        "name": span.name,
        "kind": span.kind,
        "startTimeUnixNano": str(span.start_ns),
        "endTimeUnixNano": str(span.end_ns or time.time_ns()),
        "attributes": _pairs(span.attributes),
        "events": [
            {"name": name, "timeUnixNano": str(moment), "attributes": _pairs(attributes)}
            for name, moment, attributes in span.events
        ],
        "status": {} if span.error is None else {"code": 2, "message": span.error},
    }
    request = {"resourceSpans": [{"scopeSpans": [{"scope": {"name": span.scope}, "spans": [written]}]}]}
    # Half of a surrogate pair, as in a cut emoji or an odd file name, would make the whole request unreadable.
    return _encode(request).encode(errors="replace")


def json_text(value: Any) -> str:
    """Any value as JSON. Recording a call must never be what breaks it, so this does not raise."""
    with suppress(Exception):
        return _encode(value)
    with suppress(Exception):
        return _encode(repr(value))
    return _encode(f"<{type(value).__name__} that cannot be recorded>")


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else json_text(value)


def _plain(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value):
        return {part.name: getattr(value, part.name) for part in dataclasses.fields(value)}
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    text = str(value)
    # An address in memory would make equal trials look different.
    return f"<{type(value).__name__}>" if " at 0x" in text else text


_encode = json.JSONEncoder(ensure_ascii=False, default=_plain).encode


def _pairs(attributes: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [{"key": key, "value": _value(value)} for key, value in attributes.items()]


def _value(value: Any) -> dict[str, Any]:
    match value:
        case str():
            return {"stringValue": value}
        case bool():
            return {"boolValue": value}
        case int():
            return {"intValue": str(int(value))}
        case float():
            return {"doubleValue": value if math.isfinite(value) else json.dumps(value)}
        case bytes():
            return {"bytesValue": base64.b64encode(value).decode()}
        case Mapping():
            return {"kvlistValue": {"values": _pairs(value)}}
        case list() | tuple():
            return {"arrayValue": {"values": [_value(item) for item in value]}}
    return {}
