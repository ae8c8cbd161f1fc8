"""From the name in a tool's schema to the code that the agent runs when the model calls it."""

import ast
import re
from collections import defaultdict

from evalkit.core.analysis.code import Code
from evalkit.core.analysis.reach import reach_of
from evalkit.core.analysis.syntax import entries, last_name

AFFIXES = re.compile(r"^_?(?:(?:tool|handle|run|execute|do)_)?|_(?:tool|impl|handler)$")


class Dispatch:
    """The three ways in which code is tied to a name: a dict, an `if name == ...` branch, and being called so."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._entries = defaultdict[str, list[ast.AST]](list)
        self._branches = defaultdict[str | None, list[ast.stmt]](list)
        self._namesakes = defaultdict[str, list[ast.AST]](list)
        for table in code.every(ast.Dict):
            for name, value in entries(table).items():
                self._entries[name].append(value)
        for branch in code.every(ast.If, ast.match_case):
            match branch:
                case ast.If(ast.Compare(_, [ast.Eq()], [label]), body) | ast.match_case(ast.MatchValue(label), _, body):
                    self._branches[code.literal(label)] += body
        for function in code.functions:
            self._namesakes[AFFIXES.sub("", function.name)].append(function)

    def code_for(self, name: str, schema: ast.AST) -> ast.AST | None:
        """The tool's function or, where it has none of its own, the statements that handle it."""
        code = self._code
        if listed := [function for value in self._entries[name] for function in code.callables(value)]:
            return listed[0]
        named = [each for each in self._namesakes[AFFIXES.sub("", name)] if name in last_name(each)]
        named.sort(key=lambda each: (last_name(each) != name, code.scope[each].module is not code.scope[schema].module))
        inline = ast.Module(self._branches[name], [])
        calls = [node for node in ast.walk(inline) if isinstance(node, ast.Call)]
        called = list(dict.fromkeys(function for call in calls for function in code.callables(call.func)))
        candidates = [function for function in called if function in named] or called or named[:1]
        # A branch that also runs a command by itself is more than a call of its helper.
        if len(candidates) == 1 and set(reach_of(code, inline)) <= set(reach_of(code, candidates[0])):
            return candidates[0]
        return inline if inline.body else None
