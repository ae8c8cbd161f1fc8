"""One run of an agent, in the same shape whichever dialect recorded it. What was not recorded is None."""

from typing import Any, Literal

from msgspec import Struct

from evalkit.records.shown import Shown

SpanKind = Literal["agent", "llm", "tool", "retrieval", "chain", "other"]


class Usage(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Tokens, and their cost in US dollars. `input_tokens` includes the cached ones."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cost: float | None = None


class ToolCall(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A call to a tool. `error` is its message if it failed, and `span` the ordinal of the span that shows it."""

    name: str
    arguments: Any = None
    result: Any = None
    error: str | None = None
    call_id: str | None = None
    span: int | None = None
    agent: str | None = None


class Message(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One turn of a conversation. `images` are data URLs; `name` is the speaker or the tool, where recorded."""

    role: str
    content: str = ""
    tool_calls: list[ToolCall] = []
    call_id: str | None = None
    name: str | None = None
    images: list[str] = []
    span: int | None = None


class Document(Struct, frozen=True, kw_only=True, omit_defaults=True):
    content: str
    source: str | None = None
    score: float | None = None
    span: int | None = None


class Span(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One step. `ordinal` is its place in `Trace.spans`, and the way scores, prompts and `parent` refer to it.

    On a model call, `messages` are those it added to the conversation. `folded` marks plumbing.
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
    messages: list[Message] = []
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
    """One run of the agent, even if it was exported as several traces. Displays as a span tree."""

    trace_ids: list[str] = []
    input: str | None = None
    output: str | None = None
    messages: list[Message] = []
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
