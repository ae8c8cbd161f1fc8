"""Which lines of the agent's own code a trial runs, so that a report can tell where failing trials part from the rest.

Tracing slows Python down, so it has a budget. An agent that does more work than that is let go at full speed, and no
lines are recorded, since half a list would suggest that the other half never ran.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

BUDGET = 30_000  # calls and lines: some ten milliseconds


@contextmanager
def watching_lines(project_file: Callable[[str], str | None]) -> Iterator[list[str]]:
    """Give a list that, once the block ends, holds each "file:line" that it ran, in the order first reached.

    `project_file` turns a code object's file name into a path within the project, or None for any other code.
    """
    lines: list[str] = []
    if sys.gettrace():  # a debugger or a coverage tool was here first
        yield lines
        return
    reached: dict[tuple[str, int], None] = {}
    left = BUDGET

    def follow(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal left
        left -= 1
        if left < 0:
            sys.settrace(None)
            return None
        if event == "line":
            reached[frame.f_code.co_filename, frame.f_lineno] = None
        elif event == "call" and (frame.f_code.co_name == "<module>" or not project_file(frame.f_code.co_filename)):
            return None
        return follow

    threading.settrace(follow)
    sys.settrace(follow)
    try:
        yield lines
    finally:
        sys.settrace(None)
        threading.settrace(None)
        if left >= 0:
            lines.extend(f"{project_file(file)}:{line}" for file, line in list(reached))
        left = 0  # threads that outlive the block stop tracing too
