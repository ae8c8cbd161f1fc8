"""Which lines of the agent's own code a trial runs and which values pass through it, for a report to find a fault by.

Tracing slows Python down, so it has a budget. An agent that does more work than that is let go at full speed, and
nothing is recorded, since half a list would suggest that the other half never ran.
"""

from __future__ import annotations

import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from inspect import CO_OPTIMIZED
from itertools import islice
from opcode import opmap
from time import process_time
from types import CodeType, FrameType
from typing import Any

from evalkit.inside.glimpses import Glimpse, Glimpses

with suppress(ImportError):  # Python can be built without it
    import ctypes

BUDGET = 300_000  # calls and lines
SECONDS = 0.5  # of CPU time, since a library's loops are slowed too and count for no lines
MARKS = 50_000  # beyond which only the lines are kept
VISITS = 4  # kept of each call, `return` and `raise`
VARIABLES = 12  # read of each function
RAISED = Glimpse("raised", frozenset(), "")


@contextmanager
def watching_lines(project_file: Callable[[str], str | None]) -> Iterator[list[str]]:
    """Give a list that, once the block ends, holds each "file:line" that it ran, in the order first reached.

    Where a function was called or returned there is also a row for each value, with its shape, its marks and its
    variable after tabs. `project_file` turns a code object's file name into a path within the project, or None for
    any other code.
    """
    lines: list[str] = []
    is_taken = sys.gettrace() or threading.gettrace()  # by a debugger or a coverage tool
    # Python 3.10 writes a frame's variables back at every step, which would undo other threads' assignments.
    if is_taken or sys.version_info < (3, 11):
        yield lines
        return
    record = _Record()
    left, deadline = BUDGET, process_time() + SECONDS

    def follow(frame: FrameType, event: str, value: Any) -> Any:
        nonlocal left
        left = -1 if not left % 128 and process_time() > deadline else left - 1
        if left < 0:
            if sys.gettrace() is follow:
                sys.settrace(None)
            return None
        code = frame.f_code
        if event == "call" and not (project_file(code.co_filename) and _can_follow(code)):
            return None
        if event == "line":
            record.reached[code.co_filename, frame.f_lineno, None] = None
        elif not code.co_name.startswith("<"):  # a lambda or a comprehension
            record.visit(frame, event, value)
        return follow

    threading.settrace(follow)
    sys.settrace(follow)
    try:
        yield lines
    finally:
        if threading.gettrace() is follow:
            threading.settrace(None)
        if sys.gettrace() is follow:  # or else the budget ran out, or the agent started a debugger
            sys.settrace(None)
            if left >= 0:
                lines.extend(record.rows(project_file))
        left = 0  # threads that outlive the block stop tracing too


class _Record:
    """`reached` has each file and line, with a value seen there or else None."""

    def __init__(self) -> None:
        self.reached: dict[tuple[str, int, Glimpse | None], None] = {}
        self._visits = Counter[tuple[str, int, str]]()
        self._glimpses, self._marks = Glimpses(), 0

    def visit(self, frame: FrameType, event: str, value: Any) -> None:
        file, line = frame.f_code.co_filename, frame.f_lineno
        if self._visits[file, line, event] >= VISITS or self._marks > MARKS:
            return
        self._visits[file, line, event] += 1
        with suppress(Exception):  # another thread may be changing a value
            for glimpse in self._seen(frame, event, value):
                if (file, line, glimpse) not in self.reached:
                    self.reached[file, line, glimpse] = None
                    self._marks += len(glimpse.marks)

    def rows(self, project_file: Callable[[str], str | None]) -> Iterator[str]:
        secret = self._glimpses.secret_marks()
        for file, line, glimpse in list(self.reached):
            place = f"{project_file(file)}:{line}"
            if glimpse is None:
                yield place
            elif self._marks <= MARKS:
                row = f"{place}\t{glimpse.shape}\t{','.join(sorted(glimpse.marks - secret))}"
                yield f"{row}\t{glimpse.name}" if glimpse.name else row

    def _seen(self, frame: FrameType, event: str, value: Any) -> Iterator[Glimpse]:
        """A parameter is noted at the call, with a star, and any other variable at the return."""
        code, take = frame.f_code, self._glimpses.take
        if event == "call" and frame.f_lineno == code.co_firstlineno:  # or else a generator is going on
            yield from (take(held, f"*{name}") for name, held in _variables(frame))
        elif event == "return":
            parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
            yield from (take(held, name) for name, held in _variables(frame) if name not in parameters)
            yield take(value, "")
        elif event == "exception" and not issubclass(value[0], (StopIteration, StopAsyncIteration, GeneratorExit)):
            yield RAISED


def _can_follow(code: CodeType) -> bool:
    """Only a function. Before Python 3.13, tracing alters a class's namespace, and the dict that `locals()` gave."""
    return bool(code.co_flags & CO_OPTIMIZED) and "locals" not in code.co_names and "vars" not in code.co_names


def _variables(frame: FrameType) -> list[tuple[str, Any]]:
    code = frame.f_code
    # Before Python 3.13, what a trace function reads is written back, which could undo another thread's assignment.
    if (code.co_cellvars or code.co_freevars) and threading.active_count() > 1:
        return []
    # Python 3.13.0 crashes on reading a variable that an inlined comprehension shares with a closure.
    if set(code.co_cellvars) & set(code.co_varnames) and opmap.get("LOAD_FAST_AND_CLEAR") in set(code.co_code[::2]):
        return []
    held = frame.f_locals
    variables = list(islice(held.items(), VARIABLES))
    if type(held) is dict and "ctypes" in globals():
        # Before Python 3.13 this is a copy, which would keep alive what the function lets go of. It can be emptied
        # only once it has been written back.
        ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), 0)
        for name in code.co_varnames + code.co_cellvars + code.co_freevars:
            held.pop(name, None)
    return variables
