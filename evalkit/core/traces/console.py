"""What the Python SDK's console exporters print."""

from datetime import UTC, datetime, timedelta
from typing import Any

from evalkit.core.traces.steps import Log, Step

_EPOCH = datetime.fromtimestamp(0, UTC)


def read_console(record: dict[str, Any]) -> Step | Log | None:
    """The span or log record that was printed, or None if `record` is neither."""
    if "severity_number" in record and "trace_id" in record:
        attributes = dict(record.get("attributes") or {})
        name = str(record.get("event_name") or attributes.get("event.name", "log"))
        event = name, {**attributes, "body": record.get("body")}
        return Log(
            _id(record["trace_id"]), _id(record["span_id"]), _nanoseconds(record.get("observed_timestamp")), event
        )
    context = record.get("context")
    if not (isinstance(context, dict) and "span_id" in context):
        return None
    status = record.get("status") or {}
    return Step(
        trace_id=_id(context["trace_id"]),
        span_id=_id(context["span_id"]),
        parent_id=_id(record.get("parent_id")),
        name=str(record["name"]),
        start=_nanoseconds(record.get("start_time")),
        end=_nanoseconds(record.get("end_time")),
        attributes=dict(record.get("attributes") or {}),
        events=[(str(event["name"]), dict(event.get("attributes") or {})) for event in record.get("events") or []],
        error=str(status.get("description") or "") if status.get("status_code") == "ERROR" else None,
        scope="",
        resource=dict((record.get("resource") or {}).get("attributes") or {}),
        dropped=0,
    )


def _id(written: str | None) -> str:
    return (written or "").removeprefix("0x")


def _nanoseconds(time: str | None) -> int:
    return (datetime.fromisoformat(time) - _EPOCH) // timedelta(microseconds=1) * 1000 if time else 0
