"""Loading metrics.py afresh, and telling which of its metrics an edit has touched."""

import ast
import os
import pickle
import sys
import traceback
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import invalidate_caches
from pathlib import Path
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from evalkit.core.files import digest
from evalkit.core.graders.metric import Metric
from evalkit.records.errors import EvalkitError

if TYPE_CHECKING:
    from evalkit.core.workspace import Workspace

MODULE = "evalkit_metrics"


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
        """A digest of the statements that a metric depends on, of the data they hold and of the files they name."""
        statements, names = self._reach(metric)
        data = {name: self.names[name] for name in sorted(names & self.names.keys())}
        nodes = [node for statement in statements for node in ast.walk(statement)]
        mentioned = [*data.values(), *(node.value for node in nodes if isinstance(node, ast.Constant))]
        places = [
            base / name for name in mentioned if isinstance(name, str | Path) for base in (self.folder, Path.cwd())
        ]
        files = [path for path in [*self.helpers, *places] if os.path.isfile(path)]  # noqa: PTH113 (any text is safe)
        stamps = [(path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        return digest([[ast.dump(statement) for statement in statements], [*map(_state, data.values())], stamps])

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
    module = sys.modules[MODULE] = ModuleType(MODULE)  # dataclasses look their module up by name
    module.__file__ = str(path)
    try:
        tree = ast.parse(code, str(path))
        with _importing_from([folder for folder in (workspace.path, workspace.source) if folder]) as helpers:
            exec(compile(tree, str(path), "exec"), vars(module))
    except SyntaxError as error:
        where = f"{Path(error.filename or path).name}, line {error.lineno}"
        raise EvalkitError(f"{where}: SyntaxError: {error.msg}. Correct it in {error.filename or path}.") from None
    except (Exception, SystemExit) as error:
        raise EvalkitError(f"{describe_fault(error).rstrip('.')}. Correct it in {path}.") from None
    return MetricModule(tree, vars(module), helpers, workspace.path)


def describe_fault(error: BaseException) -> str:
    """An exception in one line, with the line of metrics.py that it last passed through."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_globals.get("__name__") == MODULE]
    message = str(error) if isinstance(error, EvalkitError) else f"{type(error).__name__}: {error}"
    return f"metrics.py, line {lines[-1]}: {message}" if lines else message


@contextmanager
def _importing_from(folders: list[Path]) -> Iterator[list[Path]]:
    """Let the user's own modules be imported, list their files, and forget them so the next load sees any edit."""
    helpers: list[Path] = []
    known, search_path, caches = set(sys.modules), sys.path[:], sys.dont_write_bytecode
    # Bytecode is stamped to the second, which would hide a quick edit.
    sys.path[:], sys.dont_write_bytecode = [*map(str, folders), *search_path], True
    invalidate_caches()
    try:
        yield helpers
    finally:
        sys.path[:], sys.dont_write_bytecode = search_path, caches
        for name in sorted(set(sys.modules) - known):
            file = Path(getattr(sys.modules[name], "__dict__", {}).get("__file__") or "")
            is_own = "site-packages" not in file.parts and not name.startswith("evalkit")
            if is_own and any(file.is_relative_to(folder) for folder in folders):
                helpers.append(file)
                del sys.modules[name]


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
