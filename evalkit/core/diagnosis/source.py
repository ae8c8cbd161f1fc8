"""The agent's source, read for diagnosis. Every place that a report cites comes from here, so it exists."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import UnionType
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from evalkit.core.analysis.file_tools import shareable_text
from evalkit.core.analysis.parsing import UNREADABLE, parse
from evalkit.core.diagnosis.values import Values, stems, values
from evalkit.core.runner import cell_lines, fingerprint
from evalkit.core.store.runs import Run
from evalkit.records.errors import EvalkitError
from evalkit.records.profile import Profile

if TYPE_CHECKING:
    from evalkit.core.workspace import Workspace

Definition = ast.FunctionDef | ast.AsyncFunctionDef
Block = ast.stmt | ast.ExceptHandler
Node = TypeVar("Node", bound=ast.AST)
CHANGES = {
    *("append", "extend", "add", "insert", "update", "setdefault", "pop", "remove", "discard", "clear"),
    *("write", "write_text", "write_bytes", "rename", "move", "unlink", "mkdir", "commit"),
}
SQL_CHANGE = re.compile(r"insert into|update \w+ set|delete from", re.IGNORECASE)
FRAME = re.compile(r'^[ |]*File "(.+)", line (\d+),? in ', re.MULTILINE)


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
        in_memory = workspace.agent and workspace.agent.kind == "live"  # its project is the working folder
        self.root, self.profile = workspace.source or (Path.cwd() if in_memory else None), Profile()
        with suppress(EvalkitError):  # Since the run, it may have been edited past what analysis can read.
            self.profile = workspace.profile if self.root else Profile()
        self.files, self.mask = set(self.profile.files), workspace.masker.text
        named = workspace.agent and workspace.agent.name
        entries = sorted(self.profile.entry_points, key=lambda entry: entry.name != named)
        self.entry = first(Line(entry.file, entry.line) for entry in entries)
        # Thousands of trials ask the same few questions.
        self.lines, self._blocks = cache(self._lines), cache(self._parse)
        self._holders, self._starts = cache(self._holders_by_line), cache(_nodes_by_line)
        self.own, self.owner, self.body = cache(self._own), cache(self._owner), cache(self._body)
        self.around, self.branch, self.tool = cache(self._around), cache(self._branch), cache(self._tool)
        self.nodes, self.called, self.writes = cache(self._nodes), cache(self._called), cache(self._writes)
        self.wording, self.vocabulary = cache(self._wording), cache(self._vocabulary)
        self._constants = cache(_constants)
        # What `search(source, line)` yields, worked out only the first time.
        self.once = cache(lambda search, line: list(search(self, line)))

    def has(self, line: Line) -> bool:
        return 1 <= line.number <= len(self.lines(line.file))

    def frames(self, traceback: str) -> list[Line]:
        """The project's own frames in a traceback, innermost first."""
        frames = [Line(file, int(number)) for path, number in FRAME.findall(traceback) if (file := self.own(path))]
        frames = [frame for frame in frames if self.has(frame)]
        return frames if "most recent call first" in traceback else frames[::-1]

    def function(self, line: Line) -> Definition | None:
        return next((node for node in self.around(line) if isinstance(node, Definition)), None)

    def name(self, line: Line) -> str | None:
        function = self.function(line)
        return function.name if function else None

    def statement(self, line: Line) -> ast.stmt | None:
        return next((node for node in self.around(line) if isinstance(node, ast.stmt)), None)

    def _owner(self, line: Line) -> Line:
        """The `def` of the function around a line or, outside any function, the line itself."""
        function = self.function(line)
        return Line(line.file, function.lineno) if function else line

    def _body(self, line: Line) -> list[Line]:
        """The statements of the function around a line, less its docstring."""
        function = self.function(line)
        statements = function.body[bool(ast.get_docstring(function)) :] if function else []
        nodes = [node for statement in statements for node in ast.walk(statement)]
        return sorted({Line(line.file, node.lineno) for node in nodes if isinstance(node, ast.stmt)})

    def _nodes(self, line: Line, kind: type[Node] | UnionType) -> list[Node]:
        """The syntax of one kind that starts on a line."""
        statement = self.statement(line)
        starting = self._starts(statement)[line.number] if statement else []
        return [node for node in starting if isinstance(node, kind)]

    def text(self, line: Line) -> str:
        return self.lines(line.file)[line.number - 1] if self.has(line) else ""

    def _wording(self, line: Line) -> Values:
        return values([node.value for node in self.nodes(line, ast.Constant)])

    def _vocabulary(self, owner: Line) -> frozenset[str]:
        function = self.function(owner)
        return stems(self.lines(owner.file)[owner.number - 1 : function.end_lineno] if function else [])

    def constants_in(self, node: ast.AST) -> list[object]:
        """The literals in some syntax or, for a name, in the top-level assignment that makes it."""
        return self._constants(self._assigned.get(getattr(node, "id", ""), node))

    def _called(self, line: Line) -> set[str]:
        """The names of the functions and methods that a line calls."""
        return set(map(called_name, self.nodes(line, ast.Call)))

    def _writes(self, line: Line) -> bool:
        """Whether a line changes an item, an attribute, a collection, a file or a table."""
        parts: list[ast.Subscript | ast.Attribute] = self.nodes(line, ast.Subscript | ast.Attribute)
        assigns = any(not isinstance(node.ctx, ast.Load) for node in parts)
        return assigns or bool(self.called(line) & CHANGES or SQL_CHANGE.search(self.text(line)))

    def _branch(self, line: Line) -> Line | None:
        """The line that runs next if this one is a test and it holds."""
        match self.statement(line):
            case ast.If() | ast.While() | ast.For() as test if test.lineno == line.number:
                return Line(line.file, test.body[0].lineno)
        return None

    def handler(self, line: Line) -> Line | None:
        """The `except` that would catch an error raised on this line."""
        attempts = [node for node in self.around(line) if isinstance(node, ast.Try) and node.handlers]
        attempts = [node for node in attempts if line.number < node.handlers[0].lineno]
        return Line(line.file, attempts[0].handlers[0].lineno) if attempts else None

    def loop(self, line: Line) -> Line | None:
        return first(Line(line.file, node.lineno) for node in self.around(line) if isinstance(node, ast.While))

    def _tool(self, name: str) -> Line | None:
        """Where a tool is defined, or only described if no function has its name."""
        listed = first(Line(tool.file, tool.line) for tool in self.profile.tools if tool.name == name)
        return self.owner(listed) if listed and self.function(listed) else self.definitions.get(name, listed)

    @cached_property
    def definitions(self) -> dict[str, Line]:
        return {node.name: Line(file, node.lineno) for file, node in self._statements if isinstance(node, Definition)}

    @cached_property
    def beside_unread_keys(self) -> set[object]:
        """The keys that code reads of records that also have a key which no code reads."""
        nodes = [node for _, top in self._statements if top.col_offset == 0 for node in ast.walk(top)]
        records = [
            {key.value for key in n.keys if isinstance(key, ast.Constant)} for n in nodes if isinstance(n, ast.Dict)
        ]
        lookups = [n.slice for n in nodes if isinstance(n, ast.Subscript) and isinstance(n.ctx, ast.Load)]
        lookups += [n.args[0] for n in nodes if isinstance(n, ast.Call) and called_name(n) == "get" and n.args]
        read = {node.value for node in lookups if isinstance(node, ast.Constant)}
        return {key for keys in records if keys - read for key in keys & read}

    @cached_property
    def _assigned(self) -> dict[str, ast.expr]:
        tops = [node for _, node in self._statements if isinstance(node, ast.Assign) and node.col_offset == 0]
        return {target.id: node.value for node in tops for target in node.targets if isinstance(target, ast.Name)}

    @cached_property
    def _statements(self) -> list[tuple[str, Block]]:
        return [(file, node) for file in sorted(self.files) for node in self._blocks(file)]

    def _around(self, line: Line) -> list[Block]:
        """The statements that hold a line, innermost first."""
        return self._holders(line.file)[line.number][::-1]

    def _holders_by_line(self, file: str) -> dict[int, list[Block]]:
        holders = defaultdict(list)
        for node in self._blocks(file):
            start = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
            for number in range(start, (node.end_lineno or 0) + 1):
                holders[number].append(node)
        return holders

    def _own(self, path: str) -> str | None:
        """A traceback's path as a file of the project."""
        if cell_lines(path):
            return path
        full = Path(path) if not self.root else self.root / path
        if not self.root or not full.is_relative_to(self.root) or "site-packages" in full.parts:
            return None
        return full.relative_to(self.root).as_posix()

    def _lines(self, file: str) -> list[str]:
        # A trace can name any file, so only what a model may see is ever quoted.
        root = self.root and self.root.resolve()
        text = "".join(cell_lines(file)) or (root and shareable_text(root / file, root))
        return text.removesuffix("\n").split("\n") if text else []

    def _parse(self, file: str) -> list[Block]:
        """A file's statements, outermost first."""
        with suppress(*UNREADABLE):
            is_python = file.endswith((".py", ".ipynb")) or cell_lines(file)
            tree = parse("\n".join(self.lines(file)) if is_python else "")
            return [node for node in ast.walk(tree) if isinstance(node, Block)]
        return []


def agent_changed(run: Run) -> bool:
    """Whether the agent differs from the one that made a run. Unlike `is_current`, this ignores the cases."""
    try:
        ours = run.info.inputs and not run.info.imported and run.workspace.source
        return bool(ours) and not run.info.inputs.startswith(fingerprint(run.workspace))
    except (EvalkitError, OSError):  # it has gone, or cannot be read
        return True


def called_name(call: ast.Call) -> str:
    return name_of(call.func)


def name_of(node: ast.expr) -> str:
    """The last name in `total`, `order.total` or `order["total"]`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.Subscript(slice=ast.Constant(value=str(name))):
            return name
    return ""


def first(items: Iterable[Line | None]) -> Line | None:
    return next(filter(None, items), None)


def _nodes_by_line(statement: ast.stmt) -> dict[int, list[ast.AST]]:
    nodes = defaultdict(list)
    for node in ast.walk(statement):
        nodes[getattr(node, "lineno", 0)].append(node)
    return nodes


def _constants(node: ast.AST) -> list[object]:
    return [part.value for part in ast.walk(node) if isinstance(part, ast.Constant)]
