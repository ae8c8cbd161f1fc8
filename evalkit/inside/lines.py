"""Which lines of the agent's own code a trial runs and which values pass through it, for a report to find a fault by.

Tracing slows Python down, so it has a budget. An agent that does more work than that is let go at full speed, and
nothing is recorded, since half a list would suggest that the other half never ran.

Watching must not change the agent, so no value's own code is run. A value may be private, so only short hashes of its
words are kept: enough to know one again in the answer or the case.
"""

from __future__ import annotations

import re
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from gc import get_referents
from itertools import islice
from time import process_time
from types import FrameType
from typing import Any
from zlib import crc32

BUDGET = 300_000  # calls and lines
SECONDS = 0.5  # of CPU time, since a library's loops are slowed too and count for no lines
VISITS = 4  # kept of each call, `return` and `raise`
VARIABLES = 12  # read of each function
PARTS = 60  # read of each value
CHARACTERS = 1000
VALUE = re.compile(r"(?<![\w.])(-?\d{1,15}(?:,\d{3})*(?:\.\d+)?)(?![\w])|(\w+)")


@contextmanager
def watching_lines(project_file: Callable[[str], str | None]) -> Iterator[list[str]]:
    """Give a list that, once the block ends, holds each "file:line" that it ran, in the order first reached.

    Where a function was called or returned there is also a row for each value, with its shape, its marks and its
    variable after tabs. `project_file` turns a code object's file name into a path within the project, or None for
    any other code.
    """
    lines: list[str] = []
    if sys.gettrace() or threading.gettrace():  # a debugger or a coverage tool was here first
        yield lines
        return
    reached: dict[tuple[str, int, str], None] = {}
    visits = Counter[tuple[str, int, str]]()
    left, deadline = BUDGET, process_time() + SECONDS

    def follow(frame: FrameType, event: str, value: Any) -> Any:
        nonlocal left
        left = -1 if not left % 128 and process_time() > deadline else left - 1
        if left < 0:
            if sys.gettrace() is follow:
                sys.settrace(None)
            return None
        code = frame.f_code
        if event == "call" and (code.co_name == "<module>" or not project_file(code.co_filename)):
            return None
        place = code.co_filename, frame.f_lineno
        if event == "line":
            reached[*place, ""] = None
        elif code.co_name[0] != "<" and visits[*place, event] < VISITS:
            visits[*place, event] += 1
            with suppress(Exception):  # another thread may be changing it
                for row in _rows(frame, event, value):
                    reached[*place, row] = None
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
                lines.extend(f"{project_file(file)}:{line}{row}" for file, line, row in list(reached))
        left = 0  # threads that outlive the block stop tracing too


def marks(text: str) -> frozenset[str]:
    """A 20-bit hash of each word and number, however it was written. Those of numbers and ids start with "#"."""
    found = VALUE.findall(text.lower())
    words = (word or str(round(float(number.replace(",", "")), 2)) for number, word in found)
    return frozenset(f"{'#' * (not word.replace('_', '').isalpha())}{crc32(word.encode()) >> 12:x}" for word in words)


def _rows(frame: FrameType, event: str, value: Any) -> Iterator[str]:
    """A parameter is noted at the call, with a star, and any other variable at the return."""
    code = frame.f_code
    if event == "exception":
        if not issubclass(value[0], (StopIteration, StopAsyncIteration, GeneratorExit)):
            yield "\traised"
        return
    # Before Python 3.13, what a trace function reads is written back, which could undo another thread's assignment.
    shared = (code.co_cellvars or code.co_freevars) and threading.active_count() > 1
    parameters, called = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount], event == "call"
    if not shared and (not called or frame.f_lineno == code.co_firstlineno):
        for name, held in islice(frame.f_locals.items(), VARIABLES):
            if called or name not in parameters:
                yield f"{_row(held)}\t{'*' * called}{name}"
    if not called:
        yield _row(value)


def _row(value: Any) -> str:
    return f"\t{_shape(value)}\t{','.join(sorted(marks(_text(value))))}"


def _shape(value: Any) -> str:
    kind = type(value)
    if value is None or kind is bool:
        return str(value)
    if kind is int or kind is float:
        return "negative" if value < 0 else "number" if value else "zero"
    if kind is str or kind is list or kind is tuple or kind is dict or kind is set:
        return kind.__name__ if value else "empty"
    return "object"


def _text(value: Any) -> str:
    """The strings and numbers in a value, breadth first."""
    parts, found = [value], []
    for part in islice(parts, PARTS):
        kind = type(part)
        if kind is str or kind is int or kind is float or kind is bool or kind is date:
            found.append(str(part)[:400])
        elif kind is re.Match:
            found.append(str(part[0])[:400])
        elif kind is list or kind is tuple or kind is set or kind is dict:
            parts.extend(islice(part.values() if kind is dict else part, PARTS))
        elif any("__match_args__" in vars(base) for base in kind.__mro__):  # a dataclass or a named tuple
            parts.extend(get_referents(part)[:PARTS])
    return " ".join(found)[:CHARACTERS]
