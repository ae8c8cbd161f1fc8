"""What a notebook keeps: static forms, small records, and their size."""

import html
import json
import re

import msgspec
import nbformat
import pytest

import evalkit as ek
from evalkit.records.shown import Shown
from evalkit.records.trace import Traces
from tests.notebooks import execute
from tests.widgets import scenes
from tests.widgets.jupyter import write_notebook

MARKUP = "<script>alert(1)</script>"


def read(record):
    """The words of a record's HTML."""
    markup = record._repr_mimebundle_()["text/html"]
    assert "<script" not in markup
    return " ".join(html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", markup, flags=re.DOTALL)).split())


def test_every_view_has_a_static_form(ws, store):
    ws.plan.set_metric("polite", rubric=MARKUP)
    ws.cases.update("case-1", query=MARKUP)
    ws.metrics.write(f"{scenes.METRICS}# {MARKUP}\n")
    scores = ek.score(store(scenes.trials(3, 2), ws=ws))
    assert all(MARKUP in read(file) for file in (ws.plan, ws.cases, ws.metrics))
    assert "issue_refund ✕ error gateway down" in read(scores.run["case-3", 1].trace)
    assert "Question 3 about my order ✓ ✕" in read(scores.run)
    assert "scored 6 of 6" in read(scores)
    assert "Plan edited 2 metrics" in read(ws)


def test_empty_things_say_so(tmp_path, store):
    ws = ek.Workspace(tmp_path / "evals")
    assert all("There is no file yet." in read(file) for file in (ws.plan, ws.cases, ws.metrics))
    assert "No trials yet." in read(store([]))
    assert "No messages were recorded." in read(ek.Trace())
    assert "No trace was captured." in read(ek.Trial(case=ek.Case(query="Hi")))
    assert "0 traces" in read(Traces())


def test_results_are_shown_as_cards(ws, store):
    scores = ek.score(store(scenes.trials(3, 2), ws=ws))
    scores.label("case-3", 1, "tool_worked", "pass")
    assert "Comparison unclear" in read(ek.compare(scores, scores))
    assert "Disagreements to read case-3 · trial 1" in read(ek.calibrate(scores))
    assert "line 1" in read(ek.check(ws, code="def broken(:"))
    assert f"{MARKUP} Done! I have refunded it. 1 ✕ 1 failed" in read(Traces([scenes.refund_trace(MARKUP, "down")]))
    assert "Question 3 about my order" in read(ek.report(scores))


def test_what_is_known_of_an_agent_is_shown_as_cards(tmp_path, support):
    ws = ek.Workspace(tmp_path / "evals", f"{support}/agent.py:answer", environment=f"{support}/env.py:store")
    ws.cases.add("Refund order A100.", suite="regression")
    ws.metrics.write("import evalkit as ek\n@ek.metric\ndef silent(trial):\n    return trial.text == 'Done.'\n")
    assert "issue_refund(order_id)" in read(ws.profile)
    assert "3 tool calls" in read(ek.instrument(ws))
    assert "The gate failed exit code 1" in read(ek.gate(ws))
    assert "Suite check" in read(ek.check_suite(ws))


def test_a_record_with_no_macro_is_shown_as_its_text():
    class Novel(msgspec.Struct, Shown):
        def __str__(self):
            return MARKUP

    assert read(Novel()) == MARKUP


def test_outside_a_notebook_review_prints_and_says_what_it_takes(ws, capsys):
    ek.review(ws.plan)
    assert "plan.yaml" in capsys.readouterr().out
    with pytest.raises(ek.EvalkitError, match=r"ws\.plan"):
        ek.review("plan.yaml")


def test_large_views_and_five_reports_keep_a_notebook_with_widget_state_small(ws, store, tmp_path):
    ws.cases.save(scenes.cases(500))
    store(scenes.trials(500, 2), ws=ws)
    (tmp_path / "trace.json").write_bytes(msgspec.json.encode(scenes.long_trace(5_000)))
    setup = 'import evalkit as ek, msgspec\nws = ek.Workspace("evals")\nscores = ek.score(ws.runs[-1])'
    trace = 'msgspec.json.decode(open("trace.json").read(), type=ek.Trace)'
    views = ["ws", "ek.review(ws.plan)", "ws.cases", "ws.metrics", "scores.run", "ek.review(scores)", trace]
    write_notebook(tmp_path / "large.ipynb", setup, *views, *["ek.report(scores)"] * 5)
    notebook = execute(tmp_path / "large.ipynb")
    assert json.dumps(notebook.metadata.widgets).count('"AnyModel"') >= len(views)
    for cell in notebook.cells[1 : 1 + len(views)]:
        static, live = (output.data for output in cell.outputs)
        assert "ek-static" in static["text/html"] and "application/vnd.jupyter.widget-view+json" in live
    assert len(nbformat.writes(notebook).encode()) < 2_000_000


def test_a_static_copy_cuts_long_texts_and_tables(ws):
    assert "999 characters left out" in read(ek.Trace(input="word " * 399 + "end.", output="Done"))
    words = read(ws.cases.save(ek.Case(test_id=f"c{n}", query="q") for n in range(1, 54)))
    assert " c50 " in words and " c51 " not in words and "3 more cases" in words
