"""The spans of the trial in hand, kept as one tree with one span per tool call.

Our own spans, for turns and tools, stay outside OpenTelemetry. The agent's exporters never see them, and what
those export is as it was without us.
"""

import os
import re
import threading
import traceback
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from types import FrameType
from typing import Any

from evalkit.inside.otlp import Span, request_of

PLACE = ("code.file.path", "code.line.number", "evalkit.callers")


@dataclass
class Call:
    """A call of a tool function.

    `under` is the OpenTelemetry span that was current when it began. `host` is a framework's span that seems to be
    for this same call, and `certain` says that it can be for no other.
    """

    span: Span
    under: str = ""
    host: Span | None = None
    certain: bool = False


running: ContextVar[Call | None] = ContextVar("evalkit_tool_call", default=None)


class Recording:
    """Takes spans from the first turn until `close`, so that imports and the environment's own work stay out."""

    def __init__(self, sink: Callable[[bytes], None], root: str | None = None, trace_id: str | None = None) -> None:
        self.root = os.path.realpath(root) + os.sep if root else None
        self.trace_id = trace_id or os.urandom(16).hex()
        self.turn: Span | None = None
        # Each open span, with a function that brings it up to date from its owner's copy.
        self.open: dict[str, tuple[Span, Callable[[], None]]] = {}
        self._sink = sink
        self._lock = threading.RLock()
        self._known: set[str] = set()
        self._parents: set[str] = set()
        self._hosted: dict[str, Call] = {}

    def project_file(self, path: str) -> str | None:
        """The path within the project, or None if this is a library's file."""
        if self.root and path.startswith(self.root) and "site-packages" not in path:
            return path.removeprefix(self.root)
        return None

    def own_lines(self, frame: FrameType) -> list[str]:
        """Each "file:line" of the agent's own code on this stack, innermost first."""
        stack = [(self.project_file(each.f_code.co_filename), line) for each, line in traceback.walk_stack(frame)]
        return [f"{file}:{line}" for file, line in stack if file]

    def start_turn(self, attributes: dict[str, Any]) -> Span:
        self.turn = Span("invoke_agent", attributes)
        self.open[self.turn.id] = self.turn, lambda: None
        return self.turn

    def start(self, span: Span, refresh: Callable[[], None] = lambda: None) -> None:
        """Open a span, and hang it under the tool call or the turn if OpenTelemetry knows no nearer parent."""
        with self._lock:
            if self.turn is None:
                return
            call = running.get()
            if call and span.parent == call.under:
                span.parent = (call.host or call.span).id
            if span.parent not in self._known:
                span.parent = self.turn.id
            self._known.add(span.id)
            self._parents.add(span.parent)
            self.open[span.id] = span, refresh

    def start_call(self, span: Span) -> Call | None:
        """Open a tool function's span. None if another tool is merely using the function as a helper."""
        with self._lock:
            outer = running.get()
            # A tool that has opened spans of its own may be running a sub-agent, whose calls do count.
            helps = outer and outer.span.end_ns is None and (outer.host or outer.span).id not in self._parents
            if self.turn is None or helps:
                return None
            hosts = self._hosts(span)
            if not hosts:
                call = Call(span, span.parent)
                self.start(span)
                return call
            call = self._hosted[hosts[-1].id] = Call(span, span.parent, hosts[-1], certain=len(hosts) == 1)
            span.parent = hosts[-1].id
            return call

    def end(self, span: Span) -> None:
        with self._lock:
            if span.id not in self.open:
                return
            _, refresh = self.open.pop(span.id)
            refresh()
            # Some instrumentors say what a span was only as it ends, so only now is it clear whose span to keep.
            if call := self._hosted.pop(span.id, None):
                if _is_tool(span):
                    _merge(call, span)
                else:
                    self._send(call.span)
            self._send(span)

    def close(self) -> None:
        with self._lock:
            for span, _ in reversed(list(self.open.values())):
                span.attributes["evalkit.warnings"] = [f"The span {span.name!r} had not ended when the trial did."]
                self.end(span)
            self.turn = None

    def _hosts(self, call: Span) -> list[Span]:
        """The open spans that a framework may have made for this call, the likeliest last."""
        free = []
        for span, refresh in self.open.values():
            if span.scope != "evalkit" and span.id not in self._hosted:
                refresh()
                free.append(span)
        name = re.escape(call.attributes["gen_ai.tool.name"])
        named = [span for span in free if re.fullmatch(rf"(.*[ :])?{name}(\.\w+)?", span.name)]
        current = [span for span in free if span.id == call.parent and _is_tool(span)]
        return [span for span in current if span in named or span.id not in self._parents] or named

    def _send(self, span: Span) -> None:
        if self.root:
            # The trial's copy of the project has a temporary path, which means nothing afterwards.
            span.error = span.error and span.error.replace(self.root, "")
            for _, _, details in span.events:
                if stack := details.get("exception.stacktrace"):
                    details["exception.stacktrace"] = str(stack).replace(self.root, "")
        self._sink(request_of(span, self.trace_id))


def _is_tool(span: Span) -> bool:
    marks = ("gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind")
    return any(span.attributes.get(mark) in ("execute_tool", "TOOL", "tool") for mark in marks)


def _merge(call: Call, host: Span) -> None:
    host.attributes.update({key: call.span.attributes[key] for key in PLACE})
    # Frameworks catch a tool's exception, and some then record a stock phrase or nothing.
    if call.certain and call.span.error:
        host.error = call.span.error
        host.events = [event for event in host.events if event[0] != "exception"] + call.span.events


current = Recording(lambda request: None)
