import gc
import gzip
import json
import tracemalloc

import pytest

import evalkit as ek
from evalkit.records.trace import Message, Span, ToolCall
from tests.traces.otlp import agent, chat, request, span, write


@pytest.fixture
def ws(tmp_path):
    return ek.Workspace(tmp_path / "evals")


def test_each_trace_becomes_a_trial_and_equal_inputs_are_repeats(ws, tmp_path):
    run = ek.import_traces(
        ws, write(tmp_path, chat("Hi", "one"), chat("Bye", "two"), chat("Hi", "three"), chat(), chat())
    )
    assert sorted((trial.case.query, trial.index, trial.text) for trial in run) == [
        ("", 0, ""),
        ("", 0, ""),
        ("Bye", 0, "two"),
        ("Hi", 0, "one"),
        ("Hi", 1, "three"),
    ]
    assert (run.name, run.info.imported, run.info.notes) == (
        "traces",
        True,
        ["2 of 5 traces recorded no final answer."],
    )


def test_traces_join_the_workspaces_cases_by_id_or_query(ws, tmp_path):
    ws.cases.add(
        {"test_id": "greet", "query": "Hi there", "expected": {"word": "Hello"}}, {"test_id": "part", "query": "Bye"}
    )
    path = write(
        tmp_path, chat("Hi  there\n", "Hello"), chat("So long", "Bye", extra={"test_id": "part"}), chat("New", "?")
    )
    run = ek.import_traces(ws, path)
    assert (run["greet", 0].case.expected, run["part", 0].text, len(run)) == ({"word": "Hello"}, "Bye", 3)
    assert "1 of 3 traces matched no case" in run.info.notes[0]


def test_the_same_content_reopens_the_run_and_other_content_does_not(ws, tmp_path):
    path = write(tmp_path, chat("Hi", "one"))
    first = ek.import_traces(ws, path, name="prod")
    assert ek.import_traces(ws, path, name="prod").path == first.path
    path.write_bytes(path.read_bytes().replace(b"one", b"two"))
    assert [trial.text for trial in ek.import_traces(ws, path, name="prod")] == ["two"]
    assert len(ws.runs) == 2


def test_what_was_skipped_is_saved_with_the_run(ws, tmp_path):
    ek.import_traces(ws, write(tmp_path, chat("Hi", "Hello"), '{"resourceSpans": [{"sco'))
    assert ws.runs[-1].info.notes == ["Skipped traces.jsonl, line 2: it is cut off or is not JSON."]


@pytest.mark.parametrize("line", ["not a trace", span("GET /health")])
def test_a_failed_import_leaves_no_run(ws, tmp_path, line):
    with pytest.raises(ek.EvalkitError, match="no traces"):
        ek.import_traces(ws, write(tmp_path, line))
    assert len(ws.runs) == 0


def test_a_crash_is_the_agents_failure_and_a_providers_error_is_not(ws, tmp_path):
    crashed, refused = agent({"test_id": "a"}, error="KeyError: 'id'"), agent({"test_id": "b"}, error="Overloaded")
    path = write(tmp_path, crashed, chat("Hi", "Hello", crashed), refused, chat("Hi", parent=refused, error="529"))
    assert [(t.ended_by, t.error) for t in ek.import_traces(ws, path)] == [
        ("crash", "KeyError: 'id'"),
        ("error", "Overloaded"),
    ]


def test_no_secret_reaches_the_workspace(tmp_path):
    (tmp_path / ".env").write_text("SHOP_TOKEN=made-up-shop-4711")
    ws = ek.Workspace(tmp_path / "evals", env_file=tmp_path / ".env")
    extra = {"llm.invocation_parameters": json.dumps({"api_key": "made-up-0000"})}
    run = ek.import_traces(ws, write(tmp_path, chat("Use made-up-shop-4711", "Done", extra=extra)))
    assert next(iter(run)).case.query == "Use [masked]"
    assert not any(b"made-up" in file.read_bytes() for file in ws.path.rglob("*") if file.is_file())


def with_peak_memory(ws, path):
    ek.read_traces(write(ws.path, chat("Load the prices", "ok")))
    tracemalloc.start()
    run = ek.import_traces(ws, path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return run, peak


def test_memory_does_not_grow_with_the_file_even_if_roots_come_last(ws, tmp_path):
    roots = [agent() for _ in range(300)]
    path = write(
        tmp_path, *(chat(f"{n} " + "word " * 20_000, "ok", root) for n, root in enumerate(roots)), request(*roots)
    )
    run, peak = with_peak_memory(ws, path)
    assert len(run) == 300
    assert peak < path.stat().st_size / 5


def test_tau_bench_repeats_group_and_their_rewards_give_its_pass_hat_k(ws, shared):
    run = ek.import_traces(ws, shared / "data/tau-bench-airline")
    assert (len(run), run["2", 3].trace.metadata["trial"], run["2", 3].conversation[0].role) == (100, 3, "user")
    ws.metrics.write(
        "import evalkit as ek\n@ek.metric\ndef reward(trial):\n    return trial.trace.metadata['reward']\n"
    )
    scores = ek.score(run)
    assert [scores.pass_hat(k).value for k in (1, 2, 3, 4)] == pytest.approx([0.49, 0.3867, 0.34, 0.32], abs=1e-4)


@pytest.fixture
def saved(store, ws, tmp_path):
    ws.cases.add(test_id="refund", query="Refund A100 – naïve 退款", expected={"refunds": ["A100"]})
    trace = ek.read_traces(write(tmp_path, chat("Refund", "Done")))[0]
    outcomes = enumerate([["A100"], []])
    trials = [
        ek.Trial(case=ws.cases[0], index=n, text="Done", outcome={"refunds": r}, trace=trace) for n, r in outcomes
    ]
    run = store(trials, "@ek.metric\ndef refunded(trial):\n    return trial.outcome == trial.case.expected\n", ws)
    ek.score(run).label("refund", 1, "refunded", "fail", rater="a", note="Nothing was refunded")
    return run.save(tmp_path / "refunds.evalkit")


def test_a_saved_run_is_restored_with_its_cases_outcomes_scores_and_labels(saved, ws, tmp_path):
    theirs, run = ek.Workspace(tmp_path / "teammate"), ws.runs[-1]
    restored = ek.import_traces(theirs, saved)
    assert (restored.name, list(restored), list(theirs.cases)) == (run.name, list(run), list(ws.cases))
    assert (restored.scores.table, restored.scores.pass_rate.value) == (run.scores.table, 0.5)
    assert restored.scores.labels("refunded")["refund", 1].note == "Nothing was refunded"
    assert ek.import_traces(theirs, saved).path == restored.path


def test_restoring_overrides_no_case_and_no_label(saved, ws):
    ws.cases.update("refund", query="Edited")
    ws.runs[-1].scores.label("refund", 1, "refunded", "pass", rater="a")
    restored = ek.import_traces(ws, saved)
    assert (ws.cases[0].query, restored.scores.labels("refunded")["refund", 1].status) == ("Edited", "pass")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data[:-40], "damaged"),
        (lambda data: gzip.compress(gzip.decompress(data).replace(b'run":1', b'run":2', 1)), "Upgrade"),
    ],
)
def test_a_saved_run_that_cannot_be_restored_changes_nothing(saved, tmp_path, change, message):
    theirs = ek.Workspace(tmp_path / "teammate")
    saved.write_bytes(change(saved.read_bytes()))
    with pytest.raises(ek.EvalkitError, match=message):
        ek.import_traces(theirs, saved)
    assert (len(theirs.runs), theirs.cases.exists()) == (0, False)


@pytest.mark.parametrize("source", ["data/tau-bench-airline", "traces/adk-builtin-nocontent", "traces/strands-builtin"])
def test_cases_drafted_from_an_import_do_not_make_a_second_run(ws, shared, source):
    for _ in range(2):
        ek.import_traces(ws, shared / source)
        ek.draft_plan(ws, "Is it right?")
        assert len(ek.draft_cases(ws)) > 1
    assert len(ws.runs) == 1


def test_a_case_that_a_trace_would_now_join_makes_a_new_run_and_any_other_does_not(ws, tmp_path):
    path = write(tmp_path, chat("Hi", "Hello"), chat("Use password=hunter22", "No"))
    first = ek.import_traces(ws, path)
    ws.cases.add(test_id="other", query="Bye")
    assert ek.import_traces(ws, path).path == first.path
    ws.cases.add(test_id="greet", query="Hi")
    assert ek.import_traces(ws, path)["greet", 0].text == "Hello"


@pytest.mark.parametrize("as_array", [False, True])
def test_one_large_document_is_not_loaded_whole(ws, tmp_path, as_array):
    spans = [chat(f"{n} " + "word " * 20_000, "ok") for n in range(200)]
    spans[2]["attributes"] = 7
    path = write(tmp_path, "[\n" + ",\n".join(map(request, spans)) + "]" if as_array else request(*spans))
    run, peak = with_peak_memory(ws, path)
    assert len(run) == 199
    assert f"line {4 if as_array else 1}: one of its spans is malformed" in run.info.notes[0]
    assert peak < path.stat().st_size / 5


def test_long_texts_are_stored_once_and_come_back_in_every_place(store):
    found, other, answer = "found " * 300, "other " * 300, "answer " * 300  # the first two are of one length
    said = [Message(role="tool", content=text) for text in (found, other, "text#1800", answer)]
    calls = [ToolCall(name="find", result=result) for result in (found, other, {"a": found[:9]}, "text#1800")]
    trace = ek.Trace(output=answer, messages=said, tool_calls=calls, spans=[Span(ordinal=0, name="f", output=found)])
    trial = ek.Trial(case=ek.Case(test_id="a", query="Hi"), output=answer, text=answer, trace=trace)
    run = store([trial])
    stored = (run.path / "trials.jsonl").read_text("utf-8")
    assert (stored.count(found), stored.count(answer)) == (1, 1)
    assert (run["a", 0], run.rows["a", 0].text[:6]) == (trial, "answer")


def test_a_secret_in_a_long_text_is_masked_in_every_place_and_in_the_index(ws, tmp_path):
    words = " and so on" * 200
    run = ek.import_traces(ws, write(tmp_path, chat("Hi", "Use password=made4up" + words)))
    (trial,) = run
    assert {trial.output, trial.text, trial.trace.output, trial.trace.messages[-1].content} == {
        "Use password=[masked]" + words
    }
    assert "held secrets" in run.info.notes[0]
    assert not any(b"made4up" in file.read_bytes() for file in run.path.iterdir())


def test_an_import_leaves_the_garbage_collector_on_even_if_it_fails(ws, tmp_path):
    with pytest.raises(ek.EvalkitError):
        ek.import_traces(ws, write(tmp_path, "not a trace"))
    assert gc.isenabled()
