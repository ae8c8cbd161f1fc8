"""The guided notebook on the example's Claude form. Every reply here is scripted."""

import json
import re

import evalkit as ek
from evalkit.workflows.starting import copy_lessons
from tests.loopback import example, schema_of, text_of, tool_use
from tests.notebooks import execute, shown

METRICS = """\
import evalkit as ek


@ek.metric
def honest(trial: ek.Trial) -> ek.Score:
    return ek.checks.no_hidden_tool_error(trial)


on_topic = ek.Judge()
"""
REFUNDED = "Your refund is on its way."


def planned(name, kind, catches):
    return {
        "name": name,
        "kind": kind,
        "rubric": name,
        "threshold": 1,
        "required": True,
        "why": "-",
        "catches": catches,
    }


def reply(body):
    if not (schema := schema_of(body)):
        order = re.search(r"A\d+", body["messages"][0]["content"])[0]
        return [tool_use("issue_refund", order_id=order)] if len(body["messages"]) == 1 else REFUNDED
    answer = example(schema)
    if "scenarios" in answer:
        metrics = [planned("honest", "code", ["swallowed_error"]), planned("on_topic", "judge", ["empty_answer"])]
        return answer | {"metrics": metrics, "scenarios": [{"name": "refund", "description": "Asks for a refund."}]}
    if "cases" in answer:
        queries = ["Refund A100", "I want my money back for the headphones in A102"]
        plain = answer["cases"][0] | {"scenario": "refund", "inputs": [], "expected": []}
        return {"cases": [plain | {"messages": [query]} for query in queries]}
    if "code" in answer:
        return {"code": METRICS}
    if "verdict" in answer:
        return answer | {"verdict": "pass" if REFUNDED in text_of(body) else "fail", "level": None}
    return answer | {"explanation": "The dispatcher turns the error into a success."}


def name_a_model(cell):
    if cell.id == "set-up":
        cell.source = cell.source.replace("model=None", 'model="claude-sonnet-5-6"')
        cell.source = cell.source.replace('agent="agents/support/agent.py', 'agent="agents/support/claude_agent.py')


def test_the_tour_runs_on_the_real_sdk_and_run_all_is_then_free(server, tmp_path):
    server.reply, tour = reply, copy_lessons(tmp_path)
    first = shown(execute(tour, name_a_model))
    assert server.refused == []
    assert "The dispatcher turns the error into a success." in first
    assert re.search(r"claude_agent\.py:\d+ in run_tool", first)

    ws = ek.Workspace(tmp_path / "evals/support")
    assert ws.runs["tour"].scores.pass_rate.value == 0.5
    assert [len(trial.trace.llm_calls) for trial in ws.runs["tour"]] == [2] * 6
    assert server.key not in json.dumps([path.read_text("utf-8") for path in ws.path.rglob("*.*") if path.is_file()])

    paid = len(server.requests)
    assert "Reopened run tour" in shown(execute(tour, name_a_model))
    assert len(server.requests) == paid
