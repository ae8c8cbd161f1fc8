"""OTLP export requests, as JSON or protobuf."""

import base64
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from evalkit.core.traces.steps import Attributes, Log, Step

# A piece of a document, and the text before and after it that makes it a document of its own.
Part = tuple[Raw, tuple[bytes, bytes]]


class _Wire(Struct, rename="camel", gc=False):
    """Only the fields that are used: msgspec skips the rest without building them."""


class _Array(_Wire):
    values: "tuple[_Value, ...]" = ()


class _Pairs(_Wire):
    values: "tuple[_Pair, ...]" = ()


class _Value(_Wire):
    string_value: str | None = None
    int_value: int | None = None
    double_value: float | None = None
    bool_value: bool | None = None
    bytes_value: str | None = None
    array_value: _Array | None = None
    kvlist_value: _Pairs | None = None


class _Pair(_Wire):
    key: str
    value: _Value = field(default_factory=_Value)


class _Named(_Wire):
    """An event, a scope or a resource."""

    name: str = ""
    attributes: tuple[_Pair, ...] = ()


class _Status(_Wire):
    code: int | str = 0
    message: str = ""


class _Span(_Wire):
    trace_id: str
    span_id: str
    parent_span_id: str | None = None
    name: str = ""
    start_time_unix_nano: int = 0
    end_time_unix_nano: int = 0
    attributes: tuple[_Pair, ...] = ()
    events: tuple[_Named, ...] = ()
    status: _Status | None = None
    dropped_attributes_count: int = 0
    dropped_events_count: int = 0


class _LogRecord(_Wire):
    trace_id: str = ""
    span_id: str = ""
    event_name: str = ""
    observed_time_unix_nano: int = 0
    body: _Value | None = None
    attributes: tuple[_Pair, ...] = ()


class _Scoped(_Wire):
    scope: _Named | None = None
    spans: tuple[_Span, ...] = ()
    log_records: tuple[_LogRecord, ...] = ()


class _Resourced(_Wire):
    resource: Raw = Raw(b"null")
    scope_spans: tuple[_Scoped, ...] = ()
    scope_logs: tuple[_Scoped, ...] = ()


class _Request(_Wire):
    resource_spans: tuple[_Resourced, ...] = ()
    resource_logs: tuple[_Resourced, ...] = ()


class _Outline(_Wire):
    """Any level of a request, down to the id and the start of each span, with all content skipped."""

    resource_spans: "tuple[_Outline, ...]" = ()
    scope_spans: "tuple[_Outline, ...]" = ()
    spans: "tuple[_Outline, ...]" = ()
    resource_logs: "tuple[_Outline, ...]" = ()
    scope_logs: "tuple[_Outline, ...]" = ()
    log_records: "tuple[_Outline, ...]" = ()
    trace_id: str = ""
    start_time_unix_nano: int = 0


class _Skimmed(_Wire):
    """Any level of a request, down to the text of each span."""

    resource_spans: "tuple[_Skimmed, ...]" = ()
    resource: Raw = Raw(b"null")
    scope_spans: "tuple[_Skimmed, ...]" = ()
    scope: Raw = Raw(b"null")
    spans: tuple[Raw, ...] = ()
    resource_logs: tuple[Raw, ...] = ()


# Not strict, because OTLP/JSON writes 64-bit integers as strings.
_decode = msgspec.json.Decoder(_Request, strict=False).decode
_decode_resource = msgspec.json.Decoder(_Named | None, strict=False).decode
_decode_outline = msgspec.json.Decoder(_Outline, strict=False).decode


def read_json(request: bytes) -> list[Step | Log]:
    """The spans and log records of a well-formed request. Anything else raises ValueError."""
    found: list[Step | Log] = []
    whole = _decode(request)
    for group in whole.resource_spans:
        resource = _resource(bytes(group.resource))
        for scoped in group.scope_spans:
            scope = scoped.scope.name if scoped.scope else ""
            for span in scoped.spans:
                found.append(_step(span, scope, resource))
    for group in whole.resource_logs:
        found += [_log(record) for scoped in group.scope_logs for record in scoped.log_records if record.trace_id]
    return found


def outline(request: bytes) -> list[tuple[str, int | None]]:
    """The trace id of each span and log record, with the span's start. Empty unless this is an OTLP/JSON request."""
    found: list[tuple[str, int | None]] = []
    try:
        whole = _decode_outline(request)
        for group in whole.resource_spans + whole.resource_logs:
            for scoped in group.scope_spans + group.scope_logs:
                for item in scoped.spans + scoped.log_records:
                    if item.trace_id or scoped.spans:
                        found.append((hex_id(item.trace_id), item.start_time_unix_nano if scoped.spans else None))
    except (ValueError, RecursionError):
        return []
    return found


def parts(document: memoryview) -> list[Part]:
    """The items of an array, or the spans of a request, with none of them copied. Empty for anything else."""
    with suppress(msgspec.DecodeError):
        whole = msgspec.json.decode(document, type=list[Raw] | _Skimmed)
        if isinstance(whole, list):
            return [(item, (b"", b"")) for item in whole]
        found: list[Part] = []
        for group in () if whole.resource_logs else whole.resource_spans:
            for scoped in group.scope_spans:
                opening = b'{"resourceSpans":[{"resource":%b,"scopeSpans":[{"scope":%b,"spans":['
                around = opening % (group.resource, scoped.scope), b"]}]}]}"
                found += [(span, around) for span in scoped.spans]
        return found
    return []


def is_request(value: dict[str, Any]) -> bool:
    return any(_camel_case(key) in ("resourceSpans", "resourceLogs", "resourceMetrics") for key in value)


def read_data(request: dict[str, Any], faults: list[str]) -> list[Step | Log]:
    """A request as parsed JSON, read one item at a time, so that a malformed one costs only itself."""
    request = _canonical(request)
    found: list[Step | Log] = []
    for signal, items in (("Spans", "spans"), ("Logs", "logRecords")):
        for group in request.get(f"resource{signal}", []):
            for scoped in group.get(f"scope{signal}", []):
                for item in scoped.get(items, []):
                    alone = {f"resource{signal}": [{**group, f"scope{signal}": [{**scoped, items: [item]}]}]}
                    try:
                        found += read_json(msgspec.json.encode(alone))
                    except (ValueError, RecursionError) as error:
                        faults.append(f"one of its {signal.lower()} is malformed ({str(error).partition(' - ')[0]})")
    return found


def is_protobuf(request: bytes) -> bool:
    # A request opens with the tag 0x0A, which is also a newline, so JSON is told apart by the bytes it cannot hold.
    return request[:1] == b"\n" and any(byte < 0x20 and byte not in b"\t\n\r" for byte in request[:4096])


def read_protobuf(request: bytes) -> list[Step | Log]:
    from google.protobuf.json_format import MessageToDict
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    # Nothing in the bytes names the signal. Logs read as spans either fail to parse or have no ids.
    for signal in (TracesData, LogsData):
        try:
            return read_json(msgspec.json.encode(MessageToDict(signal.FromString(request))))
        except (DecodeError, msgspec.ValidationError):
            continue
    raise ValueError("it is not a whole OTLP protobuf request")


def hex_id(written: str) -> str:
    """An id in lower-case hex. Protobuf's own JSON writes ids in base64, which is always padded at their lengths."""
    return base64.b64decode(written).hex() if "=" in written else written.lower()


def _canonical(value: Any) -> Any:
    """Protobuf's JSON may also write a field that is not set as null, and name fields as the .proto file does."""
    if isinstance(value, dict):
        return {_camel_case(key): _canonical(item) for key, item in value.items() if item is not None}
    return [_canonical(item) for item in value] if isinstance(value, list) else value


def _camel_case(name: str) -> str:
    return name[0] + name.title().replace("_", "")[1:] if "_" in name else name


@lru_cache(maxsize=64)
def _resource(written: bytes) -> Attributes:
    """Every request of a process repeats it."""
    resource = _decode_resource(written)
    return _attributes(resource.attributes) if resource else {}


def _step(span: _Span, scope: str, resource: Attributes) -> Step:
    return Step(
        hex_id(span.trace_id),
        hex_id(span.span_id),
        hex_id(span.parent_span_id or ""),
        span.name,
        span.start_time_unix_nano,
        span.end_time_unix_nano,
        _attributes(span.attributes),
        [(event.name, _attributes(event.attributes)) for event in span.events] if span.events else [],
        span.status.message if span.status and span.status.code in (2, "STATUS_CODE_ERROR") else None,
        scope,
        resource,
        span.dropped_attributes_count + span.dropped_events_count,
    )


def _log(record: _LogRecord) -> Log:
    attributes, body = _attributes(record.attributes), _plain(record.body)
    name = record.event_name or str(attributes.get("event.name", "log"))
    event = name, {**attributes, "body": body}
    return Log(hex_id(record.trace_id), hex_id(record.span_id), record.observed_time_unix_nano, event)


def _attributes(pairs: tuple[_Pair, ...]) -> Attributes:
    attributes = {}
    for pair in pairs:
        attributes[pair.key] = pair.value.string_value or pair.value.int_value or _plain(pair.value)
    return attributes


def _plain(value: _Value | None) -> Any:
    if value is None:
        return None
    if value.array_value is not None:
        return [_plain(item) for item in value.array_value.values]
    if value.kvlist_value is not None:
        return _attributes(value.kvlist_value.values)
    for scalar in (value.string_value, value.int_value, value.bool_value, value.double_value):
        if scalar is not None:
            return scalar
    return value.bytes_value
