import gzip
import json

import pytest

import evalkit as ek

ANTHROPIC = [
    {"role": "user", "content": "Where are 7 and 8?"},
    {
        "role": "assistant",
        "content": [
            {"type": "thinking", "thinking": "Two lookups.", "signature": "x"},
            {"type": "tool_use", "id": "a", "name": "find", "input": {"id": 7}},
            {"type": "tool_use", "id": "b", "name": "find", "input": {"id": 8}},
        ],
    },
    {
        "role": "user",
        "content": [
            {"type": "tool_result", "tool_use_id": "b", "content": "No such id", "is_error": True},
            {"type": "tool_result", "tool_use_id": "a", "content": [{"type": "text", "text": '{"at": "depot"}'}]},
        ],
    },
    {"role": "assistant", "content": [{"type": "text", "text": "7 is at the depot."}]},
]


def records(path):
    with gzip.open(path) as lines:
        return [json.loads(line) for line in lines]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ANTHROPIC, indent=2),
        json.dumps({"system": "Be brief.", "messages": ANTHROPIC}),
        json.dumps([{"messages": ANTHROPIC}]),
        "\n".join(map(json.dumps, ANTHROPIC)),
    ],
    ids=["a list", "a request", "a list of records", "a message on each line"],
)
def test_a_transcript_in_anthropics_form(tmp_path, text):
    (tmp_path / "chat.json").write_text(text)
    (trace,) = ek.read_traces(tmp_path / "chat.json")
    assert (trace.input, trace.output, len(trace.llm_calls)) == ("Where are 7 and 8?", "7 is at the depot.", 2)
    calls = [(call.arguments, call.result, call.error) for call in trace.tool_calls]
    assert calls == [({"id": 7}, {"at": "depot"}, None), ({"id": 8}, "No such id", "No such id")]
    assert [trace.spans[call.span].input for call in trace.tool_calls] == [{"id": 7}, {"id": 8}]
    assert (trace.usage.input_tokens, trace.seconds) == (None, None)


@pytest.mark.parametrize(
    "usage",
    [
        {"input_tokens": 600, "cache_read_input_tokens": 400, "output_tokens": 5},
        {"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 400}, "completion_tokens": 5},
        {"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 400}, "output_tokens": 5},
    ],
)
def test_cached_tokens_are_counted_as_their_provider_means_them(tmp_path, usage):
    chat = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello", "usage": usage}]
    (tmp_path / "chat.json").write_text(json.dumps(chat))
    (trace,) = ek.read_traces(tmp_path / "chat.json")
    assert (trace.usage.input_tokens, trace.usage.cache_read_tokens, trace.tool_calls) == (1000, 400, [])


def test_tau_bench_calls_pair_with_their_results_though_ids_are_reused(shared):
    path = shared / "data/tau-bench-airline/transcripts.jsonl.gz"
    for trace, record in zip(ek.read_traces(path), records(path), strict=True):
        results = [message for message in record["traj"] if message["role"] == "tool"]
        assert [call.name for call in trace.tool_calls] == [message["name"] for message in results]
        for call, message in zip(trace.tool_calls, results, strict=True):
            assert call.result == message["content"] or call.result == json.loads(message["content"])
        assert trace.metadata == {name: value for name, value in record.items() if name != "traj"}


def test_a_multi_agent_log_keeps_its_steps_and_their_speakers(shared):
    path = shared / "data/who-and-when/failures.jsonl.gz"
    for trace, record in zip(ek.read_traces(path), records(path), strict=True):
        assert (trace.input, len(trace.messages)) == (record["question"], len(record["history"]))
        assert record["mistake_agent"].lower() in {(span.agent or "").lower() for span in trace.spans}
        assert trace.output not in (None, "TERMINATE")


@pytest.mark.parametrize(("written", "arguments"), [("", {}), (' {"id": 7}\n', {"id": 7}), ('{"id": ', '{"id": ')])
def test_arguments_as_models_write_them(tmp_path, written, arguments):
    asking = {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "find", "arguments": written}}]}
    (tmp_path / "chat.json").write_text(json.dumps([ANTHROPIC[0], asking]))
    assert ek.read_traces(tmp_path / "chat.json")[0].tool_calls[0].arguments == arguments


HELLO = {"role": "assistant", "content": "Hello"}
RESPONSES = {
    "chat": {"choices": [{"message": HELLO}], "usage": {"prompt_tokens": 9, "completion_tokens": 2}},
    "anthropic": {**HELLO, "type": "message", "usage": {"input_tokens": 9, "output_tokens": 2}},
    "responses": {"output": [{**HELLO, "type": "message"}], "usage": {"input_tokens": 9, "output_tokens": 2}},
}


@pytest.mark.parametrize("api", RESPONSES)
@pytest.mark.parametrize("nested", [False, True])
def test_a_logged_request_with_its_response(tmp_path, api, nested):
    request = {"model": "claude-haiku-4-5", "input" if api == "responses" else "messages": ANTHROPIC[:1]}
    logged = {"request": request} if nested else request
    (tmp_path / "log.jsonl").write_text(json.dumps({**logged, "response": RESPONSES[api]}))
    (trace,) = ek.read_traces(tmp_path / "log.jsonl")
    assert (trace.input, trace.output, trace.usage.input_tokens) == ("Where are 7 and 8?", "Hello", 9)
    assert trace.usage.cost > 0


@pytest.mark.parametrize("role", [" user ", "User", "USER\n", "Customer"])
def test_a_role_is_read_whatever_its_case_and_padding(tmp_path, role):
    (tmp_path / "chat.json").write_text(json.dumps({"messages": [{"role": role, "content": "Hi"}], "response": "Yes?"}))
    (trace,) = ek.read_traces(tmp_path / "chat.json")
    assert (trace.input, trace.output, [said.role for said in trace.messages]) == ("Hi", "Yes?", ["user", "assistant"])
