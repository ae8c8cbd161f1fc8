"""The telemetry of Vercel's AI SDK, which agents in TypeScript send."""

from evalkit.core.traces.messages import read_message
from evalkit.core.traces.steps import Step
from evalkit.core.traces.usage import read_usage
from evalkit.core.traces.values import first, label, parsed

MARKS = {"ai.operationId"}


def read(step: Step) -> None:
    attributes = step.attributes
    operation = attributes["ai.operationId"]
    text = attributes.pop("ai.response.text", None) or attributes.pop("ai.response.object", None)
    if operation == "ai.toolCall":
        step.kind = "tool"
        step.tool, step.call_id = label(attributes, "ai.toolCall.name"), label(attributes, "ai.toolCall.id")
        step.input = first(attributes, "ai.toolCall.args", "ai.toolCall.input")
        step.output = parsed(first(attributes, "ai.toolCall.result", "ai.toolCall.output"), '"')
    elif operation.endswith((".doGenerate", ".doStream")):
        step.kind, step.usage = "llm", read_usage(attributes)
        step.model = step.model or label(attributes, "ai.model.id")
        prompt, calls = parsed(attributes.pop("ai.prompt.messages", None)), attributes.pop("ai.response.toolCalls", [])
        step.prompt, step.reader = prompt if isinstance(prompt, list) else None, read_message
        step.reply = read_message({"role": "assistant", "content": text, "tool_calls": calls}) or None
    elif "embed" in operation:
        step.kind, step.folded = "other", True
    else:
        step.kind, step.agent = "agent", label(attributes, "ai.telemetry.functionId")
        step.input, step.output = attributes.pop("ai.prompt", None), text
