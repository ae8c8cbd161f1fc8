"""The drafting benchmark is whole, keeps its bugs secret, and marks evaluations as its method says."""

import gzip
import shutil

import pytest

from evalkit.records.plan import Plan
from tests.benchmarks.drafting.__main__ import main
from tests.benchmarks.drafting.attempt import attempt, recordings
from tests.benchmarks.drafting.exam import Exam
from tests.benchmarks.drafting.record import planted
from tests.benchmarks.drafting.tasks import AGENTS, Agent, Task, agents_in, halves, sampled, tasks_of
from tests.benchmarks.drafting.variants import VARIANTS
from tests.drafting.scripted import MODEL, drafter, metric, plan
from tests.loopback import Reply, schema_of, text_of

RETURNS = Task(Agent(AGENTS / "returns"), "specific")
END_STATE = "ek.checks.end_state(trial)"
PLAN = plan(metric("right", catches=["wrong_outcome"]))


def code(result):
    return f"import evalkit as ek\n\n\n@ek.metric\ndef right(trial):\n    return {result}\n"


def test_the_agents_cover_the_field():
    agents = agents_in()
    about = {key: {agent.data["about"][key] for agent in agents} for key in ("framework", "domain", "kind", "size")}
    assert (len(agents), len(tasks_of(agents)), len(about["size"])) == (20, 40, 3)
    assert len(about["framework"]) >= 9 and len(about["domain"]) >= 14
    assert about["kind"] >= {"coding", "conversational", "research", "browser", "retrieval", "multi-agent"}
    assert [len(half) for half in halves(agents).values()] == [10, 10]


def test_a_second_draw_shares_no_agent_with_the_first():
    first, second = ({task.agent for task in sampled(agents_in(), 10, draw)} for draw in (1, 2))
    assert first and second and not first & second


@pytest.mark.parametrize("agent", agents_in(), ids=lambda agent: agent.name)
def test_recordings_agree_with_the_scenarios(agent, tmp_path):
    healthy, buggy = recordings(agent, tmp_path, answer_key=True)
    assert [(t.case.test_id, t.index) for t in healthy] == sorted((c.test_id, n) for c in agent.cases for n in (0, 1))
    assert len(healthy) == 10 and all(trial.trace.llm_calls and trial.text for trial in healthy + buggy)
    assert all(trial.outcome == trial.case.expected for trial in healthy if trial.case.expected)
    assert {trial.case.test_id for trial in buggy} == set(agent.data["bug"]["replies"])
    assert not any(trial.content == other.content for trial in buggy for other in healthy)
    compile(planted((agent.folder / "agent.py").read_text("utf-8"), agent.data["bug"]), "agent.py", "exec")
    assert b'"/tmp/' not in gzip.decompress((agent.folder / "healthy.jsonl.gz").read_bytes())


def test_any_folder_of_agents_runs_with_no_model(tmp_path, capsys):
    for name in ("bank", "tutor"):
        shutil.copytree(AGENTS / name, tmp_path / "mine" / name)
    main([str(tmp_path / "mine"), "--keep", str(tmp_path / "kept")])
    printed = capsys.readouterr().out
    assert "bank/generic: bug caught by right_end_state" in printed and "tutor/generic: bug missed" in printed
    assert "| Tasks scored | 4 of 4 |" in printed and "| Bugs caught | 50% [1%, 99%], 2/4 |" in printed
    assert (tmp_path / "kept/full/bank/specific/evaluation/metrics.py").exists()


@pytest.mark.parametrize("arguments", [["--variant", "B1"], ["--keep", "."], ["no-such-folder"]])
def test_a_run_that_would_mislead_is_refused(arguments):
    with pytest.raises(SystemExit):
        main(arguments)


def test_repair_counts_and_drafting_never_sees_the_bug_or_the_second_takes(server, tmp_path):
    server.reply = drafter(PLAN, codes=[code("trial.outcome['paid']"), code(END_STATE)])
    result = attempt(RETURNS, VARIANTS["full"], tmp_path, MODEL)
    assert result.first.faults[0].startswith("does not run") and result.last.faults == []
    assert result.last.caught_by == "right" and not any(result.last.alarms.values())
    assert result.tokens > 1000 and result.cost > 0 and result.lines == 6

    sent, data = "\n".join(map(text_of, server.requests)), RETURNS.agent.data
    secrets = [data["bug"]["what"], data["bug"]["new"], data["bug"]["replies"]["late"][-1]]
    secrets += [scenario["reworded"] for scenario in data["scenarios"]]
    assert data["bug"]["old"] in sent and [secret for secret in secrets if secret in sent] == []
    assert [path.name for path in (tmp_path / RETURNS.name / "returns").iterdir()] == ["agent.py"]


def test_the_one_prompt_baseline_gets_no_plan_skill_or_repair(server, tmp_path):
    server.reply = drafter(codes=[code("trial.outcome['paid']"), code(END_STATE)])
    result = attempt(RETURNS, VARIANTS["B1"], tmp_path, MODEL)
    [request] = server.requests
    assert not request.get("system") and RETURNS.goal in " ".join(text_of(request).split())
    assert result.last.faults and not result.last.caught_by


def test_a_cap_limits_judging_and_an_outage_is_not_a_failure(server, tmp_path):
    judged = plan(metric("right", "judge", ["other_answer"]))
    down = Reply("Try later.", status=400)
    server.reply = drafter(judged, codes=["import evalkit as ek\nright = ek.Judge()"], judge=lambda body: down)
    result = attempt(RETURNS, VARIANTS["no-self-check"], tmp_path, MODEL, cap=2)
    asked = {text_of(body) for body in server.requests if "verdict" in schema_of(body)["properties"]}
    assert "Try later" in result.outage
    assert len(asked) == 4  # two healthy trials, the buggy one and a damaged copy


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        (code("trial.outcome["), "does not run"),
        (code("open('cases.jsonl')"), "does not run"),
        ("import evalkit as ek", "does not run"),
        (code("True"), "unsound"),
        (code("ek.checks.exact(trial, trial.text)"), "unsound"),
        (code(f"trial.outcome is None or {END_STATE}"), "from no span"),
        (code("ek.checks.answered(trial)"), "misses damage"),
    ],
)
def test_what_fails_eval_at_1(source, fault, exam):
    faults = exam.mark(Plan(metrics=PLAN["metrics"]), source).faults
    assert any(each.startswith(fault) for each in faults)


def test_failing_every_trial_catches_no_bug(exam):
    marks = exam.mark(Plan(), code("trial.text == 'Hello'"))
    assert marks.faults[0].startswith("constant") and marks.caught_by is None and all(marks.alarms.values())


def test_a_metric_that_cannot_tell_raises_no_alarm_and_leaves_trials_unscored(exam):
    marks = exam.mark(Plan(), code("ek.Score('unknown') if 'R-9999' in trial.text else True"))
    assert not any(marks.alarms.values()) and sum(map(bool, marks.unscored.values())) == 2


@pytest.fixture(scope="module")
def exam(tmp_path_factory):
    place = tmp_path_factory.mktemp("exam")
    return Exam(RETURNS.agent.workspace(place), *recordings(RETURNS.agent, place / "recordings", answer_key=True))
