"""Widgets in JupyterLab.

Real JupyterLab in Chromium, on large inputs. Times are taken in the page, up to the frame that shows the result.
Showing counts from running the cell, and the first time includes loading the widget's code. The rest are of three
more showings and nine clicks.
"""

import statistics
import tempfile
from pathlib import Path

import msgspec

import evalkit as ek
from tests.benchmarks.harness import Goal, stored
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


def measure(peers):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prepare(folder)
        with jupyter_server(folder) as address, chromium_page() as page:
            notebook = Notebook(page, address("lab/tree/large.ipynb"))
            notebook.run(0)
            for index, view in enumerate(VIEWS, 1):
                shows = [settled(page, page.evaluate(SHOW, index) / 1000) for _ in range(4)]
                notebook.widget(index).scroll_into_view_if_needed()
                clicks = [settled(page, notebook.widget(index).evaluate(CLICK, turn), 300) for turn in range(9)]
                click = statistics.median(clicks)
                yield {
                    "View": view,
                    "First shown, s": float(shows[0]),
                    "Shown again, median, s": float(statistics.median(shows[1:])),
                    "Click, median, ms": round(click),
                    "Click, worst, ms": round(max(clicks)),
                }
                yield Goal(f"{view}, first shown", shows[0], 1, "s")
                yield Goal(f"{view}, median click", round(click), 100, "ms")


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
    ek.score(stored(ws, scenes.trials(5_000, 2)))
    write_notebook(folder / "large.ipynb", SETUP, *VIEWS.values())
