"""Which lines of the agent's own code a trial runs, so that a report can tell where failing trials part from the rest.

Each line reports once and is then switched off, so a hot loop runs at full speed. That needs Python 3.12; on older
versions nothing is recorded.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import CodeType
from typing import Any

TOOL = 4  # Debuggers, coverage and profilers have ids of their own.
MOST = 5000


def watch_lines(project_file: Callable[[str], str | None]) -> list[str]:
    """Give a list that fills with "file:line", in the order in which lines are first reached from now on.

    `project_file` turns a code object's file name into a path within the project, or None for any other code.
    """
    reached: list[str] = []
    monitoring: Any = getattr(sys, "monitoring", None)
    if monitoring is None or monitoring.get_tool(TOOL) not in (None, "evalkit"):
        return reached

    def on_start(code: CodeType, offset: int) -> Any:
        if code.co_name != "<module>" and project_file(code.co_filename):
            monitoring.set_local_events(TOOL, code, monitoring.events.LINE)
        return monitoring.DISABLE

    def on_line(code: CodeType, line: int) -> Any:
        if len(reached) < MOST:
            reached.append(f"{project_file(code.co_filename)}:{line}")
        return monitoring.DISABLE

    if monitoring.get_tool(TOOL):
        monitoring.restart_events()
    else:
        monitoring.use_tool_id(TOOL, "evalkit")
    monitoring.register_callback(TOOL, monitoring.events.PY_START, on_start)
    monitoring.register_callback(TOOL, monitoring.events.LINE, on_line)
    monitoring.set_events(TOOL, monitoring.events.PY_START)
    return reached
