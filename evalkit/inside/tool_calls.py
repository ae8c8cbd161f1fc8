"""The wrapper around a tool function, which records each call, or answers it with a stub."""

import copy
import functools
import inspect
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from evalkit.inside import recording
from evalkit.inside.otlp import Span, json_text, text_of

Function = Callable[..., Any]
Tool = dict[str, Any]

# How a generator is closed, and how frameworks let a tool pause for a person or hand over to another agent.
NOT_FAILURES = {
    "GeneratorExit",
    "GraphInterrupt",
    "ParentCommand",
    "ApprovalRequired",
    "CallDeferred",
    "InterruptException",
}

stubs: dict[str, Any] = {}


def wrapper(tool: Tool) -> Callable[[Function], Function]:
    """The decorator for one tool. Frameworks ask whether a tool is async or a generator, so each kind stays so."""
    name = tool["name"]

    def stub() -> Any:
        return copy.deepcopy(stubs[name])

    def wrap(function: Function) -> Function:
        def plain(*args: Any, **kwargs: Any) -> Any:
            with _recorded(tool, function, args, kwargs) as keep:
                return keep(stub() if name in stubs else function(*args, **kwargs))

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            with _recorded(tool, function, args, kwargs) as keep:
                return keep(stub() if name in stubs else await function(*args, **kwargs))

        def generator(*args: Any, **kwargs: Any) -> Any:
            with _recorded(tool, function, args, kwargs, streams=True) as keep:
                yield from map(keep, [stub()] if name in stubs else function(*args, **kwargs))

        async def async_generator(*args: Any, **kwargs: Any) -> Any:
            with _recorded(tool, function, args, kwargs, streams=True) as keep:
                if name in stubs:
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


def _current_span_id() -> str:
    if "opentelemetry" not in sys.modules:
        return ""
    from evalkit.inside.providers import current_span_id

    return current_span_id()


@contextmanager
def _recorded(
    tool: Tool, function: Function, args: tuple[Any, ...], kwargs: dict[str, Any], streams: bool = False
) -> Iterator[Function]:
    """Record one call. Yields a function that notes a result and hands it back."""
    trial = recording.current
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": tool["name"],
        "gen_ai.tool.call.arguments": json_text(_arguments(tool, function, args, kwargs)),
        "code.file.path": tool["file"],
        "code.line.number": tool["line"],
        "evalkit.callers": trial.own_lines(sys._getframe())[:5],
    }
    span = Span(f"execute_tool {tool['name']}", attributes, parent=_current_span_id())
    results = []

    def keep(result: Any) -> Any:
        results.append(result)
        return result

    call = trial.start_call(span)
    # A generator shares its caller's context, and the caller's work between two items is not the tool's.
    token = recording.running.set(call) if call and not streams else None
    try:
        yield keep
    except BaseException as error:
        if type(error).__name__ not in NOT_FAILURES:
            span.fail(error)
        raise
    finally:
        span.end_ns = time.time_ns()
        if results:
            attributes["gen_ai.tool.call.result"] = text_of(results[0] if len(results) == 1 else results)
        if token:
            recording.running.reset(token)
        trial.end(span)


def _arguments(tool: Tool, function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """The arguments by name, without those that the code supplies and the model never sees, such as `self`."""
    code = function.__code__
    positional = code.co_varnames[: code.co_argcount]
    given = dict(zip(positional, args, strict=False)) | kwargs
    if rest := args[len(positional) :]:
        given["args"] = rest
    known = set(tool["parameters"])
    if known & given.keys():
        supplied = set(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]) - known
        return {name: value for name, value in given.items() if name not in supplied}
    # A handler may take all that the model sent as one dict.
    whole = (value for value in given.values() if isinstance(value, dict) and known & value.keys())
    return next(whole, {name: value for name, value in given.items() if name not in ("self", "cls")})
