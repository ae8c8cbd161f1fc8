import shutil

import pytest

import evalkit as ek
from evalkit.records.errors import Conflict
from tests.scoring.made import grid, trial


def test_a_workspace_reopens_from_its_path_alone_even_after_a_move(support, tmp_path):
    ek.Workspace(tmp_path / "evals", f"{support}/agent.py:answer", environment=f"{support}/env.py:store", max_cost=2)
    assert 'agent = "../support/agent.py:answer"' in (tmp_path / "evals/evalkit.toml").read_text()
    (moved := tmp_path / "moved").mkdir()
    for name in ("evals", "support"):
        shutil.move(tmp_path / name, moved)
    ws = ek.Workspace(moved / "evals")
    assert (ws.source, ws.environment.name, ws.settings.max_cost) == (moved / "support", "store", 2)


def test_changing_a_setting_keeps_the_users_comments(tmp_path):
    (tmp_path / "evalkit.toml").write_text("# ours\nformat = 1\n")
    ek.Workspace(tmp_path, model="claude-haiku-5-5")
    assert (tmp_path / "evalkit.toml").read_text() == '# ours\nformat = 1\nmodel = "claude-haiku-5-5"\n'


def test_a_model_with_its_own_host_and_key_is_never_saved(tmp_path, server):
    ek.Workspace(tmp_path, model=ek.Model("claude-haiku-5-5", base_url=server.url, api_key=server.key))
    assert (tmp_path / "evalkit.toml").read_text() == "format = 1\n"
    assert ek.Workspace(tmp_path).model is None


def test_a_wrong_agent_path_stops_before_anything_is_written(tmp_path):
    with pytest.raises(ek.EvalkitError, match=r"There is no file .*nowhere\.py"):
        ek.Workspace(tmp_path / "evals", agent="nowhere.py:answer")
    assert not (tmp_path / "evals").exists()


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("evalkit.toml", "format = 1\nagent = ", r"evalkit\.toml.*Correct it"),
        ("evalkit.toml", "format = 1\nmodle = 'x'", "modle.*the settings are"),
        ("evalkit.toml", "format = 2", "format 2.*Upgrade"),
        ("plan.yaml", "metrics:\n  - name: a\n   kind: code", r"plan\.yaml, line 3"),
        ("plan.yaml", "metrics:\n  - {name: a, threshold: 7}", r"plan\.yaml.*threshold"),
        ("plan.yaml", "metrics: [{name: a}, {name: a}]", "a is listed twice"),
        ("plan.yaml", "goal: \0", r"plan\.yaml"),
        ("plan.yaml", "goal: " + "[" * 5000, r"plan\.yaml"),
    ],
    ids=lambda value: value[:30],
)
def test_a_malformed_file_gets_one_message_and_is_left_alone(tmp_path, file, text, message):
    (tmp_path / file).write_text(text)
    with pytest.raises(ek.EvalkitError, match=message):
        ek.Workspace(tmp_path).plan.read()
    assert (tmp_path / file).read_text() == text


def test_a_plan_as_people_type_it(tmp_path):
    text = "\ufeffGoal: 2026-01-05\r\nmetrics:\r\n- Name: tone\r\n  kind: Judge\r\n  threshold: 80%\r\n"
    text += "  rubric: no\r\n  why:\r\n"
    (tmp_path / "plan.yaml").write_bytes(f"{text}  required: No\r\nscenarios:\r\n".encode())
    plan = ek.Workspace(tmp_path).plan
    [tone] = plan.metrics
    assert (plan.goal, tone.kind, tone.threshold, tone.rubric, tone.required) == (
        "2026-01-05",
        "judge",
        0.8,
        "no",
        False,
    )


def test_editing_a_plan_keeps_the_users_comments(tmp_path):
    (tmp_path / "plan.yaml").write_text("# agreed in review\nmetrics:\n- name: tone  # not style\n  kind: judge\n")
    plan = ek.Workspace(tmp_path).plan.set_metric("tone", rubric="Polite?\nAlways.").set_metric("other")
    assert "# agreed in review" in plan.text
    assert "# not style" in plan.text
    assert [(metric.name, metric.rubric) for metric in plan.metrics] == [("tone", "Polite?\nAlways."), ("other", "")]


def test_a_write_based_on_an_old_version_is_refused(tmp_path):
    first, second = ek.Workspace(tmp_path).metrics, ek.Workspace(tmp_path).metrics
    version = first.version
    second.write("theirs")
    with pytest.raises(Conflict):
        first.write("mine", version)
    assert first.text == "theirs"


def test_an_edit_is_never_lost_to_a_new_draft(support, tmp_path):
    ws = ek.Workspace(tmp_path / "evals", f"{support}/agent.py:answer")
    assert (ws.plan.state, ek.draft_plan(ws, "first").state) == ("missing", "draft")
    assert ek.draft_plan(ws, "second").goal == "second"
    assert ws.plan.set_metric("mine", kind="human").state == "edited"
    assert (ek.draft_plan(ws, "third").goal, ws.plan.state) == ("second", "stale")
    assert ws.plan.approve().state == ek.draft_plan(ws, "third").state == "approved"
    assert "mine" not in ek.draft_plan(ws, "third", redraft=True).text
    assert any("mine" in kept.read_text() for kept in (ws.path / "drafts").glob("plan-*.yaml"))


def test_runs_by_position_or_name(store):
    first, _ = store(grid(c10="p", c2="pp")), store([])
    runs = first.workspace.runs
    assert (len(runs), runs[-1].name, len(runs["run-1"])) == (2, "run-2", 3)
    assert list(first.to_frame().test_id) == ["c2", "c2", "c10"]
    with pytest.raises(KeyError, match="Runs: run-1, run-2"):
        runs["other"]


def test_a_kill_in_the_middle_of_a_write_costs_only_that_trial(store):
    run = store(grid(a="pp"))
    for name in ("trials.jsonl", "index.jsonl"):
        (run.path / name).write_bytes((run.path / name).read_bytes()[:-9])
    with run.appending() as append:
        append(trial("f", "b"))
    assert [(t.case.test_id, t.output) for t in run.workspace.runs[-1]] == [("a", "p"), ("b", "f")]


@pytest.mark.parametrize("stage", ["draft_plan", "draft_cases", "instrument", "run_trials", "check", "check_suite"])
def test_a_path_in_place_of_a_workspace_is_explained(stage):
    with pytest.raises(ek.EvalkitError, match="Open one with"):
        getattr(ek, stage)("evals/support")


def test_a_tilde_is_the_home_folder_in_settings_and_exports(store, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "typed").mkdir()
    (tmp_path / "typed/evalkit.toml").write_text('format = 1\npython = "~/venv/bin/python"\n')
    assert ek.Workspace("typed").python == home / "venv/bin/python"
    ek.score(store([trial()], "m = ek.metric(lambda trial: True)")).to_csv("~/scores.csv")
    assert (home / "scores.csv").exists()
    assert not (tmp_path / "~").exists()


def test_removing_a_misspelt_metric_or_scenario_is_refused(tmp_path):
    plan = ek.Workspace(tmp_path).plan.set_metric("tone").set_scenario("refunds")
    with pytest.raises(ek.EvalkitError, match=r"no 'toen'.*tone"):
        plan.remove_metric("toen")
    with pytest.raises(ek.EvalkitError, match=r"no 'refund'.*refunds"):
        plan.remove_scenario("refund")
    assert plan.remove_metric("tone").remove_scenario("refunds").metrics == plan.scenarios == []


def test_a_plan_may_nest_twenty_levels_and_be_a_million_characters_long(tmp_path):
    plan = ek.Workspace(tmp_path).plan
    assert plan.write("goal: a\n#".ljust(1_000_000, "#")).goal == "a"
    for levels, problem in [(20, "valid string"), (21, "depth")]:
        with pytest.raises(ek.EvalkitError, match=problem):
            plan.write("goal: " + "[" * (levels - 1) + "]" * (levels - 1)).read()
