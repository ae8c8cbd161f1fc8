"""Values that JSON, UTF-8 or a parser cannot hold, wherever a user or an agent can put one."""

import json

import pandas as pd
import pytest

import evalkit as ek
from tests.robustness.whole import METRICS, results_of, shown

ODD = """
def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


ODD = {
    "surrogate": "cut \\ud83d",
    "surrogate key": {"\\udc80": 1},
    "control": "a\\0b\\x1b[31m",
    "nan": [float("nan"), float("-inf")],
    "wide": 2**70,
    "past a float": 10**400,
    "huge": 10**5000,
    "deep": nested(150),
    "deeper": nested(900),
    "deepest": nested(5000),
}
"""
AGENT = f"""{ODD}
from contextlib import contextmanager


def tool(function):
    return function


@tool
def fetch(name: str, value=None):
    "Give a value."
    return ODD[name]


def answer(query):
    return {{"name": query, "value": fetch(query, ODD[query])}}


@contextmanager
def store(case):
    yield lambda: {{"name": case.query, "value": ODD[case.query]}}
"""
exec(ODD, names := {})
VALUES = names["ODD"]


@pytest.mark.parametrize("name", VALUES)
def test_an_odd_answer_outcome_or_tool_result_costs_no_trial(name, tmp_path):
    (tmp_path / "agent.py").write_text(AGENT, "utf-8")
    ws = ek.Workspace(tmp_path / "evals", f"{tmp_path}/agent.py:answer", environment=f"{tmp_path}/agent.py:store")
    ws.cases.add(test_id="odd", query=name, expected={"name": name})
    run = ek.run_trials(ws)
    trial = run["odd", 0]
    assert (trial.ended_by, trial.error, trial.output["name"]) == ("answer", None, name)
    assert [call.name for call in trial.trace.tool_calls] == ["fetch"]
    ek.draft_metrics(run)
    ws.metrics.write(METRICS)
    results_of(run, tmp_path / "exports").encode()
    assert run.scores.table["odd", 0]["right_outcome"].status == "pass"
    assert [score for score in run.scores.table["odd", 0].values() if score.status == "error"] == []


def by_keyword(ws, value):
    ws.cases.add(query="q", expected={"value": value})


def by_record(ws, value):
    ws.cases.save([ek.Case(query="q", expected={"value": value})])


def by_frame(ws, value):
    ws.cases.load(pd.DataFrame({"query": ["q"], "expected": [{"value": value}]}))


def by_file(ws, value):
    try:
        text = json.dumps(value)
    except (RecursionError, ValueError):
        text = "1" + "0" * 5000 if isinstance(value, int) else "[" * 5000 + "]" * 5000
    (file := ws.path / "mine.jsonl").write_text(f'{{"query": "q", "expected": {{"value": {text}}}}}', "utf-8")
    ws.cases.load(file)


@pytest.mark.parametrize("name", VALUES)
@pytest.mark.parametrize("add", [by_keyword, by_record, by_frame, by_file])
def test_an_odd_case_is_refused_or_works_to_the_end(add, name, store, tmp_path):
    ws = ek.Workspace(tmp_path / "evals")
    try:
        add(ws, VALUES[name])
    except ek.EvalkitError:
        assert not ws.cases.exists()
        return
    run = store([ek.Trial(case=ws.cases[0], text="a", outcome={"value": 1})], METRICS, ws)
    (shown(ws.cases) + results_of(run, tmp_path / "exports")).encode()
    assert run.scores.table[ws.cases[0].test_id, 0]["right_outcome"].status == "fail"


@pytest.mark.parametrize("name", VALUES)
def test_an_odd_value_in_a_transcript_costs_at_most_its_line(name, tmp_path):
    try:
        text = json.dumps(VALUES[name])
    except (RecursionError, ValueError):
        text = "1" + "0" * 5000 if name == "huge" else "[" * 5000 + "]" * 5000
    call = {"id": "1", "type": "function", "function": {"name": "fetch", "arguments": f'{{"value": {text}}}'}}
    messages = [
        {"role": "user", "content": "q"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": text},
        {"role": "assistant", "content": text},
    ]
    lines = [
        json.dumps({"messages": messages}),
        f'{{"trial": {text}, "reference": {text}, "messages": {json.dumps(messages)}}}',
    ]
    (file := tmp_path / "chats.jsonl").write_text("\n".join(lines), "utf-8")
    ws = ek.Workspace(tmp_path / "evals")
    run = ek.import_traces(ws, file)
    assert len(run) == 2 or (len(run) == 1 and "line 2" in run.info.notes[0])
    ws.metrics.write(METRICS)
    results_of(run, tmp_path / "exports").encode()


def test_half_a_character_is_replaced_in_a_reason_and_refused_in_what_is_typed(store):
    metrics = "cut = ek.metric(lambda trial: ek.Score('fail', reason='cut \\ud83d'))"
    run = store([ek.Trial(case=ek.Case(test_id="a", query="q"))], metrics)
    assert ek.score(run).table["a", 0]["cut"].reason == "cut ?"
    with pytest.raises(ek.EvalkitError, match="not valid Unicode"):
        run.scores.label("a", 0, "cut", "fail", rater="me", note="cut \ud83d")
    with pytest.raises(ek.EvalkitError, match="not valid Unicode"):
        ek.draft_plan(run.workspace, "cut \ud83d")
