"""OpenTelemetry's GenAI conventions, with content in attributes, span events or log records, and those for MCP."""

from typing import Any

from evalkit.core.traces.messages import content_blocks, is_message, read_message, read_messages
from evalkit.core.traces.steps import Step
from evalkit.core.traces.usage import read_usage
from evalkit.core.traces.values import as_text, first, label, parsed
from evalkit.records.trace import Document, Message, SpanKind

_KINDS: dict[str | None, SpanKind] = {
    "chat": "llm",
    "generate_content": "llm",
    "text_completion": "llm",
    "execute_tool": "tool",
    "invoke_agent": "agent",
    "invoke_workflow": "chain",
    "retrieval": "retrieval",
}
_ROLE_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
# Events that hold what could as well be attributes of their span.
_DETAILS = {"gen_ai.client.inference.operation.details", "gen_ai.content.prompt", "gen_ai.content.completion"}
_MESSAGE_EVENTS = {*_ROLE_EVENTS, "gen_ai.choice", "gen_ai.client.inference.operation.details"}


def read(step: Step) -> None:
    attributes = step.attributes
    operation = _operation(step)
    if operation not in _KINDS:
        # A framework's own steps, such as a turn of its loop, only repeat the messages of the calls within them.
        events = [event for event in step.events if event[0] not in _MESSAGE_EVENTS]
        step.folded = bool(operation) or len(events) < len(step.events) or "gen_ai.system" in attributes
        step.events = events
        return
    if "events" in attributes and '"event.name"' in as_text(attributes["events"]):  # as Logfire lists them
        step.events += [(details["event.name"], details) for details in _take_list(step, "events")]
    prompt, reply = _take_events(step) if step.events else ([], [])
    step.kind = _KINDS[operation]
    step.agent = label(attributes, "gen_ai.agent.name")
    system = attributes.pop("gen_ai.system_instructions", None)
    prompt = _take_list(step, "gen_ai.input.messages") or prompt
    reply = _take_list(step, "gen_ai.output.messages") or reply
    if step.kind == "tool":
        _read_tool(step, prompt, reply)
    elif step.kind == "retrieval":
        _read_retrieval(step)
    else:
        _read_exchange(step, system, prompt, reply)


def _operation(step: Step) -> str | None:
    """What a span does. Not every instrumentor says, or says it in the conventions' words."""
    attributes = step.attributes
    named = label(attributes, "gen_ai.operation.name")
    if attributes.get("mcp.method.name") == "tools/call" or (not named and "gen_ai.tool.name" in attributes):
        return "execute_tool"
    if named:
        is_generation = "gen_ai.request.model" in attributes and attributes.get("gen_ai.usage.output_tokens")
        return "chat" if is_generation and named not in _KINDS else named
    if "pydantic_ai.all_messages" in attributes or "all_messages_events" in attributes:
        return "invoke_agent"
    if "gen_ai.request.model" in attributes or "gen_ai.input.messages" in attributes:
        return "embeddings" if "embed" in step.name.lower() else "chat"
    return None


def _read_exchange(step: Step, system: Any, prompt: list[Any], reply: list[Any]) -> None:
    attributes = step.attributes
    step.usage = read_usage(attributes)
    # Pydantic AI repeats the whole conversation on an agent's span, and has a name of its own for the answer.
    attributes.pop("pydantic_ai.all_messages", None)
    if (result := attributes.pop("final_result", None)) is not None:
        reply = [as_text(result)]
    prompt, reply = prompt or _take_plain(step, "gen_ai.prompt"), reply or _take_plain(step, "gen_ai.completion")
    if prompt:
        step.prompt = [{"role": "system", "body": {"content": system}}, *prompt] if system else prompt
        step.reader = _read_item
    if reply:
        step.reply = [message for item in reply for message in _read_item(item, "assistant")]
    if step.kind == "llm":
        step.model = label(attributes, "gen_ai.response.model", "gen_ai.request.model")
        step.response_id = label(attributes, "gen_ai.response.id")
        step.finish_reason = label(attributes, "gen_ai.response.finish_reasons")


def _read_tool(step: Step, prompt: list[Any], reply: list[Any]) -> None:
    attributes = step.attributes
    step.tool = label(attributes, "gen_ai.tool.name") or step.name.rpartition(" ")[2]
    step.call_id = label(attributes, "gen_ai.tool.call.id")
    step.input = attributes.pop("gen_ai.tool.call.arguments", None) or attributes.pop("tool_arguments", None)
    step.output = attributes.pop("gen_ai.tool.call.result", attributes.pop("tool_response", None))
    if step.input is None and prompt:
        said = [] if _is_event(prompt[0]) else read_messages(prompt[0])
        calls = [call for message in said for call in message.tool_calls]
        step.input = calls[0].arguments if calls else _body(prompt[0]).get("content")
    if step.output is None and reply:
        step.output = "\n".join(message.content for message in _read_item(reply[0]))
    if attributes.get("gen_ai.tool.status") == "error":
        step.error = step.error or ""


def _read_retrieval(step: Step) -> None:
    step.input = step.attributes.pop("gen_ai.retrieval.query.text", None)
    step.documents = [
        Document(
            content=as_text(first(found, "content", "text", "page_content")),
            source=label(found, "source", "id"),
            score=float(found["score"]) if found.get("score") is not None else None,
        )
        for found in _take_list(step, "gen_ai.retrieval.documents")
    ]


def _take_events(step: Step) -> tuple[list[Any], list[Any]]:
    """Remove the events that carry messages, and give the prompt's and the reply's."""
    prompt: list[Any] = []
    reply: list[Any] = []
    others = []
    for event in step.events:
        name, details = event
        if role := _ROLE_EVENTS.get(name):
            prompt.append({"role": role, "body": details})
        elif name == "gen_ai.choice":
            reply.append({"role": "assistant", "body": details})
        elif name in _DETAILS:
            for key in details.keys() - step.attributes.keys() - {"body"}:
                step.attributes[key] = details[key]
        else:
            others.append(event)
    step.events = others
    return prompt, reply


def _take_list(step: Step, key: str) -> list[Any]:
    if key not in step.attributes:
        return []
    value = parsed(step.attributes.pop(key))
    if isinstance(value, str) and value.startswith("[{"):
        step.warning = "holds content that is cut short or is not JSON, which was left out"
        return []
    return value if isinstance(value, list) else [value] if value else []


def _take_plain(step: Step, key: str) -> list[Any]:
    """The conventions' first form: text, or a list of messages. An object is a framework's own, and stays raw."""
    if key not in step.attributes:
        return []
    value = parsed(step.attributes[key])
    is_messages = isinstance(value, list) and all(map(is_message, value))
    return _take_list(step, key) if is_messages or isinstance(value, str) else []


def _is_event(item: Any) -> bool:
    return isinstance(item, dict) and "body" in item


def _body(item: dict[str, Any]) -> dict[str, Any]:
    """An event's fields, which are its attributes or, in a log record, its body."""
    details: dict[str, Any] = item.get("body", item)
    body = details.get("body") or details.get("gen_ai.event.content")
    return body if body and isinstance(body := parsed(body), dict) else details


def _read_item(item: Any, role: str = "user") -> list[Message]:
    if not _is_event(item):
        return read_message(item, role)
    fields = _body(item)
    content = first(fields, "message", "content")
    if isinstance(content, dict) and ("role" in content or "content" in content or "tool_calls" in content):
        return read_message(content, item["role"])
    return read_message({**fields, "role": item["role"], "content": content_blocks(content)})
