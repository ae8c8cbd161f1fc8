"""What happened in a trial, in the order it happened."""

from collections import defaultdict, deque

from msgspec.structs import replace

from evalkit.records.trace import Document, Message, Span, ToolCall, Trace
from evalkit.records.trial import Trial

Event = Message | ToolCall | Document | Span


def timeline_of(trial: Trial) -> list[Event]:
    """The messages, and among them each tool call, retrieved document and other step that failed."""
    trace = trial.trace or Trace()
    messages = _messages(trial, trace)
    requests: defaultdict[tuple[str, str | None], deque[int]] = defaultdict(deque)
    for position, message in enumerate(messages):
        for call in message.tool_calls:
            requests[call.name, call.call_id].append(position)
    failed = [span for span in trace.spans if span.error and span.kind != "tool" and not span.folded]
    preceding = _preceding(messages, trace.spans)
    following: defaultdict[int, list[Event]] = defaultdict(list)
    steps: list[ToolCall | Document | Span] = [*(trace.tool_calls or []), *trace.documents, *failed]
    for step in steps:
        asked = requests[step.name, step.call_id] if isinstance(step, ToolCall) else None
        following[asked.popleft() if asked else preceding.get(span_of(step), len(messages) - 1)].append(step)
    for group in following.values():
        group.sort(key=lambda step: span_of(step) or 0)
    events = following[-1]  # what came before the first message
    for position, message in enumerate(messages):
        events += [message, *following[position]]
    return events


def span_of(event: Event) -> int | None:
    return event.ordinal if isinstance(event, Span) else event.span


def _messages(trial: Trial, trace: Trace) -> list[Message]:
    """The trace's messages, unless it missed some of the user's turns, as it does for an agent with no model."""
    turns = sum(message.role == "user" for message in trial.conversation)
    if sum(message.role == "user" for message in trace.messages) >= turns:
        return trace.messages
    roots = [span.ordinal for span in trace.spans if span.parent is None]
    if len(roots) != turns:
        return trial.conversation
    messages, turn = [], -1
    for message in trial.conversation:  # each turn was captured under a root of its own
        turn += message.role == "user"
        messages.append(replace(message, span=roots[max(turn, 0)]))
    return messages


def _preceding(messages: list[Message], spans: list[Span]) -> dict[int | None, int]:
    """For each span, the position of the last message before it. A span's own reply comes after its children."""
    heard: dict[int | None, int] = {}
    said: dict[int | None, int] = {}
    for position, message in enumerate(messages):
        (said if message.role == "assistant" else heard)[message.span] = position
    parents = {span.parent for span in spans}
    preceding: dict[int | None, int] = {}
    latest = -1
    for span in spans:
        preceding[span.ordinal] = latest = max(latest, heard.get(span.ordinal, -1))
        if span.kind == "llm" or span.ordinal not in parents:
            latest = max(latest, said.get(span.ordinal, -1))
    return preceding
