import json

from playwright.sync_api import expect

import evalkit as ek
from evalkit.core.store.drafts import Drafted
from evalkit.views.display import view_of
from tests.widgets import scenes


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def test_the_plan_is_edited_as_a_form_with_problems_at_the_field(ws, show, until):
    drafted = Drafted(text=ws.plan.text, model="a-model", skills=["plan-evaluation"])
    ws.plan.draft({}, lambda: drafted, redraft=True)
    editor = show(ws.plan)
    expect(editor).to_contain_text("skills: plan-evaluation")
    polite = editor.get_by_role("group", name="polite")

    polite.get_by_label("Threshold").fill("7")
    expect(polite).to_contain_text("less than or equal to 1")
    polite.get_by_label("Name").fill("two words")
    polite.get_by_label("Rubric").fill("丁寧な返事 🙂")
    expect(polite).to_contain_text("use letters, digits and underscores")
    until(lambda: ws.plan.metrics[1].rubric == "丁寧な返事 🙂")  # one bad field holds up no other
    polite.get_by_label("Name").fill("tone")
    polite.get_by_label("Threshold").fill("0.75")
    until(lambda: (ws.plan.metrics[1].name, ws.plan.metrics[1].threshold) == ("tone", 0.75))

    press(editor, "Add metric")
    expect(editor.get_by_role("group", name="metric_3").get_by_label("Name")).to_be_focused()
    press(editor, "Remove abuse")
    until(lambda: len(ws.plan.scenarios) == 2)
    press(editor, "Undo")
    expect(editor.get_by_role("group", name="abuse")).to_be_visible()
    press(editor, "Changes")
    expect(editor.locator(".ek-diff .ek-pass").first).to_contain_text("tone")
    press(editor, "Approve")
    until(lambda: ws.plan.state == "approved")
    assert [metric.name for metric in ws.plan.metrics] == ["tool_worked", "tone", "metric_3"]


def test_a_change_made_elsewhere_is_never_overwritten_silently(ws, show, until):
    first, second = show(ws.plan), show(ws.plan)
    first.get_by_label("Goal").fill("From the first view")
    until(lambda: ws.plan.goal == "From the first view")
    second.hover()
    expect(second.get_by_label("Goal")).to_have_value("From the first view")

    second.get_by_label("Goal").click()
    second.get_by_label("Goal").fill("Mine, saved")
    until(lambda: ws.plan.goal == "Mine, saved")
    ws.plan.update(goal="From outside", passing={"rule": "weighted"})
    second.page.keyboard.type(" and more")
    expect(second).to_contain_text("changed elsewhere")
    assert ws.plan.goal == "From outside"
    press(second, "Keep my edit")
    until(lambda: ws.plan.goal == "Mine, saved and more")
    assert ws.plan.passing.rule == "weighted"
    assert any("From outside" in copy.read_text("utf-8") for copy in ws.path.glob("drafts/plan-*.yaml"))


def test_edits_sent_before_any_answer_do_not_conflict_and_undo_stops_at_another_s_change(ws):
    editor, drawn = view_of(ws.metrics), {"reading": "one", "version": ws.metrics.version}
    editor.edit("write", {"code": "a = 1"}, **drawn)
    assert editor.edit("write", {"code": "a = 2"}, **drawn)["undoable"]
    ws.metrics.write("theirs = 1")
    assert not editor.screen()["undoable"]


def test_a_broken_file_and_a_callback_s_error_appear_in_the_widget(ws, show, monkeypatch):
    good = ws.plan.text
    ws.plan.write("goal: [unclosed")
    editor = show(ws.plan)
    expect(editor.get_by_role("alert")).to_contain_text("plan.yaml, line 1")
    ws.plan.write(good)
    editor.hover()
    expect(editor.get_by_label("Goal")).to_have_value(scenes.PLAN["goal"])
    expect(editor).not_to_contain_text("line 1")

    monkeypatch.setattr(ws.plan, "approve", lambda: 1 / 0)
    press(editor, "Approve")
    expect(editor).to_contain_text("ZeroDivisionError: division by zero")


def test_cases_are_edited_by_id_whatever_the_order_and_search(ws, show, until):
    grid = show(ws.cases)
    rows, form = grid.get_by_role("listbox").get_by_role("option"), grid.get_by_role("region", name="Case")
    expect(grid.get_by_role("group", name="Coverage").get_by_role("button")).to_have_text(
        ["refund6", "status6", "abuse0"]
    )
    press(grid, "Id")
    press(grid, "Id ↑")
    expect(rows.first).to_contain_text("case-12")
    rows.nth(2).click()
    expect(form.get_by_label("Id")).to_have_value("case-10")
    form.get_by_label("Expected facts").fill("{oops")
    expect(form).to_contain_text("JSON is malformed")
    form.get_by_label("Expected facts").fill('{"id": 12345678901234567891}')
    form.get_by_label("Query").fill("¿Dónde está 007?")
    rows.first.click()  # before the pause in typing that would save it
    until(lambda: ws.cases["case-10"].query == "¿Dónde está 007?")
    assert ws.cases["case-10"].expected == {"id": 12345678901234567891}

    expect(form.get_by_label("Id")).to_have_value("case-12")
    form.get_by_label("Id").fill("case-1")
    form.get_by_label("Disabled").check()
    expect(form).to_contain_text("case-1")
    until(lambda: ws.cases["case-12"].disabled)
    assert not ws.cases["case-1"].disabled
    grid.get_by_label("Search cases").fill("DÓNDE")
    expect(rows).to_have_count(1)


def test_cases_are_added_duplicated_pasted_deleted_and_restored(ws, show, until):
    grid = show(ws.cases)
    form = grid.get_by_role("region", name="Case")
    press(grid, "Add case")
    form.get_by_label("New query").fill("A new question")
    press(form, "Add")
    expect(form.get_by_label("Query", exact=True)).to_have_value("A new question")
    expect(
        grid.get_by_role("listbox").get_by_role("option", selected=True).get_by_title("Nothing to check")
    ).to_be_visible()
    press(form, "Duplicate")
    expect(grid).to_contain_text("14 cases")
    press(grid, "Paste rows")
    form.get_by_label("Rows").fill("question\tscenario\nRow one\tabuse\nRow two\tabuse\n")
    press(form, "Add")
    expect(form.get_by_label("Query", exact=True)).to_have_value("Row one")
    press(form, "Delete")
    expect(grid).to_contain_text("15 cases")
    press(grid, "Undo")
    expect(grid.get_by_role("button", name="abuse 2")).to_be_visible()
    assert [case.query for case in ws.cases][12:] == ["A new question", "A new question", "Row one", "Row two"]


def test_one_case_runs_now_without_saving_a_run(tmp_path, support, show):
    ws = ek.Workspace(tmp_path / "evals", f"{support}/agent.py:answer", environment=f"{support}/env.py:store")
    grid = show(ws.cases.add("Please refund order A100."))
    press(grid, "Run now")
    grid.get_by_role("treeitem").filter(has_text="issue_refund").click()
    expect(grid.get_by_role("region", name="Detail")).to_contain_text("tools.py")
    assert len(ws.runs) == 0


def test_metric_code_is_tried_on_real_trials_with_errors_at_their_line(ws, store, page, show, until):
    store([trial for trial in scenes.trials(3, 2) if trial.index == 1], ws=ws)
    editor = show(ws.metrics)
    code, results = editor.get_by_label("Metric code"), editor.get_by_role("region", name="Results")
    code.fill("def broken(:")
    expect(editor.locator(".ek-lines > :nth-child(1)")).to_have_attribute("data-problem", "invalid syntax")
    code.fill("if x:")
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.press("Shift+Tab")
    page.keyboard.type("pass")
    until(lambda: ws.metrics.text == "if x:\n    pass")

    code.fill(scenes.METRICS.replace("trial.trace.tool_calls", 'trial.outcome["nothing"]'))
    page.keyboard.press("Control+Enter")
    expect(results).to_contain_text("KeyError")
    assert "KeyError" in editor.locator(".ek-lines > :nth-child(6)").get_attribute("data-problem")

    code.fill(scenes.METRICS)
    press(editor, "Try on real trials")
    results.locator("summary").filter(has_text="1 fail").click()
    results.get_by_role("row").filter(has_text="A tool failed.").get_by_role("button").click()
    expect(editor.get_by_role("treeitem", selected=True)).to_contain_text("tool_worked")

    editor.get_by_label("Rubric of polite").fill("Warm, and brief.")
    until(lambda: ws.plan.metrics[1].rubric == "Warm, and brief.")
    assert ws.metrics.text == scenes.METRICS


def test_a_revision_is_shown_as_a_difference_before_it_is_saved(ws, store, server, show):
    store(scenes.trials(1, 1), ws=ws)
    ws = ek.Workspace(ws.path, model="claude-sonnet-5-6")
    fields = {"kind": "judge", "rubric": "It is good.", "threshold": 0.5, "required": True, "why": "", "catches": []}
    metrics = [fields | {"name": name} for name in ("tool_worked", "polite", "brevity")]
    scenarios = [{"name": "refund", "description": ""}]
    server.reply = lambda body: {"summary": "", "metrics_requested": 0, "metrics": metrics, "scenarios": scenarios}
    editor, before = show(ws.plan), ws.plan.text
    editor.get_by_label("Revision").press_sequentially("add a metric for brevity\n")
    expect(editor.locator(".ek-diff")).to_contain_text("brevity")
    assert "add a metric for brevity" in json.dumps(server.requests)
    assert ws.plan.text == before
    press(editor, "Accept")
    expect(editor.get_by_role("group", name="brevity")).to_be_visible()
    assert ws.plan.metrics[-1].name == "brevity"
