"""Getting the wrapper onto the agent's tools, wherever they are held, with no file changed.

A tool's file is compiled with one more decorator, the innermost, on the tool's definition. So every dict, list,
class and framework that holds the tool holds the wrapped one. A tool from a notebook has no file to import, so its
function is changed in place, to the same effect.
"""

import ast
import functools
import gc
import inspect
import os
import sys
from contextlib import ExitStack
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType
from typing import Any

from evalkit.inside import recording
from evalkit.inside.faults import StubError
from evalkit.inside.tool_calls import Tool, stubs, wrapper

_tools: list[Tool] = []
_wrapped: set[int] = set()
_twins: set[FunctionType] = set()


def watch(tools: list[Tool], stubbed: dict[str, Any], undo: ExitStack) -> None:
    """Wrap these tools as their files are imported."""
    _tools.extend(tools)
    stubs.update(stubbed)
    files = {tool["file"] for tool in tools if tool["symbol"]}
    get_code = SourceFileLoader.get_code

    def get_wrapped_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        file = recording.current.project_file(os.path.realpath(loader.path)) if files else None
        return _compiled(loader.get_data(loader.path), loader.path, file) if file in files else get_code(loader, name)

    SourceFileLoader.get_code = get_wrapped_code  # type: ignore[assignment, method-assign]
    undo.callback(setattr, SourceFileLoader, "get_code", get_code)
    for state in (_tools, _wrapped, _twins, stubs):
        undo.callback(state.clear)


def wrap_the_rest(undo: ExitStack) -> None:
    """Wrap the tools that no import has. Stop unless each stub is in place, or will be once its file is imported."""
    rest = {index: tool for index, tool in enumerate(_tools) if tool["symbol"] and index not in _wrapped}
    functions = [each for each in gc.get_objects() if type(each) is FunctionType] if rest else []
    for index, tool in rest.items():
        for function in [function for function in functions if _implements(function, tool) and function not in _twins]:
            _wrap_in_place(function, tool, undo)
            # A function within another is made anew, unwrapped, each time that the outer one runs.
            if "<locals>" not in function.__qualname__:
                _wrapped.add(index)
        if tool["name"] in stubs and index not in _wrapped and not _yet_to_be_imported(tool):
            raise _unstubbed(tool, "the agent does not import it from that file")


def watching() -> bool:
    """Whether every tool is wrapped, so that no tool span means no tool call."""
    return bool(_tools) and len(_wrapped) == len(_tools)


def decorator(index: int) -> Any:
    """What a compiled file calls."""
    return wrapper(_tools[index])


def _compiled(source: bytes, path: str, file: str | None) -> CodeType:
    tree = ast.parse(source, path)
    tools = {index: tool for index, tool in enumerate(_tools) if tool["file"] == file}
    _Decorating(tools).visit(tree)
    for index, tool in tools.items():
        if tool["name"] in stubs and index not in _wrapped:
            raise _unstubbed(tool, f"{tool['symbol']} is not defined there")
    return compile(tree, path, "exec", dont_inherit=True)


class _Decorating(ast.NodeTransformer):
    def __init__(self, tools: dict[int, Tool]) -> None:
        self.tools = tools
        self.scope: list[str] = []
        self.has_lambdas = any("<lambda>" in tool["symbol"] for tool in tools.values())

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.expr) and not self.has_lambdas:  # most of a file, which every trial would walk
            return node
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda):
            return self.generic_visit(node)
        self.scope.append(getattr(node, "name", "<lambda>"))
        self.generic_visit(node)
        symbol = ".".join(self.scope)
        self.scope.pop()
        for index, tool in self.tools.items():
            if isinstance(node, ast.Lambda):
                if tool["symbol"].endswith("<lambda>") and tool["line"] == node.lineno:
                    return ast.copy_location(ast.Call(self.decorator(index, node), [node], []), node)
            elif tool["symbol"] == symbol and not isinstance(node, ast.ClassDef):
                node.decorator_list.append(self.decorator(index, node))
        return node

    def decorator(self, index: int, place: ast.AST) -> ast.expr:
        _wrapped.add(index)
        expression = ast.parse(f"__import__('sys').modules[{__name__!r}].decorator({index})", mode="eval").body
        for node in ast.walk(expression):
            ast.copy_location(node, place)
        return expression


def _implements(function: FunctionType, tool: Tool) -> bool:
    if function.__qualname__.replace(".<locals>", "") != tool["symbol"] or function.__name__ == "<lambda>":
        return False
    path = function.__code__.co_filename
    # A wrapper borrows the name and module of what it wraps, but not the name of its code.
    original = function.__code__.co_name == function.__name__
    in_a_cell = tool["file"] == "<notebook>" and function.__module__ in ("__main__", "__notebook__")
    return original and (in_a_cell or _is_file(path, tool))


def _wrap_in_place(function: FunctionType, tool: Tool, undo: ExitStack) -> None:
    """Move the function's code to a wrapped twin, and give the function code that only calls the twin."""
    code = function.__code__
    twin = FunctionType(code, function.__globals__, None, function.__defaults__, function.__closure__)
    _twins.add(twin)
    twin.__kwdefaults__ = function.__kwdefaults__
    functools.update_wrapper(twin, function)
    del twin.__wrapped__  # type: ignore[attr-defined]
    # Python accepts new code only if it has as many free variables as the old.
    free = ", ".join(code.co_freevars)
    prefix, wait = ("async ", "await ") if inspect.iscoroutinefunction(function) else ("", "")
    source = f"""def outer({free}):
        {prefix}def forward(*args, _evalkit_twin, **kwargs):
            {f"nonlocal {free}" if free else ""}
            return {wait}_evalkit_twin(*args, **kwargs)
        return forward"""
    scope: dict[str, Any] = {}
    exec(compile(source, __file__, "exec"), scope)
    for name, value in (
        ("__code__", scope["outer"](*code.co_freevars).__code__),
        ("__kwdefaults__", {"_evalkit_twin": wrapper(tool)(twin)}),
        ("__dict__", vars(function) | {"__wrapped__": twin}),
    ):
        undo.callback(setattr, function, name, getattr(function, name))
        setattr(function, name, value)


def _yet_to_be_imported(tool: Tool) -> bool:
    loaded = (vars(module).get("__file__") for module in list(sys.modules.values()) if inspect.ismodule(module))
    in_reach = recording.current.root is not None and not tool["file"].startswith("../")
    return in_reach and tool["imported"] and not any(_is_file(path, tool) for path in loaded if path)


def _is_file(path: str, tool: Tool) -> bool:
    return f"/{path}".endswith(f"/{tool['file']}") and "site-packages" not in path


def _unstubbed(tool: Tool, reason: str) -> StubError:
    return StubError(
        f"The stub for {tool['name']} ({tool['file']}, line {tool['line']}) cannot be applied: {reason}. "
        "The trial was stopped so that the real tool would not run. Replace the tool in the environment instead."
    )
