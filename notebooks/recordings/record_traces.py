"""Record lesson 2's traces again: the library's assistant, traced by the OpenTelemetry SDK as it would be in service.

Usage: python recordings/record_traces.py
"""

import json
import sys
from pathlib import Path

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

HERE = Path(__file__).parent
MESSAGES = [
    "Hi, please renew Persuasion.",
    "When is Emma due back?",
    "Could I extend Dracula? Sorry it's late.",
    "What are the rules for renewing?",
    "Please renew Hamlet, I need it for my exam.",
    "renew middlemarch",
    "Don't renew Matilda, we are bringing it back tomorrow.",
    "I'd like to renew a book.",
    "Extend Dune please, it is longer than I thought.",
    "How long have I got left on Ulysses?",
]


def main() -> None:
    sys.path.insert(0, str(HERE.parent / "agents/library"))
    import agent

    provider = TracerProvider(resource=Resource({"service.name": "library"}))
    tracer = provider.get_tracer("library")
    for name in ("find_loan", "read_rules", "renew"):
        setattr(agent, name, traced(tracer, getattr(agent, name)))
    with (HERE / "library-traces.jsonl").open("w", encoding="utf-8") as file:
        exporter = ConsoleSpanExporter(out=file, formatter=lambda span: span.to_json(indent=None) + "\n")
        provider.add_span_processor(SimpleSpanProcessor(exporter))
        for message in MESSAGES:
            attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.input.messages": said("user", message)}
            with tracer.start_as_current_span("invoke_agent library", attributes=attributes) as span:
                span.set_attribute("gen_ai.output.messages", said("assistant", agent.answer(message)))


def traced(tracer, tool):
    def call(*title):
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": tool.__name__,
            "gen_ai.tool.call.arguments": json.dumps({"title": title[0]} if title else {}),
        }
        # A recorded exception would hold this machine's paths. The span's status keeps the message.
        name = f"execute_tool {tool.__name__}"
        with tracer.start_as_current_span(name, attributes=attributes, record_exception=False) as span:
            result = tool(*title)
            span.set_attribute("gen_ai.tool.call.result", json.dumps(result))
            return result

    return call


def said(role: str, text: str) -> str:
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])


if __name__ == "__main__":
    main()
