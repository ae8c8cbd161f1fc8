"""Make the pictures in docs/images: the example agent's evaluation, with no model, in real JupyterLab.

python -m tests.screenshots
"""

import shutil
import tempfile
from pathlib import Path

from tests.browser import chromium_page
from tests.widgets.jupyter import Notebook, jupyter_server, write_notebook

ROOT = Path(__file__).parent.parent
SETUP = """import evalkit as ek
ws = ek.Workspace("evals/support", "agents/support/agent.py:answer", environment="agents/support/env.py:store")
ws.cases.load("agents/support_cases.jsonl")
ek.draft_plan(ws, "Does it follow the refund policy?").approve()
ek.instrument(ws)
run = ek.run_trials(ws, repeats=3, name="baseline")
ek.draft_metrics(run)
scores = ek.score(run)
report = ek.report(scores)"""
CELLS = {
    "overview": "ws",
    "plan": "ek.review(ws.plan)",
    "cases": "ek.review(ws.cases)",
    "metrics": "ek.review(ws.metrics)",
    "run": "run",
    "labelling": "ek.review(scores)",
    "span-tree": f"ek.read_traces({str(ROOT / 'tests/fixtures/traces/agno.jsonl.gz')!r})[0]",
}
THEME = {"overrides": {"ui-font-family": "'Helvetica Neue', Arial, sans-serif"}}


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(ROOT / "notebooks/agents", folder / "agents")
        write_notebook(folder / "tour.ipynb", SETUP, *CELLS.values())
        with (
            jupyter_server(folder, {"@jupyterlab/apputils-extension/themes": THEME}) as address,
            chromium_page(viewport={"width": 1420, "height": 1500}, device_scale_factor=1.25) as page,
        ):
            notebook = Notebook(page, address("lab/tree/tour.ipynb"))
            notebook.run_all()
            widgets = {name: notebook.widget(index) for index, name in enumerate(CELLS, 1)}
            widgets["metrics"].get_by_role("button", name="Try on real trials").click()
            widgets["metrics"].locator(".ek-result").first.wait_for()
            widgets["run"].get_by_role("option").filter(has_text="escalate-03").click()
            widgets["span-tree"].get_by_role("treeitem").first.click()
            for name, widget in widgets.items():
                save(widget, name)

            page.set_viewport_size({"width": 1100, "height": 800})
            page.goto((folder / "evals/support/report.html").as_uri())
            page.wait_for_timeout(1000)
            page.screenshot(path=ROOT / "docs/images/report.png")


def save(widget, name):
    widget.page.mouse.move(0, 0)
    widget.evaluate("(widget) => (document.activeElement.blur(), widget.scrollIntoView({block: 'center'}))")
    widget.page.wait_for_timeout(1000)
    widget.screenshot(path=ROOT / f"docs/images/{name}.png")


if __name__ == "__main__":
    main()
