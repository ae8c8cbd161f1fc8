"""What a name in the agent's source may stand for, worked out without running anything."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from evalkit.core.analysis.sources import Module, Node, Sources, imported_name
from evalkit.core.analysis.syntax import Def, bound_by, callee, defaults_of, entries, last_name, parameters_of, parts_of

MAX_TEXT = 20_000
# Calls that hand on their first argument, or the object they are called on, as far as analysis cares.
WRAPPERS = {"list", "tuple", "set", "sorted", "dedent", "cleandoc", "str", "partial", "deepcopy"}
WRAPPING_METHODS = {"strip", "lstrip", "rstrip", "format", "copy", "values"}


@dataclass(eq=False)
class Scope:
    """A module, class or function, with everything that each of its names is ever bound to."""

    node: ast.AST
    module: Module
    outer: "Scope | None"
    names: defaultdict[str, list[ast.AST]] = field(default_factory=lambda: defaultdict(list))


class Code:
    """An index of all the agent's modules, so that any node can be followed to what it stands for."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.parent: dict[ast.AST, ast.AST] = {}
        self.scope: dict[ast.AST, Scope] = {}
        self.inside: dict[ast.AST, Scope] = {}
        self.bindings: list[tuple[str, ast.AST]] = []
        self.calls: defaultdict[str, list[ast.Call]] = defaultdict(list)
        self._by_type: defaultdict[type, list[Any]] = defaultdict(list)
        self._decorated: defaultdict[str, list[ast.AST]] = defaultdict(list)
        self._texts: dict[tuple[ast.AST | None, int], str | None] = {}
        self._values: dict[ast.AST, list[ast.AST]] = {}
        for module in sources.modules.values():
            self._index(module)

    def every(self, *kinds: type[Node]) -> list[Node]:
        return [node for kind in kinds for node in self._by_type[kind]]

    @property
    def functions(self) -> list[Def]:
        return [*self.every(ast.FunctionDef), *self.every(ast.AsyncFunctionDef)]

    @cached_property
    def callers(self) -> dict[ast.AST, list[ast.AST]]:
        """For each function, the other scopes that call it."""
        callers: dict[ast.AST, list[ast.AST]] = {}
        for call in self.every(ast.Call):
            for called in self.callables(call.func):
                if called is not self.scope[call].node:
                    callers.setdefault(called, []).append(self.scope[call].node)
        return callers

    def values(self, node: ast.AST | None) -> list[ast.AST]:
        """What `node` may be: definitions, literals, calls, and the import aliases or attributes of libraries."""
        if node is None:
            return []
        if node not in self._values:
            self._values[node] = []  # Ends a cycle, such as `x = x or y`.
            steps = self._step(node)
            self._values[node] = [node] if steps is None else self._all(steps)
        return self._values[node]

    def results(self, node: ast.AST | None) -> list[ast.AST]:
        """Like `values`, but a call of the project's own function stands for what that returns."""
        found, seen = [], set()
        queue = list(self.values(node))
        for value in queue:
            if value in seen:
                continue
            seen.add(value)
            called = self.values(value.func) if isinstance(value, ast.Call) else []
            if returned := [
                each for function in called if isinstance(function, Def) for each in self.returns(function)
            ]:
                queue += self._all(returned)
            else:
                found.append(value)
        return found

    def items(self, node: ast.AST | None) -> list[ast.AST]:
        """The things in `node`, through nested, joined and filtered lists. Anything else is its own one item."""
        found, seen = [], set()
        stack = self.results(node)[::-1]
        while stack:
            if (value := stack.pop()) in seen:
                continue
            seen.add(value)
            if (parts := parts_of(value)) is None:
                found.append(value)
            else:
                stack += reversed([result for part in parts for result in self.results(part)])
        return found

    def text(self, node: ast.AST | None, depth: int = 4) -> str | None:
        """The string that `node` is, with `{placeholders}` for what only a run would show."""
        if (node, depth) not in self._texts:
            self._texts[node, depth] = self._text(node, depth) if depth else None
        return self._texts[node, depth]

    def literal(self, node: ast.AST | None) -> str | None:
        """A string that is written out in full, or that a property returns."""
        values = self._all(self.returns(node)) if isinstance(node, Def) else self.values(node)
        return next((self.text(value) for value in values if isinstance(value, ast.Constant)), None)

    def callables(self, node: ast.AST | None) -> list[ast.AST]:
        """The functions that calling `node` may run: itself or, for an object, its class's `__call__`."""
        values = self.values(node)
        kinds = self._all(value.func for value in values if isinstance(value, ast.Call))
        methods = [each for kind in kinds if isinstance(kind, ast.ClassDef) for each in self.member(kind, "__call__")]
        return [value for value in [*values, *methods] if isinstance(value, Def | ast.Lambda)]

    def returns(self, function: Def) -> list[ast.AST]:
        return self.inside[function].names.get("return", [])

    def maker(self, node: ast.AST | None) -> str:
        """The library's class or function behind an object or its method: `x.Shell` for `Shell().run`."""
        seen = set()
        while node and node not in seen:
            seen.add(node)
            if dotted := self.dotted(node):
                return dotted
            value = next(iter(self.results(node)), None)
            node = value.value if isinstance(value, ast.Attribute | ast.Subscript) else value and callee(value)
        return ""

    def dotted(self, node: ast.AST) -> str:
        """The full name of something from a library, such as `subprocess.run`, or "" for the project's own."""
        for value in self.values(node):
            if isinstance(value, ast.alias):
                statement = self.parent[value]
                if isinstance(statement, ast.ImportFrom):
                    return imported_name(statement, value)
                return value.name if value.asname else value.name.partition(".")[0]
            if isinstance(value, ast.Attribute) and (owner := self.dotted(value.value)):
                return f"{owner}.{value.attr}"
            if isinstance(value, ast.Name) and hasattr(builtins, value.id):
                return value.id
        return ""

    def member(self, owner: ast.AST, name: str) -> list[ast.AST]:
        """What `name` is bound to in a module, or in a class or its bases."""
        owners = [owner]
        for current in owners:
            scope = self.inside[current]
            if name in scope.names:
                return scope.names[name]
            bases = current.bases if isinstance(current, ast.ClassDef) else scope.names.get("*", [])
            owners += [base for base in self._all(bases) if base in self.inside and base not in owners]
        return []

    def argument(self, node: ast.AST, *names: str) -> ast.AST | None:
        """The first of these that a call passes by keyword, a dict has as a key, or a class sets."""
        if isinstance(node, ast.ClassDef):
            return next((bound[0] for name in names if (bound := self.member(node, name))), None)
        given = entries(node)
        return next((given[name] for name in names if name in given), None)

    def enclosing(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parent:
            node = self.parent[node]
            yield node

    def bound_name(self, node: ast.AST) -> str:
        """The name of a definition, or of the variable that `node` is assigned to."""
        if isinstance(node, Def | ast.ClassDef):
            return node.name
        match self.parent.get(node):
            case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target) | ast.withitem(optional_vars=target):
                return last_name(target)
        return ""

    def symbol(self, definition: Def | ast.ClassDef) -> str:
        """The definition's name, after those of the classes and functions around it."""
        scope = self.scope[definition].node
        if not isinstance(scope, Def | ast.ClassDef):
            return definition.name
        return f"{self.symbol(scope)}.{definition.name}"

    def place(self, node: ast.AST) -> dict[str, Any]:
        line = getattr(node, "lineno", 1)
        return {"file": self.scope[node].module.file, "line": line, "end_line": getattr(node, "end_lineno", line)}

    def _all(self, nodes: Iterable[ast.AST]) -> list[ast.AST]:
        return list(dict.fromkeys(value for node in nodes for value in self.values(node)))

    def _text(self, node: ast.AST | None, depth: int) -> str | None:
        for value in self.results(node):
            match value:
                case ast.Constant(str(text)) if text:
                    return text[:MAX_TEXT]
                case ast.JoinedStr(parts):
                    parts = [part.value if isinstance(part, ast.FormattedValue) else part for part in parts]
                case ast.BinOp(_, ast.Add() | ast.Mod()):
                    parts = [value]
                    while isinstance(parts[0], ast.BinOp):
                        parts[:1] = [parts[0].left, parts[0].right]
                case _:
                    continue
            texts = [self.text(part, depth - 1) for part in parts]
            if any(texts):
                filled = (text or f"{{{ast.unparse(part)}}}" for text, part in zip(texts, parts, strict=True))
                return "".join(filled)[:MAX_TEXT]
        return None

    def _step(self, node: ast.AST) -> list[ast.AST] | None:
        """What `node` refers to directly, or None if it is a thing in itself."""
        match node:
            case ast.Name(name):
                return self._lookup(name, self.scope[node]) or None
            case ast.alias():
                return self._import(node)
            case ast.arg():
                return self._passed(node) or None
            case ast.Attribute(owner, name):
                return self._attribute(node, owner, name) or None
            case ast.Subscript(owner, ast.Constant(str(key))):
                return [entries(value)[key] for value in self.results(owner) if key in entries(value)] or None
            case ast.Subscript(owner, ast.Constant(int()) | ast.Slice()):
                return [owner]
            case ast.Await(value) | ast.Starred(value) | ast.NamedExpr(value=value):
                return [value]
            case ast.IfExp(_, first, second):
                return [first, second]
            case ast.BoolOp(_, options):
                return list(options)
            case ast.For(iter=source) | ast.comprehension(iter=source):
                return self.items(source)
            case ast.Call(ast.Attribute(owner, method)) if method in WRAPPING_METHODS:
                return [owner]
            case ast.Call(function, [first, *_]) if last_name(function) in WRAPPERS:
                return [first]
            case ast.Call(function, [_, default]) if ast.unparse(function).endswith(("getenv", "environ.get")):
                return [default]
            case ast.Call(function) if last_name(function) in ("Field", "field"):
                return [given] if (given := self.argument(node, "default") or next(iter(node.args), None)) else None
        return None

    def _lookup(self, name: str, start: Scope) -> list[ast.AST]:
        scope = start
        while scope.outer:
            if name in scope.names and (scope is start or not isinstance(scope.node, ast.ClassDef)):
                return scope.names[name]
            scope = scope.outer
        return self.member(scope.node, name)

    def _import(self, alias: ast.alias) -> list[ast.AST] | None:
        statement, imports = self.parent[alias], self.scope[alias].module.imports
        if not isinstance(statement, ast.ImportFrom):
            return [imports[alias.name].tree] if alias.name in imports else None
        source = imports.get("." * statement.level + (statement.module or ""))
        if source and alias.name == "*":
            return [source.tree]
        if source and (bound := self.member(source.tree, alias.name)) and self._all(bound):
            return bound
        module = imports.get(imported_name(statement, alias))
        return [module.tree] if module else None

    def _attribute(self, node: ast.AST, owner: ast.expr, name: str) -> list[ast.AST]:
        if last_name(owner) in ("self", "cls"):
            classes = [outer for outer in self.enclosing(node) if isinstance(outer, ast.ClassDef)]
            return self.member(classes[0], name) if classes else []
        if isinstance(owner, ast.Attribute) and (module := self.scope[node].module.imports.get(ast.unparse(owner))):
            return self.member(module.tree, name)
        found = []
        for value in self.results(owner):
            kinds = self.values(value.func) if isinstance(value, ast.Call) else [value]
            if isinstance(value, ast.arg):
                kinds = self.values(value.annotation)
            for kind in kinds:
                if isinstance(kind, ast.ClassDef | ast.Module):
                    found += self.member(kind, name)
        return found

    def _passed(self, parameter: ast.arg) -> list[ast.AST]:
        """What the project passes for a parameter, and its default."""
        function = self.scope[parameter].node
        if not isinstance(function, Def):
            return []
        names = [each.name for each in parameters_of(function)]
        outer = self.scope[function].node
        called = outer if function.name == "__init__" else function
        found: list[ast.AST | None] = []
        if names[:1] == [parameter.arg]:  # A decorator, or the function that one returns, is passed what it decorates.
            found += self._decorated.get(f"{outer.name}()" if isinstance(outer, Def) else function.name, [])
        for call in self.calls.get(last_name(called), []):
            if parameter.arg in names and called in self.values(call.func):
                given = dict(zip(names, call.args, strict=False)) | entries(call)
                found.append(given.get(parameter.arg))
        return [value for value in [*found, defaults_of(function).get(parameter.arg)] if value]

    def _index(self, module: Module) -> None:
        self.parent |= module.parent
        self.scope[module.tree] = self.inside[module.tree] = Scope(module.tree, module, None)
        for node, parent in module.parent.items():
            # A definition's statements are inside it, while its decorators and bases are not.
            is_inside = parent in self.inside and not isinstance(node, ast.expr)
            scope = self.scope[node] = self.inside[parent] if is_inside else self.scope[parent]
            self._by_type[type(node)].append(node)
            if isinstance(node, ast.Call):
                self.calls[last_name(node.func)].append(node)
            elif isinstance(node, Def | ast.ClassDef):
                self.inside[node] = Scope(node, module, scope)
                for decorator in node.decorator_list:
                    name = last_name(decorator)
                    self._decorated[f"{name}()" if isinstance(decorator, ast.Call) else name].append(node)
            for target, value in bound_by(node):
                self._bind(target, value, scope)

    def _bind(self, target: ast.AST | str, value: ast.AST, scope: Scope) -> None:
        match target.value if isinstance(target, ast.Subscript) else target:
            case ast.Attribute(ast.Name("self"), name) if scope.outer:
                scope = scope.outer
            case ast.Attribute(ast.Name(owner), attribute):
                name = f"{owner}.{attribute}"
            case ast.Name(name) if isinstance(target, ast.Subscript) and name not in scope.names:
                scope = self.inside[scope.module.tree]  # Adding to a list does not make its name local.
            case ast.Name(name) | str(name):
                pass
            case _:
                return
        # A later definition replaces an earlier one, as when a notebook's cell is written twice.
        if isinstance(value, Def | ast.ClassDef):
            scope.names[name].clear()
        scope.names[name].append(value)
        self.bindings.append((name, value))
