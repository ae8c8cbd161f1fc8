import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

import evalkit as ek
from evalkit.core.reporting.gate_rules import RERUNS, alarms_of
from evalkit.core.scoring.baseline import Baseline, Entry, chance_of_drop
from evalkit.core.scoring.sheet import Line
from evalkit.core.scoring.suite import CaseResult
from evalkit.workflows.gating import write_baseline
from tests.conftest import ROOT

BREAK = 'return "" if query == "q1" else query'


def test_a_sound_agent_passes_in_one_assertion_without_reruns(echo):
    ws = echo(suite="regression")
    assert ek.gate(ws.path)
    assert len(ws.runs) == 1


def test_a_regression_fails_and_only_that_case_is_run_again(echo, tmp_path):
    ws = echo(BREAK, suite="regression")
    result = ek.gate(ws, junit=tmp_path / "out/j.xml", summary=tmp_path / "out/s.md")
    assert (result.exit_code, bool(result)) == (1, False) and "c1" in repr(result)
    assert {trial.case.test_id for trial in ws.runs["run-2"]} == {"c1"}
    assert [run.name for run in ws.runs] == [ws.runs[-1].name] == [result.scores.run.name]
    suite = ElementTree.parse(tmp_path / "out/j.xml").find("testsuite")
    assert [case.get("name") for case in suite if case.find("failure") is not None] == ["gate", "c1"]
    assert [suite.get(count) for count in ("tests", "failures", "errors", "skipped")] == ["5", "2", "0", "0"]
    assert "agent.py:2" in (tmp_path / "out/s.md").read_text("utf-8")


def test_a_fluke_is_noted_and_does_not_trip(echo, tmp_path):
    once = f"import pathlib; mark = pathlib.Path({str(tmp_path / 'seen')!r}); seen = mark.exists(); mark.touch()"
    result = ek.gate(echo(f"{once}; return query if seen else ''", cases=1), repeats=1)
    assert result.exit_code == 0 and "did not confirm" in str(result)


def test_capability_cases_answer_to_the_threshold(echo):
    ws = echo(BREAK)
    assert ek.gate(ws, repeats=1, min_pass_rate=0.75).exit_code == 0
    ws.plan.update(passing={"min_pass_rate": 0.8})
    assert "75.0% is below the 80.0%" in ek.gate(ws, repeats=1).reasons[0]


def test_one_case_that_breaks_is_worse_than_the_baseline_but_an_old_failure_is_not(echo):
    old = 'return "" if query == "q0" else query'
    assert write_baseline(echo(old).path).stat().st_size < 500
    assert ek.gate(echo(old)).exit_code == 0
    ws = echo('return "" if query < "q2" else query')
    assert ek.gate(ws).reasons == ["Worse than the baseline, 50% against 75%, in c1."]
    ws.cases.update("c1", query="q1 reworded")
    result = ek.gate(ws)
    assert result.exit_code == 0 and "not compared with the baseline: c1" in str(result)


def test_a_case_with_no_data_is_exit_2_and_no_baseline(echo):
    ws = echo(cases=10)
    ws.metrics.write(ws.metrics.text.replace("t.text == t.case.query", "1 / (t.text != 'q1')"))
    result = ek.gate(ws, repeats=1)
    assert result.exit_code == 2 and "c1" in result.reasons[0]
    assert ElementTree.fromstring(result.junit())[0].get("errors") == "2"
    with pytest.raises(ek.EvalkitError, match="cannot be a baseline"):
        write_baseline(result.scores)


def test_a_metric_that_the_baseline_had_cannot_drop_out_unnoticed(echo):
    ws = echo(cases=1)
    path = write_baseline(ws)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"metrics": ["same", "polite"]}))
    assert ek.gate(ws).exit_code == 2


def test_a_gate_that_cannot_start_replaces_the_files_of_an_earlier_pass(tmp_path):
    files = {"junit": tmp_path / "gate.xml", "summary": tmp_path / "gate.md"}
    ws = ek.Workspace(tmp_path / "broken", agent=["echo"], source=tmp_path)
    ws.cases.add(query="hi")
    ws.metrics.write("raise ValueError('<b>')")
    files["summary"].write_text("The gate passed")
    with pytest.raises(ek.EvalkitError, match="ValueError"):
        ek.gate(ws, **files)
    assert "ValueError: <b>" in ElementTree.parse(files["junit"]).find(".//error").get("message")
    assert not ws.runs
    assert "could not tell" in files["summary"].read_text()
    assert "<b>" not in files["summary"].read_text().replace("\\<", "")


def test_bad_set_up_stops_before_any_trial(echo, tmp_path):
    with pytest.raises(ek.EvalkitError, match="drafts nothing"):
        ek.gate(tmp_path / "typo")
    assert not (tmp_path / "typo").exists()
    ws = echo()
    with pytest.raises(ek.EvalkitError, match="0 to 1"):
        ek.gate(ws, min_pass_rate=90)
    for damaged in ("<<<<<<< HEAD", '{"cases": {"a": {"note": ' + "[" * 100_000):
        (ws.path / "baseline.json").write_text(damaged)
        with pytest.raises(ek.EvalkitError, match="evalkit baseline"):
            ek.gate(ws)
    assert len(ws.runs) == 0


def test_the_manuals_workflow_fails_on_a_regression_and_writes_the_job_summary(echo, tmp_path):
    workflow = yaml.safe_load(re.search(r"```yaml\n(.*?)```", (ROOT / "docs/gate.md").read_text("utf-8"), re.S)[1])
    (command,) = (step["run"] for step in workflow["jobs"]["gate"]["steps"] if "evalkit gate" in step.get("run", ""))
    echo(BREAK, cases=2)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | {"PATH": path, "GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
    done = subprocess.run(command.replace("evals/gated", "evals"), shell=True, cwd=tmp_path, env=variables)
    assert done.returncode == 1 and (tmp_path / "gate.xml").exists()
    assert "The gate failed" in (tmp_path / "summary").read_text("utf-8")


def test_the_chance_of_a_drop_matches_hand_worked_numbers():
    broke = Entry(3, 3, ""), CaseResult("a", 0, 3, 3)
    steady = Entry(3, 3, ""), CaseResult("b", 3, 3, 3)
    assert chance_of_drop([broke, steady]) == 1 / 20
    assert chance_of_drop([broke, broke]) == 1 / 400
    assert chance_of_drop([(Entry(3, 3, ""), CaseResult("a", 2, 3, 3))]) == 0.5


def trip_rate(store, before, after, *, repeats, suite, least, times):
    """How often the gate's own rules trip on 20 cases whose trials pass at random."""
    chance = random.Random(1)
    cases = [ek.Case(test_id=f"c{n}", query="q", suite=suite) for n in range(20)]
    run = store(
        [ek.Trial(case=c, index=i) for c in cases for i in range(repeats)], "@ek.metric\ndef ok(t): return True"
    )
    sheet = ek.score(run).sheet

    def drawn(rate):
        marks = [{"ok": ek.Score("pass" if chance.random() < rate else "fail")} for _ in run.rows]
        lines = [Line(*key, "", mark) for key, mark in zip(run.rows, marks, strict=True)]
        return ek.Scores(run, type(sheet)(sheet.columns, sheet.passing, sheet.cases, lines))

    def trips():
        alarms = alarms_of(drawn(after), Baseline.of(drawn(before)), least)
        passes = {case.test_id: sum(chance.random() < after for _ in range(RERUNS)) for case in cases}
        return any(alarm.stands({i: CaseResult(i, n, RERUNS, RERUNS) for i, n in passes.items()}) for alarm in alarms)

    return sum(trips() for _ in range(times)) / times


@pytest.mark.parametrize("repeats", [1, 3])
def test_an_unchanged_agent_that_is_98_percent_reliable_trips_all_three_rules_at_most_5_percent(store, repeats):
    rate = trip_rate(store, 0.98, 0.98, repeats=repeats, suite="regression", least=0.95, times=1000)
    assert rate <= 0.05


def test_a_noisy_agent_rarely_trips_its_baseline_and_a_real_drop_usually_does(store):
    options = {"repeats": 3, "suite": "capability", "least": None, "times": 1500}
    assert trip_rate(store, 0.6, 0.6, **options) <= 0.05
    assert trip_rate(store, 0.98, 0.75, **options) >= 0.9


def test_the_baseline_says_its_pass_rate_and_the_gate_says_each_warning_once(echo, capsys):
    ws = echo(BREAK, suite="regression")
    (ws.path / "adapter.py").write_text("from agent import answer")
    write_baseline(ws)
    assert "The gate will hold this pass rate: 75%" in capsys.readouterr().err
    assert not ek.gate(ws)
    assert capsys.readouterr().err.count("in place of the workspace's agent") == 1
