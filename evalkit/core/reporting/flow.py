"""Following a wrong value or a wrong decision back through the source, along the lines that a trial ran."""

import ast
from collections.abc import Iterable
from functools import cache, cached_property

from evalkit.core.reporting.source import Line, Source, name_of

DEPTH = 8


class Flow:
    """The source as one trial went through it. Where no lines were recorded, any line may have run."""

    def __init__(self, source: Source, lines: tuple[Line, ...]) -> None:
        self.source, self.lines, self._ran = source, lines, set(lines)
        self.argument, self.decision = cache(self._argument), cache(self._decision)
        self.result, self.reach, self.swapped = cache(self._result), cache(self._reach), cache(self._swapped)

    def ran(self, line: Line) -> bool:
        return not self._ran or line in self._ran

    def first_ran(self, lines: Iterable[Line]) -> Line | None:
        return next(filter(self.ran, lines), None)

    def origin(self, line: Line, node: ast.AST | None = None, depth: int = DEPTH, part: object = None) -> Line:
        """Where a value, or the `part` of it at one key or position, was worked out.

        Code that only hands a value on cannot have made it wrong, so it is passed over.
        """
        node = node or self.source.expression(line)
        match node if depth else None:
            case ast.Subscript(value=inner, slice=key) if not isinstance(key, ast.Slice):
                return self.origin(line, inner, depth, key.value if isinstance(key, ast.Constant) else None)
            case (
                ast.Await(value=inner)
                | ast.Attribute(value=inner)
                | ast.FormattedValue(value=inner)
                | ast.UnaryOp(op=ast.Not(), operand=inner)
                | ast.Compare(left=inner, ops=[ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot()])
                | ast.Call(func=ast.Name(id="str"), args=[inner])
            ):
                return self.origin(line, inner, depth, part)
            case ast.Name(id=name):
                return self._variable(line, name, depth - 1, part)
            case ast.Call(func=function) if called := self.source.definitions.get(name_of(function) or ""):
                return self._result(called, depth - 1, part)
            case ast.JoinedStr() | ast.Dict() | ast.Tuple():
                parts = _parts(node)
                if part in parts:
                    return self.origin(line, parts[part], depth)
                origins = [self.origin(line, value, depth) for value in parts.values()]
                computed = [place for place in origins if place != line and self.computes(place)]
                return min(computed[::-1], key=lambda place: place in self._in_tools, default=line)
        return line

    def _variable(self, line: Line, name: str, depth: int, part: object) -> Line:
        assigned = self.first_ran(self.source.assignments(line, name))
        if assigned is None:
            return self._passed_in(line, name, depth, part)
        match self.source.statement(assigned):
            case ast.AugAssign():
                return assigned
            case ast.Assign(targets=[ast.Tuple(elts=targets)]) if name in map(name_of, targets):
                part = list(map(name_of, targets)).index(name)
        return self.origin(assigned, None, depth, part)

    def runs_out(self, function: Line) -> bool:
        """Whether a function ended without reaching a `return`."""
        return not self._returns(function)

    def _returns(self, function: Line) -> list[Line]:
        ran = filter(self.ran, self.source.body(function))
        return [line for line in ran if isinstance(self.source.statement(line), ast.Return)]

    def own_origin(self, line: Line, node: ast.AST | None = None) -> Line:
        """The same, when the tools are not in doubt: a value that a tool gave was misused where it was used."""
        origin = self.origin(line, node)
        return line if origin in self._in_tools else origin

    @cached_property
    def _in_tools(self) -> set[Line]:
        tools = filter(None, (self.source.tool(tool.name) for tool in self.source.profile.tools))
        return {line for tool in tools for line in self.reach(tool)}

    def _result(self, function: Line, depth: int = DEPTH, part: object = None) -> Line:
        """Where a function worked out what it returned."""
        if not (returns := self._returns(function)):
            return self.first_ran(self.source.body(function)[::-1]) or function
        if isinstance(self.source.expression(returns[-1]), ast.Constant):
            return self.first_ran(self.source.conditions(returns[-1])) or returns[-1]
        return self.origin(returns[-1], None, depth, part)

    def _argument(self, site: Line, tool: str, name: str) -> Line:
        """Where an argument of a call was worked out."""
        call, definition = self.source.call(site, tool), self.source.tool(tool)
        given = call and definition and self._given(call, definition, name)
        return self.own_origin(site, given) if given else site

    def _swapped(self, site: Line, tool: str, name: str) -> bool:
        """Whether a call gives parameter `a` the variable `b`, and `b` the variable `a`."""
        call, definition = self.source.call(site, tool), self.source.tool(tool)
        if not (call and definition and isinstance(given := self._given(call, definition, name), ast.Name)):
            return False
        other = self._given(call, definition, given.id)
        return given.id != name and isinstance(other, ast.Name) and other.id == name

    def _decision(self, targets: tuple[Line, ...]) -> Line | None:
        """The last test that sent the trial towards these lines, or away from them."""
        tests = [test for target in targets for test in self._tests(target, DEPTH)]
        return max(tests, key=self.lines.index) if tests and self.lines else next(iter(tests), None)

    def _tests(self, line: Line, depth: int) -> list[Line]:
        """The nearest test before a line or, if none ran in its function, before each call to that function."""
        if test := self.first_ran(self.source.conditions(line)):
            return [test]
        function = self.source.function(line)
        sites = self.source.call_sites.get(function.name, []) if function and depth > 0 else []
        return [test for site in sites for test in self._tests(site, depth - len(sites))]

    def _reach(self, function: Line) -> set[Line]:
        """The statements of a function and of the helpers that it calls."""
        tools = {tool.name for tool in self.source.profile.tools}
        found: set[Line] = set()
        waiting = [function]
        while waiting:
            for line in set(filter(self.ran, self.source.body(waiting.pop()))) - found:
                found.add(line)
                waiting += [self.source.definitions[name] for name in self.helpers(line) - tools]
        return found

    def helpers(self, line: Line) -> set[str]:
        """The project's functions that a line calls."""
        node = self.source.expression(line)
        names = {name_of(call.func) for call in self.source.nodes(node) if isinstance(call, ast.Call)} if node else ()
        return {name for name in names if name and name in self.source.definitions}

    def computes(self, line: Line) -> bool:
        node = self.source.expression(line)
        return bool(node) and any(isinstance(part, ast.BinOp | ast.Call) for part in self.source.nodes(node))

    def _passed_in(self, line: Line, name: str, depth: int, part: object) -> Line:
        function = self.source.function(line)
        if function is None or any(tool.name == function.name for tool in self.source.profile.tools):
            return line
        for site in filter(self.ran, self.source.call_sites.get(function.name, [])):
            if (call := self.source.call(site, function.name)) and (given := self._given(call, line, name)):
                earlier = self.origin(site, given, depth, part)
                return line if earlier == site and isinstance(given, ast.Name) else earlier
        return line

    def _given(self, call: ast.Call, inside: Line, name: str) -> ast.expr | None:
        """What a call passes for one parameter of the function around `inside`."""
        function = self.source.function(inside)
        names = [arg.arg for arg in function.args.args if arg.arg not in ("self", "cls")] if function else []
        positional = call.args if function and name_of(call.func) == function.name else call.args[1:]
        return (dict(zip(names, positional, strict=False)) | {k.arg or "": k.value for k in call.keywords}).get(name)


def _parts(node: ast.AST | None) -> dict[object, ast.expr]:
    if isinstance(node, ast.Dict):
        return {getattr(key, "value", key): value for key, value in zip(node.keys, node.values, strict=True)}
    return dict(enumerate(node.elts if isinstance(node, ast.Tuple) else getattr(node, "values", [])))
