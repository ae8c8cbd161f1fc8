"""Plain chat transcripts: a list of messages, alone or in a record with other fields."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from evalkit.core.traces.answers import last_text
from evalkit.core.traces.messages import ROLES, is_message, read_message, typed_text
from evalkit.core.traces.tool_calls import join_tool_calls
from evalkit.core.traces.usage import priced, provider_usage, total
from evalkit.core.traces.values import label, without_blobs
from evalkit.records.trace import Message, Span, ToolCall, Trace, Usage


def read_transcript(record: Any) -> Trace | None:
    """Read a transcript, or give None if `record` holds no list of messages.

    Each reply becomes a model span and each tool call a tool span, so that scores can cite them. The record's other
    fields become `metadata`.
    """
    fields: dict[str, Any] = {"messages": record} if isinstance(record, list) else record
    if _conversation_key(fields) is None:
        fields = _with_request(fields)
    key = _conversation_key(fields)
    if key is None:
        return None
    metadata = {name: without_blobs(value) for name, value in fields.items() if name not in (key, "system")}
    items = [{"role": "system", "content": fields.get("system")}, *_as_agents(fields[key])]
    response = fields.get("response")
    if isinstance(response, str) and _is_user(items[-1]):
        response = {"role": "assistant", "content": response}
    items += _response(response)
    replies = list(_replies(items, label(fields, "model")))
    messages, spans, calls = _with_spans(replies, join_tool_calls([message for message, _, _ in replies], []))
    usages = [span.usage for span in spans if span.usage]
    if not usages and isinstance(fields.get("usage"), dict):
        usages = [priced(provider_usage(fields["usage"]), label(fields, "model"))]
    asked = next((message.content for message in messages if message.role == "user" and message.content), None)
    return Trace(
        input=label(fields, "question", "query") or typed_text(asked),
        output=last_text([said for said in messages if said.content.strip() != "TERMINATE"], "assistant"),
        messages=messages,
        spans=spans,
        tool_calls=calls,
        usage=total(usages),
        metadata=metadata,
    )


def _conversation_key(fields: dict[str, Any]) -> str | None:
    return next((key for key in ("messages", *fields) if _is_conversation(fields.get(key))), None)


def _with_request(fields: dict[str, Any]) -> dict[str, Any]:
    """A logged or a batched API call, with the fields of its request brought to the top."""
    request = fields.get("request") or fields.get("body")
    if not isinstance(request, dict):
        return fields
    fields = {name: value for name, value in (request | fields).items() if value is not request}
    if "model" in request and isinstance(request.get("input"), str):
        fields["input"] = [{"role": "user", "content": request["input"]}]
    return fields


def _is_conversation(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value) and any(map(is_message, value))


def _is_user(item: dict[str, Any]) -> bool:
    return ROLES.get(str(item.get("role")).strip().lower()) == "user"


def _as_agents(items: list[Any]) -> list[Any]:
    """In the log of a group chat, one agent's messages are `assistant` and all the other agents' are `user`."""
    speakers = {item.get("name") for item in items if _is_user(item)}
    if len(speakers) > 1 and all(item.get("name") for item in items):
        return [{**item, "role": "assistant"} if _is_user(item) else item for item in items]
    return items


def _response(response: Any) -> list[Any]:
    """The reply of a logged request, in the form of OpenAI's Chat or Responses API, or Anthropic's."""
    if not isinstance(response, dict):
        return []
    if response.get("choices"):
        said = [response["choices"][0]["message"]]
    elif isinstance(response.get("output"), list):
        said = response["output"]
    else:
        said = [response] if is_message(response) else []
    spent = {"usage": response.get("usage"), "model": response.get("model")}
    return [item | spent for item in said[:1]] + said[1:]


def _replies(items: list[Any], model: str | None) -> Iterator[tuple[Message, str | None, Usage | None]]:
    """Each message, with the model and usage if it is an API response."""
    for item in items:
        named = label(item, "model") or model
        usage = priced(provider_usage(item["usage"]), named) if isinstance(item.get("usage"), dict) else None
        for message in read_message(item):
            yield message, named, usage


def _is_same_reply(before: Message, message: Message) -> bool:
    """The Responses API gives a reply's reasoning, text and calls as separate items."""
    both_replies = before.role == message.role == "assistant" and not (before.name or message.name)
    return both_replies and not (before.content and message.content)


def _with_spans(
    replies: list[tuple[Message, str | None, Usage | None]], calls: list[ToolCall]
) -> tuple[list[Message], list[Span], list[ToolCall]]:
    """A message belongs to the model call that wrote it or first read it. `calls` are in the order of the messages."""
    messages: list[Message] = []
    spans: list[Span] = []
    placed: list[ToolCall] = []
    for message, model, usage in replies:
        continued = bool(messages) and _is_same_reply(messages[-1], message)
        messages.append(replace(message, span=messages[-1].span if continued else len(spans)))
        if message.role == "assistant" and not continued:
            agent = message.name and message.name.partition(" (")[0]  # as in "Orchestrator (thought)"
            name = message.name or "assistant"
            spans.append(Span(ordinal=len(spans), name=name, kind="llm", agent=agent, model=model, usage=usage))
        for call in calls[len(placed) : len(placed) + len(message.tool_calls)]:
            placed.append(replace(call, span=len(spans)))
            details = {"input": call.arguments, "output": call.result, "error": call.error, "agent": call.agent}
            spans.append(Span(ordinal=len(spans), name=call.name, kind="tool", **details))
    last = len(spans) - 1 if spans else None
    return [replace(said, span=last) if said.span == len(spans) else said for said in messages], spans, placed
