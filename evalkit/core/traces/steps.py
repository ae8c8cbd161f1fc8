"""A span while it is being read: as recorded, as its dialect explains it, and as placed in the tree."""

from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any

from msgspec import Struct

from evalkit.core.traces.messages import read_message
from evalkit.records.trace import Document, Message, SpanKind, Usage

Attributes = dict[str, Any]
# What reading a value of an unexpected shape raises. It costs the span or record that holds it, and no more.
MISSHAPEN = (ValueError, TypeError, AttributeError, LookupError, OverflowError, RecursionError)
by_start = attrgetter("start")


class Log(Struct):
    """A log record, which is read as an event of the span that it names."""

    trace_id: str
    span_id: str
    time: int
    event: tuple[str, Attributes]


class Step(Struct, eq=False, gc=False):
    trace_id: str
    span_id: str
    parent_id: str
    name: str
    start: int
    end: int
    attributes: Attributes
    events: list[tuple[str, Attributes]]
    error: str | None
    scope: str
    resource: Attributes
    dropped: int

    # Set by the dialects. `prompt` stays raw, and `reader` turns one of its items into messages, because most of a
    # prompt repeats the one before it and need not be read again.
    kind: SpanKind = "other"
    input: Any = None
    output: Any = None
    prompt: list[Any] | None = None
    reader: Callable[[Any], list[Message]] = read_message
    reply: list[Message] | None = None
    finish_reason: str | None = None
    response_id: str | None = None
    model: str | None = None
    usage: Usage | None = None
    agent: str | None = None
    tool: str | None = None
    call_id: str | None = None
    documents: list[Document] | None = None
    warning: str | None = None

    # Set by the tree.
    parent: "Step | None" = None
    ordinal: int = 0
    folded: bool = False
    delegated: bool = False  # it ran inside a tool, so it does not speak to the user

    @property
    def wants_tool(self) -> bool:
        """Whether a model call's finish reason says that it asked for a tool."""
        reason = (self.finish_reason or "").lower()
        return "tool" in reason or "function" in reason

    def lineage(self) -> Iterator["Step"]:
        """Its ancestors, nearest first."""
        step = self.parent
        while step:
            yield step
            step = step.parent
