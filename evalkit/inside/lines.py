"""Which lines of the agent's own code a trial runs and what its functions return, for a report to find a fault by.

Tracing slows Python down, so it has a budget. An agent that does more work than that is let go at full speed, and
nothing is recorded, since half a list would suggest that the other half never ran.

Watching must not change the agent, so no value's own code is run and no frame's variables are read. A value may be
private, so only short hashes of its words are kept: enough to know one again in the answer or the case.
"""

from __future__ import annotations

import re
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from gc import get_referents
from itertools import islice
from time import process_time
from types import FrameType
from typing import Any
from zlib import crc32

BUDGET = 300_000  # calls and lines
SECONDS = 0.5  # of CPU time, since a library's loops are slowed too and count for no lines
RESULTS = 4  # kept of each `return`
PARTS = 60  # read of each result
VALUE = re.compile(r"(?<![\w.])(-?\d{1,15}(?:,\d{3})*(?:\.\d+)?)(?![\w])|(\w+)")


@contextmanager
def watching_lines(project_file: Callable[[str], str | None]) -> Iterator[list[str]]:
    """Give a list that, once the block ends, holds each "file:line" that it ran, in the order first reached.

    Where a function returned, the result's shape and marks follow, after tabs. `project_file` turns a code object's
    file name into a path within the project, or None for any other code.
    """
    lines: list[str] = []
    if sys.gettrace() or threading.gettrace():  # a debugger or a coverage tool was here first
        yield lines
        return
    reached: dict[tuple[str, int, str], None] = {}
    returned = Counter[tuple[str, int]]()
    left, deadline = BUDGET, process_time() + SECONDS

    def follow(frame: FrameType, event: str, result: Any) -> Any:
        nonlocal left
        left = -1 if not left % 128 and process_time() > deadline else left - 1
        if left < 0:
            if sys.gettrace() is follow:
                sys.settrace(None)
            return None
        code = frame.f_code
        if event == "call":
            return follow if code.co_name != "<module>" and project_file(code.co_filename) else None
        place = code.co_filename, frame.f_lineno
        if event == "line":
            reached[(*place, "")] = None
        elif event == "return" and code.co_name[0] != "<" and returned[place] < RESULTS:
            returned[place] += 1
            with suppress(Exception):  # another thread may be changing it
                reached[(*place, f"\t{_shape(result)}\t{','.join(sorted(marks(_text(result))))}")] = None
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
                lines.extend(f"{project_file(file)}:{line}{result}" for file, line, result in list(reached))
        left = 0  # threads that outlive the block stop tracing too


def marks(text: str) -> frozenset[str]:
    """A 20-bit hash of each word and number, however it was written. Those of numbers and ids start with "#"."""
    found = VALUE.findall(text.lower())
    words = (word or str(round(float(number.replace(",", "")), 2)) for number, word in found)
    return frozenset(f"{'#' * (not word.replace('_', '').isalpha())}{crc32(word.encode()) >> 12:x}" for word in words)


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
        if kind is str or kind is int or kind is float or kind is bool:
            found.append(str(part)[:400])
        elif kind is list or kind is tuple or kind is set or kind is dict:
            parts.extend(islice(part.values() if kind is dict else part, PARTS))
        elif any("__match_args__" in vars(base) for base in kind.__mro__):  # a dataclass or a named tuple
            parts.extend(get_referents(part)[:PARTS])
    return " ".join(found)
