"""Real recordings against the values that their scripted models are known to have produced."""

import json
from pathlib import Path

import pytest

import evalkit as ek

CORPUS = Path(__file__).parents[3] / "shared/traces"
RECORDINGS = sorted(file.parent.name for file in CORPUS.glob("*/expected.json"))


def assert_matches(trace, run, missing):
    assert trace.trace_ids == run["trace_ids"]
    for field in ("input", "output"):
        assert getattr(trace, field) == (None if field in missing else run[field].strip())
    assert len(trace.llm_calls) == run["llm_calls"]
    assert (trace.usage.input_tokens, trace.usage.output_tokens) == (run["input_tokens"], run["output_tokens"])
    if "tool_calls" in missing:
        assert trace.tool_calls is None
        return
    assert [call.name for call in trace.tool_calls] == [call["name"] for call in run["tool_calls"]]
    for call, expected in zip(trace.tool_calls, run["tool_calls"], strict=True):
        assert call.arguments == (None if "arguments" in missing else expected["arguments"])
        if "result_contains" in missing:
            assert call.result is None
        elif expected["result_contains"]:
            assert expected["result_contains"] in str(call.result)
        assert (call.error is not None) == (expected["error"] and "error" not in missing)
        if "error_contains" in expected and "error_contains" not in missing:
            assert expected["error_contains"] in (call.result if "error" in missing else call.error)


def check(path, folder, missing_key="not_in_trace"):
    runs = json.loads((folder / "expected.json").read_text("utf-8"))["runs"]
    traces = ek.read_traces(path)
    assert len(traces) == len(runs)
    for trace, run in zip(traces, runs, strict=True):
        assert_matches(trace, run, run.get(missing_key, run["not_in_trace"]))
    return traces


@pytest.mark.parametrize("name", RECORDINGS)
def test_every_run_matches_what_was_scripted(name):
    traces = check(CORPUS / name / "traces.jsonl", CORPUS / name)
    assert traces.notes == []
    assert name == "openai-otelv2" or not any(trace.warnings for trace in traces)


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_whole_folder_gives_each_run_once_with_its_logs(name):
    check(CORPUS / name, CORPUS / name, "not_in_trace_or_logs")


@pytest.mark.parametrize("name", RECORDINGS)
def test_the_order_of_lines_does_not_matter(name, tmp_path):
    lines = (CORPUS / name / "traces.jsonl").read_bytes().splitlines(keepends=True)
    (tmp_path / "reversed.jsonl").write_bytes(b"".join(reversed(lines)))
    assert ek.read_traces(tmp_path / "reversed.jsonl") == ek.read_traces(CORPUS / name / "traces.jsonl")


def test_the_console_exporters_output_reads_the_same(shared):
    check(CORPUS / "pydanticai-builtin/console.txt", CORPUS / "pydanticai-builtin")


def test_protobuf_reads_the_same(shared, tmp_path):
    for file in (CORPUS / "pydanticai-builtin").glob("*.pb"):
        (tmp_path / file.name).write_bytes(file.read_bytes())
    assert ek.read_traces(tmp_path) == ek.read_traces(CORPUS / "pydanticai-builtin/traces.jsonl")
