"""The evalkit command. Each subcommand calls the function of the same purpose and prints its result."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import evalkit as ek
from evalkit.records.errors import EvalkitError
from evalkit.records.wording import counted

if TYPE_CHECKING:
    from evalkit.core.reporting.contents import Report
    from evalkit.core.store.drafts import Draft
    from evalkit.core.store.runs import Run
    from evalkit.core.workspace import Workspace

app = typer.Typer(
    help="Evaluate an AI agent: how good it is, how sure that is, and which line to fix.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
skills = typer.Typer(help="The drafting and judging instructions, for coding assistants too.", no_args_is_help=True)
app.add_typer(skills, name="skills", rich_help_panel="Start")

Folder = Annotated[Path, Argument(metavar="WORKSPACE", help="The workspace's folder.")]
Agent = Annotated[str, Argument(help="file.py:function, module:function, a URL or a command.")]
NewFolder = Annotated[Path | None, Option("--workspace", "-w", help="By default, evals/ and the agent's name.")]
Goal = Annotated[str | None, Option(help="One sentence on what matters.")]
Environment = Annotated[str | None, Option(help="file.py:function that sets up each trial and reads its end state.")]
Python = Annotated[Path | None, Option(help="The agent's interpreter or virtualenv.")]
Source = Annotated[Path | None, Option(help="The agent's project folder, if it is not found by itself.")]
EnvFile = Annotated[Path | None, Option(help="The agent's keys, if not in its project's .env.")]
Model = Annotated[str | None, Option(help="The model that drafts and judges. With none, nothing is sent.")]
Allow = Annotated[list[str] | None, Option(help="A tool that may run commands or code. Repeat for more.")]
Count = Annotated[int | None, Option("--n", "-n", min=1, help="How many cases to draft.")]
Repeats = Annotated[int, Option(min=1, help="Trials of each case.")]
Redraft = Annotated[bool, Option("--redraft", help="Draft afresh, and keep the old version in drafts/.")]
RunName = Annotated[str | None, Option("--run", help="The run's name; by default the latest.")]
Name = Annotated[str | None, Option(help="A name for the run.")]
Concurrency = Annotated[int | None, Option(min=1, help="Trials at a time.")]
Timeout = Annotated[float | None, Option(help="Seconds for the agent in each trial.")]
MaxCost = Annotated[float | None, Option(help="US dollars that the agent may spend.")]


def main() -> None:
    """Exit with 2 on any fault of the input, so that 1 always means a check that failed."""
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except EvalkitError as error:
        print(f"evalkit: {error}", file=sys.stderr)
        sys.exit(2)


@app.command(rich_help_panel="Start")
def demo(folder: Annotated[Path, Argument(help="Where to copy the example.")] = Path("evalkit-demo")) -> None:
    """Run the guided tour's six stages on the example agent. It needs no key."""
    from evalkit.workflows.starting import run_demo

    _print_report(run_demo(folder))


@app.command(rich_help_panel="Start")
def init(
    agent: Agent,
    workspace: NewFolder = None,
    goal: Goal = "Does it do what the user asks, and say so when it cannot?",
    environment: Environment = None,
    python: Python = None,
    source: Source = None,
    env_file: EnvFile = None,
    model: Model = None,
    allow: Allow = None,
) -> None:
    """Write a workspace and a guided notebook for an agent, without running it."""
    from evalkit.workflows.evaluation import default_folder
    from evalkit.workflows.starting import write_guide

    _do_without("rfc3987_syntax")  # nbformat's validator would spend most of this command building its grammar
    folder = workspace or default_folder(agent)
    places: dict[str, Any] = {"environment": environment, "python": python, "source": source, "env_file": env_file}
    ws = ek.Workspace(folder, agent, model=model, allow=allow, **places)
    print(f"Wrote {folder}. Next:\n  jupyter lab {folder / write_guide(ws, goal or '').name}")


@app.command(rich_help_panel="Start")
def evaluate(
    agent: Agent,
    workspace: NewFolder = None,
    goal: Goal = None,
    environment: Environment = None,
    python: Python = None,
    source: Source = None,
    env_file: EnvFile = None,
    model: Model = None,
    allow: Allow = None,
    n: Count = None,
    repeats: Repeats = 3,
) -> None:
    """Run all six stages on an agent, keeping any workspace file that you wrote or edited."""
    places: dict[str, Any] = {"environment": environment, "python": python, "source": source, "env_file": env_file}
    _print_report(
        ek.evaluate(agent, goal, workspace=workspace, n=n, repeats=repeats, model=model, allow=allow, **places)
    )


@app.command(rich_help_panel="Start")
def lessons(folder: Annotated[Path, Argument(help="Where to copy them.")]) -> None:
    """Copy the lesson notebooks and their example agents."""
    from evalkit.workflows.starting import copy_lessons

    print(f"Copied the lessons to {folder}. Next:\n  jupyter lab {copy_lessons(folder)}")


@app.command(rich_help_panel="Start")
def analyze(path: Path) -> None:
    """List an agent's entry points, tools and prompts, without running it."""
    print(ek.analyze(path))


@skills.command("install")
def install(folder: Annotated[Path, Argument(help="Your project's folder.")] = Path()) -> None:
    """Copy the skills to where coding assistants look for them."""
    from evalkit.core.drafting.installing import install_skills

    _do_without("anthropic")  # DeepEval is imported only to list its metrics, and the SDK would double that time
    print(*install_skills(folder), sep="\n")


@app.command(rich_help_panel="Stages")
def plan(workspace: Folder = Path(), goal: Goal = None, redraft: Redraft = False) -> None:
    """1. Draft plan.yaml."""
    _print_draft(ek.draft_plan(_open(workspace), goal, redraft=redraft))


@app.command(rich_help_panel="Stages")
def cases(workspace: Folder = Path(), n: Count = None, redraft: Redraft = False) -> None:
    """2. Draft cases.jsonl."""
    _print_draft(ek.draft_cases(_open(workspace), n, redraft=redraft))


@app.command(rich_help_panel="Stages")
def instrument(workspace: Folder = Path()) -> None:
    """3. Call the agent once, and show what is captured and what is missing. Exits 1 if it gives no answer."""
    from evalkit.records.trial import UNANSWERED

    print(probe := ek.instrument(_open(workspace)))
    raise typer.Exit(1 if probe.trial.ended_by in UNANSWERED else 0)


@app.command(rich_help_panel="Stages")
def run(
    workspace: Folder = Path(),
    repeats: Repeats = 1,
    name: Name = None,
    only: Annotated[list[str] | None, Option(help="A case's id. Repeat for more.")] = None,
    timeout: Timeout = None,
    concurrency: Concurrency = None,
    max_cost: MaxCost = None,
    retry_errors: Annotated[bool, Option("--retry-errors", help="Run again the trials that ended by error.")] = False,
) -> None:
    """4. Run the agent on the cases."""
    limits: dict[str, Any] = {"timeout": timeout, "concurrency": concurrency, "max_cost": max_cost}
    _print_run(ek.run_trials(_open(workspace), repeats, name, only=only, retry_errors=retry_errors, **limits))


@app.command("import", rich_help_panel="Stages")
def import_(workspace: Folder, traces: Annotated[Path, Argument(help="A file or folder.")], name: Name = None) -> None:
    """4. Or save traces that you already have as a run."""
    _print_run(ek.import_traces(ek.Workspace(workspace), traces, name))


@app.command(rich_help_panel="Stages")
def metrics(workspace: Folder = Path(), run: RunName = None, redraft: Redraft = False) -> None:
    """5. Draft metrics.py."""
    _print_draft(ek.draft_metrics(_run(workspace, run), redraft=redraft))


@app.command(rich_help_panel="Stages")
def check(workspace: Folder = Path()) -> None:
    """5. Test metrics.py: by reading it, on real trials, and on damaged copies. Exits 1 on a fault."""
    _finish(ek.check(_open(workspace)))


@app.command(rich_help_panel="Stages")
def score(
    workspace: Folder = Path(),
    run: RunName = None,
    concurrency: Concurrency = None,
    csv: Annotated[Path | None, Option(help="Also save the scores here.")] = None,
) -> None:
    """5. Grade a run's trials."""
    scores = ek.score(_run(workspace, run), concurrency)
    print(scores)
    if csv:
        scores.to_csv(csv)


@app.command(rich_help_panel="Stages")
def report(
    workspace: Folder = Path(),
    run: RunName = None,
    baseline: Annotated[str | None, Option(help="An earlier run's name, to lead with what changed.")] = None,
    save: Annotated[Path | None, Option(help="Also save it here, as .html, .md or .json.")] = None,
) -> None:
    """6. Write report.html and report.md."""
    result = ek.report(ek.score(_run(workspace, run)), ek.score(_run(workspace, baseline)) if baseline else None)
    _print_report(result)
    if save:
        result.save(save)


@app.command(rich_help_panel="Afterwards")
def compare(workspace: Folder, before: str, after: str) -> None:
    """Say whether one run, by name, is better than another."""
    print(ek.compare(*(ek.score(_run(workspace, name)) for name in (before, after))))


@app.command(rich_help_panel="Afterwards")
def baseline(workspace: Folder = Path(), repeats: Repeats = 3) -> None:
    """Run the suite and save baseline.json, for the gate to hold. Commit it."""
    from evalkit.workflows.gating import write_baseline

    print(f"Wrote {write_baseline(workspace, repeats=repeats)}.")


@app.command(rich_help_panel="Afterwards")
def gate(
    workspace: Folder = Path(),
    repeats: Repeats = 3,
    min_pass_rate: Annotated[float | None, Option(min=0, max=1, help="In place of the plan's.")] = None,
    junit: Annotated[Path | None, Option(help="Where to write JUnit XML.")] = None,
    summary: Annotated[Path | None, Option(help="Where to write a Markdown summary.")] = None,
    timeout: Timeout = None,
    concurrency: Concurrency = None,
    max_cost: MaxCost = None,
) -> None:
    """Run a saved workspace in CI. Exits 0 on a pass, 1 on a failure, 2 if it cannot tell."""
    limits: dict[str, Any] = {"timeout": timeout, "concurrency": concurrency, "max_cost": max_cost}
    result = ek.gate(workspace, repeats=repeats, min_pass_rate=min_pass_rate, junit=junit, summary=summary, **limits)
    print(result)
    raise typer.Exit(result.exit_code)


@app.command(rich_help_panel="Afterwards")
def check_model(name: str) -> None:
    """Send a few small requests to a real model, and say what works. Exits 1 on a fault."""
    _finish(ek.check_model(name))


def _do_without(package: str) -> None:
    """Have this process find a package missing, where a library imports it only if it is there."""
    sys.modules.setdefault(package, None)  # type: ignore[arg-type]


def _open(folder: Path) -> "Workspace":
    if not any((folder / name).exists() for name in ("evalkit.toml", "cases.jsonl", "metrics.py")):
        raise EvalkitError(f"{folder.resolve()} is not a workspace. Name one, or make one with: evalkit init AGENT")
    return ek.Workspace(folder)


def _run(folder: Path, name: str | None) -> "Run":
    try:
        return _open(folder).runs[name or -1]
    except LookupError as error:
        raise EvalkitError(error.args[0]) from None


def _print_draft(draft: "Draft") -> None:
    drafted = draft.origin.drafted
    print(f"{draft.path} ({draft.state})", *(drafted.notes if drafted else []), sep="\n")


def _print_run(run: "Run") -> None:
    print(f"Run {run.name}: {counted(len(run), 'trial')}, saved in {run.path}")


def _print_report(report: "Report") -> None:
    print(f"\n{report}\nReport: {report.path}")


def _finish(result: Any) -> None:
    print(result)
    raise typer.Exit(0 if result.ok else 1)
