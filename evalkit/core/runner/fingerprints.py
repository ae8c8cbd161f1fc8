"""A digest of all that shapes a trial, so that a run is finished or reopened only while none of it has changed."""

import os
import re
from base64 import b64decode
from importlib.machinery import PathFinder
from itertools import chain
from pathlib import Path
from typing import Any

from evalkit.core.analysis.parsing import content_of
from evalkit.core.capture.gaps import instrumentors
from evalkit.core.files import digest, valid_text
from evalkit.core.project import exports, project_files
from evalkit.core.runner.copies import LARGE, contents
from evalkit.core.runner.job import Entry, Job, job_for
from evalkit.core.secrets import MASK
from evalkit.core.store.runs import Run
from evalkit.core.workspace import Workspace
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError

# Written by the user's tools as they work. A notebook that holds the agent counts through its code instead, and
# .env through its variables.
INCIDENTAL = re.compile(r".*\.(?:ipynb|pyc|swp)|.*~|\.DS_Store|\.coverage|\.jupyter.*|\.gitignore|nohup\.out|\.env")
CODE = {".py", ".js", ".mjs", ".cjs", ".ts", ".sh"}
VARIABLE = re.compile(rb"""["'.${]([A-Za-z]\w+)""")  # as in getenv("NAME"), process.env.NAME, $NAME and ${NAME}


def fingerprint(workspace: Workspace, job: Job | None = None) -> str:
    """A digest of the agent's code, prompts, data and settings. It leaves out keys, which may be renewed."""
    job = job or job_for(workspace)
    ours, keys = exports(workspace.cache), workspace.env_file
    versions = {n: _version(p) for n, p in _files(job).items() if not INCIDENTAL.fullmatch(p.name) and p != keys}
    masker = workspace.masker
    return digest(
        {
            "files": {name: version for name, version in versions.items() if version not in ours},
            "entries": [_identity(entry) for entry in job.entries],
            "variables": {name: value for name, value in job.variables.items() if masker.text(value) != MASK},
            "settings": [workspace.settings.python, workspace.settings.stubs],
        }
    )


def inputs_of(workspace: Workspace, job: Job, cases: list[Case], arguments: Any) -> str:
    """A run's `inputs`: digests of the agent, of the cases and of the way that it was asked for and traced."""
    asked = [workspace.masker.data(job.params), job.timeout, job.isolate, instrumentors(workspace), arguments]
    return f"{fingerprint(workspace, job)}-{digest(cases)}-{digest(asked)}"


def shell_variables(workspace: Workspace, job: Job) -> dict[str, str]:
    """A digest of each of the shell's variables that the agent's code names. A key counts only by being there."""
    files = [path for path in _files(job).values() if path.suffix in CODE and "node_modules" not in path.parts]
    code = chain(map(content_of, files), [b64decode(job.pickled)], [entry.code.encode() for entry in job.entries])
    named = {name.decode() for text in code for name in set(VARIABLE.findall(text or b""))}
    masker = workspace.masker
    return {name: digest(masker.text(valid_text(os.environ[name]))) for name in named & os.environ.keys()}


def is_current(run: Run) -> bool:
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


def _files(job: Job) -> dict[str, Path]:
    files = {Path(file).name: Path(file) for file in job.beside} | _installed(job)
    if job.folder:
        files |= {f"./{name}": path for name, path in contents(Path(job.folder)) if not path.is_dir()}
    return files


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
