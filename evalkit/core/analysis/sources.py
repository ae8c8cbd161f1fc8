"""The files that make up an agent: the ones named, and those of the project that they import."""

import ast
import os
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TypeVar

from evalkit.core.analysis.frameworks import FRAMEWORKS
from evalkit.core.analysis.parsing import UNREADABLE, code_of, content_of, parse, readable_part
from evalkit.core.analysis.syntax import last_name, parents_in
from evalkit.core.project import relative

Node = TypeVar("Node", bound=ast.AST)
SCRIPT_NAME = re.compile(r"[\w./-]{1,200}\.py")
SCHEMA_FILE_NAME = re.compile(r"[\w./-]{0,200}(?:tools?|functions)(?:_(?:schemas?|def\w*|specs?))?\.json")


class Module:
    """A parsed file. `imports` gives the project's own modules under the dotted names by which it imports them."""

    def __init__(self, path: Path, file: str, tree: ast.Module) -> None:
        self.path, self.file, self.tree = path, file, tree
        self.parent = parents_in(tree)
        self.imports: dict[str, Module] = {}
        self.libraries: set[str] = set()

    def every(self, *kinds: type[Node]) -> list[Node]:
        return [node for node in self.parent if isinstance(node, kinds)]

    @cached_property
    def folders_named(self) -> list[str]:
        """The folders from which the module builds paths."""
        pieces = []
        for node in self.every(ast.BinOp, ast.Call):
            match node:
                case ast.BinOp(ast.BinOp(_, ast.Div(), ast.Constant(str(outer))), ast.Div(), ast.Constant(str(inner))):
                    pieces += [f"{outer}/{inner}", inner]
                case ast.BinOp(_, ast.Div(), ast.Constant(str(piece))):
                    pieces.append(piece)
                case ast.Call(function, arguments) if last_name(function) in ("join", "Path", "insert", "append"):
                    names = [str(each.value) for each in arguments if isinstance(each, ast.Constant) and each.value]
                    pieces.append("/".join(names))
        folders = (re.sub(r"/?[\w-]+\.\w+$", "", piece).strip("/") for piece in pieces)
        return [folder for folder in dict.fromkeys(folders) if re.fullmatch(r"[\w./-]{1,200}", folder)]


class Sources:
    """Loads modules from under `root` and names them relative to `base`. Nothing is imported or run."""

    def __init__(self, root: Path, base: Path) -> None:
        self.root, self.base = root, base
        self.modules: dict[Path, Module] = {}
        self.problems: dict[Path, str] = {}
        self.loads_plugins = self.mcp_servers = False
        self._listings: dict[Path, list[str]] = {}
        self._seen: dict[Path, bytes | None] = {}
        self._entry_folders: dict[Path, None] = {}

    def load(self, paths: Iterable[Path], text: str | None = None) -> list[Module]:
        """Parse `paths`, or `text` in their stead, and whatever they import. Returns the modules of `paths`."""
        named = [module for path in paths if (module := self._parse(path, text))]
        if len(named) == 1:
            self._entry_folders[named[0].path.parent] = None
        queue, queued = list(named), set(named)
        for module in queue:
            self._link(module)
            fresh = [other for other in dict.fromkeys(module.imports.values()) if other not in queued]
            queue += fresh
            queued.update(fresh)
        return named

    def read(self, path: Path) -> bytes | None:
        if path not in self._seen:
            self._seen[path] = content_of(path)
        return self._seen[path]

    def unchanged(self) -> bool:
        """Whether every file that was read, or looked for in vain, is as it was."""
        same_files = all(_module_names(folder) == names for folder, names in self._listings.items())
        return same_files and all(content_of(path) == content for path, content in self._seen.items())

    def find_file(self, name: str, module: Module) -> Path | None:
        """The project's file that a string in `module` names, perhaps as in `HERE / "prompts" / name`."""
        places = product(self._folders(module), ["", *module.folders_named])
        paths = (Path(os.path.normpath(folder / subfolder / name.lstrip("/"))) for folder, subfolder in places)
        return next((path for path in paths if path.is_relative_to(self.root) and self.read(path) is not None), None)

    def find_module(self, dotted: str, folders: Iterable[Path]) -> Path | None:
        for folder in folders:
            stem = folder.joinpath(*dotted.split("."))
            if self._exists(package := stem / "__init__.py"):
                return package
            if dotted and self._exists(file := stem.with_name(f"{stem.name}.py")):
                return file
        return None

    def _exists(self, path: Path) -> bool:
        """A file too large to read counts, so that it gets a warning and is not taken for a library."""
        return self.read(path) is not None or os.path.isfile(path)  # noqa: PTH113 (any name is safe)

    def _parse(self, path: Path, text: str | None = None) -> Module | None:
        if path in self.modules or path in self.problems:
            return self.modules.get(path)
        file = relative(path, self.base)
        try:
            text = code_of(path, self.read(path)) if text is None else text
            tree = parse(text)
        except UNREADABLE as error:
            place = f", line {error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
            self.problems[path] = f"{file}{place} could not be read: {getattr(error, 'msg', error)}."
            if not text or (readable := readable_part(text)) is None:
                return None
            tree = readable
        self.modules[path] = Module(path, file, tree)
        return self.modules[path]

    def _folders(self, module: Module) -> list[Path]:
        """Where Python may look for this module's imports, whichever folder the agent is started from."""
        above = [folder for folder in module.path.parents if folder.is_relative_to(self.root)]
        return list(dict.fromkeys([module.path.parent, *self._entry_folders, *above, self.root, self.root / "src"]))

    def _link(self, module: Module) -> None:
        folders = self._folders(module)
        if any(node.attr == "path" and last_name(node.value) == "sys" for node in module.every(ast.Attribute)):
            added = [Path(os.path.normpath(folder / piece)) for folder in folders for piece in module.folders_named]
            folders += [folder for folder in added if folder.is_relative_to(self.root) and folder.is_dir()]
        imported = list(dict.fromkeys([*_imported(module), *self._plugins(module, folders)]))
        for dotted in imported:
            name = dotted.lstrip(".")
            level, top = len(dotted) - len(name), name.partition(".")[0]
            if not level and top in sys.stdlib_module_names:
                continue
            path = self.find_module(name, module.path.parents[level - 1 : level] if level else folders)
            # A file named after the framework it imports, such as strands.py, does not mean itself.
            own = path != module.path and (level or not self._is_framework(top, folders))
            if path and own and (other := self._parse(path)):
                module.imports[dotted] = other
            elif not level:
                module.libraries.add(top)
        module.libraries -= {dotted.partition(".")[0] for dotted in module.imports}
        self._link_named_files(module, " ".join(imported).lower())

    def _link_named_files(self, module: Module, imported: str) -> None:
        """Follow the strings that name an MCP server's script, a tool's file or a JSON file of schemas."""
        runs_files = re.search(r"mcp|strands|importlib|runpy|streamlit\.testing", imported)
        for name in (node.value for node in module.every(ast.Constant) if isinstance(node.value, str)):
            wanted = (runs_files and SCRIPT_NAME.fullmatch(name)) or SCHEMA_FILE_NAME.fullmatch(name)
            path = self.find_file(name, module) if wanted else None
            # JSON reads as a Python expression, with line numbers.
            if path and path != module.path and (other := self._parse(path)):
                module.imports[name] = other
                self.mcp_servers |= "mcp" in imported and path.suffix == ".py"

    def _plugins(self, module: Module, folders: list[Path]) -> Iterator[str]:
        """The modules that `import_module` is given: one by name, or all of a package, as in f"tools.{name}"."""
        for call in module.every(ast.Call):
            if last_name(call) != "import_module":
                continue
            match call.args:
                case [ast.Constant(str(name)), *_]:
                    yield name
                case [ast.JoinedStr([ast.Constant(str(package)), *_]), *_]:
                    yield from self._modules_in(package, folders)
                case [ast.JoinedStr([_, *_]), *_] if module.path.name == "__init__.py":
                    yield from self._modules_in(".", folders)

    def _modules_in(self, package: str, folders: list[Path]) -> Iterator[str]:
        for folder in folders[:1] if package.startswith(".") else folders:
            place = folder.joinpath(*package.split("."))
            names = self._listings[place] = _module_names(place)
            self.loads_plugins |= bool(names)
            if package.endswith("."):
                yield from (package + name for name in names)

    def _is_framework(self, top: str, folders: list[Path]) -> bool:
        """Whether the project holds a framework's own source, as when the agent is one of its examples."""
        # Many projects have a package of their own under these two names.
        mark = "py.typed" if top in ("agents", "mcp") else "__init__.py"
        return top in FRAMEWORKS and any(self.read(folder / top / mark) is not None for folder in folders)


def _imported(module: Module) -> Iterator[str]:
    """Each dotted name that may be a module which `module` imports. Relative ones keep their leading dots."""
    for node in module.every(ast.Import, ast.ImportFrom):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield "." * node.level + (node.module or "")
            yield from (imported_name(node, alias) for alias in node.names if alias.name != "*")


def imported_name(statement: ast.ImportFrom, alias: ast.alias) -> str:
    return "." * statement.level + ".".join(filter(None, [statement.module, alias.name]))


def _module_names(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("[!_]*.py"))
