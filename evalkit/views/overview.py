"""Where a workspace stands in the six stages, and the next thing to do."""

from dataclasses import dataclass
from typing import Any

import evalkit as ek
from evalkit.core.runner import is_current
from evalkit.core.store.runs import Run
from evalkit.core.workspace import Workspace
from evalkit.records.wording import counted
from evalkit.stages.probe import probe_status
from evalkit.views.markup import render
from evalkit.views.run_browser import arguments_like, run_like
from evalkit.views.widget import View


@dataclass(frozen=True)
class Stage:
    """`needed` is false where the later stages can do without it, as they can without a plan."""

    name: str
    state: str
    detail: str
    needed: bool = True


@dataclass(frozen=True)
class Step:
    """`call` is the Python that does it. A button does too, unless it takes a person."""

    stage: str
    advice: str
    call: str
    button: bool = True


MAKE = {
    "plan": Step("plan", "Draft a plan", 'ek.draft_plan(ws, "What matters, in a sentence")', button=False),
    "cases": Step("cases", "Draft test cases", "ek.draft_cases(ws)"),
    "probe": Step("probe", "Probe the agent", "ek.instrument(ws)"),
    "metrics": Step("metrics", "Draft the metric code", "ek.draft_metrics(ws.runs[-1])"),
    "report": Step("report", "Score and report", "ek.report(ek.score(ws.runs[-1]))"),
}
FIRST_RUN: dict[str, Any] = {"repeats": 3}
IMPORT = Step("run", "Import traces, or give the workspace an agent", "run = ek.import_traces(ws, path)", button=False)
READ = Step("", "Read the transcripts, and label some", "ek.review(ws.runs[-1].scores)", button=False)


class Overview(View):
    scripts = ("overview_view.js",)
    jobs = ("advance",)

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def screen(self, brief: bool = False) -> dict[str, Any]:
        return {"html": self._html(live=True)}

    def static(self) -> str:
        return self._html(live=False)

    def advance(self, stage: str) -> None:
        workspace, self.changed = self.workspace, True
        match stage:
            case "cases":
                ek.draft_cases(workspace)
            case "probe":
                ek.instrument(workspace)
            case "run" if workspace.runs:
                run_like(workspace.runs[-1])
            case "run":
                ek.run_trials(workspace, **FIRST_RUN)
            case "metrics":
                ek.draft_metrics(workspace.runs[-1])
            case "report":
                ek.report(ek.score(workspace.runs[-1]))

    def _html(self, live: bool) -> str:
        stages = stages_of(self.workspace)
        return render("runs", "overview", self.workspace, stages, next_step(self.workspace, stages), live)


def stages_of(workspace: Workspace) -> list[Stage]:
    plan, cases, metrics = workspace.plan, workspace.cases, workspace.metrics
    run = workspace.runs[-1] if workspace.runs else None
    runnable = workspace.agent is not None and not (run is not None and run.info.imported)
    return [
        Stage("plan", plan.state, counted(len(plan.metrics), "metric"), needed=plan.exists() or not metrics.exists()),
        Stage("cases", cases.state, counted(len(cases), "case"), needed=runnable),
        Stage("probe", probe_status(workspace), "One traced call", needed=runnable and run is None),
        Stage("run", "missing", "") if run is None else _run(run),
        Stage("metrics", metrics.state, counted(len(metrics.text.splitlines()), "line")),
        _report(workspace, run),
    ]


def next_step(workspace: Workspace, stages: list[Stage]) -> Step:
    """Make what is missing or out of date, then review the drafts that nobody has."""
    files = ("plan", "cases", "metrics")
    for stage in stages:
        if stage.needed and stage.state == "stale" and stage.name in files:
            advice = f"What the {stage.name} came from has changed: check and approve, or draft again"
            return Step(stage.name, advice, f"ek.review(ws.{stage.name})", button=False)
        if stage.needed and stage.state in ("missing", "stale", "unfinished"):
            return _run_step(workspace) if stage.name == "run" else MAKE[stage.name]
    for stage in stages:
        if stage.state == "draft":
            return Step(stage.name, f"Review the drafted {stage.name}", f"ek.review(ws.{stage.name})", button=False)
    return READ


def _run_step(workspace: Workspace) -> Step:
    if workspace.agent is None:
        return IMPORT
    given = arguments_like(workspace.runs[-1]) if workspace.runs else FIRST_RUN
    arguments = "".join(f", {name}={value!r}" for name, value in given.items())
    return Step("run", "Run the trials", f"run = ek.run_trials(ws{arguments})")


def _run(run: Run) -> Stage:
    state = "stale" if not is_current(run) else "unfinished" if len(run) < run.info.planned else "done"
    return Stage("run", state, f"{run.name}: {counted(len(run), 'trial')}")


def _report(workspace: Workspace, run: Run | None) -> Stage:
    report = workspace.path / "report.html"
    if not report.exists():
        return Stage("report", "missing", "")
    inputs = [workspace.plan.path, workspace.cases.path, workspace.metrics.path, workspace.path / "labels.jsonl"]
    inputs += [] if run is None else [run.path / "index.jsonl", run.path / "scores.json"]
    stale = any(path.exists() and path.stat().st_mtime_ns > report.stat().st_mtime_ns for path in inputs)
    return Stage("report", "stale" if stale else "done", report.name)
