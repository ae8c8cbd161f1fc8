"""Recordings of real frameworks against the loopback model, which used 100, 200 and 300 input tokens in turn.

Agno 3.1.10, CrewAI 1.15.44, LlamaIndex 0.14.26 and smolagents 1.26.0 under their OpenInference instrumentors, CrewAI
under OpenLLMetry's too, and a hand-written loop on the MCP 2.4.1 client, which emits its own spans.
"""

from pathlib import Path

import pytest

import evalkit as ek

FIXTURES = Path(__file__).parent.parent / "fixtures/traces"
SEATS = "6 in the balcony (ref KH-41319)"


def recorded(name):
    (trace,) = ek.read_traces(FIXTURES / f"{name}.jsonl.gz")
    assert (trace.input, trace.output) == ("How many seats are left for Hamlet?", "Hamlet has 6 seats left.")
    assert trace.warnings == []
    return trace


@pytest.mark.parametrize("name", ["agno", "crewai", "llamaindex", "mcp", "smolagents"])
def test_a_tool_that_fails_and_is_tried_again(name):
    trace = recorded(name)
    failed, worked = trace.tool_calls
    assert (failed.name, failed.arguments, bool(failed.error)) == ("seats_left", {"show": "Hamlett"}, True)
    assert (worked.name, worked.arguments, worked.result, worked.error) == (
        "seats_left",
        {"show": "Hamlet"},
        SEATS,
        None,
    )
    assert trace.spans[worked.span].kind == "tool"
    assert (len(trace.llm_calls), trace.usage.input_tokens, trace.usage.output_tokens) == (3, 600, 60)
    roles = [message.role for message in trace.messages if message.role != "system"]
    assert roles == ["user", "assistant", "tool", "assistant", "tool", "assistant"]


def test_a_tool_called_from_the_models_code():
    trace = recorded("smolagents-code")
    assert [(call.name, call.arguments, call.result) for call in trace.tool_calls] == [
        ("seats_left", {"show": "Hamlet"}, SEATS)
    ]


def test_retrieved_documents_are_listed_once():
    trace = recorded("llamaindex-rag")
    assert [(found.content, found.source, found.score) for found in trace.documents] == [
        ("Hamlet: 6 in the balcony.", "seats.txt", 1.0)
    ]
    assert (len(trace.llm_calls), trace.tool_calls) == (1, [])


def test_an_instrumentor_that_misses_the_model_calls_leaves_tools_and_tokens_unknown():
    trace = recorded("crewai-openllmetry")
    assert (trace.tool_calls, trace.usage.input_tokens) == (None, None)
