"""All six stages in one call."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalkit.core.analysis import draft_adapter
from evalkit.core.files import StrPath, write_file
from evalkit.core.progress import say, without_repeats
from evalkit.core.project import Address
from evalkit.core.scoring.scorer import score
from evalkit.core.workspace import Workspace
from evalkit.stages.cases import draft_cases
from evalkit.stages.imports import import_traces
from evalkit.stages.metrics import draft_metrics
from evalkit.stages.plan import draft_plan
from evalkit.stages.probe import instrument
from evalkit.stages.reporting import report
from evalkit.stages.trials import run_trials

if TYPE_CHECKING:
    from evalkit.core.reporting.contents import Report

PLAIN_NAMES = {"agent", "agents", "graph", "crew", "main", "app", "traces", "__init__"}


def evaluate(
    agent: Any = None,
    goal: str | None = None,
    *,
    workspace: Workspace | StrPath | None = None,
    traces: StrPath | None = None,
    n: int | None = None,
    repeats: int = 3,
    **settings: Any,
) -> "Report":
    """Plan, draft cases, probe, run, draft metrics, score and report, keeping any file that you wrote or edited.

    The workspace is evals/<agent's name> unless given, and `settings` are those of `Workspace`. Each call runs the
    agent afresh, `repeats` times on each of `n` cases. With `traces`, those are graded and no agent is called.

        ek.evaluate("support/agent.py:answer", "Does it follow the refund policy?").save("report.html")
    """
    if not isinstance(workspace, Workspace):
        workspace = Workspace(workspace or default_folder(agent or traces), agent, **settings)
    elif agent is not None or settings:
        workspace = workspace.changed(agent=agent, **settings)
    if workspace.agent and not (workspace.agent.name or traces or workspace.cases.exists()):
        bridge(workspace)  # Cases that exist were written for the agent as it is, and a named entry point is meant.
    run = import_traces(workspace, traces) if traces else None
    if workspace.plan.exists() or goal or not (workspace.metrics.exists() and (run or workspace.cases.exists())):
        plan = draft_plan(workspace, goal)
        say(f"Plan: {', '.join(metric.name for metric in plan.metrics)}")
    if run is None:
        say(f"Cases: {len(draft_cases(workspace, n))}")
        with without_repeats():
            for gap in instrument(workspace).missing:
                say(f"Missing from the probe: {gap.message}" + (f"\n  {gap.command}" if gap.command else ""))
            run = run_trials(workspace, repeats=repeats)
    say(f"Trials: {len(run)}")
    draft_metrics(run)
    return report(score(run))


def bridge(workspace: Workspace) -> None:
    """Draft adapter.py, if the agent cannot be called with a query and the workspace has none."""
    adapter, agent, source = workspace.path / "adapter.py", workspace.agent, workspace.source
    needed = agent and agent.kind in ("file", "module") and not adapter.exists()
    if needed and source and (code := draft_adapter(workspace.profile, source)):
        write_file(adapter, code)
        say(f"The agent cannot be called with just a query, so {adapter} bridges it. Check that it fits.")


def default_folder(agent: Any) -> Path:
    """evals/support for support/agent.py:answer, and evals/triage for bots/triage.py."""
    if isinstance(agent, str | Path) and Path(agent).exists():
        file = Path(agent).resolve()
    elif agent is not None and (address := Address.parse(agent, Path.cwd())).kind == "file":
        file = address.target
    else:
        return Path("evals", "agent")
    name = file.name.partition(".")[0]
    return Path("evals", file.parent.name if name in PLAIN_NAMES else name)
