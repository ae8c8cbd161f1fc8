import pytest
from playwright.sync_api import expect

import evalkit as ek
from evalkit.views.display import view_of
from evalkit.views.overview import next_step, stages_of
from tests.widgets import scenes

WAITING_AGENT = """import os, time

def answer(query):
    while query == "wait" and not os.path.exists({gate!r}):
        time.sleep(0.05)
    return query
"""
PAYING_AGENT = """import anthropic

def answer(query):
    messages = [{"role": "user", "content": query}]
    return anthropic.Anthropic().messages.create(model="claude-sonnet-5-6", max_tokens=9, messages=messages)
"""


def test_trials_are_filtered_opened_and_made_into_cases(ws, store, page, show):
    run = store(scenes.trials(300, 2), ws=ws)
    browser = show(run)
    grid, heading = browser.get_by_role("listbox"), browser.locator(".ek-tree .ek-title").first
    rows = grid.get_by_role("option")
    expect(browser.get_by_role("button", name="unscored 600")).to_be_visible()
    browser.get_by_role("button", name="Score", exact=True).click()
    browser.get_by_role("button", name="fail 100").click()
    expect(heading).to_have_text("case-3 · trial 1")
    expect(browser.get_by_role("treeitem", selected=True)).to_contain_text("tool_worked")

    grid.press("End")  # a row that has not been sent yet
    expect(heading).to_have_text("case-300 · trial 1")
    page.keyboard.press("ArrowLeft")
    expect(heading).to_have_text("case-300 · trial 0")
    assert rows.count() < 40

    browser.get_by_label("Scenario").select_option("refund")
    expect(browser.get_by_role("button", name="fail 50")).to_be_visible()
    browser.get_by_label("Search trials").fill("reply 9.1")
    expect(rows).to_have_count(1)
    expect(heading).to_have_text("case-9 · trial 1")
    browser.get_by_role("button", name="Make a case").click()
    expect(browser).to_contain_text("Added case-9")
    assert len(ws.cases) == 13 and ws.cases[-1].query == "Question 9 about my order"
    browser.get_by_label("Metric").select_option("polite")
    expect(grid).to_contain_text("No trial matches.")


def test_a_run_shows_its_progress_can_be_stopped_and_is_then_finished(tmp_path, show):
    gate = tmp_path / "gate"
    (tmp_path / "agent").mkdir()
    (tmp_path / "agent/agent.py").write_text(WAITING_AGENT.format(gate=str(gate)))
    ws = ek.Workspace(tmp_path / "evals", f"{tmp_path}/agent/agent.py:answer")
    ws.cases.add("go", "wait")
    gate.touch()
    browser = show(ek.run_trials(ws, repeats=2))
    gate.unlink()

    browser.get_by_role("button", name="Run again").click()
    expect(browser).to_contain_text("Trials: 2 of 4")
    expect(browser).to_contain_text("2 of 4 done")
    browser.get_by_role("button", name="Stop").click()
    expect(browser).to_contain_text("Stopped.")
    assert [len(run) for run in ws.runs] == [4, 2]

    gate.touch()
    browser.get_by_role("button", name="Finish the run").click()
    expect(browser.get_by_role("button", name="unscored 4")).to_be_visible()
    assert [len(run) for run in ws.runs] == [4, 4]


def judged(ws, store, server):
    server.reply = lambda body: {"evidence": "SECRET REASON", "spans": [], "verdict": "pass", "level": None}
    return ek.score(store(scenes.trials(3, 1), ws=ek.Workspace(ws.path, model="claude-sonnet-5-6")))


def test_a_person_labels_by_keyboard_before_seeing_the_verdict(ws, store, server, page, show, until):
    scores = judged(ws, store, server)
    first, second, _ = scores.to_label("polite")
    desk = show(scores).get_by_role("region", name="Labelling")
    heading = desk.locator(".ek-title").first
    expect(heading).to_contain_text(first[0])
    assert "SECRET REASON" not in desk.inner_html()
    assert "SECRET REASON" not in str(view_of(scores).queue("polite", "sample"))

    desk.get_by_label("Rater").fill("first-rater")
    desk.press("p")
    expect(desk).to_contain_text("You agree.")
    expect(desk).to_contain_text("SECRET REASON")
    page.keyboard.press("j")
    expect(heading).to_contain_text(second[0])
    expect(desk).not_to_contain_text("SECRET REASON")
    page.keyboard.type("fnjust puffery\n")
    expect(desk).to_contain_text("agrees on 1 of 2")
    until(lambda: scores.labels("polite")[second].note == "just puffery")
    assert {key: (label.status, label.rater) for key, label in scores.labels("polite").items()} == {
        first: ("pass", "first-rater"),
        second: ("fail", "first-rater"),
    }

    desk.get_by_role("button", name="Disagreements 1").click()
    expect(desk.get_by_role("button", name="Disagreements 1")).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("p")
    expect(desk.get_by_role("button", name="Disagreements 0")).to_be_visible()
    assert ek.calibrate(scores, "polite").confusion["fail", "pass"] == 1  # the sample's label stands


def test_with_no_judge_a_label_is_the_score_that_the_next_cell_sees(ws, store, show):
    scores = ek.score(store(scenes.trials(1, 1), ws=ws))
    assert scores.pass_rate.value == 1
    review = show(scores)
    review.get_by_role("button", name="Fail").click()
    expect(review).to_contain_text("your label is its score")
    assert scores.pass_rate.value == 0
    review.get_by_role("button", name="Next").click()
    expect(review.get_by_text("Every trial has a label.")).to_be_visible()
    review.get_by_role("button", name="Trials").click()
    expect(review.get_by_role("button", name="fail 1")).to_be_visible()


def test_the_overview_leads_through_the_stages(tmp_path, support, show):
    ws = ek.Workspace(tmp_path / "evals", f"{support}/agent.py:answer", environment=f"{support}/env.py:store")
    overview = show(ws)
    states = overview.locator(".ek-stage .ek-badge")
    expect(states).to_have_text(["missing"] * 6)
    expect(overview).to_contain_text("ek.draft_plan(ws")

    ek.draft_plan(ws, "Does it follow the policy?").approve()
    ws.cases.add("Refund order A100.").approve()
    overview.hover()
    for step in ["Probe the agent", "Run the trials", "Draft the metric code", "Score and report"]:
        overview.get_by_role("button", name=step).click()
    expect(states).to_have_text(["approved", "approved", "done", "done", "draft", "done"])
    expect(overview).to_contain_text("ek.review(ws.metrics)")

    ws.plan.set_scenario("new")
    (support / "agent.py").write_text((support / "agent.py").read_text() + "\nCHANGED = 1\n")
    assert [stage.state for stage in stages_of(ws)] == ["edited", "stale", "stale", "stale", "draft", "stale"]


def test_a_workspace_without_an_agent_is_not_asked_for_what_it_cannot_use(ws, store):
    assert "import_traces" in next_step(ws, stages_of(ws)).call
    store(scenes.trials(1, 1), ws=ws)
    assert "ek.report" in next_step(ws, stages_of(ws)).call


def test_a_click_keeps_the_runs_own_cases_and_limits(tmp_path, server):
    (tmp_path / "agent").mkdir()
    (tmp_path / "agent/agent.py").write_text(PAYING_AGENT)
    ws = ek.Workspace(tmp_path / "evals", f"{tmp_path}/agent/agent.py:answer")
    for name in "abc":
        ws.cases.add(test_id=name, query=name)
    view = view_of(ek.run_trials(ws, repeats=2, only=["a", "b"], timeout=77, max_cost=1e-9))
    assert view.screen()["unfinished"]
    for click in (view.run_again, lambda: view_of(ws).advance("run")):
        with pytest.raises(ek.EvalkitError, match="Raise max_cost"):
            click()
    assert (len(server.requests), [len(run) for run in ws.runs]) == (1, [1])

    view_of(ek.run_trials(ws, repeats=2, only=["a", "b"], timeout=77, max_cost=5)).run_again()
    assert [list(run.rows) for run in ws.runs] == [[("a", 0), ("a", 1), ("b", 0), ("b", 1)]] * 2
    assert ws.runs[-1].info.arguments == {"repeats": 2, "only": ["a", "b"], "timeout": 77, "max_cost": 5}
