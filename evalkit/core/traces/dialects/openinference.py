"""Arize's OpenInference conventions."""

import re
from typing import Any

from evalkit.core.traces.messages import read_message, read_messages
from evalkit.core.traces.steps import Step
from evalkit.core.traces.usage import read_usage
from evalkit.core.traces.values import as_text, label, parsed, take_indexed
from evalkit.records.trace import Document, Message, SpanKind

_KINDS: dict[str, SpanKind] = {
    "LLM": "llm",
    "TOOL": "tool",
    "AGENT": "agent",
    "CHAIN": "chain",
    "RETRIEVER": "retrieval",
}
_LANGCHAIN_AGENT = re.compile(r'"lc_agent_name": ?"([^"]+)"')


def read(step: Step) -> None:
    attributes = step.attributes
    if (kind := attributes.get("openinference.span.kind")) is None:
        return
    step.kind = _KINDS.get(str(kind).upper(), "other")
    if step.kind == "other":
        step.folded = True
        return
    given, returned = attributes.pop("input.value", None), attributes.pop("output.value", None)
    prompt, reply = take_indexed(attributes, "llm.input_messages."), take_indexed(attributes, "llm.output_messages.")
    if step.kind != "tool":
        step.usage = read_usage(attributes)
    if named := _LANGCHAIN_AGENT.search(as_text(attributes.get("metadata"))):
        step.agent = named[1]
    if step.kind == "llm":
        step.model = label(attributes, "llm.model_name") or step.model
        step.finish_reason = label(attributes, "llm.finish_reason") or step.finish_reason
        _read_prompt(step, prompt, given)
        _read_reply(step, reply, returned)
        return
    step.input = step.input if given in (None, "__REDACTED__") else given
    step.output = step.output if returned in (None, "__REDACTED__") else returned
    if step.kind == "agent":
        step.agent = label(attributes, "agent.name", "graph.node.id") or step.agent
    elif step.kind == "tool":
        step.tool = label(attributes, "tool.name") or step.name
        step.call_id = label(attributes, "tool.id", "tool_call.id") or step.call_id
        if "tool.name" not in attributes and step.name.startswith("handoff"):
            step.kind, step.tool = "chain", None
    elif step.kind == "retrieval":
        step.documents = [_document(found) for found in take_indexed(attributes, "retrieval.documents.")]
        step.output = None if step.documents else step.output


def _read_prompt(step: Step, flattened: list[dict[str, Any]], given: Any) -> None:
    # The request itself is the better record when the flattened copy is incomplete. That copy also drops the flag
    # with which Anthropic's API marks a failed tool.
    if not flattened or step.dropped or '"is_error"' in as_text(given):
        request = parsed(given)
        request = request if isinstance(request, dict) else {"messages": request}
        messages = request.get("messages") or request.get("input") or request.get("contents")
        if isinstance(messages, list) and all(isinstance(message, dict) for message in messages):
            system = request.get("system") or request.get("instructions")
            step.prompt, step.reader = [{"role": "system", "content": system}, *messages], read_message
            return
    if flattened:
        step.prompt, step.reader = flattened, _read_flattened
    elif given not in (None, "__REDACTED__"):
        step.prompt, step.reader = step.attributes.pop("llm.prompts", None) or [given], read_message


def _read_reply(step: Step, flattened: list[dict[str, Any]], returned: Any) -> None:
    if flattened:
        step.reply = [message for item in flattened for message in _read_flattened(item, "assistant")]
    elif isinstance(response := parsed(returned), dict):
        choice = (response.get("choices") or [{}])[0]
        said = choice.get("message") or choice.get("text") or response.get("output") or response
        step.reply = read_messages(said, "assistant") or None
    elif returned not in (None, "__REDACTED__"):
        step.reply = read_messages(response, "assistant")


def _read_flattened(flat: dict[str, Any], role: str = "user") -> list[Message]:
    flat = dict(flat)
    content = flat.get("message.content")
    parts = [_part(part) for part in take_indexed(flat, "message.contents.")]
    parts += [_part(call) for call in take_indexed(flat, "message.tool_calls.") if _part(call) not in parts]
    if name := flat.get("message.function_call_name"):
        parts.append({"type": "tool_call", "name": name, "arguments": flat.get("message.function_call_arguments_json")})
    if content and content != "__REDACTED__" and {"type": "text", "text": content} not in parts:
        parts.insert(0, {"type": "text", "text": content})
    call_id = flat.get("message.tool_call_id")
    role = "tool" if call_id else flat.get("message.role", role)
    return read_message({"role": role, "name": flat.get("message.name"), "id": call_id, "content": parts})


def _part(flat: dict[str, Any]) -> dict[str, Any]:
    if name := flat.get("tool_call.function.name"):
        arguments = flat.get("tool_call.function.arguments")
        return {"type": "tool_call", "id": flat.get("tool_call.id"), "name": name, "arguments": arguments}
    kind = flat.get("message_content.type", "text")
    if kind == "image":
        return {"type": kind, "url": flat.get("message_content.image.image.url")}
    return {"type": "reasoning" if kind == "reasoning" else "text", "text": flat.get("message_content.text")}


def _document(flat: dict[str, Any]) -> Document:
    metadata, score = parsed(flat.get("document.metadata")), flat.get("document.score")
    source = label(metadata, "source", "file_name", "url") if isinstance(metadata, dict) else None
    return Document(
        content=as_text(flat.get("document.content")),
        source=source or label(flat, "document.id"),
        score=None if score is None else float(score),
    )
