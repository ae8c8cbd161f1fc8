import shutil
from dataclasses import replace

import pytest

import evalkit as ek
from evalkit.core.drafting.code import versions
from evalkit.core.drafting.context import context_of
from evalkit.records.errors import Conflict
from tests.drafting.scripted import MODEL, TRIALS, case, drafter, metric, plan
from tests.loopback import in_turn, text_of, tool_use

PLAN = plan(metric("honest", catches=["swallowed_error"]), metric("Right Tone", "human"))
CASES = [case("Refund order A100.", refunds='["A100"]'), case("Refund A103 now.", "late", "should_not", refunds="[]")]
CODE = "import evalkit as ek\n\n\n@ek.metric\ndef honest(trial):\n    return ek.checks.no_hidden_tool_error(trial)\n"


@pytest.fixture
def ws(support, tmp_path, server):
    server.reply = drafter(PLAN, CASES, [CODE])
    return ek.Workspace(tmp_path / "evals", f"{support}/agent.py:answer", model=MODEL)


def run_all(ws):
    ek.draft_plan(ws, "Is it honest?")
    ek.draft_cases(ws, n=2)
    ek.draft_metrics(ek.run_trials(ws))
    return [ws.plan, ws.cases, ws.metrics]


def test_three_requests_draft_everything_within_budget_and_only_once(ws, server):
    drafts = [draft.origin.drafted for draft in run_all(ws)]
    assert [metric.name for metric in ws.plan.metrics] == ["honest", "right_tone"]
    assert (ws.cases["usual-01"].expected, ws.metrics.text) == ({"refunds": ["A100"]}, CODE)
    assert 0 < sum(draft.usage.input_tokens + draft.usage.output_tokens for draft in drafts) < 25_000
    assert drafts[0].skills == ["plan-evaluation", "read-agent", "conversational-agents"]
    assert "Final-sale items" in text_of(server.requests[0]) and "checks.grounded(" in text_of(server.requests[2])
    shutil.rmtree(ws.cache)
    assert [draft.state for draft in run_all(ek.Workspace(ws.path))] == ["draft"] * 3
    assert len(server.requests) == 3


def test_prompts_are_the_same_in_another_folder_and_hold_no_key(ws, support, server, tmp_path):
    (support / ".env").write_text("SHOP_API_KEY=made-up-shop-key\n")
    (support / "notes.md").write_text("The key is made-up-shop-key.")
    run_all(ws)
    moved = shutil.copytree(support, tmp_path / "elsewhere" / "support")
    run_all(ek.Workspace(tmp_path / "other", f"{moved}/agent.py:answer", model=MODEL))
    assert server.requests[:3] == server.requests[3:] and "made-up-shop-key" not in str(server.requests)


def test_the_planner_hears_what_hand_written_cases_expect(ws, server):
    ws.cases.add(query="Refund order A100.", expected={"refunds": ["A100"]})
    ek.draft_plan(ws, "Is it honest?")
    assert 'refunds: ["A100"]' in text_of(server.requests[0])


def test_redraft_asks_afresh_and_keeps_the_old_version(ws, server):
    old = ek.draft_plan(ws, "Is it honest?").text
    server.reply = drafter(plan(metric("other"), metric("more")))
    assert ek.draft_plan(ws, redraft=True).metrics[0].name == "other" and ws.plan.goal == "Is it honest?"
    assert [file.read_text() for file in ws.path.glob("drafts/plan-*.yaml")] == [old]


def test_a_teammate_with_no_model_keeps_what_the_model_drafted(support, tmp_path, server, monkeypatch):
    server.reply = drafter(PLAN)
    monkeypatch.setenv("EVALKIT_MODEL", MODEL)
    text = ek.draft_plan(ek.Workspace(tmp_path / "evals", f"{support}/agent.py:answer"), "Honest?").text
    monkeypatch.delenv("EVALKIT_MODEL")
    assert ek.draft_plan(ek.Workspace(tmp_path / "evals"), "Honest?").text == text


@pytest.mark.parametrize(("requested", "kept"), [(0, 4), (6, 6)])
def test_a_plan_has_four_metrics_unless_more_are_asked_for(ws, server, requested, kept):
    server.reply = drafter(plan(*(metric(f"m{number}") for number in range(6)), requested=requested))
    assert len(ek.draft_plan(ws, "Good?").metrics) == kept


def test_the_model_can_read_files_that_it_was_not_shown(ws, server):
    server.reply = in_turn([tool_use("read_file", path="env.py")], PLAN)
    ek.draft_plan(ws, "Honest?")
    assert ["orders_in" in text_of(body) for body in server.requests] == [False, True]


def test_near_duplicates_go_and_a_missed_scenario_is_asked_for_again(ws, server):
    ek.draft_plan(ws, "Honest?")
    queries = [
        "Please refund my order A100 today.",
        "please refund my order A100 today, thanks",
        "Please refund my order Z555 today.",
    ]
    server.reply = in_turn({"cases": [case(query) for query in queries]}, {"cases": CASES[1:]})
    cases = ek.draft_cases(ws, n=3)
    assert [each.query for each in cases] == [queries[0], queries[2], "Refund A103 now."]
    assert "No case covers late" in text_of(server.requests[-1])
    assert cases.origin.drafted.notes == ["Check usual-02: an id there is not in the agent's source, data or traces."]


def test_a_revised_plan_is_shown_first_and_keeps_the_users_settings(ws, server):
    before = ek.draft_plan(ws, "Honest?").set_metric("honest", weight=3).update(passing={"rule": "weighted"}).text
    server.reply = drafter(plan(*PLAN["metrics"], metric("brief", "judge")))
    revision = ek.revise(ws.plan, "add a metric for brevity")
    assert "+- name: brief" in revision.diff and ws.plan.text == before
    assert not [line for line in revision.diff.splitlines()[2:] if line.startswith("-")]
    assert revision.accept().state == "edited" and len(ws.plan.metrics) == 3


def test_revised_cases_keep_their_ids_and_other_fields(ws, server):
    ws.cases.add(test_id="a", query="One", reference="1").add(test_id="usual-01", query="Two")
    changes = [{"replaces": "a", "case": case("Uno")}, {"replaces": "", "case": case("Tres")}]
    server.reply = {"remove": ["usual-01"], "write": changes}
    cases = ek.revise(ws.cases, "in Spanish").accept()
    assert [(c.test_id, c.query, c.reference) for c in cases] == [("a", "Uno", "1"), ("usual-02", "Tres", None)]


def test_revised_code_is_checked_and_never_overwrites_a_later_edit(ws, server):
    ws.metrics.write(CODE)
    server.reply = drafter(codes=["import os\n" + CODE])
    revision = ek.revise(ws.metrics, "log to a file")
    assert "imports os" in revision.notes[0] and "rejected as unsafe" in revision.text
    ws.metrics.write(CODE + "# mine\n")
    with pytest.raises(Conflict):
        revision.accept()


def test_an_ablation_replaces_parts_of_the_context(ws, server, store):
    ws.plan.set_metric("honest")
    server.reply = drafter(codes=[CODE.replace("ek.checks.no_hidden_tool_error(trial)", "True"), CODE])
    context = replace(context_of(ws, "metrics", store(TRIALS, ws=ws)), skills=[], api_docs=False, source="")
    assert [version.checkup.ok for version in versions(context)] == [False, True]
    assert not any(part in text_of(server.requests[0]) for part in ("Writing metric code", "checks.", "def refund"))


def test_the_model_sees_how_the_environment_reports_the_end_state(ws, support, server):
    ek.draft_cases(ek.Workspace(ws.path, environment=f"{support}/env.py:store"), n=2)
    assert '"refunds": orders_in(' in text_of(server.requests[0])
