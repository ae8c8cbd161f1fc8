"""Wrapping the agent's tool functions, to record their calls and to stub them.

A tool's file is compiled with one more decorator, the innermost, on the tool's definition. So every dict, list,
class and framework that holds the tool holds the wrapped one, and the file on disk is untouched.
"""

import ast
import copy
import functools
import inspect
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from . import recording
from .otlp import Span, json_text

Function = Callable[..., Any]

_tools: list[dict[str, Any]] = []
_stubs: dict[str, Any] = {}
_wrapped: set[int] = set()


class StubError(BaseException):
    """A stub is not in place. Not an Exception, so that the agent cannot catch it and go on to the real tool."""


def watch(tools: list[dict[str, Any]], stubs: dict[str, Any]) -> None:
    """Wrap these tools from now on, as their files are imported."""
    _tools[:] = tools
    _stubs.update(stubs)
    files = {os.path.normpath(tool["file"]): tool["file"] for tool in tools}
    get_code = SourceFileLoader.get_code

    def get_wrapped_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        root = recording.current.root
        if root and (file := files.get(os.path.realpath(loader.path).removeprefix(root))):
            return compile_wrapped(loader.get_data(loader.path), loader.path, file)
        return get_code(loader, name)

    if tools:
        SourceFileLoader.get_code = get_wrapped_code  # type: ignore[assignment, method-assign]


def watching() -> bool:
    """Whether every tool is wrapped, so that no tool span means no tool call."""
    return bool(_tools) and len(_wrapped) == len(_tools)


def require_stubs() -> None:
    """Stop unless each stub is in place, or will be when the agent gets to the import of its file."""
    for index, tool in enumerate(_tools):
        if tool["name"] in _stubs and index not in _wrapped and not tool["imported"]:
            raise _unstubbed(tool, "the agent does not import that file")


def compile_wrapped(source: str | bytes, path: str, file: str) -> CodeType:
    """Compile the project's `file`, which is at `path`, with its tools wrapped."""
    tree = ast.parse(source, path)
    wrapping = _Wrapping({index: tool for index, tool in enumerate(_tools) if tool["file"] == file})
    wrapping.visit(tree)
    for index, tool in wrapping.tools.items():
        if tool["name"] in _stubs and index not in _wrapped:
            raise _unstubbed(tool, f"{tool['symbol']} is not defined there")
    return compile(tree, path, "exec", dont_inherit=True)


def _unstubbed(tool: dict[str, Any], reason: str) -> StubError:
    return StubError(
        f"The stub for {tool['name']} ({tool['file']}, line {tool['line']}) cannot be applied: {reason}. "
        "The trial was stopped so that the real tool would not run. Replace the tool in the environment instead."
    )


class _Wrapping(ast.NodeTransformer):
    def __init__(self, tools: dict[int, dict[str, Any]]) -> None:
        self.tools = tools
        self.scope: list[str] = []

    def visit(self, node: ast.AST) -> ast.AST:
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda):
            return self.generic_visit(node)
        self.scope.append(getattr(node, "name", "<lambda>"))
        self.generic_visit(node)
        symbol = ".".join(self.scope)
        self.scope.pop()
        result: ast.AST = node
        for index, tool in self.tools.items():
            if isinstance(node, ast.Lambda):
                if tool["symbol"].endswith("<lambda>") and tool["line"] == node.lineno:
                    result = ast.copy_location(ast.Call(_decorator(index, node), [node], []), node)
            elif tool["symbol"] == symbol and not isinstance(node, ast.ClassDef):
                node.decorator_list.append(_decorator(index, node))
        return result


def _decorator(index: int, place: ast.AST) -> ast.expr:
    _wrapped.add(index)
    expression = ast.parse(f"__import__('sys').modules[{__name__!r}].wrapper({index})", mode="eval").body
    for node in ast.walk(expression):
        ast.copy_location(node, place)
    return expression


def wrapper(index: int) -> Callable[[Function], Function]:
    """The decorator for one tool. Frameworks ask whether a tool is async or a generator, so each kind stays so."""
    tool = _tools[index]
    stubbed = tool["name"] in _stubs

    def stub() -> Any:
        return copy.deepcopy(_stubs[tool["name"]])

    def wrap(function: Function) -> Function:
        def plain(*args: Any, **kwargs: Any) -> Any:
            with _recorded(tool, function, args, kwargs) as keep:
                return keep(stub() if stubbed else function(*args, **kwargs))

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            with _recorded(tool, function, args, kwargs) as keep:
                return keep(stub() if stubbed else await function(*args, **kwargs))

        def generator(*args: Any, **kwargs: Any) -> Any:
            with _recorded(tool, function, args, kwargs, streams=True) as keep:
                yield from map(keep, [stub()] if stubbed else function(*args, **kwargs))

        async def async_generator(*args: Any, **kwargs: Any) -> Any:
            with _recorded(tool, function, args, kwargs, streams=True) as keep:
                if stubbed:
                    yield keep(stub())
                    return
                async for item in function(*args, **kwargs):
                    yield keep(item)

        kinds: dict[Function, Function] = {
            inspect.iscoroutinefunction: awaited,
            inspect.isgeneratorfunction: generator,
            inspect.isasyncgenfunction: async_generator,
        }
        return functools.wraps(function)(next((kinds[test] for test in kinds if test(function)), plain))

    return wrap


@contextmanager
def _recorded(
    tool: dict[str, Any], function: Function, args: tuple[Any, ...], kwargs: dict[str, Any], streams: bool = False
) -> Iterator[Function]:
    """Record one call. Yields a function that notes a result and hands it back."""
    from .providers import current_span_id

    trial = recording.current
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": tool["name"],
        "gen_ai.tool.call.arguments": json_text(_arguments(tool, function, args, kwargs)),
        "code.file.path": tool["file"],
        "code.line.number": tool["line"],
        "evalkit.callers": trial.own_lines(sys._getframe())[:5],
    }
    span = Span(f"execute_tool {tool['name']}", attributes, parent=current_span_id())
    results = []

    def keep(result: Any) -> Any:
        results.append(result)
        return result

    call = trial.start_call(span)
    # A generator shares its caller's context, and the caller's work between two items is not the tool's.
    token = recording.running.set(call) if call and not streams else None
    try:
        yield keep
    except GeneratorExit:
        raise
    except BaseException as error:
        span.fail(error)
        raise
    finally:
        span.end_ns = time.time_ns()
        if results:
            attributes["gen_ai.tool.call.result"] = json_text(results[0] if len(results) == 1 else results)
        if token:
            recording.running.reset(token)
        trial.end(span)


def _arguments(tool: dict[str, Any], function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """The arguments by name, without those that the code supplies and the model never sees, such as `self`."""
    code = function.__code__
    positional = code.co_varnames[: code.co_argcount]
    declared = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    supplied = set(declared) - set(tool["parameters"]) if tool["parameters"] else {"self", "cls"}
    given = dict(zip(positional, args, strict=False)) | kwargs
    if rest := args[len(positional) :]:
        given["args"] = rest
    return {name: value for name, value in given.items() if name not in supplied}
