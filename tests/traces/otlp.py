"""Writing small OTLP/JSON recordings by hand."""

import itertools
import json

import evalkit as ek

_ids = itertools.count(1)


def value(data):
    if isinstance(data, list):
        return {"arrayValue": {"values": [value(item) for item in data]}}
    if isinstance(data, dict):
        return {"kvlistValue": {"values": pairs(data)}}
    kind = {str: "stringValue", bool: "boolValue", int: "intValue", float: "doubleValue"}.get(type(data))
    return {kind: str(data) if kind == "intValue" else data} if kind else {}


def pairs(attributes):
    return [{"key": key, "value": value(data)} for key, data in attributes.items()]


def span(name, attributes=None, parent=None, *, events=(), error=None, at=None, **fields):
    """A span that starts after all those made before it, or runs `at` the given (start, end)."""
    number = next(_ids)
    start, end = at or (number * 10, number * 10 + 5)
    return {
        "traceId": parent["traceId"] if parent else f"{number:032x}",
        "spanId": f"{number:016x}",
        "parentSpanId": parent["spanId"] if parent else "",
        "name": name,
        "startTimeUnixNano": str(start),
        "endTimeUnixNano": str(end),
        "attributes": pairs(attributes or {}),
        "events": [{"name": event, "attributes": pairs(details)} for event, details in events],
        "status": {} if error is None else {"code": 2, "message": error},
        **fields,
    }


def said(role, *parts):
    return {"role": role, "parts": [{"type": "text", "content": p} if isinstance(p, str) else p for p in parts]}


def call(name, call_id, **arguments):
    return {"type": "tool_call", "id": call_id, "name": name, "arguments": arguments}


def result(call_id, response):
    return said("tool", {"type": "tool_call_response", "id": call_id, "response": response})


def chat(prompt=None, reply=None, parent=None, tokens=(10, 1), extra=None, **options):
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "claude-haiku-4-5"}
    if tokens:
        attributes |= {"gen_ai.usage.input_tokens": tokens[0], "gen_ai.usage.output_tokens": tokens[1]}
    if prompt:
        attributes["gen_ai.input.messages"] = json.dumps([said("user", prompt)] if isinstance(prompt, str) else prompt)
    if reply:
        attributes["gen_ai.output.messages"] = json.dumps([said("assistant", reply)])
    return span("chat", attributes | (extra or {}), parent, **options)


def agent(extra=None, parent=None, **options):
    return span("invoke_agent", {"gen_ai.operation.name": "invoke_agent"} | (extra or {}), parent, **options)


def tool(name, parent=None, extra=None, **options):
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
    return span(f"execute_tool {name}", attributes | (extra or {}), parent, **options)


def request(*spans, scope="test"):
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"scope": {"name": scope}, "spans": spans}]}]})


def write(folder, *spans):
    """A file with a line for each span. A string is written as it is."""
    path = folder / "traces.jsonl"
    path.write_text("".join((s if isinstance(s, str) else request(s)) + "\n" for s in spans), "utf-8")
    return path


def read(folder, *spans):
    return ek.read_traces(write(folder, *spans))
