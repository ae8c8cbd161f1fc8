"""A digest of all that shapes a trial, so that a run is finished or reopened only while none of it has changed."""

import os
import re
from importlib.machinery import PathFinder
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalkit.core.capture.gaps import instrumentors
from evalkit.core.files import digest
from evalkit.core.project import exports, project_files
from evalkit.core.runner.copies import LARGE, contents
from evalkit.core.runner.job import Entry, Job, job_for
from evalkit.core.secrets import MASK
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError

if TYPE_CHECKING:
    from evalkit.core.store.runs import Run
    from evalkit.core.workspace import Workspace

# Written by the user's tools as they work. A notebook that holds the agent counts through its code instead, and
# .env through its variables.
INCIDENTAL = re.compile(r".*\.(?:ipynb|pyc|swp)|.*~|\.DS_Store|\.coverage|\.jupyter.*|\.gitignore|nohup\.out|\.env")


def fingerprint(workspace: "Workspace", job: Job | None = None) -> str:
    """A digest of the agent's code, prompts, data and settings. It leaves out keys, which may be renewed."""
    job = job or job_for(workspace)
    files = {Path(file).name: Path(file) for file in job.beside} | _installed(job)
    if job.folder:
        files |= {f"./{name}": path for name, path in contents(Path(job.folder)) if not path.is_dir()}
    ours, keys = exports(workspace.cache), workspace.env_file
    versions = {n: _version(p) for n, p in files.items() if not INCIDENTAL.fullmatch(p.name) and p != keys}
    masker = workspace.masker
    return digest(
        {
            "files": {name: version for name, version in versions.items() if version not in ours},
            "entries": [_identity(entry) for entry in job.entries],
            "variables": {name: value for name, value in job.variables.items() if masker.text(value) != MASK},
            "settings": [workspace.settings.python, workspace.settings.stubs],
        }
    )


def inputs_of(workspace: "Workspace", job: Job, cases: list[Case], arguments: Any) -> str:
    """A run's `inputs`: digests of the agent, of the cases and of the way that it was asked for and traced."""
    asked = [workspace.masker.data(job.params), job.timeout, job.isolate, instrumentors(workspace), arguments]
    return f"{fingerprint(workspace, job)}-{digest(cases)}-{digest(asked)}"


def is_current(run: "Run") -> bool:
    """Whether the agent, the settings and the cases it asked for are as they were. An imported run always is."""
    if run.info.imported or "-" not in run.info.inputs:
        return True
    agent, cases, _ = run.info.inputs.split("-")
    only = set(run.info.arguments.get("only", []))
    enabled = [case for case in run.workspace.cases if not case.disabled and (not only or case.test_id in only)]
    try:
        return cases == digest(enabled) and agent == fingerprint(run.workspace)
    except EvalkitError:  # the agent has gone, or cannot be read
        return False


def _identity(entry: Entry) -> Any:
    # Not a file's whole path, so that the project and the workspace can move together.
    code = [line for line in entry.code.split("\n") if line]  # a cell added above the agent only moves it down
    return entry.module, entry.name, code, entry.target if entry.kind in ("command", "http") else None


def _version(file: Path) -> str:
    try:
        status = file.stat()
        return f"{status.st_size}:{status.st_mtime_ns}" if status.st_size > 8 * LARGE else digest(file.read_bytes())
    except OSError:
        return "unreadable"


def _installed(job: Job) -> dict[str, Path]:
    """The files of an agent that is named by module or is a command, which may be installed anywhere."""
    words = job.agent.target if job.agent.kind == "command" else []
    files = {word: Path(word) for word in words if word.startswith("/") and os.access(word, os.R_OK)}
    for entry in job.entries:
        top = entry.module.partition(".")[0]
        spec = entry.kind == "module" and PathFinder.find_spec(top, [*job.import_from, *job.also_import_from])
        if spec and spec.origin and not (job.source and spec.origin.startswith(job.source + os.sep)):
            origin = Path(spec.origin)
            found = project_files(origin.parent) if spec.submodule_search_locations else [origin]
            files |= {f"{top}:{file.relative_to(origin.parent)}": file for file in found}
    return files
