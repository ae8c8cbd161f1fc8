"""Importing the user's code from the trial's own copy of the project."""

import importlib
import importlib.util
import linecache
import os
import sys
from functools import reduce
from importlib.machinery import ModuleSpec, SourceFileLoader
from itertools import takewhile
from types import ModuleType
from typing import Any

from evalkit.inside.faults import Unusable

# Paths here are plain strings, because pathlib would cost each trial more than loading a small agent does.
# ruff: noqa: PTH110, PTH120
_LIBRARIES = (os.path.dirname(os.__file__), "site-packages", "dist-packages")


class Project:
    """The copy at `root` of the user's project. As an import finder, it sends imports of the original to the copy."""

    def __init__(self, job: dict[str, Any], root: str | None) -> None:
        self.root, self._job = root, job
        self._loaded: list[Any] = []
        sys.modules[__name__] = sys.modules.pop(__name__)  # see _new_modules

    def enter(self) -> None:
        """Make the copy this process's working folder, and the first place that imports look."""
        sys.path += [entry for entry in self._job["also_import_from"] if entry not in sys.path]
        if self.root is None:
            return
        os.chdir(self.root)
        os.environ["PWD"] = self.root
        first = [self.place(folder) for folder in self._job["import_from"]]
        installed = [self.place(entry) for entry in sys.path]
        if editable := [entry for entry in installed if entry not in sys.path]:  # for programs that the agent starts
            os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*editable, os.environ.get("PYTHONPATH")]))
        sys.path[:] = [*first, *installed, os.path.dirname(self.root)]
        sys.meta_path.insert(0, self)
        if shadowed := [name for name in self._job["own_modules"] if name in sys.modules]:
            for name in [name for name in sys.modules if name.partition(".")[0] in shadowed]:
                del sys.modules[name]

    def place(self, path: str) -> str:
        """Where something at `path` on the user's machine is for this trial."""
        source = self._job["source"]
        if self.root and (path + os.sep).startswith(source + os.sep):
            copied = self.root + path[len(source) :]
            return copied if os.path.exists(copied) else path
        return str(self._job["moved"].get(path, path))

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if spec := finder.find_spec(name, path, target):
                if spec.origin and (copied := self.place(spec.origin)) != spec.origin:
                    return importlib.util.spec_from_file_location(name, copied)
                return spec
        return None

    def load(self, entry: dict[str, Any]) -> Any:
        """The agent or the environment that `entry` names."""
        if entry["kind"] == "live":
            return entry["target"]
        if entry["kind"] == "pickle":
            import base64
            import io
            import pickle

            if not self._loaded:  # agent and environment are pickled together, so that they share what they shared
                pickles = io.BytesIO(base64.b64decode(self._job["pickled"]))
                self._loaded = pickle.load(pickles)
                linecache.cache.update({name: (0, None, lines, name) for name, lines in pickle.load(pickles).items()})
            return self._loaded[entry["target"]]
        module = importlib.import_module(entry["module"]) if entry["kind"] == "module" else self._import_file(entry)
        try:
            return reduce(_member, entry["name"].split("."), module)
        except AttributeError:
            own = [name for name, value in vars(module).items() if getattr(value, "__module__", 0) == module.__name__]
            advice = f"It defines {', '.join(own)}." if own else "Name a function in it."
            raise Unusable(f"{module.__file__} has nothing called {entry['name']!r}. {advice}") from None

    def _import_file(self, entry: dict[str, Any]) -> ModuleType:
        file, name = self.place(entry["target"]), entry["module"]
        if package := name.rpartition(".")[0]:
            importlib.import_module(package)
        for loaded in [name, *_new_modules()]:  # the environment may know it by another name
            if _file_of(loaded) == file:
                return sys.modules[loaded]
        spec: Any = importlib.util.spec_from_file_location(name, file, loader=SourceFileLoader(name, file))
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            if entry["kind"] == "code":
                linecache.cache[file] = (0, None, entry["code"].splitlines(keepends=True), file)  # for tracebacks
                exec(compile(entry["code"], file, "exec", dont_inherit=True), vars(module))
            elif self.root and file.startswith(self.root):
                spec.loader.exec_module(module)
            else:  # it is read where it lies, so no compiled file is left beside it
                sys.path.append(os.path.dirname(file))
                exec(spec.loader.source_to_code(spec.loader.get_data(file), file), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        return module

    def new_libraries(self) -> list[str]:
        """The installed modules that this process had to import for itself, in order."""
        own, places = self._job["own_modules"], [*_LIBRARIES, *(self._job["capture"]["lent"] or {}).values()]
        new = [name for name in _new_modules() if name.partition(".")[0] not in own]
        return [name for name in new if any(place in _file_of(name) for place in places)]


def _new_modules() -> list[str]:
    """Those imported since the trial began. Reading every name would make a forked process copy hundreds of pages."""
    return list(takewhile(__name__.__ne__, reversed(sys.modules)))[::-1]


def _member(owner: Any, name: str) -> Any:
    """For `Class.method`, the method of a new instance."""
    return getattr(owner() if isinstance(owner, type) else owner, name)


def _file_of(module: str) -> str:
    # Not getattr, which makes a lazy module import things.
    return getattr(sys.modules.get(module), "__dict__", {}).get("__file__") or ""
