"""The ways in which real recordings mislead a reader."""

import json

import pytest

import evalkit as ek


@pytest.fixture
def runs(shared):
    """A recording's traces by scenario."""

    def runs(name):
        expected = json.loads((shared / "traces" / name / "expected.json").read_text("utf-8"))["runs"]
        return dict(zip([run["scenario"] for run in expected], ek.read_traces(shared / "traces" / name), strict=True))

    return runs


@pytest.mark.parametrize(
    "name",
    ["anthropic-openinference", "anthropic-openllmetry", "pydanticai-builtin", "openaiagents-openinference-doubled"],
)
def test_two_spans_for_one_model_call_count_once(runs, name):
    trace = runs(name)["retry"]
    assert [span.folded for span in trace.spans if span.kind == "llm"] == [False, True] * 3
    assert trace.usage.input_tokens == sum(span.usage.input_tokens for span in trace.llm_calls)


def test_totals_on_agent_spans_are_not_added_or_trusted(runs, shared):
    trace = runs("strands-builtin")["multi_agent"]
    assert (trace.spans[0].usage.input_tokens, trace.usage.input_tokens) == (380, 884)
    first, second = ek.read_traces(shared / "traces/agent-evalkit-qa")
    assert second.spans[0].usage.input_tokens == first.usage.input_tokens + second.usage.input_tokens


@pytest.mark.parametrize("name", ["langgraph-openinference", "openai-otelv2", "strands-builtin", "anthropic-builtin"])
def test_repeated_history_appears_once(runs, name):
    roles = [message.role for message in runs(name)["retry"].messages if message.role != "system"]
    assert roles == ["user", "assistant", "tool", "assistant", "tool", "assistant"]


def test_an_earlier_runs_turns_are_history_and_not_this_run(shared):
    first, second = ek.read_traces(shared / "traces/agent-evalkit-qa")
    assert [message.content for message in second.messages if message.role == "user"] == [second.input]
    assert (second.history[0].content, second.history[-1].content) == (first.input, first.output)


@pytest.mark.parametrize("name", ["anthropic-openinference", "anthropic-builtin", "openai-otelv2"])
def test_a_run_of_several_traces_with_no_tool_spans_is_joined(runs, name):
    trace = runs(name)["retry"]
    assert len(trace.trace_ids) == 3
    assert [(trace.spans[call.span].kind, bool(call.result)) for call in trace.tool_calls] == [("llm", True)] * 2


def test_content_that_was_switched_off_is_none(runs, shared):
    trace = runs("adk-builtin-nocontent")["retry"]
    assert (trace.input, trace.output, trace.messages, trace.tool_calls[0].arguments) == (None, None, [], None)
    without_logs = ek.read_traces(shared / "traces/openai-otelv2/traces.jsonl")
    assert [trace.tool_calls for trace in without_logs] == [None, None, []]
    assert "joined by their order" in without_logs[0].warnings[0]


@pytest.mark.parametrize(
    ("name", "scenario", "names"),
    [
        ("adk-builtin", "two_tools", ["seats_left", "group_discount"]),
        ("adk-builtin", "multi_agent", ["seats_left"]),
        ("openaiagents-openinference", "multi_agent", ["leave_balance"]),
    ],
)
def test_summaries_and_handoffs_are_not_tool_calls(runs, name, scenario, names):
    assert [call.name for call in runs(name)[scenario].tool_calls] == names


@pytest.mark.parametrize(
    ("name", "arguments", "result"),
    [
        ("anthropic-openllmetry", {"port": "Saint-Malo"}, "11.4 m at dusk (ref VX-73691)"),
        ("langgraph-openinference", {"station": "Den Haag"}, "14:21 from platform 9 (ref VH-97782)"),
        ("strands-builtin", {"tracking_no": "PX-40988"}, "held at depot (ref ZD-71030)"),
        ("strands-builtin-latest", {"artwork": "Harvest II"}, "basement, room 3 (ref VD-10059)"),
    ],
)
def test_values_come_out_of_their_wrappers(runs, name, arguments, result):
    call = runs(name)["retry"].tool_calls[1]
    assert (call.arguments, call.result) == (arguments, result)


@pytest.mark.parametrize("name", ["openaiagents-openinference", "adk-builtin"])
def test_an_empty_root_leaves_question_and_answer_to_the_model_calls(runs, name):
    trace = runs(name)["multi_agent"]
    assert (trace.spans[0].input, trace.spans[0].output) == (None, None)
    assert (trace.input, trace.output) == (trace.messages[1].content, trace.messages[-1].content)


def test_a_failed_tool_is_not_a_failed_run_and_its_error_is_short(runs):
    trace = runs("langgraph-openinference")["retry"]
    assert [call.error for call in trace.tool_calls] == ["ValueError: cannot resolve Den Hag", None]
    assert trace.error is None


def test_text_beside_tool_calls_is_not_the_answer_whatever_the_finish_reason(runs):
    trace = runs("adk-builtin")["two_tools"]
    assert trace.llm_calls[0].attributes["gen_ai.response.finish_reasons"] == ["stop"]
    assert trace.messages[2].content == "Let me look that up." != trace.output


def test_a_call_listed_twice_in_a_message_is_one_call(runs):
    trace = runs("anthropic-openinference")["retry"]
    assert [len(message.tool_calls) for message in trace.messages if message.role == "assistant"] == [1, 1, 0]


@pytest.mark.parametrize(
    ("name", "agents"),
    [
        ("langgraph-openinference", ["rail_desk", "rail_specialist"]),
        ("pydanticai-builtin", ["garden_desk", "garden_specialist"]),
        ("strands-builtin", ["parcel_desk", "parcel_specialist"]),
        ("openaiagents-openinference", ["payroll_specialist"]),
        ("adk-builtin", ["theatre_specialist"]),
    ],
)
def test_each_call_names_the_agent_that_made_it(runs, name, agents):
    assert [call.agent for call in runs(name)["multi_agent"].tool_calls] == agents
