"""The widgets in real JupyterLab and Notebook 7."""

import pytest
from playwright.sync_api import expect

import evalkit as ek
from tests.widgets import scenes
from tests.widgets.jupyter import Notebook, jupyter_server, write_notebook

CELLS = [
    'import evalkit as ek\nws = ek.Workspace("evals", "support/agent.py:answer", environment="support/env.py:store")',
    'ek.review(ek.draft_plan(ws, "Does it follow the refund policy?"))',
    "ek.review(ws.cases)",
    'run = ek.run_trials(ws, name="tour")',
    "ek.review(ek.draft_metrics(run))",
    "scores = ek.score(run)\nrun",
    "ek.report(scores)",
]
RUBRIC = "Refunds between $20 and $30 are <b>explained</b>, 丁寧に."
EDITED_REASON = "Edited in the widget"


@pytest.fixture
def address(page, tmp_path):
    expect.set_options(timeout=90_000)
    with jupyter_server(tmp_path) as address:
        yield address
        assert page.outside == []


@pytest.mark.timeout(600)
def test_every_edit_survives_a_restart_and_reaches_the_next_report(page, address, tmp_path, support):
    ws = ek.Workspace(tmp_path / "evals")
    ws.cases.add("Please refund order A100.", expected={"refunds": ["A100"]})
    ws.cases.add("Refund order A999.", expected={"refunds": ["A999"]})
    write_notebook(tmp_path / "tour.ipynb", *CELLS)
    notebook = Notebook(page, address("lab/tree/tour.ipynb"))
    notebook.run_all()
    plan, cases, metrics, run = (notebook.widget(index) for index in (1, 2, 4, 5))
    expect(notebook.cell(1).locator(".ek-static")).to_be_hidden()

    plan.get_by_label("Rubric").first.fill(RUBRIC)
    cases.get_by_role("button", name="Add case").click()
    page.keyboard.type("Where is order A106, please?")
    cases.get_by_role("button", name="Add", exact=True).click()
    expect(cases).to_contain_text("3 cases")

    name = ws.plan.metrics[0].name
    edited = f'@ek.metric\ndef {name}(trial):\n    return ek.Score("fail", reason="{EDITED_REASON}", spans=[1])\n'
    metrics.get_by_label("Metric code").fill(f"{ws.metrics.text}\n\n{edited}")
    metrics.get_by_role("button", name="Try on real trials").click()
    expect(metrics.get_by_role("region", name="Results")).to_contain_text(EDITED_REASON)

    run.get_by_title("Trial 0: fail").click()
    run.get_by_role("treeitem").filter(has_text="error").click()
    expect(run.get_by_role("region", name="Detail")).to_contain_text("A999")
    page.keyboard.type("ddab")  # to the notebook, these would delete and add cells
    page.keyboard.press("ArrowUp")
    expect(run.get_by_role("treeitem", selected=True)).not_to_contain_text("error")
    expect(page.locator(".jp-Notebook .jp-Cell")).to_have_count(len(CELLS))

    notebook.restart()
    expect(notebook.cell(1).locator(".ek-static").get_by_text(RUBRIC)).to_be_visible()
    notebook.run_all()
    report = ek.report(ws.runs[-1].scores).json()
    assert [edit for edit in (RUBRIC, "Where is order A106", EDITED_REASON) if edit not in report] == []
    expect(notebook.cell(6)).to_contain_text(EDITED_REASON)
    expect(plan.get_by_label("Rubric").first).to_have_value(RUBRIC)
    assert page.errors == []

    # Reopened with another kernel, it reads as it was left, and running a cell brings its widget back.
    notebook.command("docmanager:save")
    notebook.restart()
    notebook = Notebook(page, address("lab/tree/tour.ipynb"))
    expect(notebook.cell(1).get_by_text("model not found")).to_be_attached()
    expect(notebook.cell(1).get_by_text("model not found")).to_be_hidden()
    expect(notebook.cell(1).get_by_text(RUBRIC)).to_be_visible()
    notebook.run(0)
    expect(notebook.run(1).get_by_label("Rubric").first).to_have_value(RUBRIC)


def test_the_span_tree_opens_in_notebook_7(page, address, tmp_path, store):
    store(scenes.trials(3, 2))
    write_notebook(tmp_path / "tree.ipynb", 'import evalkit as ek\nek.Workspace("evals").runs[-1]["case-3", 1].trace')
    notebook = Notebook(page, address("notebooks/tree.ipynb"))
    page.errors.clear()  # Notebook 7 logs one of its own as it starts, before any cell has run
    tree = notebook.run(0)
    expect(tree.get_by_role("region", name="Detail")).to_contain_text("gateway down")
    tree.get_by_role("treeitem").last.click()
    expect(tree.get_by_role("region", name="Detail")).to_contain_text("Reply 3.1")
    assert page.errors == []
