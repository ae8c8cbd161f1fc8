"""Traceloop's OpenLLMetry: its decorators, and the flattened messages it wrote before it adopted the GenAI form."""

import re
from typing import Any

from evalkit.core.traces.messages import content_blocks, read_message
from evalkit.core.traces.steps import Step
from evalkit.core.traces.usage import read_usage
from evalkit.core.traces.values import as_text, label, parsed, take_indexed
from evalkit.records.trace import Message, SpanKind

MARKS = {"traceloop.span.kind", "llm.request.type", "gen_ai.prompt.0.content", "gen_ai.completion.0.content"}
MARKS |= {"crewai.crew.id", "crewai.task.id"}
_KINDS: dict[str, SpanKind] = {"workflow": "chain", "task": "chain", "agent": "agent", "tool": "tool"}
_AGNO_RESULT = re.compile(r"status='(success|failure)' result=")


def read(step: Step) -> None:
    attributes = step.attributes
    if "crewai.crew.id" in attributes or "crewai.task.id" in attributes:
        step.input, step.output = attributes.get("crewai.task.description"), attributes.get("crewai.crew.result")
    request = attributes.get("llm.request.type")
    if request in ("embedding", "rerank"):
        step.kind, step.folded = "other", True
    elif request or "gen_ai.prompt.0.content" in attributes or "gen_ai.completion.0.content" in attributes:
        _read_model_call(step)
    elif "traceloop.span.kind" in attributes:
        _read_entity(step)


def _read_model_call(step: Step) -> None:
    attributes = step.attributes
    step.kind, step.folded, step.usage = "llm", False, read_usage(attributes)
    step.finish_reason = label(attributes, "gen_ai.completion.0.finish_reason") or step.finish_reason
    if prompt := take_indexed(attributes, "gen_ai.prompt."):
        step.prompt, step.reader = prompt, _read_flattened
    if reply := take_indexed(attributes, "gen_ai.completion."):
        step.reply = [message for item in reply for message in _read_flattened(item, "assistant")]


def _read_entity(step: Step) -> None:
    attributes = step.attributes
    if step.kind not in ("llm", "retrieval"):
        step.kind, step.folded = _KINDS.get(str(attributes["traceloop.span.kind"]), "chain"), False
    name = label(attributes, "traceloop.entity.name")
    if step.kind == "tool":
        step.tool = label(attributes, "gen_ai.tool.name") or name or step.name
    elif step.kind == "agent":
        step.agent = step.agent or name
    if (given := attributes.pop("traceloop.entity.input", None)) is not None:
        step.input = _unwrapped(given, "inputs", "input_str", "arguments")
    if (returned := attributes.pop("traceloop.entity.output", None)) is not None:
        step.output = _unwrapped(returned, "outputs", "output")
    # Agno's results are recorded as Python prints them. The model's next prompt has them plainly.
    if step.kind == "tool" and (outcome := _AGNO_RESULT.match(as_text(returned))):
        step.output, step.error = None, "" if outcome[1] == "failure" else step.error


def _unwrapped(encoded: Any, *keys: str) -> Any:
    """Everything is JSON here, even plain text. LangChain's and MCP's values come beside details of the call."""
    value = parsed(encoded, ("{", "[", '"'))
    if isinstance(value, dict) and ("kwargs" in value or "tool_name" in value):
        return next((value[key] for key in keys if value.get(key) is not None), value)
    return value


def _read_flattened(flat: dict[str, Any], role: str = "user") -> list[Message]:
    flat = dict(flat)
    calls = take_indexed(flat, "tool_calls.")
    if name := flat.get("function_call.name"):
        calls.append({"name": name, "arguments": flat.get("function_call.arguments")})
    content = content_blocks(flat.get("content"))
    if flat.get("role") == "thinking":
        return read_message({"role": "assistant", "reasoning": content})
    return read_message({"role": role, **flat, "content": None if content == "null" else content, "tool_calls": calls})
