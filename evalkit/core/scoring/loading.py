"""Loading metrics.py afresh, and telling which of its metrics an edit has touched."""

import ast
import os
import pickle
import traceback
import uuid
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from evalkit.core.files import digest
from evalkit.core.graders.grader import Metric
from evalkit.core.scoring.own_modules import OwnModules
from evalkit.records.errors import EvalkitError

if TYPE_CHECKING:
    from evalkit.core.workspace import Workspace

MODULE = "evalkit_metrics"
MOST_FILES = 10_000


def load_metrics(workspace: "Workspace", code: str | None = None) -> dict[str, Metric]:
    """The metrics that metrics.py defines, or that `code` would in its place, by name."""
    return load_module(workspace, code).metrics


@dataclass(frozen=True)
class MetricModule:
    tree: ast.Module
    names: dict[str, Any]
    helpers: list[Path]
    folder: Path

    @property
    def metrics(self) -> dict[str, Metric]:
        return {name: value for name, value in self.names.items() if isinstance(value, Metric) and name[0] != "_"}

    def fingerprint(self, metric: str) -> str:
        """A digest of the statements that a metric depends on, their data, and the variables and files they name."""
        statements, names = self._reach(metric)
        data = {name: self.names[name] for name in sorted(names & self.names.keys())}
        nodes = [node for statement in statements for node in ast.walk(statement)]
        mentioned = [*data.values(), *(node.value for node in nodes if isinstance(node, ast.Constant))]
        words = sorted({str(word) for word in mentioned if isinstance(word, str | Path)})
        variables = {name: value for name, value in os.environ.items() if name in words}
        logs = {name for node in nodes for name in self._appended_to(node)}
        files = [file for file in [*self.helpers, *self._files(words)] if file.name not in logs]
        stamps = [(file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        return digest([[*map(ast.dump, statements)], [*map(_state, data.values())], variables, stamps])

    def _files(self, words: list[str]) -> list[Path]:
        """The files that the words name, and those in a folder that they name, as "gold" or f"gold/{id}.txt" does."""
        places = [base / word for word in words for base in (self.folder, Path.cwd())]
        places += [self.folder / word.rpartition("/")[0] for word in words if not word.startswith("/")]
        files = {place for place in places if os.path.isfile(place)}  # noqa: PTH113 (any text is safe)
        for folder in {Path(os.path.normpath(place)) for place in places if os.path.isdir(place)}:  # noqa: PTH112
            is_around = self.folder.is_relative_to(folder) or Path.cwd().is_relative_to(folder)  # as "" and "/" are
            if not (is_around or folder.is_relative_to(self.folder / "runs")):
                files.update(filter(Path.is_file, islice(folder.rglob("*"), MOST_FILES)))
        return sorted(files - {Path(self.names["__file__"])})

    def _appended_to(self, node: ast.AST) -> list[str]:
        """The file's name, if this opens one to append. A metric's own log is no reason to grade again."""
        if not (isinstance(node, ast.Call) and ast.unparse(node.func).endswith("open")):
            return []
        held = [
            self.names.get(part.id) if isinstance(part, ast.Name) else getattr(part, "value", None)
            for part in ast.walk(node)
        ]
        names = [Path(word).name for word in held if isinstance(word, str | Path)]
        return names if "a" in names else []

    def _reach(self, metric: str) -> tuple[list[ast.stmt], set[str]]:
        names = {metric}
        while True:
            statements = [s for s in self.tree.body if (defined := _defines(s)) is None or defined & names]
            used = {node.id for s in statements for node in ast.walk(s) if isinstance(node, ast.Name)}
            if used <= names:
                return statements, names
            names |= used


def load_module(workspace: "Workspace", code: str | None = None) -> MetricModule:
    path = workspace.metrics.path
    if code is None and not path.exists():
        raise EvalkitError(f"There is no {path}. Draft it with ek.draft_metrics(run), or write it yourself.")
    code = workspace.metrics.text if code is None else code
    if "deepeval" in code:
        from evalkit.core.graders.deep_eval import import_deepeval

        import_deepeval()  # before the user's own import, which would load .env and switch on telemetry
    module, own = ModuleType(MODULE), OwnModules([folder for folder in (workspace.path, workspace.source) if folder])
    module.__file__ = str(path)
    try:
        tree = ast.parse(code, str(path))
        own.run(tree, compile(tree, str(path), "exec"), module)
    except SyntaxError as error:
        where = f"{Path(error.filename or path).name}, line {error.lineno}"
        raise EvalkitError(f"{where}: SyntaxError: {error.msg}. Correct it in {error.filename or path}.") from None
    except (Exception, SystemExit) as error:
        raise EvalkitError(f"{describe_fault(error).rstrip('.')}. Correct it in {path}.") from None
    return MetricModule(tree, vars(module), own.files, workspace.path)


def describe_fault(error: BaseException) -> str:
    """An exception in one line, with the line of metrics.py that it last passed through."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_globals.get("__name__") == MODULE]
    message = str(error) if isinstance(error, EvalkitError) else f"{type(error).__name__}: {error}"
    return f"metrics.py, line {lines[-1]}: {message}" if lines else message


def _defines(statement: ast.stmt) -> set[str] | None:
    """The names that a statement only defines, or None if it may have other effects."""
    match statement:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return {name}
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases) if aliases[0].name != "*":
            return {(alias.asname or alias.name).split(".")[0] for alias in aliases}
        case ast.Expr(value=ast.Constant()):
            return set()
    return None


def _state(value: Any) -> str | None:
    """What a global holds, which may have come from a file or the environment. Code is covered by its statement."""
    if isinstance(value, ModuleType | FunctionType | type | Metric):
        return None
    try:
        return digest(pickle.dumps(sorted(value, key=repr) if isinstance(value, set | frozenset) else value))
    except Exception:  # Nothing can be known of it, so its metric is scored again each time.
        return uuid.uuid4().hex
