"""Recordings of real frameworks against the loopback model, which used 100, 200 and 300 input tokens in turn.

The instrumentor is OpenInference's unless the name says OpenLLMetry. AutoGen and the MCP client emit their own spans,
and `responses` is a hand-written loop on OpenAI's Responses API. The versions are in each span's scope.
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


@pytest.mark.parametrize(
    "name",
    [
        "agno",
        "agno-openllmetry",
        "autogen",
        "crewai",
        "langgraph-openllmetry",
        "llamaindex",
        "mcp",
        "openaiagents-responses",
        "openaiagents-responses-openllmetry",
        "smolagents",
    ],
)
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
    roles = [message.role for message in trace.messages if message.content or message.tool_calls]
    assert roles[roles.index("user") :] == ["user", "assistant", "tool", "assistant", "tool", "assistant"]


@pytest.mark.parametrize("name", ["responses", "responses-openllmetry"])
def test_a_loop_on_the_responses_api_with_reasoning_and_cached_tokens(name):
    trace = recorded(name)
    assert [call.result for call in trace.tool_calls] == ["nothing on file for Hamlett", SEATS]
    assert [said.reasoning for said in trace.messages if said.reasoning] == [f"Thinking {n}." for n in (10, 20, 30)]
    assert (len(trace.llm_calls), trace.usage.input_tokens, trace.usage.cache_read_tokens) == (3, 600, 150)


def test_results_whose_calls_went_unrecorded_do_not_read_as_no_calls():
    assert recorded("llamaindex-openllmetry").tool_calls is None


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
