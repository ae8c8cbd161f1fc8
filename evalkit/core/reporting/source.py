"""The agent's source, read for diagnosis. Every place that a report cites comes from here, so it exists."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from evalkit.core.analysis.file_tools import shareable_text
from evalkit.core.runner import fingerprint
from evalkit.core.runs import Run
from evalkit.records.errors import EvalkitError
from evalkit.records.profile import Profile

if TYPE_CHECKING:
    from evalkit.core.workspace import Workspace

Definition = ast.FunctionDef | ast.AsyncFunctionDef
FRAME = re.compile(r'^[ |]*File "(.+)", line (\d+),? in ', re.MULTILINE)
PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[-.\d]*[sdfr]")
WORD = re.compile("[A-Za-z]+")
LEAVING = (ast.Return, ast.Raise, ast.Continue, ast.Break)


class Line(NamedTuple):
    file: str
    number: int

    @classmethod
    def parse(cls, text: str) -> "Line":
        file, _, number = text.rpartition(":")
        return cls(file, int(number) if number.isdecimal() else 0)


class Source:
    """Answers questions about the files that analysis found. With no source, every answer is empty."""

    def __init__(self, workspace: "Workspace") -> None:
        self.root = workspace.source
        self.profile = workspace.profile if self.root else Profile()
        self.files, self.mask = set(self.profile.files), workspace.masker.text
        named = workspace.agent and workspace.agent.name
        entries = sorted(self.profile.entry_points, key=lambda entry: entry.name != named)
        self.entry = first(Line(entry.file, entry.line) for entry in entries)
        # Thousands of trials ask the same few questions.
        self.lines, self._tree, self.around = cache(self._lines), cache(self._parse), cache(self._around)
        self.body, self.conditions, self.call = cache(self._body), cache(self._conditions), cache(self._call)
        self.own, self.nodes = cache(self._own), cache(lambda node: list(ast.walk(node)))

    def has(self, line: Line) -> bool:
        return 1 <= line.number <= len(self.lines(line.file))

    def words(self, line: Line) -> set[str]:
        return set(re.findall(r"\w+", self.lines(line.file)[line.number - 1].lower())) if self.has(line) else set()

    def frames(self, traceback: str) -> list[Line]:
        """The project's own frames in a traceback, innermost first."""
        frames = [Line(file, int(number)) for path, number in FRAME.findall(traceback) if (file := self.own(path))]
        frames = [frame for frame in frames if self.has(frame)]
        return frames if "most recent call first" in traceback else frames[::-1]

    def function(self, line: Line) -> Definition | None:
        return next((node for node in self.around(line) if isinstance(node, Definition)), None)

    def statement(self, line: Line) -> ast.stmt | None:
        return next((node for node in self.around(line) if isinstance(node, ast.stmt)), None)

    def expression(self, line: Line) -> ast.AST | None:
        """What the line works out: the test of an `if`, the value of an assignment or of a `return`."""
        statement = self.statement(line)
        return next((part for name in ("test", "iter", "value") if (part := getattr(statement, name, None))), None)

    def _body(self, line: Line) -> list[Line]:
        """The statements of the function around a line."""
        function = self.function(line)
        nodes = self.nodes(function)[1:] if function else []
        return sorted({Line(line.file, node.lineno) for node in nodes if isinstance(node, ast.stmt)})

    def _conditions(self, line: Line) -> list[Line]:
        """The tests that decide whether a line runs, by holding it or leaving before it. The nearest is first."""
        found = []
        for earlier in self.body(line):
            node = self.statement(earlier)
            if earlier < line and isinstance(node, ast.If | ast.While | ast.Match):
                leaves = any(isinstance(inner, LEAVING) for inner in self.nodes(node))
                found += [earlier] if leaves or node in self.around(line) else []
        return found[::-1]

    def handler(self, line: Line) -> Line | None:
        """The `except` that would catch an error raised on this line."""
        attempts = [node for node in self.around(line) if isinstance(node, ast.Try) and node.handlers]
        attempts = [node for node in attempts if line.number < node.handlers[0].lineno]
        return Line(line.file, attempts[0].handlers[0].lineno) if attempts else None

    def loop(self, line: Line) -> Line | None:
        return first(Line(line.file, node.lineno) for node in self.around(line) if isinstance(node, ast.While))

    def tool(self, name: str) -> Line | None:
        found = next((Line(tool.file, tool.line) for tool in self.profile.tools if tool.name == name), None)
        return found if found and self.function(found) else self.definitions.get(name, found)

    def _call(self, line: Line, name: str) -> ast.Call | None:
        """The call on this line that names a function, directly or as in `use("name", ...)`."""
        statement = self.expression(line) or self.statement(line)
        calls = [node for node in self.nodes(statement) if isinstance(node, ast.Call)] if statement else []
        return next((call for call in calls if name in map(name_of, [call.func, *call.args[:1]])), None)

    @cached_property
    def definitions(self) -> dict[str, Line]:
        return {node.name: line for line, node in self._everything if isinstance(node, Definition)}

    @cached_property
    def call_sites(self) -> dict[str | None, list[Line]]:
        sites: dict[str | None, list[Line]] = {}
        for line, node in self._everything:
            if isinstance(node, ast.Call):
                sites.setdefault(name_of(node.func), []).append(line)
        return sites

    def assignments(self, line: Line, name: str) -> list[Line]:
        """Where a variable used on this line was set, earlier in its function. The latest comes first."""
        function = self.function(line)
        names = [node for node in self.nodes(function) if isinstance(node, ast.Name)] if function else []
        numbers = {node.lineno for node in names if node.id == name and isinstance(node.ctx, ast.Store)}
        return [Line(line.file, number) for number in sorted(numbers, reverse=True) if number < line.number]

    def templates(self, text: str) -> list[Line]:
        """The string literals and templates that could have written this text, the closest first."""
        words = dict.fromkeys(["", *WORD.findall(text)])
        candidates = (literal for word in words for literal in self._literals.get(word, []))
        found = [(sum(map(len, parts)), line) for line, parts in candidates if all(part in text for part in parts)]
        return [line for size, line in sorted(found, key=lambda item: -item[0]) if size >= min(8, len(text) / 3)]

    @cached_property
    def _literals(self) -> dict[str, list[tuple[Line, list[str]]]]:
        """The fixed parts of each string, under its longest word."""
        literals: dict[str, list[tuple[Line, list[str]]]] = {}
        inner: set[int] = set()
        for line, node in self._everything:
            # Docstrings, keys and the operands of a comparison are never said.
            if isinstance(node, ast.JoinedStr | ast.Compare | ast.Expr | ast.Subscript):
                inner.update(map(id, ast.iter_child_nodes(node)))
            pieces = node.values if isinstance(node, ast.JoinedStr) else [node]
            texts = [
                piece.value for piece in pieces if isinstance(piece, ast.Constant) and isinstance(piece.value, str)
            ]
            parts = [part.strip() for text in texts for part in PLACEHOLDER.split(text) if part.strip()]
            if parts and id(node) not in inner:
                literals.setdefault(max(WORD.findall(" ".join(parts)), key=len, default=""), []).append((line, parts))
        return literals

    @cached_property
    def _everything(self) -> list[tuple[Line, ast.AST]]:
        return [(Line(file, node.lineno), node) for file in sorted(self.files) for node in _placed(self._tree(file))]

    def _around(self, line: Line) -> list[ast.stmt | ast.ExceptHandler]:
        """The statements that hold a line, innermost first."""
        blocks = [node for node in self.nodes(self._tree(line.file)) if isinstance(node, ast.stmt | ast.ExceptHandler)]
        return [node for node in blocks if _start(node) <= line.number <= (node.end_lineno or 0)][::-1]

    def _own(self, path: str) -> str | None:
        """A traceback's path as a file of the project."""
        full = Path(path) if not self.root else self.root / path
        if not self.root or not full.is_relative_to(self.root) or "site-packages" in full.parts:
            return None
        return full.relative_to(self.root).as_posix()

    def _lines(self, file: str) -> list[str]:
        # A trace can name any file, so only what a model may see is ever quoted.
        root = self.root and self.root.resolve()
        text = shareable_text(root / file, root) if root else None
        return text.removesuffix("\n").split("\n") if text else []

    def _parse(self, file: str) -> ast.Module:
        with suppress(SyntaxError, ValueError, RecursionError):
            return ast.parse("\n".join(self.lines(file)) if file.endswith((".py", ".ipynb")) else "")
        return ast.parse("")


def name_of(node: ast.AST) -> str | None:
    """The last word of `name`, `module.name`, `"name"` or `table["name"]`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.Constant(value=str(name)):
            return name
        case ast.Subscript(slice=key):
            return name_of(key)
    return None


def agent_changed(run: Run) -> bool:
    """Whether the agent differs from the one that made a run. Unlike `is_current`, this ignores the cases."""
    try:
        ours = run.info.inputs and not run.info.imported and run.workspace.source
        return bool(ours) and not run.info.inputs.startswith(fingerprint(run.workspace))
    except EvalkitError:
        return True


def first(items: Iterable[Line | None]) -> Line | None:
    return next(filter(None, items), None)


def _placed(tree: ast.AST) -> Iterator[ast.stmt | ast.expr]:
    return (node for node in ast.walk(tree) if isinstance(node, ast.stmt | ast.expr))


def _start(node: ast.stmt | ast.ExceptHandler) -> int:
    return int(min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]))
