"""Chat messages in any of the shapes that providers, frameworks and the GenAI conventions give them.

The shapes differ in their key names far more than in their structure, so one reader knows them all: OpenAI's Chat and
Responses APIs, Anthropic, Bedrock, Gemini, LangChain and the GenAI conventions' parts.
"""

import re
from typing import Any

from evalkit.core.traces.values import as_text, first, label, parsed, without_blobs
from evalkit.records.trace import Message, ToolCall

ROLES = {
    **{role: role for role in ("system", "user", "assistant", "tool")},
    **{"developer": "system", "human": "user", "ai": "assistant", "model": "assistant", "function": "tool"},
    **{"tool-response": "tool", "chatbot": "assistant", "customer": "user", "aimessagechunk": "assistant"},
}
LARGEST_IMAGE = 300_000
_TEXTS = {"text", "input_text", "output_text", "summary_text", "reasoning_text", "refusal"}
_THOUGHTS = {"thinking", "reasoning", "redacted_thinking", "reasoningContent"}
_CALLS = {"tool_call", "tool-call", "tool_use", "toolUse", "function_call", "functionCall", "custom_tool_call"}
_CALLS |= {"server_tool_use", "server_tool_call", "mcp_tool_use", "mcp_call"}
_RESULTS = {"tool_call_response", "tool_result", "tool-result", "toolResult", "function_response", "functionResponse"}
_RESULTS |= {"server_tool_call_response"}
_MEDIA = {"image", "image_url", "input_image", "blob", "binary", "uri", "inline_data", "inlineData"}
_MEDIA |= {"image-url", "file", "input_file", "document", "audio", "input_audio", "video"}
_MEDIA |= {"anthropic_image", "anthropic_document"}
_MEDIA_PLACEHOLDER = re.compile(r"^\[(?:image|attachment)(?:: .*)?\]$", re.MULTILINE)
_WRITTEN_ACTION = re.compile(r"^Action ?:(.+)\n+Action Input ?:", re.MULTILINE)
_BESIDE_CONTENT = {"tool_calls", "function_call", "reasoning_content", "reasoning"}
_WRAPPER_FIELDS = {"tool_call_id", "isError", "is_error"}
_KNOWN = _TEXTS | _CALLS | _RESULTS | _MEDIA | _THOUGHTS | {"cachePoint", "json"}


def read_messages(value: Any, role: str = "user") -> list[Message]:
    """Read a list of messages, or one. `role` is for those that name none."""
    value = parsed(value)
    return [message for item in (value if isinstance(value, list) else [value]) for message in read_message(item, role)]


def read_message(raw: Any, role: str = "user") -> list[Message]:
    """Read one message. Each tool result in it becomes a message of its own."""
    if not isinstance(raw, dict):
        return [Message(role=role, content=without_blobs(as_text(raw)))] if raw else []
    if "role" not in raw:
        raw = _with_role(raw, role)
    speaker = str(raw["role"] or role).strip()
    role, name = ROLES.get(speaker.lower(), ""), label(raw, "name")
    if not role or speaker == "Assistant":  # multi-agent logs put the speaker's name here
        role, name = "assistant", name or speaker
    content = first(raw, "parts", "content", "refusal")
    if isinstance(content, str) and content and role != "tool" and _BESIDE_CONTENT.isdisjoint(raw):
        return [Message(role=role, content=without_blobs(content), name=name)]
    parts = _Parts(content)
    if role == "tool" and not parts.results and not parts.calls:
        return [_result({**raw, "id": first(raw, "tool_call_id", "id"), "content": content})]
    if not _BESIDE_CONTENT.isdisjoint(raw):
        parts.add_from_fields(raw)
    reasoning = "\n".join(parts.thoughts)
    if not (parts.texts or parts.calls or parts.images or reasoning or (name and not parts.results)):
        return parts.results
    text = without_blobs("\n".join(parts.texts))
    said = Message(role=role, content=text, tool_calls=parts.calls, name=name, reasoning=reasoning, images=parts.images)
    # A provider's own tools are called and answered within one reply. Other results answer the message before.
    return [said, *parts.results] if role == "assistant" else [*parts.results, said]


def content_blocks(content: Any) -> Any:
    """The blocks that a string holds as JSON. An answer that is JSON in its own right is left as it is."""
    blocks = parsed(content, "[")
    if not (blocks and isinstance(blocks, list)):
        return content
    for block in blocks:
        if not (isinstance(block, dict) and _kind(block)[0] in _KNOWN):
            return content
    return blocks


def typed_text(content: str | None) -> str | None:
    """What a user wrote, without the placeholders for what they attached."""
    return content and (_MEDIA_PLACEHOLDER.sub("", content).strip() or content)


def written_action(reply: str) -> str | None:
    """The tool that a reply asks for in plain text, as ReAct agents do."""
    action = _WRITTEN_ACTION.search(reply) if "Action Input" in reply else None
    return action and action[1].strip()


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and ("role" in value or "role" in _unserialised(value))


def tool_result(value: Any) -> Any:
    """What a tool returned, out of the message, content blocks or MCP result that a framework wrapped it in."""
    value = parsed(value)
    if isinstance(value, dict):
        message = _unserialised(value)
        if not _WRAPPER_FIELDS.isdisjoint(message) and (inner := first(message, "raw_output", "content")) is not None:
            value = parsed(inner)
    if isinstance(value, list) and value and all(map(_is_block, value)):
        value = parsed("\n".join(_Parts(value, images=False).texts))
    return without_blobs(value)


def reports_failure(result: Any) -> bool:
    """Whether the wrapper of a tool's result flags it as a failure."""
    if not isinstance(result, dict):
        return False
    result = _unserialised(result)
    answers_a_call = "tool_call_id" in result or "toolUseId" in result
    return first(result, "is_error", "isError") is True or (answers_a_call and result.get("status") == "error")


class _Parts:
    """A message's content, sorted by kind."""

    def __init__(self, content: Any, images: bool = True) -> None:
        self.texts: list[str] = []
        self.thoughts: list[str] = []
        self.images: list[str] = []
        self.calls: list[ToolCall] = []
        self.results: list[Message] = []
        self._keeps_images = images
        for part in content if isinstance(content, list) else [content]:
            if isinstance(part, dict):
                self._add(part)
            elif part is not None and part != "":
                self.texts.append(as_text(part))

    def add_from_fields(self, message: dict[str, Any]) -> None:
        """OpenAI's form has calls and reasoning beside the content. Some instrumentors list them in both places."""
        calls = parsed(message.get("tool_calls")) or filter(None, [message.get("function_call")])
        known = {call.call_id for call in self.calls if call.call_id}
        self.calls += [call for call in map(_call, calls) if call.call_id not in known]
        if not self.thoughts and (thought := label(message, "reasoning_content", "reasoning")):
            self.thoughts.append(thought)

    def _add(self, part: dict[str, Any]) -> None:
        kind, body = _kind(part)
        if kind in _TEXTS:
            if text := as_text(body.get("text") or first(body, "content", "refusal")):
                (self.thoughts if part.get("thought") else self.texts).append(text)
        elif kind in _CALLS:
            self.calls.append(_call(body))
            if kind == "mcp_call":
                self.results.append(_result({**body, "is_error": bool(body.get("error"))}))
        elif kind in _RESULTS or kind.endswith(("_tool_result", "_call_output")):
            self.results.append(_result(body))
        elif kind.endswith("_call"):
            self._add_built_in_call(kind.removesuffix("_call"), body)
        elif kind in _THOUGHTS:
            thought = first(body, "thinking", "content", "text", "summary", "reasoning", "reasoningText")
            self.thoughts += _Parts(content_blocks(thought)).texts
        elif kind in _MEDIA:
            self._add_media(kind, body)
        elif kind != "cachePoint":
            self.texts.append(as_text(body.get("json", part)))

    def _add_built_in_call(self, name: str, body: dict[str, Any]) -> None:
        """A tool of the Responses API, such as web_search. With no `call_id`, the provider has already run it."""
        self.calls.append(_call({**body, "name": name, "arguments": first(body, "action", "queries", "code")}))
        if "call_id" not in body:
            outcome = first(body, "results", "outputs", "result", "status")
            self.results.append(_result({**body, "result": outcome, "is_error": body.get("status") == "failed"}))

    def _add_media(self, kind: str, body: dict[str, Any]) -> None:
        source = first(body, "source", "image_url", "file", "input_audio") or body
        source = source if isinstance(source, dict) else {"url": source}
        media_type = label(source, "media_type", "mime_type", "mimeType")
        data, url = label(source, "data", "content", "base64"), label(source, "url", "uri") or ""
        if source.get("type") == "text":
            self.texts.append(data or "")
            return
        url = f"data:{media_type};base64,{data}" if data else url
        if self._keeps_images and url.startswith("data:image/") and len(url) <= LARGEST_IMAGE:
            self.images.append(url)
        else:
            what = "image" if "image" in kind or url.startswith("data:image/") else "attachment"
            detail = f"{len(url) * 3 // 4000:,} kB" if url.startswith("data:") else url
            self.texts.append(f"[{what}: {detail}]" if detail else f"[{what}]")


def _kind(part: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """A part's type and fields. Bedrock and Gemini give no type, but nest the fields under its name."""
    if kind := part.get("type"):
        return str(kind), part
    for key, body in part.items():
        if key in ("text", "json") and body is not None:
            return key, part
        if key in _KNOWN and isinstance(body, dict):
            return key, body
    return "", part


def _is_block(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    kind = value.get("type")
    if kind is None:
        return len(value) == 1 and ("text" in value or "json" in value)
    return (kind in ("text", "input_text") and ("text" in value or "content" in value)) or kind == "image"


def _call(raw: dict[str, Any]) -> ToolCall:
    function = raw.get("function") or raw.get("custom") or raw.get("server_tool_call") or raw
    arguments = first(function, "arguments", "input", "args")
    if isinstance(arguments, str):  # models pad their JSON, and write nothing for a tool that takes nothing
        decoded = parsed(arguments.strip() or "{}")
        arguments = arguments if isinstance(decoded, str) else decoded
    return ToolCall(
        name=label(function, "name", "toolName") or label(raw, "name") or "",
        arguments=without_blobs(arguments),
        call_id=label(raw, "call_id", "id", "toolUseId", "toolCallId"),
    )


def _result(raw: dict[str, Any]) -> Message:
    value = first(raw, "response", "result", "output", "content", "error", "server_tool_call_response")
    return Message(
        role="tool",
        content=without_blobs(value) if isinstance(value, str) else as_text(tool_result(value)),
        call_id=label(raw, "tool_use_id", "call_id", "toolUseId", "toolCallId", "id"),
        name=label(raw, "name", "toolName"),
        error=reports_failure(raw),
    )


def _with_role(raw: dict[str, Any], role: str) -> dict[str, Any]:
    raw = _unserialised(raw)
    if "role" in raw:
        return raw
    if "type" not in raw:
        return {**raw, "role": role}
    # The Responses API lists calls, their outputs and reasoning beside the messages.
    return {"role": role if raw["type"] in _TEXTS else "assistant", "content": [raw]}


def _unserialised(raw: dict[str, Any]) -> dict[str, Any]:
    """The fields of a LangChain message, which names its role in `type` and may nest them in `data` or `kwargs`."""
    fields = raw.get("data") or raw.get("kwargs") or raw
    if isinstance(fields, dict) and "content" in fields and str(fields.get("type")).lower() in ROLES:
        return {**fields, "role": fields["type"]}
    return raw
