"""Ways in: the lessons, the demo, and a guided notebook for one's own agent. None overwrites a file."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from evalkit.core.files import bundled, write_file
from evalkit.core.progress import say
from evalkit.core.project import project_files
from evalkit.core.runner.guard import check_reach
from evalkit.core.workspace import Workspace
from evalkit.records.errors import EvalkitError
from evalkit.workflows.evaluation import bridge, evaluate

if TYPE_CHECKING:
    from evalkit.core.reporting.contents import Report

TOUR = "1-guided-tour.ipynb"
SET_UP = """\
import evalkit as ek

# The agent and its settings are in evalkit.toml. Add model="claude-sonnet-5-6" to draft and judge with Claude.
ws = ek.Workspace(".")
goal = {goal!r}
ws"""


def copy_lessons(folder: Path) -> Path:
    """Copy the notebooks and their example agents into `folder`, and return the first lesson."""
    lessons = bundled("notebooks")
    for file in project_files(lessons):
        if not (copy := folder / file.relative_to(lessons)).exists():
            write_file(copy, file.read_bytes())
    return folder / TOUR


def run_demo(folder: Path) -> "Report":
    """Do what the guided tour does, on a copy of the example agent in `folder`."""
    agents = copy_lessons(folder).parent / "agents"
    workspace = Workspace(
        folder / "evals/support", f"{agents}/support/agent.py:answer", environment=f"{agents}/support/env.py:store"
    )
    workspace.model = workspace.judge_model = None  # The demo needs no key, and spends nothing if one is set.
    if not workspace.cases.exists():
        workspace.cases.load(agents / "support_cases.jsonl")
    say(f"Evaluating {agents / 'support/agent.py'} with no model, on prewritten cases.")
    return evaluate(goal="Does it follow the refund policy?", workspace=workspace)


def write_guide(workspace: Workspace, goal: str) -> Path:
    """Put the guided notebook in a workspace, with an adapter.py if the agent cannot be called with a query."""
    import nbformat

    _check_agent(workspace)
    try:
        check_reach(workspace)
    except EvalkitError as undecided:  # said now, and not only when the notebook is halfway through
        say(str(undecided))
    bridge(workspace)
    guide = workspace.path / "evaluate.ipynb"
    if not guide.exists():
        notebook = nbformat.read(bundled("notebooks") / TOUR, as_version=4)
        notebook.cells = [cell for cell in notebook.cells if "lesson" not in cell.metadata.get("tags", [])]
        for cell in notebook.cells:
            if cell.id == "set-up":
                cell.source = SET_UP.format(goal=goal)
        write_file(guide, workspace.masker.text(nbformat.writes(notebook)) + "\n")
    return guide


def _check_agent(workspace: Workspace) -> None:
    """Catch a misspelt agent now, since nothing is run and an adapter would hide the mistake."""
    agent = workspace.agent
    if agent and agent.kind == "command" and not shutil.which(agent.target[0]):
        raise EvalkitError(f"There is no command {agent.target[0]!r}. For Python, name a file, as in agent.py:answer.")
    if agent and agent.kind == "file" and agent.name:
        text = agent.target.read_bytes()
        if agent.name.partition(".")[0].encode() not in text and b"import *" not in text:
            found = ", ".join(entry.name for entry in workspace.profile.entry_points) or "none"
            raise EvalkitError(f"{agent.target} has nothing called {agent.name!r}. Entry points found: {found}.")
