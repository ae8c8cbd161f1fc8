"""Checks for coding agents. They run what the agent wrote, in a scratch copy of its project with no keys set."""

import json
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

from evalkit.core.files import write_file
from evalkit.core.graders.checks.evidence import decide
from evalkit.core.graders.grader import current_workspace
from evalkit.core.project import project_files
from evalkit.core.secrets import keyless_variables
from evalkit.records.errors import EvalkitError
from evalkit.records.score import Score
from evalkit.records.trial import Trial

Files = Mapping[str, str | None]
TEST_SETTINGS = ("conftest.py", "pytest.ini", "pytest.py", "sitecustomize.py")
RUFF = ("check", "--isolated", "--no-cache", "--ignore-noqa", "--output-format=json")


def tests_pass(
    trial: Trial,
    tests: Sequence[str] | str | None,
    *,
    keep_passing: Sequence[str] = (),
    hidden: Files | None = None,
    timeout: float = 120,
) -> Score:
    """The pytest `tests` fail before the trial's changes and pass after them, and `keep_passing` still pass.

    Each is a path or node id within the agent's project. `hidden` adds files, such as tests that the agent never
    saw. The agent's own edits to these test files and to conftest.py are undone first.
    """
    tests = [tests] if isinstance(tests, str) else list(tests or [])
    if not tests:
        return Score("skipped", reason="No tests are listed.")
    targets = [Path(test.partition("::")[0]) for test in [*tests, *keep_passing]]
    protected = [
        name for name in trial.files if Path(name).name in TEST_SETTINGS or any(map(Path(name).is_relative_to, targets))
    ]
    changes = {name: text for name, text in trial.files.items() if name not in protected}
    with _scratch(trial, hidden or {}) as folder:
        if not _failing(folder, tests, timeout):
            return Score("skipped", reason="These tests pass without the agent's changes, so they show nothing.")
    with _scratch(trial, {**changes, **(hidden or {})}) as folder:
        failing = _failing(folder, [*tests, *keep_passing], timeout)
    return decide(
        not failing, "; ".join(failing[:5]) if failing else f"Failed before and pass now: {', '.join(tests)}."
    )


def lint(trial: Trial, *, select: str = "E9,F", timeout: float = 60) -> Score:
    """Ruff, with the rules in `select`, finds nothing new in the Python files that the trial changed."""
    changed = [name for name, text in trial.files.items() if name.endswith(".py") and text is not None]
    if not changed:
        return Score("skipped", reason="The trial changed no Python file.")

    def findings(changes: Files) -> Counter[str]:
        with _scratch(trial, changes) as folder:
            files = [name for name in changed if (folder / name).exists()]
            found = (
                json.loads(_run("ruff", [*RUFF, f"--select={select}", "--", *files], folder, timeout)) if files else []
            )
        return Counter(f"{Path(item['filename']).name}: {item['code']} {item['message']}" for item in found)

    new = findings(trial.files) - findings({})
    return decide(not new, "; ".join(list(new)[:5]) or f"Nothing new in {', '.join(changed)}.")


def _failing(folder: Path, tests: list[str], timeout: float) -> list[str]:
    """Read from pytest's report, since code that exits with 0 or skips the tests has not passed them."""
    report = folder.parent / "report.xml"
    options = ["-q", "-p", "no:deepeval", "-p", "no:cacheprovider", "-o", "addopts=", f"--junitxml={report}"]
    try:
        _run("pytest", [*options, "-o", "pythonpath=. src", "--", *tests], folder, timeout)
    except subprocess.TimeoutExpired:
        return [f"The tests did not end within {timeout:g} s."]
    results = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
    if not results:
        return ["No test ran."]
    faults = [(test, fault) for test in results for fault in test if fault.tag in ("failure", "error", "skipped")]
    return [f"{test.get('name')}: {fault.get('message', ''):.120}" for test, fault in faults]


def _run(tool: str, arguments: list[str], folder: Path, timeout: float) -> str:
    workspace = current_workspace.get()
    python = workspace.python if workspace else sys.executable
    done = subprocess.run(
        [python, "-I", "-m", tool, *arguments],
        cwd=folder,
        env=keyless_variables(folder.parent),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=timeout,
        encoding="utf-8",
        errors="replace",
    )
    if f"No module named {tool}" in done.stderr:
        raise EvalkitError(f"This check needs {tool}. Install it with: {python} -m pip install {tool}")
    return done.stdout


@contextmanager
def _scratch(trial: Trial, changes: Files) -> Iterator[Path]:
    """The project as the agent found it, with `changes`."""
    workspace = current_workspace.get()
    source = workspace.source if workspace else None
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "project").resolve()
        folder.mkdir()
        for file in project_files(source) if source else ():
            if source and file.is_file() and not file.name.startswith(".env"):
                (copy := folder / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, copy)
        for name, text in {**trial.set_up_files, **changes}.items():
            if not (path := (folder / name).resolve()).is_relative_to(folder):
                raise EvalkitError(f"The file {name} lies outside the project, so it was not written.")
            if text is None:
                path.unlink(missing_ok=True)
            else:
                write_file(path, text)
        yield folder
