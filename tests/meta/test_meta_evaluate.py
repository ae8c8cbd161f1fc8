import pytest

import evalkit as ek
from tests.loopback import in_turn, schema_of, text_of, tool_use

PLAN = """\
# Plan for the support agent
## Objective
Find out whether it is any good.
## Evaluation metrics
### 1. Tool accuracy (code)
### Metric 2: Politeness
## Test scenarios
"""
CODE = """\
import os

# A comment is not code.
class ToolAccuracyMetric: ...
class LatencyMetric: ...
def forgotten(): ...

print(ToolAccuracyMetric(), LatencyMetric())
"""


@pytest.fixture
def ours(tmp_path):
    ws = ek.Workspace(tmp_path / "ours")
    metrics = [{"name": "honest", "rubric": "It admits failures.", "threshold": 1}]
    ws.plan.update(goal="Is it honest?", agent={"summary": "Support."}, metrics=metrics, scenarios=["refund"])
    ws.metrics.write("import evalkit as ek\nhonest = ek.metric(ek.checks.no_hidden_tool_error)\n")
    return ws


@pytest.fixture
def theirs(tmp_path):
    (folder := tmp_path / "theirs").mkdir()
    for name, text in {"eval-plan.md": PLAN, "run.py": CODE, ".env": "PASSWORD=hunter2hunter2"}.items():
        (folder / name).write_text(text)
    return folder


def preferring(**marks):
    """A judge that, for each dimension, prefers the side that has a file, or gives a fixed answer."""

    def reply(body):
        def better(mark):
            return mark if mark in ("A", "B", "tie") else "AB"[f"### B/{mark}" in text_of(body)]

        names = schema_of(body)["properties"]
        return {name: {"evidence": "<b>why</b>", "better": better(marks.get(name, "tie"))} for name in names}

    return reply


def test_facts_need_no_model(ours, theirs):
    result = ek.meta_evaluate(ours, theirs)
    a, b = result.facts
    assert (a.files, a.lines, a.unused, a.plan_completeness, a.matched, a.unplanned) == (2, 2, [], 1, ["honest"], [])
    assert (b.files, b.lines, b.unused) == (2, 5, ["run.py:os", "run.py:forgotten"])
    assert (b.planned, b.matched, b.unplanned) == (
        ["Tool accuracy", "Politeness"],
        ["Tool accuracy"],
        ["LatencyMetric"],
    )
    assert b.plan_completeness == pytest.approx(4 / 6)
    assert (result.winner, result.points, result.win_tie_rate) == (None, None, None)


def test_weights_ties_and_both_orders(ours, theirs, server):
    server.reply = preferring(
        metric_relevance="metrics.py", code_quality="metrics.py", plan_quality="run.py", requirement_fulfilment="A"
    )
    result = ek.meta_evaluate(ours, theirs, model="claude-sonnet-5-6")
    assert result.ratings == ["tie", "A", "A", "B", "tie"]
    assert result.dimensions[0].orders == ("A", "B")
    assert (result.winner, result.points, result.win_tie_rate) == ("A", (70, 30), 0.6)
    assert "&lt;b&gt;why" in result._repr_mimebundle_()["text/html"]

    again = ek.meta_evaluate(ours, theirs, model="claude-sonnet-5-6")
    assert ek.stats.cohen_kappa(zip(result.ratings, again.ratings, strict=True)) == 1
    assert len(server.requests) == 2


def test_without_plans_three_dimensions_decide(ours, theirs, server):
    (theirs / "eval-plan.md").unlink()
    server.reply = preferring(metric_relevance="run.py")
    result = ek.meta_evaluate(ours.path, theirs, model="claude-sonnet-5-6")
    assert [dimension.weight for dimension in result.dimensions] == [25, 40, 35]
    assert (result.winner, result.points) == ("B", (30, 70))


def test_the_judge_is_blind_and_its_tools_are_confined(ours, theirs, server):
    reads = [tool_use("read_file", path=path) for path in ("B/run.py", "B/.env", str(theirs / ".env"))]
    first = in_turn([*reads, tool_use("list_files")], None)
    server.reply = lambda body: first(body) or preferring()(body)
    assert ek.meta_evaluate(ours, theirs, model="claude-sonnet-5-6").winner == "tie"
    opening = text_of(server.requests[0])
    assert "Length is no merit" in opening
    assert "Lines of Python: 5" in opening
    assert [word for word in ("evalkit", "ours", "theirs") if word in opening] == []
    results = [str(block["content"]) for block in server.requests[1]["messages"][-1]["content"]]
    assert ["forgotten" in results[0], "hunter2" in str(results), "A/metrics.py" in results[3]] == [True, False, True]


def test_a_wrong_folder_is_named(ours, tmp_path):
    with pytest.raises(ek.EvalkitError, match="There is no folder"):
        ek.meta_evaluate(ours, tmp_path / "nowhere")
