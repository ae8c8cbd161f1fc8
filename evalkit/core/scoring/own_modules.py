"""The user's own modules that metrics.py imports, loaded afresh each time and kept apart from the kernel's copies."""

import ast
import builtins
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import invalidate_caches
from importlib.machinery import PathFinder
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

_LOADING = threading.RLock()  # sys.path and sys.modules are the whole process's


class OwnModules:
    def __init__(self, folders: list[Path]) -> None:
        self._folders = [str(folder) for folder in folders]
        self._modules: dict[str, ModuleType] = {}

    @property
    def files(self) -> list[Path]:
        return sorted(Path(file) for module in self._modules.values() if (file := vars(module).get("__file__")))

    def run(self, tree: ast.Module, code: CodeType, module: ModuleType) -> None:
        """Run a module's code. What its functions import when called is loaded now too, and handed to them then."""
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        with _LOADING, self._afresh():
            sys.modules[module.__name__] = module  # dataclasses look their module up by name
            exec(code, vars(module))
            for node in ast.walk(tree):
                if isinstance(node, ast.Import | ast.ImportFrom) and self._is_here(node):
                    with suppress(Exception, SystemExit):  # the metric meets the fault itself, at its own line
                        exec(ast.unparse(node), {})

    def _import(self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        if name in self._modules:
            return self._modules[name if fromlist else name.partition(".")[0]]
        return builtins.__import__(name, globals, locals, fromlist, level)

    def _is_here(self, node: ast.Import | ast.ImportFrom) -> bool:
        names = [node.module or ""] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
        return any(PathFinder.find_spec(name.partition(".")[0], self._folders) for name in names)

    @contextmanager
    def _afresh(self) -> Iterator[None]:
        held = [name for name in list(sys.modules) if self._lies_at(name, name)]
        earlier = {name: sys.modules.pop(name) for name in held}
        known, search_path, caches = set(sys.modules), sys.path[:], sys.dont_write_bytecode
        # Bytecode is stamped to the second, which would hide a quick edit.
        sys.path[:], sys.dont_write_bytecode = [*self._folders, *search_path], True
        invalidate_caches()
        try:
            yield
        finally:
            loaded = [name for name in set(sys.modules) - known if self._lies_at(name, "")]
            self._modules = {name: sys.modules.pop(name) for name in loaded}
            sys.path[:], sys.dont_write_bytecode = search_path, caches
            sys.modules.update(earlier)

    def _lies_at(self, name: str, place: str) -> bool:
        """Whether a module was loaded from the top-level module `place` in the folders, or from anywhere in them."""
        held = getattr(sys.modules.get(name), "__dict__", {})
        is_namespace = type(held.get("__loader__")).__name__ == "NamespaceLoader"
        has_parent = (name.rpartition(".")[0] or name) in sys.modules  # a namespace asks its parent where it lies
        file = next(iter(held["__path__"]), None) if is_namespace and has_parent else held.get("__file__")
        if not isinstance(file, str) or "site-packages" in file or name.startswith(("evalkit", "__main__")):
            return False
        return file.startswith(tuple(folder + os.sep + place.partition(".")[0] for folder in self._folders))
