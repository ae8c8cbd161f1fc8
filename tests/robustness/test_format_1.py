"""A workspace and a saved run as the first release wrote them. Every later one must open both whole.

Never write the fixture again to make these pass. It lacks only its .gitignore, which would hide runs/ from git.
"""

import shutil

import pytest

import evalkit as ek
from evalkit.core.scoring.baseline import Baseline
from tests.conftest import ROOT
from tests.robustness.whole import results_of, shown

VERDICTS = {("due", 0): "pass", ("due", 1): "pass", ("too-late", 0): "fail", ("too-late", 1): "fail"}


@pytest.fixture
def ws(tmp_path):
    return ek.Workspace(shutil.copytree(ROOT / "tests/fixtures/format-1", tmp_path / "project") / "workspace")


def test_its_settings_plan_cases_and_drafts_open(ws):
    assert (ws.agent.name, ws.environment.name, ws.source.name) == ("answer", "store", "shop")
    assert (ws.settings.max_cost, ws.settings.allow, ws.settings.stubs) == (2.5, ["refund"], {"notify": "stubbed"})
    assert [(m.name, m.kind, m.weight) for m in ws.plan.metrics] == [
        ("right_outcome", "code", 1),
        ("polite", "judge", 2),
    ]
    assert (ws.plan.scenarios[0].name, ws.plan.passing.min_pass_rate) == ("refund", 0.5)
    due, late, later = ws.cases
    assert (due.query, due.suite, due.metadata) == ("Remboursez s’il vous plaît A100", "regression", {"row": "007"})
    assert (len(late.turns), late.polarity, later.inputs, later.disabled) == (2, "should_not", {"order": "A102"}, True)
    files = ws.plan, ws.cases, ws.metrics
    assert [file.review_state for file in files] == ["approved", "edited", "edited"]
    assert all(file.origin.drafted.text and file.diff() for file in files)
    assert "Is the reply polite?" in shown(*files)


@pytest.mark.parametrize("restored", [False, True], ids=["in place", "from the saved run"])
def test_its_trials_traces_scores_and_labels_open(restored, ws, tmp_path):
    run = ek.import_traces(ek.Workspace(tmp_path / "new"), ws.path / "../first.evalkit") if restored else ws.runs[-1]
    trial = run["due", 0]
    assert (run.name, trial.text, trial.outcome) == (
        "first",
        "Refunded A100. Merci à vous (stubbed).",
        {"refunds": ["A100"]},
    )
    calls = [(call.name, call.arguments, call.result) for call in trial.trace.tool_calls]
    assert calls == [("refund", {"order": "A100"}, {"refunded": "A100"}), ("notify", {"text": "A100"}, "stubbed")]
    assert [span.kind for span in trial.trace.spans] == ["agent", "tool", "tool"]
    assert len(run["too-late", 1].conversation) == 4
    assert run.scores.verdicts == VERDICTS
    assert run.scores.labels("polite")["due", 0].note == "Says merci."
    assert "A101" in results_of(run, tmp_path / "exports")


def test_its_metrics_labels_and_baseline_apply_to_a_new_run(ws):
    scores = ek.score(ek.run_trials(ws, repeats=2))
    assert scores.verdicts == VERDICTS
    assert scores.labels("polite")["due", 0].note == "Says merci."
    pairs = Baseline.load(ws.path / "baseline.json").paired(scores)
    assert [(then.passed, now.passed) for then, now in pairs] == [(2, 2), (0, 0)]


def test_a_trial_whose_long_texts_are_stored_once_opens(ws):
    (trial,) = ek.Workspace(ws.path.with_name("imported")).runs["long"]
    assert trial.text.strip() == trial.trace.messages[-1].content.strip()
    assert trial.text.count("The policy allows a refund within 30 days.") == 30
