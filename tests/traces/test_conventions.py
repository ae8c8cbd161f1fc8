"""What the conventions allow and the recordings do not show."""

import base64
import json
import random

import msgspec
import pytest

from evalkit.core.traces import trace_of
from tests.traces.otlp import agent, call, chat, pairs, read, request, result, said, span, tool

PICTURE = base64.b64encode(random.Random(0).randbytes(2_000_000)).decode()


def test_a_hundred_flattened_messages_stay_in_numeric_order(tmp_path):
    flat = {
        f"llm.input_messages.{n}.message.{k}": v
        for n in range(100)
        for k, v in [("role", "user"), ("content", f"m{n}")]
    }
    (trace,) = read(tmp_path, span("llm", {"openinference.span.kind": "LLM", **dict(sorted(flat.items()))}))
    assert [message.content for message in trace.messages] == [f"m{n}" for n in range(100)]


def test_dropped_attributes_are_flagged(tmp_path):
    (trace,) = read(tmp_path, chat("Hi", "Hello", droppedAttributesCount=72))
    assert "Span 0 ('chat') lost 72 attributes" in trace.warnings[0]


def test_a_tool_call_reads_the_same_from_attributes_and_from_events(tmp_path):
    first, second = agent(), agent()
    in_attributes = tool("find", first, {"gen_ai.tool.call.arguments": '{"id": 7}', "gen_ai.tool.call.result": "found"})
    events = [("gen_ai.tool.message", {"content": '{"id": 7}'}), ("gen_ai.choice", {"message": '[{"text": "found"}]'})]
    one, other = read(tmp_path, first, in_attributes, second, tool("find", second, events=events))
    assert one.tool_calls == other.tool_calls
    assert (one.tool_calls[0].arguments, one.tool_calls[0].result) == ({"id": 7}, "found")


def test_a_tool_span_in_an_unknown_layout_gives_a_warning(tmp_path):
    root = agent()
    (trace,) = read(tmp_path, root, tool("find", root, events=[("acme.tool_io", {"args": '{"id": 7}'})]))
    assert (trace.tool_calls[0].name, trace.tool_calls[0].arguments) == ("find", None)
    assert "unknown layout" in trace.warnings[0]


def test_megabytes_of_base64_become_a_placeholder_and_the_text_stays(tmp_path):
    root = agent({"app.upload": json.dumps({"file": PICTURE})})
    image = {"type": "blob", "modality": "image", "mime_type": "image/png", "content": PICTURE}
    shot = tool("screenshot", root, {"gen_ai.tool.call.result": json.dumps({"title": "Cart", "png": PICTURE})})
    (trace,) = read(tmp_path, root, chat([said("user", "What is this?", image)], "A cart", root), shot)
    assert (trace.input, trace.messages[0].content) == ("What is this?", "What is this?\n[image: 2,000 kB]")
    assert trace.tool_calls[0].result == {"title": "Cart", "png": "[2,666,668 characters of base64]"}
    assert len(trace.spans) == 3
    assert len(msgspec.json.encode(trace)) < 3000


def test_a_small_image_is_kept_and_reasoning_is_not_the_answer(tmp_path):
    image = {"type": "blob", "modality": "image", "mime_type": "image/png", "content": "aGk="}
    reply = said("assistant", {"type": "reasoning", "content": "It looks like a cart."}, "A cart")
    (trace,) = read(tmp_path, chat([said("user", "What?", image)], extra={"gen_ai.output.messages": [reply]}))
    assert (trace.input, trace.messages[0].images) == ("What?", ["data:image/png;base64,aGk="])
    assert (trace.output, trace.messages[1].reasoning) == ("A cart", "It looks like a cart.")


def test_an_agents_total_counts_only_if_its_calls_have_none(tmp_path):
    one, other = agent({"gen_ai.usage.input_tokens": 300}), agent({"gen_ai.usage.input_tokens": 300})
    calls = [chat("a", "b", one, (100, 1)), chat("c", "d", one, (200, 1)), chat("e", "f", other, None)]
    assert [trace.usage.input_tokens for trace in read(tmp_path, one, other, *calls)] == [300, 300]


@pytest.mark.parametrize(
    ("sent", "extra"),
    [
        (1000, {"gen_ai.usage.cache_read.input_tokens": 900}),
        (1000, {"gen_ai.usage.cache_read_input_tokens": 900, "gen_ai.usage.total_tokens": 1010}),
        (100, {"gen_ai.usage.cache_read_input_tokens": 900, "gen_ai.usage.total_tokens": 1010}),
    ],
)
def test_cached_tokens_are_part_of_the_input_at_the_cache_price(tmp_path, sent, extra):
    (trace,) = read(tmp_path, chat("Hi", "Hello", tokens=(sent, 10), extra=extra))
    assert (trace.usage.input_tokens, trace.usage.cache_read_tokens) == (1000, 900)
    assert trace.usage.cost == pytest.approx((100 * 1 + 900 * 0.1 + 10 * 5) / 1e6)


def test_cost_is_unknown_if_any_calls_is(tmp_path):
    root = agent()
    unpriced = chat("c", "d", root, extra={"gen_ai.request.model": "our-own-model"})
    assert read(tmp_path, root, chat("a", "b", root), unpriced)[0].usage.cost is None


def test_a_call_with_no_token_counts_is_flagged_and_leaves_the_cost_unknown(tmp_path):
    root = agent()
    (trace,) = read(tmp_path, root, chat("a", "b", root), chat("c", "d", root, tokens=None))
    assert (trace.usage.input_tokens, trace.usage.cost) == (10, None)
    assert "Span 2 ('chat') recorded no tokens" in trace.warnings[0]


def test_a_key_in_call_parameters_is_masked_and_counts_stay(tmp_path):
    parameters = json.dumps({"api_key": "made-up-0000", "max_tokens": 512})
    (trace,) = read(tmp_path, chat("Hi", "Hello", extra={"llm.invocation_parameters": parameters}))
    assert json.loads(trace.spans[0].attributes["llm.invocation_parameters"]) == {
        "api_key": "[masked]",
        "max_tokens": 512,
    }
    assert trace.usage.input_tokens == 10


def test_a_providers_error_fails_the_run_only_if_it_is_not_retried(tmp_path):
    refused = {"tokens": None, "error": "429 rate limit"}
    retried, failed = read(tmp_path, chat("One", **refused), chat("One", "Done"), chat("Two", **refused))
    assert (retried.output, retried.error, len(retried.llm_calls), len(retried.messages)) == ("Done", None, 2, 2)
    assert (failed.input, failed.output, failed.error, failed.tool_calls) == ("Two", None, "429 rate limit", None)


def test_a_run_that_stops_at_a_tool_call_has_no_answer(tmp_path):
    reply = [said("assistant", "Let me look.", call("find", "c1"))]
    (trace,) = read(tmp_path, chat("Where?", extra={"gen_ai.output.messages": json.dumps(reply)}))
    assert (trace.output, [(call.name, call.result) for call in trace.tool_calls]) == (None, [("find", None)])


def test_an_answer_given_through_a_tool_is_the_answer_and_no_call(tmp_path):
    (trace,) = read(tmp_path, chat("Where?", call("final_answer", "c1", answer="Here")))
    assert (trace.output, trace.tool_calls) == ("Here", [])


def test_an_answer_that_is_json_is_not_taken_for_content_blocks(tmp_path):
    answer = '[{"type": "phone_call", "minutes": 3}]'
    (trace,) = read(tmp_path, chat("List them", events=[("gen_ai.choice", {"message": answer})]))
    assert (trace.output, trace.tool_calls) == (answer, [])


def test_interleaved_runs_that_reuse_call_ids_are_told_apart(tmp_path):
    find = call("find", "call_0")

    def second(question):
        return chat([said("user", question), said("assistant", find), result("call_0", question * 2)], question.upper())

    traces = read(tmp_path, chat("a", find), chat("b", find), second("a"), second("b"))
    assert [(t.input, t.tool_calls[0].result, t.output) for t in traces] == [("a", "aa", "A"), ("b", "bb", "B")]


def test_a_tool_and_a_second_record_that_are_traces_of_their_own_join_the_run(tmp_path):
    find, same = call("find", "c1"), {"gen_ai.response.id": "msg_1"}
    (trace,) = read(
        tmp_path,
        chat("a", find, extra=same, at=(10, 20)),
        request(chat(extra=same, at=(11, 19)), scope="sdk"),
        tool("find", error="It is down", at=(21, 22)),
        chat([said("user", "a"), said("assistant", find), result("c1", "oops")], "Sorry", at=(30, 40)),
    )
    assert (len(trace.trace_ids), len(trace.llm_calls), [call.error for call in trace.tool_calls]) == (
        4,
        2,
        ["It is down"],
    )


def test_parallel_calls_with_equal_tokens_are_not_taken_for_one(tmp_path):
    root = agent(at=(1, 99))
    (trace,) = read(tmp_path, root, chat("a", "x", root, at=(10, 20)), chat("b", "x", root, at=(11, 19)))
    assert (len(trace.llm_calls), trace.usage.input_tokens) == (2, 20)


def test_a_user_can_say_the_same_thing_twice(tmp_path):
    root, again = agent(), [said("user", "yes"), said("assistant", "Sure?"), said("user", "yes")]
    (trace,) = read(tmp_path, root, chat("yes", "Sure?", root), chat(again, "Done", root))
    assert [message.content for message in trace.messages] == ["yes", "Sure?", "yes", "Done"]


def test_a_tool_named_like_a_handoff_is_still_a_tool(tmp_path):
    root = agent({"gen_ai.agent.name": "bank"})
    (trace,) = read(tmp_path, root, tool("transfer_to_savings", root))
    assert [call.name for call in trace.tool_calls] == ["transfer_to_savings"]


def test_the_responses_api_with_its_history_kept_by_the_provider(tmp_path):
    call_id = "call_" + "x" * 20

    def response(given, output):
        values = {"input.value": json.dumps({"input": given}), "output.value": json.dumps({"output": output})}
        return span("Response", {"openinference.span.kind": "LLM", **values})

    thought = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Look it up."}]}
    asked = {"type": "function_call", "id": "fc_1", "call_id": call_id, "name": "find", "arguments": '{"id": 7}'}
    searched = {"type": "web_search_call", "id": "ws_1", "status": "completed", "action": {"query": "7"}}
    answer = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Shipped."}]}
    (trace,) = read(
        tmp_path,
        response("Where is 7?", [thought, asked]),
        response([{"type": "function_call_output", "call_id": call_id, "output": "shipped"}], [searched, answer]),
    )
    assert (trace.input, trace.output, trace.messages[1].reasoning) == ("Where is 7?", "Shipped.", "Look it up.")
    assert [(call.name, call.arguments, call.result) for call in trace.tool_calls] == [
        ("find", {"id": 7}, "shipped"),
        ("web_search", {"query": "7"}, "completed"),
    ]


def test_an_mcp_call_seen_by_client_and_server_is_one_call(tmp_path):
    root, method = agent(), {"mcp.method.name": "tools/call"}
    client = span("tools/call find", method | {"gen_ai.tool.call.arguments": '{"id": 7}'}, root)
    failure = json.dumps({"content": [{"type": "text", "text": "No such id"}], "isError": True})
    (trace,) = read(
        tmp_path, root, client, span("tools/call find", method | {"gen_ai.tool.call.result": failure}, client)
    )
    assert [(call.name, call.arguments, call.error) for call in trace.tool_calls] == [("find", {"id": 7}, "No such id")]


def test_documents_in_the_genai_conventions(tmp_path):
    found = json.dumps([{"id": "faq-3", "score": 0.8, "content": "Refunds take 5 days."}])
    (trace,) = read(
        tmp_path, span("retrieval", {"gen_ai.operation.name": "retrieval", "gen_ai.retrieval.documents": found})
    )
    assert [(d.content, d.source, d.score, d.span) for d in trace.documents] == [
        ("Refunds take 5 days.", "faq-3", 0.8, 0)
    ]


def test_messages_in_one_log_record_in_the_current_form(tmp_path):
    bare = chat()
    content = {"gen_ai.input.messages": [said("user", "Hi")], "gen_ai.output.messages": [said("assistant", "Hello")]}
    record = {"traceId": bare["traceId"], "spanId": bare["spanId"], "attributes": pairs(content)}
    record["eventName"] = "gen_ai.client.inference.operation.details"
    (trace,) = read(tmp_path, json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}), bare)
    assert (trace.input, trace.output) == ("Hi", "Hello")


def test_vercels_ai_sdk(tmp_path):
    root = span(
        "ai", {"ai.operationId": "ai.generateText", "ai.prompt": '{"prompt": "Where?"}', "ai.response.text": "Here"}
    )
    asked = json.dumps([{"toolCallId": "c1", "toolName": "find", "input": '{"id": 7}'}])
    generate = {
        "ai.operationId": "ai.generateText.doGenerate",
        "ai.response.toolCalls": asked,
        "ai.usage.promptTokens": 9,
    }
    found = {"ai.operationId": "ai.toolCall", "ai.toolCall.name": "find", "ai.toolCall.result": '"here"'}
    (trace,) = read(tmp_path, root, span("generate", generate, root), span("ai.toolCall", found, root))
    assert (trace.input, trace.output, trace.usage.input_tokens) == ("Where?", "Here", 9)
    assert [(call.name, call.arguments, call.result) for call in trace.tool_calls] == [("find", {"id": 7}, "here")]


def test_plumbing_is_folded_and_counted_and_its_attributes_stay(tmp_path):
    server = span("POST /ask", {"http.route": "/ask", "user_agent.original": "curl"})
    root = agent({"gen_ai.input.messages": json.dumps([said("user", "Hi")])}, server)
    (trace,) = read(
        tmp_path, server, root, span("SELECT", {"db.system": "sqlite"}, root), chat("Prompt: Hi", "Hello", root)
    )
    assert (trace.input, trace.folded, trace.warnings) == ("Hi", 1, [])
    assert trace.spans[2].attributes == {"db.system": "sqlite"}


def test_one_trials_requests_make_one_trace(shared):
    protobuf = (shared / "traces/pydanticai-builtin/request-direct.pb").read_bytes()
    place = {"code.file.path": "tools.py", "code.line.number": 12, "evalkit.warnings": ["A span came late."]}
    trace = trace_of([protobuf, request(tool("find", extra=place)).encode(), b'{"resourceSp'])
    assert (len(trace.llm_calls), trace.spans[0].file, trace.spans[0].line) == (1, "tools.py", 12)
    assert trace.warnings == ["Skipped part of an export request: it is cut off or is not JSON.", "A span came late."]
    assert trace_of([]) is None


def test_a_root_alone_shows_that_no_tool_was_called_only_if_tools_were_watched():
    assert trace_of([request(agent()).encode()]).tool_calls is None
    assert trace_of([request(agent({"evalkit.tools.watched": True})).encode()]).tool_calls == []


@pytest.mark.parametrize("in_one_message", [False, True])
def test_the_steps_of_plain_text_react_agents_make_one_run_each(tmp_path, in_one_message):
    action, seen = "Thought: look it up\nAction: find\nAction Input: 7", "Observation: depot"

    def second_prompt(asked):
        messages = [said("user", asked), said("assistant", action), said("user", seen)]
        return f"{asked}{action}\n{seen}" if in_one_message else messages

    one, other = "Where is 7?\n", "Has 7 left?\n"
    replies = [chat(second_prompt(other), "Final Answer: no"), chat(second_prompt(one), "Final Answer: depot")]
    traces = read(tmp_path, chat(one, action, at=(1, 2)), chat(other, action, at=(3, 4)), *replies)
    assert [(trace.input, trace.output, len(trace.llm_calls), trace.tool_calls) for trace in traces] == [
        ("Where is 7?", "Final Answer: depot", 2, None),
        ("Has 7 left?", "Final Answer: no", 2, None),
    ]


def test_a_stream_whose_span_ends_late_still_joins_its_run(tmp_path):
    request = call("find", "toolu_0123456789abcdef", id=7)
    history = [said("user", "Where is 7?"), said("assistant", request), result(request["id"], "depot")]
    (trace,) = read(tmp_path, chat("Where is 7?", request, at=(1, 30)), chat(history, "Depot", at=(10, 20)))
    assert (trace.output, trace.tool_calls[0].result) == ("Depot", "depot")


def test_each_turn_of_a_session_is_a_run_with_its_own_calls(tmp_path):
    said_so_far, spans = [], []
    for n in range(3):
        said_so_far.append(said("user", "Next"))
        spans.append(chat(list(said_so_far), call("step", "call_0")))
        said_so_far += [said("assistant", call("step", "call_0")), result("call_0", f"at {n}")]
        spans.append(chat(list(said_so_far), f"Done {n}"))
        said_so_far.append(said("assistant", f"Done {n}"))
    found = [(t.input, t.output, [c.result for c in t.tool_calls], len(t.history)) for t in read(tmp_path, *spans)]
    assert found == [("Next", f"Done {n}", [f"at {n}"], 4 * n) for n in range(3)]


@pytest.mark.parametrize("ids", [("a", "b", "c"), (None, None, None)])
def test_parallel_calls_to_one_tool_keep_their_own_results(tmp_path, ids):
    root, numbers = agent(at=(1, 99)), (7, 8, 7)
    asked = said("assistant", *(call("find", call_id, id=n) for call_id, n in zip(ids, numbers, strict=True)))
    asking = chat("Where?", None, root, extra={"gen_ai.output.messages": json.dumps([asked])}, at=(2, 3))
    details = [{"gen_ai.tool.call.arguments": {"id": n}, "gen_ai.tool.call.result": f"at {n}"} for n in (8, 7, 7)]
    (trace,) = read(tmp_path, root, asking, *(tool("find", root, extra, at=(4, 9)) for extra in details))
    assert [(c.arguments["id"], c.result) for c in trace.tool_calls] == [(n, f"at {n}") for n in numbers]


OLD_PROMPT, OLD_REPLY = json.dumps([{"role": "user", "content": "Hi"}]), {"role": "assistant", "content": "Hello"}
LISTED = [{"event.name": "gen_ai.user.message", "content": "Hi"}, {"event.name": "gen_ai.choice", "message": OLD_REPLY}]


@pytest.mark.parametrize(
    "options",
    [
        {"extra": {"gen_ai.prompt": "Hi", "gen_ai.completion": "Hello"}},
        {"extra": {"events": json.dumps(LISTED)}},
        {"prompt": "Hi", "reply": "Hello", "extra": {"gen_ai.operation.name": "chat.completions"}},
        {
            "events": [
                ("gen_ai.content.prompt", {"gen_ai.prompt": OLD_PROMPT}),
                ("gen_ai.content.completion", {"gen_ai.completion": json.dumps([OLD_REPLY])}),
            ]
        },
    ],
)
def test_earlier_and_looser_forms_of_the_genai_conventions(tmp_path, options):
    (trace,) = read(tmp_path, chat(**options))
    assert (trace.input, trace.output, trace.tool_calls, trace.usage.input_tokens) == ("Hi", "Hello", [], 10)


def test_an_agent_with_no_name_is_not_called_by_its_random_id(tmp_path):
    root = span("Agent.run", {"openinference.span.kind": "AGENT", "graph.node.id": "3f9a0c1d22b7e845"})
    (trace,) = read(tmp_path, root, tool("find", root))
    assert trace.tool_calls[0].agent == "Agent"


def test_older_adk_keeps_its_messages_in_attributes_of_its_own(tmp_path):
    def call_llm(contents, reply):
        recorded = {
            "llm_request": json.dumps({"config": {"system_instruction": "Be brief."}, "contents": contents}),
            "llm_response": json.dumps({"content": reply, "usage_metadata": counts}),
            "event_id": "e",
        }
        named = {"gen_ai.system": "gcp.vertex.agent", "gen_ai.request.model": "gemini-2.0-flash"}
        return span("call_llm", named | {f"gcp.vertex.agent.{key}": v for key, v in recorded.items()}, running)

    counts = {"prompt_token_count": 10, "candidates_token_count": 2}
    root = span("invocation")
    running = span("agent_run [clerk]", parent=root)
    asked = {"role": "user", "parts": [{"text": "Where is 7?"}]}
    asking = {"role": "model", "parts": [{"function_call": {"name": "find", "args": {"id": 7}}}]}
    told = {"role": "user", "parts": [{"function_response": {"name": "find", "response": {"result": "depot"}}}]}
    first = call_llm([asked], asking)
    recorded = {"tool_call_args": '{"id": 7}', "tool_response": '{"result": "depot"}', "llm_request": "{}"}
    found = tool("find", first, {f"gcp.vertex.agent.{key}": v for key, v in recorded.items()})
    second = call_llm([asked, asking, told], {"role": "model", "parts": [{"text": "Depot"}]})
    (trace,) = read(tmp_path, root, running, first, found, second)
    assert (trace.input, trace.output, trace.usage.input_tokens, trace.warnings) == ("Where is 7?", "Depot", 20, [])
    assert [(c.name, c.arguments, c.result) for c in trace.tool_calls] == [("find", {"id": 7}, "depot")]
