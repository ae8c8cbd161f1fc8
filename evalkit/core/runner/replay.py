"""Rebuilding an agent from the statements of a notebook that it depends on, and leaving out those that try it."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from evalkit.core.analysis.parsing import code_of, content_of, parse
from evalkit.records.errors import EvalkitError

# Only calls that plainly build something are replayed, since any other might be a paid call to a model.
BUILDS = re.compile(r"(?:add|set|register|bind|load|execute|include)\w*|append|extend|insert|update|commit|tool\w*")
SETS_UP = {"load_dotenv", "os", "sys"}
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def notebook_code(file: Path, name: str) -> str:
    try:
        return needed_code(code_of(file, content_of(file)), {name.partition(".")[0]})
    except (SyntaxError, ValueError) as error:
        raise EvalkitError(f"Cannot read the code in {file}: {error}. Open it, and save it again.") from None


def needed_code(code: str, names: set[str]) -> str:
    """`code` with only the statements that make `names` what they are. Other lines are left blank."""
    statements = parse(code).body
    binds, changes = [set(_bound(each)) for each in statements], [set(_changed(each)) for each in statements]
    kept = {place for place, each in enumerate(statements) if changes[place] & SETS_UP or "*" in binds[place]}
    wanted = [(name, len(statements)) for name in names]
    wanted += [use for place in kept for use in _uses(statements, place)]
    while wanted:
        name, before = wanted.pop()
        made = max((place for place in range(before) if name in binds[place]), default=None)
        if made is not None:
            for place in {made, *(place for place in range(made, before) if name in changes[place])} - kept:
                kept.add(place)
                wanted += _uses(statements, place)
    numbers = {number for place in kept for number in _lines(statements[place])}
    return "\n".join(line if number in numbers else "" for number, line in enumerate(code.split("\n"), 1)).rstrip()


def _uses(statements: list[ast.stmt], place: int) -> Iterator[tuple[str, int]]:
    """Each name that a statement reads, and when: a function reads its globals later, when it is called."""
    statement = statements[place]
    late = {inner for node in ast.walk(statement) for inner in _body(node)}
    own = {node.arg for node in late if isinstance(node, ast.arg)}
    own |= {node.id for node in late if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    own -= {name for node in late if isinstance(node, ast.Global) for name in node.names}
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and not (node in late and node.id in own):
            yield node.id, place
            if node in late:
                yield node.id, len(statements)


def _body(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        yield from (each for each in ast.walk(node.args) if isinstance(each, ast.arg))
        for part in node.body if isinstance(node.body, list) else [node.body]:
            yield from ast.walk(part)


def _top_level(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, (*DEFINITIONS, ast.Lambda, ast.comprehension)):
        for child in ast.iter_child_nodes(node):
            yield from _top_level(child)


def _bound(statement: ast.stmt) -> Iterator[str]:
    for node in _top_level(statement):
        if isinstance(node, DEFINITIONS):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def _changed(statement: ast.stmt) -> Iterator[str]:
    """The names of the objects that a statement adds to, as `graph.add_node(...)` and `@agent.tool` do."""
    for node in _top_level(statement):
        match node:
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                yield _root(node)
            case ast.Expr(ast.Call(ast.Attribute(attr=called) | ast.Name(called))) if BUILDS.fullmatch(called):
                yield _root(node.value)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                makers = [each.func if isinstance(each, ast.Call) else each for each in node.decorator_list]
                yield from (_root(each) for each in makers if isinstance(each, ast.Attribute))


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def _lines(statement: ast.stmt) -> range:
    first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
    return range(first, (statement.end_lineno or first) + 1)
