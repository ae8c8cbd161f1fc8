"""How soon the widgets show and answer a click in real JupyterLab, on large inputs.

    python -m tests.benchmarks.widgets

Both times are taken in the page, up to the frame that shows the result. Showing counts from running the cell.
"""

import statistics
import tempfile
from pathlib import Path

import msgspec

import evalkit as ek
from evalkit.core.runs import RunInfo
from tests.browser import chromium_page
from tests.widgets import scenes
from tests.widgets.jupyter import PANEL, Notebook, jupyter_server, write_notebook

SETUP = """import evalkit as ek, msgspec, pathlib
trace = msgspec.json.decode(pathlib.Path("trace.json").read_bytes(), type=ek.Trace)
ws = ek.Workspace("evals")
scores = ws.runs[-1].scores"""
VIEWS = {
    "Span tree, 5,000 spans": "trace",
    "Case grid, 5,000 cases": "ws.cases",
    "Run browser, 10,000 trials": "ws.runs[-1]",
    "Labelling, 10,000 trials": "scores",
}
SHOW = f"""async (index) => {{
  const notebook = {PANEL}.content;
  notebook.activeCellIndex = index;
  const [cell, old] = [notebook.activeCell.node, notebook.activeCell.node.querySelector(".ek-live")];
  const started = performance.now();
  jupyterapp.commands.execute("notebook:run-cell");
  while (old?.isConnected || !cell.querySelector(".ek-live .ek-row")) await new Promise(requestAnimationFrame);
  return performance.now() - started;
}}"""
CLICK = """async (widget, turn) => {
  const next = [...widget.querySelectorAll("button")].find((button) => button.innerText.startsWith("Next"));
  const pane = widget.querySelector(".ek-pane");
  const [before, started] = [pane.firstElementChild, performance.now()];
  if (next) next.click();
  else widget.querySelectorAll(".ek-row")[turn + 3].dispatchEvent(new MouseEvent("mousedown"));
  while (pane.firstElementChild === before) await new Promise(requestAnimationFrame);
  return performance.now() - started;
}"""


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prepare(folder)
        with jupyter_server(folder) as address, chromium_page() as page:
            notebook = Notebook(page, address("lab/tree/large.ipynb"))
            notebook.run(0)
            print("| View | First shown, s | Shown again, median, s | Click, median, ms | Click, worst, ms |")
            print("|---|---|---|---|---|")
            for index, view in enumerate(VIEWS, 1):
                shows = [settled(page, page.evaluate(SHOW, index) / 1000) for _ in range(4)]
                notebook.widget(index).scroll_into_view_if_needed()
                clicks = [settled(page, notebook.widget(index).evaluate(CLICK, turn), 300) for turn in range(9)]
                again, click = statistics.median(shows[1:]), statistics.median(clicks)
                print(f"| {view} | {shows[0]:.2f} | {again:.2f} | {click:.0f} | {max(clicks):.0f} |")


def settled(page, figure, milliseconds=1500):
    """Leave a person's pause after a measurement."""
    page.wait_for_timeout(milliseconds)
    return figure


def prepare(folder):
    (folder / "trace.json").write_bytes(msgspec.json.encode(scenes.long_trace(5_000)))
    ws = ek.Workspace(folder / "evals")
    ws.plan.save(scenes.PLAN)
    ws.cases.save(scenes.cases(5_000))
    ws.metrics.write(scenes.METRICS)
    run = ws.runs.create(RunInfo(name="large"))
    with run.appending() as append:
        for trial in scenes.trials(5_000, 2):
            append(trial)
    ek.score(run)
    write_notebook(folder / "large.ipynb", SETUP, *VIEWS.values())


if __name__ == "__main__":
    main()
