"""Which view shows which record."""

import sys
from collections import deque
from importlib import import_module
from typing import TYPE_CHECKING, Any

from evalkit.records.errors import EvalkitError
from evalkit.records.shown import Shown
from evalkit.views.markup import assets, macros, render

if TYPE_CHECKING:
    from evalkit.views.widget import View, Widget

# By name, so that showing one record does not import the modules of all the others.
VIEWS = {
    "Workspace": "overview.Overview",
    "PlanFile": "plan_editor.PlanEditor",
    "CaseFile": "case_grid.CaseGrid",
    "MetricFile": "metric_editor.MetricEditor",
    "Trace": "span_tree.TraceView",
    "Trial": "span_tree.TraceView",
    "Run": "run_browser.RunBrowser",
    "Scores": "labelling.ScoreReview",
}
# Running a cell again leaves its old widget open, so only the newest are kept up to date.
_recent: "deque[Widget]" = deque(maxlen=50)


def review(thing: Shown) -> None:
    """Show a plan, cases or metric code in its editor, or scores with their transcripts to read and label.

    It displays at once and never blocks. Edits and labels are saved to the workspace as they are made, so the next
    stage sees them. A run, trial, trace or workspace shows its own view. Outside a notebook it prints a summary.

        ek.review(ek.draft_plan(ws, "Does it follow the refund policy?"))
    """
    if not isinstance(thing, Shown):
        examples = "ws.plan, ws.cases, ws.metrics, a run, its scores or a trace"
        raise EvalkitError(f"review cannot show a {type(thing).__name__}. Give it {examples}.")
    if _kernel():
        import_module("IPython.display").display(thing)
    else:
        print(thing)


def mimebundle(record: Shown) -> Any:
    """What a notebook shows for a record: its live view where it has one and a kernel runs, and static HTML."""
    view = view_of(record)
    if view and _kernel():
        return _live(view, str(record))
    return {"text/plain": str(record), "text/html": _framed(view.static()) if view else _card(record)}


def view_of(record: Shown) -> "View | None":
    if (home := VIEWS.get(type(record).__name__)) is None:
        return None
    module, name = home.split(".")
    view: View = getattr(import_module(f"evalkit.views.{module}"), name)(record)
    return view


def _live(view: "View", plain: str) -> Any:
    """Display the static form, and give the widget, which hides it.

    They are two outputs since JupyterLab, given one with both, shows only an error once the kernel has gone.
    """
    from evalkit.views.widget import Widget

    def static() -> dict[str, str]:
        return {"text/plain": plain, "text/html": _framed(widget.static(), widget.key)}

    widget = Widget(view, on_change=lambda: output.update(static(), raw=True))
    output = import_module("IPython.display").display(static(), raw=True, display_id=True)
    if not _recent:
        _kernel().events.register("post_run_cell", _refresh)
    _recent.append(widget)
    data, metadata = widget._repr_mimebundle_() or ({}, {})
    return data | {"text/plain": "", "text/html": "<!-- The static form is the output above. -->"}, metadata


def _refresh(_: object) -> None:
    """A cell may have changed what the widgets show."""
    for widget in _recent:
        widget.send({"after_cell": True})


def _card(record: Any) -> str:
    """A small record is drawn by the macro of its name in records.html or, lacking one, as its text."""
    name = type(record).__name__
    if name == "Report":
        return str(record.html(inline=True))
    macro = name if hasattr(macros("records", True), name) else "plain"
    return _framed(render("records", macro, record, brief=True))


def _framed(html: str, key: str | None = None) -> str:
    return render("parts", "frame", assets("theme.css", "reading.css"), html, key)


def _kernel() -> Any:
    """The IPython shell, if this is a notebook's kernel."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None
