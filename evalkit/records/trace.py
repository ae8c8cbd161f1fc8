"""One run of an agent, in the same shape whichever dialect recorded it. What was not recorded is None."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct
from msgspec.structs import astuple

from evalkit.records.shown import Shown

if TYPE_CHECKING:
    import pandas as pd

SpanKind = Literal["agent", "llm", "tool", "retrieval", "chain", "other"]


class Usage(Struct, frozen=True, kw_only=True, omit_defaults=True, repr_omit_defaults=True):
    """Tokens, and their cost in US dollars. `input_tokens` includes the cached ones."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cost: float | None = None


class ToolCall(Struct, frozen=True, kw_only=True, omit_defaults=True, repr_omit_defaults=True):
    """A call to a tool. `error` is its message if it failed, and `span` the ordinal of the span that shows it."""

    name: str
    arguments: Any = None
    result: Any = None
    error: str | None = None
    call_id: str | None = None
    span: int | None = None
    agent: str | None = None


class Message(Struct, frozen=True, kw_only=True, omit_defaults=True, repr_omit_defaults=True):
    """One turn of a conversation. `name` is the speaker or the tool, where recorded, and `span` where it first shows.

    `images` are data URLs. `error` marks a tool's result that was flagged as a failure.
    """

    role: str
    content: str = ""
    tool_calls: list[ToolCall] = []
    call_id: str | None = None
    name: str | None = None
    reasoning: str = ""
    images: list[str] = []
    error: bool = False
    span: int | None = None


class Document(Struct, frozen=True, kw_only=True, omit_defaults=True, repr_omit_defaults=True):
    """A passage that a retriever returned."""

    content: str
    source: str | None = None
    score: float | None = None
    span: int | None = None


class Span(Struct, frozen=True, kw_only=True, omit_defaults=True, repr_omit_defaults=True):
    """One step. `ordinal` is its place in `Trace.spans`, and the way scores, prompts and `parent` refer to it.

    What a model call said is in `Trace.messages_at(ordinal)`. `attributes` and `events` are as recorded, less the
    content that was read out of them. `folded` marks plumbing.
    """

    ordinal: int
    name: str
    kind: SpanKind = "other"
    parent: int | None = None
    span_id: str = ""
    start_ns: int | None = None
    end_ns: int | None = None
    input: Any = None
    output: Any = None
    error: str | None = None
    agent: str | None = None
    model: str | None = None
    usage: Usage | None = None
    file: str | None = None
    line: int | None = None
    folded: bool = False
    attributes: dict[str, Any] = {}
    events: list[dict[str, Any]] = []


class Trace(Struct, Shown, frozen=True, kw_only=True, omit_defaults=True):
    """One run of the agent, even if it was exported as several traces. Displays as a span tree.

    `messages` holds each message once, and `history` the earlier turns that the agent was given. `tool_calls` is empty
    if the agent called none, and None if the recording cannot tell. `error` is set if the run as a whole failed.
    """

    trace_ids: list[str] = []
    input: str | None = None
    output: str | None = None
    error: str | None = None
    messages: list[Message] = []
    history: list[Message] = []
    spans: list[Span] = []
    tool_calls: list[ToolCall] | None = None
    documents: list[Document] = []
    usage: Usage = Usage()
    seconds: float | None = None
    warnings: list[str] = []
    metadata: dict[str, Any] = {}

    @property
    def llm_calls(self) -> list[Span]:
        """The requests to a model, each counted once."""
        return [span for span in self.spans if span.kind == "llm" and not span.folded]

    @property
    def folded(self) -> int:
        """How many spans are plumbing, or a second record of the same call."""
        return sum(span.folded for span in self.spans)

    def messages_at(self, ordinal: int) -> list[Message]:
        """The messages that one span added to the conversation."""
        return [message for message in self.messages if message.span == ordinal]

    def __repr__(self) -> str:
        return f"<Trace of {len(self.spans)} spans: {self.input!r:.60} -> {self.output!r:.60}>"


class Traces(list[Trace], Shown):
    """A list of traces. `notes` say what was skipped, and where."""

    def __init__(self, traces: Iterable[Trace] = (), notes: Iterable[str] = ()) -> None:
        super().__init__(traces)
        self.notes = list(notes)

    def to_frame(self) -> "pd.DataFrame":
        """A row per trace: its input and output, its calls, time, tokens and cost."""
        import pandas as pd

        counts = ["llm_calls", "tool_calls", "tool_errors"]
        columns = ["trace_id", "input", "output", "error", *counts, "seconds", *Usage.__struct_fields__]
        frame = pd.DataFrame([_row(trace) for trace in self], columns=columns)
        whole = dict.fromkeys(counts + [name for name in columns if name.endswith("_tokens")], "Int64")
        return frame.astype({**whole, "seconds": float, "cost": float})


def _row(trace: Trace) -> tuple[object, ...]:
    calls = trace.tool_calls
    tools = (None, None) if calls is None else (len(calls), sum(call.error is not None for call in calls))
    said = (trace.input, trace.output, trace.error)
    return next(iter(trace.trace_ids), None), *said, len(trace.llm_calls), *tools, trace.seconds, *astuple(trace.usage)
