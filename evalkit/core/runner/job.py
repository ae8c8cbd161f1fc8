"""What to run, as plain data that can be sent to another interpreter or machine."""

import os
import re
import sys
from pathlib import Path
from typing import Any

from msgspec import Struct

from evalkit.core.capture.settings import capture_settings
from evalkit.core.project import WORKSPACE_PARTS, Address, is_workspace
from evalkit.core.runner.live import pack
from evalkit.core.runner.replay import notebook_code
from evalkit.core.workspace import Workspace
from evalkit.records.errors import EvalkitError

TIMEOUT = 300.0


class Entry(Struct):
    """How a trial finds the agent or the environment. `kind` is an Address's, or `pickle` or `code`."""

    kind: str
    target: Any
    module: str = ""
    name: str = ""
    code: str = ""


class Job(Struct, kw_only=True):
    """Paths are the user's own, under `source`; a trial maps them to its copy, which is made from `folder`.

    `beside` are the files outside the project that the adapter and the environment may use, and `moved` says where
    they are on a cluster. `own_modules` are the project's top-level modules.
    """

    agent: Entry
    environment: Entry | None = None
    pickled: str = ""
    source: str | None = None
    folder: str | None = None
    beside: list[str] = []
    moved: dict[str, str] = {}
    import_from: list[str] = []
    also_import_from: list[str] = []
    own_modules: list[str] = []
    python: str | None = None
    variables: dict[str, str] = {}
    capture: dict[str, Any] = {}
    params: dict[str, Any] = {}
    timeout: float = TIMEOUT
    isolate: bool = True
    notes: list[str] = []

    @property
    def entries(self) -> list[Entry]:
        return [entry for entry in (self.agent, self.environment) if entry]

    @property
    def in_memory(self) -> bool:
        return any(entry.kind == "live" for entry in self.entries)


def job_for(workspace: Workspace, *, agent: Any = None, source: Path | None = None, **settings: Any) -> Job:
    """`agent` stands in for the workspace's, and `source` is a changed copy of the project to run instead of it."""
    job = Job(agent=_agent(workspace, agent), capture=capture_settings(workspace, source), **settings)
    job.python = str(workspace.python) if workspace.settings.python else None
    # As with load_dotenv, the shell wins over a .env that merely lies there. A file that was named wins over both.
    named = workspace.settings.env_file
    job.variables = {name: v if named else os.environ.get(name, v) for name, v in workspace.variables.items()}
    if workspace.environment:
        job.environment = _entry(workspace.environment, workspace.source, "environment")
    if root := workspace.source or (Path.cwd() if job.agent.kind == "live" else None):
        job.source, job.folder = str(root), str(source or root)
        _plan_imports(job, root, workspace.agent)
    if job.python is None and (job.in_memory or job.agent.kind == "module"):
        job.also_import_from = [str(Path(entry).absolute()) for entry in sys.path]
    outside = [file for file in _files(job) if file.is_file() and not (root and file.is_relative_to(root))]
    job.beside = sorted({str(other) for file in outside for other in _siblings(file)})
    if not job.isolate:
        job.notes.append("Trials were not isolated: with isolate=False they shared a process and a folder.")
    if job.agent.kind == "http":
        job.notes.append("Trials were not isolated: they share one server, and evalkit cannot see when it changes.")
    if source:
        job.notes.append("These trials ran on a changed copy of the agent, and not on its own source.")
    if job.in_memory:
        pack(job)
    return job


def _agent(workspace: Workspace, stand_in: Any) -> Entry:
    address = workspace.adapter or workspace.agent
    if stand_in is not None:
        address = Address.parse(stand_in, Path.cwd())
    elif address is None:
        raise EvalkitError(f"{workspace.path} has no agent. Name one, as in Workspace(path, agent='agent.py:answer').")
    elif address.kind == "file" and address.name is None:
        address = Address("file", address.target, _best_entry_point(address.target, workspace))
    return _entry(address, workspace.source, "agent")


def _best_entry_point(file: Path, workspace: Workspace) -> str:
    profile = workspace.profile
    for entry in profile.entry_points:
        if entry.symbol and workspace.source and workspace.source / entry.file == file:
            return entry.symbol
    advice = f"Name it, as in {file.name}:answer, or write answer(query) in {workspace.path / 'adapter.py'}."
    raise EvalkitError(" ".join([f"Found no function or agent to call in {file}.", *profile.warnings, advice]))


def _entry(address: Address, root: Path | None, role: str) -> Entry:
    if address.kind == "module":
        return Entry("module", None, address.target, address.name or "")
    if address.kind == "live" or (address.kind != "file" and role == "agent"):
        return Entry(address.kind, address.target)
    if address.kind != "file" or address.name is None:
        raise EvalkitError(f"Name the {role} by its file and function, as in {role}.py:name.")
    file: Path = address.target
    if file.suffix == ".ipynb":
        return Entry("code", str(file), "__notebook__", address.name, notebook_code(file, address.name))
    parts = file.relative_to(_import_root(file, root)).with_suffix("").parts
    return Entry("file", str(file), ".".join(part for part in parts if part != "__init__"), address.name)


def _import_root(file: Path, root: Path | None) -> Path:
    """The folder from which `file` is imported: the one above its package, if it is in one."""
    if root is None or not file.is_relative_to(root):
        return file.parent
    folder = file.parent
    if not (folder / "__init__.py").exists() and re.search(rb"(?m)^\s*from \.", file.read_bytes()):
        folder = root.parent if folder == root else root  # a package with no __init__.py
    while (folder / "__init__.py").exists() and folder != root.parent:
        folder = folder.parent
    return folder


def _files(job: Job) -> list[Path]:
    return [Path(entry.target) for entry in job.entries if entry.kind in ("file", "code")]


def _plan_imports(job: Job, root: Path, agent: Address | None) -> None:
    adapted = [agent.target] if agent and agent.kind == "file" else []  # an adapter imports the agent's file
    starts = [_import_root(file, root) for file in [*_files(job), *adapted]]
    folders = [folder for folder in [*starts, root, root / "src"] if folder.is_relative_to(root) and folder.is_dir()]
    job.import_from = list(dict.fromkeys(map(str, folders)))
    modules = [file.stem for folder in folders for file in folder.glob("*.py") if file.stem != "__main__"]
    packages = [file.parent.name for folder in folders for file in folder.glob("*/__init__.py")]
    named = [entry.module.partition(".")[0] for entry in job.entries if entry.module]
    job.own_modules = sorted({*modules, *packages, *named} - {"evalkit"})


def _siblings(file: Path) -> list[Path]:
    """`file`, and those beside it that it names, or that they do in turn."""
    left_out = WORKSPACE_PARTS if is_workspace(file.parent) else ()
    others = {other for other in file.parent.iterdir() if other.is_file() and other.name not in left_out}
    found = [file]
    for module in found:
        code = module.read_bytes() if module.suffix == ".py" else b""
        found += [other for other in others.difference(found) if os.fsencode(other.name.removesuffix(".py")) in code]
    return found
