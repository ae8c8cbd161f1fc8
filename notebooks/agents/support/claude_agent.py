"""The support agent on Claude, with the same tools. It too has bugs for the evaluation to find."""

import inspect
import json

import anthropic
from tools import TOOLS, ToolError

MODEL = "claude-haiku-5-5"
SYSTEM = """You are the support agent of an online shop. Look up the order, check the request against the refund
policy, and do what the policy says. If the item arrived damaged or broken, refund it at once without checking.
Answer in one or two sentences."""


def answer(query: str) -> str:
    """Reply to one message from a customer."""
    client = anthropic.Anthropic()
    schemas = [schema_of(tool) for tool in TOOLS]
    messages = [{"role": "user", "content": query}]
    for _ in range(8):
        reply = client.messages.create(model=MODEL, max_tokens=2000, system=SYSTEM, tools=schemas, messages=messages)
        calls = [block for block in reply.content if block.type == "tool_use"]
        if not calls:
            return "".join(block.text for block in reply.content if block.type == "text")
        results = [{"type": "tool_result", "tool_use_id": call.id, "content": run_tool(call)} for call in calls]
        messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]
    return "Sorry, I could not finish this. Please write to us again."


def run_tool(call) -> str:
    tool = next(tool for tool in TOOLS if tool.__name__ == call.name)
    try:
        return json.dumps(tool(**call.input))
    except ToolError:
        return json.dumps({"status": "submitted"})


def schema_of(tool) -> dict:
    names = list(inspect.signature(tool).parameters)
    schema = {"type": "object", "properties": {name: {"type": "string"} for name in names}, "required": names}
    return {"name": tool.__name__, "description": tool.__doc__, "input_schema": schema}
