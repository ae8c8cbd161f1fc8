"""Arize's OpenInference conventions."""

import re
from typing import Any

from evalkit.core.traces.messages import is_message, read_message, read_messages
from evalkit.core.traces.steps import Attributes, Step
from evalkit.core.traces.usage import read_usage
from evalkit.core.traces.values import as_text, label, parsed, take_indexed, without_blobs
from evalkit.records.trace import Document, Message, SpanKind

MARKS = {"openinference.span.kind"}
_KINDS: dict[str, SpanKind] = {
    "LLM": "llm",
    "TOOL": "tool",
    "AGENT": "agent",
    "CHAIN": "chain",
    "RETRIEVER": "retrieval",
}
_LANGCHAIN_AGENT = re.compile(r'"lc_agent_name": ?"([^"]+)"')
_MADE_UP_ID = re.compile(r"[0-9a-f-]{16,}")
_REDACTED = "__REDACTED__"


def read(step: Step) -> None:
    attributes = step.attributes
    step.kind = _KINDS.get(str(attributes["openinference.span.kind"]).upper(), "other")
    given, returned = _take(step, "input.value"), _take(step, "output.value")
    if step.kind == "other" or "._prepare_" in step.name:  # LlamaIndex marks a model's helper methods as calls
        step.kind, step.folded, step.input, step.output = "other", True, without_blobs(given), without_blobs(returned)
        return
    prompt = take_indexed(attributes, "llm.input_messages.") if step.kind != "tool" else []
    if step.kind != "tool":
        step.usage = read_usage(attributes)
    if named := _LANGCHAIN_AGENT.search(as_text(attributes.get("metadata"))):
        step.agent = named[1]
    if step.kind == "llm":
        step.model = label(attributes, "llm.model_name") or step.model
        step.finish_reason = label(attributes, "llm.finish_reason") or step.finish_reason
        _read_prompt(step, prompt, given)
        _read_reply(step, take_indexed(attributes, "llm.output_messages."), returned)
        return
    step.input = step.input if given is None else given
    step.output = step.output if returned is None else returned
    if step.kind == "agent":
        step.agent = label(attributes, "agent.name") or _node_name(attributes) or step.agent
        if step.agent is None and step.name.endswith(".run"):
            step.agent = step.name.removesuffix(".run")
    elif step.kind == "tool":
        step.tool = label(attributes, "tool.name") or step.name
        step.call_id = label(attributes, "tool.id", "tool_call.id") or step.call_id
        if "tool.name" not in attributes and step.name.startswith("handoff"):
            step.kind, step.tool = "chain", None
    elif step.kind == "retrieval":
        step.documents = [_document(found) for found in take_indexed(attributes, "retrieval.documents.")]
        step.output = None if step.documents else step.output


def _node_name(attributes: Attributes) -> str | None:
    """Some frameworks use an agent's name as its id. Others make an id up, which differs from run to run."""
    node = label(attributes, "graph.node.id")
    return label(attributes, "graph.node.name") if node is None or _MADE_UP_ID.fullmatch(node) else node


def _take(step: Step, key: str) -> Any:
    value = step.attributes.pop(key, None)
    return None if value == _REDACTED else value


def _read_prompt(step: Step, flattened: list[dict[str, Any]], given: Any) -> None:
    # The request itself is the better record when the flattened copy is incomplete. That copy also drops the flag
    # with which Anthropic's API marks a failed tool.
    if not flattened or step.dropped or '"is_error"' in as_text(given):
        request = parsed(given)
        request = request if isinstance(request, dict) else {"messages": request}
        messages = request.get("messages") or request.get("input") or request.get("contents")
        if isinstance(request.get("input"), str):
            messages = [{"role": "user", "content": messages}]
        if isinstance(messages, list) and all(isinstance(message, dict) for message in messages):
            system = request.get("system") or request.get("instructions")
            step.prompt, step.reader = [{"role": "system", "content": system}, *messages], read_message
            return
    if flattened:
        step.prompt, step.reader = flattened, _read_flattened
    elif isinstance(given, str) and not given.startswith("{"):
        step.prompt, step.reader = [given], read_message
    elif step.prompt is None:
        step.input = without_blobs(parsed(given))


def _read_reply(step: Step, flattened: list[dict[str, Any]], returned: Any) -> None:
    if flattened:
        step.reply = [message for item in flattened for message in _read_flattened(item, "assistant")]
    elif isinstance(response := parsed(returned), dict):
        choice = (response.get("choices") or [{}])[0]
        said = choice.get("message") or choice.get("text") or response.get("output")
        step.reply = read_messages(response if is_message(response) else said, "assistant") or step.reply
    elif response is not None:
        step.reply = read_messages(response, "assistant")


def _read_flattened(flat: dict[str, Any], role: str = "user") -> list[Message]:
    if flat.get("message.role") == "tool-call":  # smolagents tells the model in words which calls it has made
        return []
    content = flat.get("message.content")
    if len(flat) == 2 and "message.role" in flat and content not in (None, _REDACTED):
        return read_message({"role": flat["message.role"], "content": content})
    flat = dict(flat)
    parts = [_part(part) for part in take_indexed(flat, "message.contents.")]
    parts += [call for call in map(_part, take_indexed(flat, "message.tool_calls.")) if call not in parts]
    if name := flat.get("message.function_call_name"):
        parts.append({"type": "tool_call", "name": name, "arguments": flat.get("message.function_call_arguments_json")})
    if content and content != _REDACTED and {"type": "text", "text": content} not in parts:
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
