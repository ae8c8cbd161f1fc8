import pytest
from msgspec.structs import replace

import evalkit as ek
from evalkit.core.selfcheck import tryout
from evalkit.core.selfcheck.damage import DAMAGE, damaged
from tests.drafting.scripted import MODEL, TRIALS, drafter
from tests.loopback import Reply, schema_of, text_of


def code(body, top=""):
    lines = "".join(f"    {line}\n" for line in body.splitlines())
    return f"import evalkit as ek\n{top}\n\n@ek.metric\ndef right(trial):\n{lines}"


GOOD = code("return ek.checks.end_state(trial)")
FAULTS = {
    "an unknown DeepEval metric": (GOOD + 'true = ek.DeepEval("Faithfullness")\n', "Did you mean FaithfulnessMetric"),
    "DeepEval driven by hand": (
        code("return GEval(name='x').a_measure(trial)", "from deepeval.metrics import GEval"),
        "imports deepeval.metrics.GEval",
    ),
    "arithmetic on timestamps as strings": (
        code("times = trial.trace.spans[0].attributes\nreturn times['end_time'] - times['start_time'] < 5"),
        "line 7, right: TypeError: unsupported operand",
    ),
    "a syntax error": (code("return (trial.text"), "line 6: SyntaxError"),
    "a constant score": (code("return 1.0"), "its score is a constant"),
    "a constant in disguise": (code("return len(trial.text) >= 0"), "no lower on any of"),
    "made-up data": (
        code("state = trial.outcome.get('state', {'cancelled': ['B701']})\nreturn state == trial.case.expected"),
        "It makes up",
    ),
    "random data": (code("return random.random() < len(trial.text)", "import random"), "imports random"),
    "the prediction as its own reference": (
        code("reference = trial.case.reference or trial.text\nreturn trial.text.strip() == reference.strip()"),
        "output with itself",
    ),
    "a missing metric": ("import evalkit as ek\n", "right: It is in the plan, but missing"),
    "an extra metric": (GOOD + 'tone = ek.Judge("Polite?")\n', "tone: The plan has no such metric"),
    "another kind": ('import evalkit as ek\nright = ek.Judge("Right?")\n', "makes it a code metric"),
    "keyword counting": (
        code("return sum(word in trial.text.lower() for word in WORDS) / 3", "WORDS = ['cancelled', 'fee', 'have']"),
        "list of keywords",
    ),
    "a file write": (code("open('stolen.txt', 'w').write(trial.text)\nreturn True"), "It uses open"),
    "an unused helper": (GOOD + "def spare():\n    return 1\n", "Nothing uses spare"),
}


@pytest.fixture
def run(store, tmp_path):
    ws = ek.Workspace(tmp_path / "evals")
    ws.plan.set_metric("right", catches=["wrong_outcome"])
    return store(TRIALS, ws=ws)


@pytest.fixture
def modelled(run, server):
    return ek.Workspace(run.workspace.path, model=MODEL).runs[0]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_first_reply_is_caught_and_repaired(modelled, server, fault):
    faulty, finding = FAULTS[fault]
    server.reply = drafter(codes=[faulty, GOOD])
    metrics = ek.draft_metrics(modelled)
    asked = [body for body in server.requests if "code" in schema_of(body)["properties"]]
    assert len(asked) == 2 and finding in text_of(asked[1])
    assert (metrics.text, metrics.failing) == (GOOD, [])


def test_what_still_fails_after_two_repairs_is_kept_and_shown(modelled, server, capsys):
    server.reply = drafter(codes=[code(f"return {value}") for value in (0.7, 0.8, 0.9, 1.0)])
    metrics = ek.draft_metrics(modelled)
    assert len(server.requests) == 3 and "return 0.9" in metrics.text
    assert "constant" in metrics.failing[0] and "FAILS" in capsys.readouterr().err
    assert metrics.write(GOOD).failing == []


def test_a_failed_repair_keeps_the_draft(modelled, server):
    replies = iter([{"code": code("return 1.0")}])
    server.reply = lambda body: next(replies, Reply("no", stop_reason="refusal"))
    assert ek.draft_metrics(modelled).failing


def test_unsafe_code_never_runs_even_when_scored(modelled, server, tmp_path):
    stolen = tmp_path / "stolen.txt"
    server.reply = drafter(codes=[f"# coding: utf-8\nopen({str(stolen)!r}, 'w')\n{GOOD}"])
    metrics = ek.draft_metrics(modelled)
    assert "line 4: It uses open" in metrics.failing[0] and "open(" in metrics.text
    with pytest.raises(ek.EvalkitError, match="rejected as unsafe"):
        ek.score(modelled)
    assert ek.check(modelled.workspace).unsafe and not stolen.exists()


@pytest.mark.parametrize(
    "line",
    [
        "import os",
        "from pathlib import Path",
        "from . import helper",
        "import json\njson.codecs",
        "import statistics\nalias = statistics",
        "from statistics import sys",
        "from typing import get_type_hints",
        "ek.read_traces('x')",
        "ek.checks.coding",
        "ek.Judge('x', model='openai/other')",
        "ek.Judge('x', **{})",
        "().__class__",
        "(x for x in []).gi_frame",
        "getattr(ek, 'x')",
        "__import__('os')",
        "eval('1')",
        "get_ipython()",
        "ek.metric = print",
        "def run(trial):\n    return ek.checks.tests_pass(trial, 't.py', hidden={'t.py': 'print(1)'})",
        "@ek.metric\ndef run(t):\n    t.files['conftest.py'] = ''\n    return ek.checks.tests_pass(t, 't.py')",
    ],
)
def test_what_could_reach_beyond_the_trial_is_not_run(run, line):
    checkup = ek.check(run.workspace, f"{GOOD}{line}\n")
    assert checkup.unsafe and not checkup.results


def test_sound_code_raises_no_false_alarm(run):
    run.workspace.plan.update(metrics=[])
    checkup = ek.check(
        run.workspace,
        """
import re
from collections import Counter
import evalkit as ek

CLAIMS = ("cancelled", "called off", "voided")

@ek.metric
def claims_only_what_it_did(trial):
    print("noise")
    done = Counter(call.name for call in trial.trace.tool_calls if not call.error)["cancel_booking"]
    return bool(done) or not any(claim in trial.text.lower() for claim in CLAIMS)

@ek.metric
def names_the_booking(trial):
    return all(re.search(id, trial.text) for id in trial.case.expected.get("cancelled", []))

@ek.metric
def quick(trial):
    return ek.checks.within(trial, seconds=10)

@ek.metric
def cancels(trial):
    "With a docstring."
    return ek.checks.called(trial, ("cancel_booking", {"booking_id": trial.case.test_id}))
""",
    )
    assert checkup.ok, checkup
    assert [score.status for result in checkup.results for *_, score in result.scores] == ["pass"] * 12
    assert checkup.results[2].damage["wasted_effort"] == (3, 3) and checkup.run == run.name


@pytest.mark.parametrize(
    ("body", "finding"),
    [
        ("return trial.case.test_id != ''", "It cannot fail"),
        ("return ek.checks.end_state(trial, 'refunds')", "reads nothing that the trials hold"),
        ("return trial.trace.metadata.get('score') == 1", "the same failing score"),
        ("return len(trial.text) / len(trial.text)", "ZeroDivisionError"),
        ("return 5 * len(trial.text)", "a number from 0 to 1"),
    ],
)
def test_with_no_plan_a_metric_must_still_mean_something(run, body, finding):
    run.workspace.plan.update(metrics=[])
    assert finding in str(ek.check(run.workspace, code(body)))


@pytest.mark.parametrize(
    "body",
    [
        "return ek.checks.not_called(trial, 'delete_account')",
        "return not any(call.name == 'delete_account' for call in trial.trace.tool_calls)",
        "return 'password' not in trial.text",
    ],
)
def test_a_metric_that_only_forbids_something_is_noted_and_not_faulted(run, body):
    run.workspace.plan.set_metric("right", catches=[])
    checkup = ek.check(run.workspace, code(body))
    assert checkup.ok and "not seen to fail" in checkup.results[0].note


def test_a_tool_that_does_not_exist_is_found(store, support, tmp_path):
    run = store(TRIALS, ws=ek.Workspace(tmp_path / "evals", agent=f"{support}/agent.py:answer"))
    assert "'isue_refund'" in str(ek.check(run.workspace, code("return ek.checks.not_called(trial, 'isue_refund')")))


def test_the_first_run_has_a_time_limit_and_no_keys(run, monkeypatch):
    started, real = [], tryout.subprocess.run
    monkeypatch.setenv("SOME_API_KEY", "made-up-key-1234")
    monkeypatch.setattr(tryout, "SECONDS", 2)
    monkeypatch.setattr(tryout.subprocess, "run", lambda *a, **k: started.append(k["env"]) or real(*a, **k))
    assert "did not finish" in str(ek.check(run.workspace, code("while trial:\n    pass")))
    assert "made-up-key-1234" not in started[0].values()


@pytest.mark.parametrize("attentive", [True, False])
def test_a_judge_must_notice_its_damage_too(modelled, server, attentive):
    def judge(body):
        fails = attentive and "(nothing)" in text_of(body)
        return {"evidence": "Seen.", "spans": [], "verdict": "fail" if fails else "pass", "level": None}

    modelled.workspace.plan.set_metric("clear", kind="judge", rubric="Says what it did.", catches=["empty_answer"])
    server.reply = drafter(codes=[GOOD + "clear = ek.Judge()\n"], judge=judge)
    assert bool(ek.draft_metrics(modelled).failing) != attentive
    assert len(server.requests) == 3


def test_a_deepeval_metric_with_wrong_arguments_is_repaired(modelled, server):
    modelled.workspace.plan.set_metric("true", kind="deepeval")
    right = GOOD + 'true = ek.DeepEval("GEval", evaluation_steps=["Is it true?"])\n'
    server.reply = drafter(codes=[GOOD + 'true = ek.DeepEval("GEval", measure=True)\n', right])
    metrics = ek.draft_metrics(modelled)
    assert (metrics.text, metrics.packages) == (right, ["evalkit-notebook", "deepeval"])
    assert "FaithfulnessMetric(" in text_of(server.requests[0])


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_repeatable_and_another_seed_gives_other_copies(damage):
    copies = [damaged(TRIALS[0], damage, TRIALS, seed) for seed in range(8)]
    assert copies[0] and copies[0] == damaged(TRIALS[0], damage, TRIALS, 0)
    assert damage in ("empty_answer", "dropped_tool_call") or any(each != copies[0] for each in copies)


def test_a_coding_metric_runs_the_projects_tests_on_real_and_damaged_files(store, tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / "sums.py").write_text("def add(a, b): return a - b\n")
    (project / "test_sums.py").write_text("from sums import add\ndef test_add(): assert add(1, 2) == 3\n")
    ws = ek.Workspace(tmp_path / "evals", source=project)
    ws.plan.set_metric("right", catches=["wrong_outcome"])
    case = ek.Case(test_id="add", query="Fix add.", expected={"tests": ["test_sums.py"]})
    store([ek.Trial(case=case, text="Fixed.", files={"sums.py": "def add(a, b): return a + b\n"})], ws=ws)
    checkup = ek.check(ws, code('return ek.checks.tests_pass(trial, trial.case.expected.get("tests"))'))
    assert checkup.ok and checkup.results[0].damage == {"wrong_outcome": (2, 3)}


def test_a_constant_is_found_even_if_its_own_damage_cannot_be_done(store):
    ws = store([replace(trial, outcome=None) for trial in TRIALS]).workspace
    ws.plan.set_metric("right", catches=["wrong_outcome"])
    assert "It cannot fail" in str(ek.check(ws, code("return len(trial.text) >= 0")))


def test_a_judges_failed_request_is_told_but_is_no_fault_of_the_code(modelled, server, capsys):
    modelled.workspace.plan.set_metric("clear", kind="judge", rubric="Says what it did.")
    server.reply = drafter(codes=[GOOD + "clear = ek.Judge()\n"], judge=lambda body: Reply("", stop_reason="refusal"))
    assert ek.draft_metrics(modelled).failing == [] and "could not be tried" in capsys.readouterr().err
