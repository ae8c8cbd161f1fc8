"""What Google's Agent Development Kit adds to the GenAI conventions."""

from evalkit.core.traces.messages import read_message
from evalkit.core.traces.steps import Step
from evalkit.core.traces.usage import provider_usage
from evalkit.core.traces.values import parsed

_PREFIX = "gcp.vertex.agent."
MARKS = {_PREFIX + "event_id", _PREFIX + "invocation_id", _PREFIX + "tool_call_args"}


def read(step: Step) -> None:
    attributes = step.attributes
    # With content capture off, each of these is an empty object.
    request, response, arguments, result = [
        parsed(attributes.pop(_PREFIX + name, None)) or None
        for name in ("llm_request", "llm_response", "tool_call_args", "tool_response")
    ]
    if step.tool == "(merged tools)":  # a summary of parallel calls, each of which has its own span
        step.kind, step.folded = "other", True
    elif step.kind == "tool":
        step.input, step.output = step.input or arguments, parsed(step.output) or result
        if isinstance(step.output, dict) and step.output.keys() == {"result"}:
            step.output = step.output["result"]
    elif step.kind == "llm" and request and not step.prompt:  # versions from before it followed the conventions
        system = {"role": "system", "content": request.get("config", {}).get("system_instruction")}
        step.prompt, step.reader = [system, *request.get("contents", [])], read_message
        step.reply = read_message(response.get("content"), "assistant") if response else None
    if step.kind == "llm" and step.usage is None and response and (counts := response.get("usage_metadata")):
        step.usage = provider_usage(counts)
