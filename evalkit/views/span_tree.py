"""A trace, or a trial with its scores, as a tree of spans beside the detail of one."""

import re
from collections import defaultdict, deque
from collections.abc import Mapping
from functools import cached_property
from itertools import takewhile, zip_longest
from typing import Any

from msgspec.structs import replace

from evalkit.records.score import Score
from evalkit.records.trace import Message, Span, ToolCall, Trace
from evalkit.records.trial import Trial, gist
from evalkit.views.markup import duration, formatted, one_line, render
from evalkit.views.widget import View

FIRST_ROWS = 60


class TreeView(View):
    """A view in which span trees open. The browser names the tree it means with a key of the view's choosing."""

    _last: "tuple[Any, SpanTree] | None" = None

    def tree_of(self, key: Any) -> "SpanTree":
        raise NotImplementedError

    def open(self, key: Any, brief: bool = False, whole: bool = False) -> dict[str, Any]:
        self._last = None
        return self._tree(key).screen(brief, whole) | {"key": key}

    def detail(self, key: Any, ordinal: int | None) -> str:
        return self._tree(key).detail(ordinal)

    def find(self, key: Any, text: str) -> list[int]:
        return self._tree(key).find(text)

    def _tree(self, key: Any) -> "SpanTree":
        if self._last is None or self._last[0] != key:
            self._last = key, self.tree_of(key)
        return self._last[1]


class TraceView(TreeView):
    """One span tree on its own."""

    scripts = ("list.js", "tree.js", "trace_view.js")

    def __init__(self, shown: Trace | Trial) -> None:
        self.tree = SpanTree(shown)

    def tree_of(self, key: None) -> "SpanTree":
        return self.tree

    def screen(self, brief: bool = False) -> dict[str, Any]:
        return self.open(None, brief)

    def static(self) -> str:
        return self.tree.static()


class SpanTree:
    """The ordinal None stands for the whole: the conversation, the outcome and every score."""

    def __init__(self, shown: Trace | Trial, scores: Mapping[str, Score] | None = None) -> None:
        self.trial = shown if isinstance(shown, Trial) else None
        self.trace = (shown.trace or Trace()) if isinstance(shown, Trial) else shown
        self.scores = scores or {}
        self._calls = {call.span: call for call in self.trace.tool_calls or []}
        self._said: dict[int | None, list[Message]] = defaultdict(list)
        self._messages = _linked_to_tools(self.trace)
        for recorded, message in zip(self.trace.messages, self._messages, strict=True):
            self._said[recorded.span].append(message)
        self._failed = {span.ordinal for span in self.trace.spans if span.error is not None}
        if not any(span.kind == "tool" for span in self.trace.spans):
            self._failed |= {m.span for m in self.trace.messages if m.error and m.span is not None}
        self._cited: dict[int, dict[str, Score]] = defaultdict(dict)
        for metric, score in self.scores.items():
            for ordinal in score.spans:
                if 0 <= ordinal < len(self.trace.spans):
                    self._cited[ordinal][metric] = score

    def screen(self, brief: bool = False, whole: bool = False) -> dict[str, Any]:
        opening = None if whole else self._opening()
        return {
            "head": render("trace", "head", self.trace, self.trial, self.scores),
            "about": one_line(self.trial.case.prompt if self.trial else self.trace.input),
            "rows": self._rows[:FIRST_ROWS] if brief else self._rows,
            "total": len(self._rows),
            "selected": opening,
            "detail": self.detail(opening, brief),
        }

    def detail(self, ordinal: int | None, brief: bool = False) -> str:
        if ordinal is None:
            return render("trace", "whole", self.trace, self.trial, self.scores, self._conversation(), brief=brief)
        span = self._as_called(_for_people(self.trace.spans[ordinal]))
        scores, said = self._cited.get(ordinal, {}), self._said[ordinal]
        return render("trace", "step", span, scores, said, self._history(span), self._images(span), brief=brief)

    def find(self, text: str) -> list[int]:
        """The spans that hold `text` anywhere, raw attributes included."""
        return [ordinal for ordinal, held in enumerate(self._searched) if text.casefold() in held]

    def static(self) -> str:
        rows = [row for row in self._rows if not row["plumbing"]]
        return render("trace", "static", self.trace, self.trial, self.scores, rows, self._conversation(), brief=True)

    def _opening(self) -> int | None:
        """The span that a failing score cites, else the first error at its origin."""
        for ordinal, scores in sorted(self._cited.items()):
            if any(score.status == "fail" for score in scores.values()):
                return ordinal
        passed_on = {span.parent for span in self.trace.spans if span.ordinal in self._failed}
        return min(self._failed - passed_on, default=None)

    @cached_property
    def _rows(self) -> list[dict[str, Any]]:
        times = [time for span in self.trace.spans for time in (span.start_ns, span.end_ns) if time is not None]
        begin = min(times, default=0)
        extent = max(max(times, default=0) - begin, 1)
        rows = []
        for span, depth in depth_first(self.trace.spans):
            pins = [(metric, score.status) for metric, score in self._cited.get(span.ordinal, {}).items()]
            tokens = (span.usage.input_tokens or 0) + (span.usage.output_tokens or 0) if span.usage else 0
            row: dict[str, Any] = {
                "id": span.ordinal,
                "depth": depth,
                "kind": span.kind,
                "name": one_line(_name(span)),
                "preview": _preview(self._as_called(span), self._said[span.ordinal]),
                "failed": span.ordinal in self._failed,
                "plumbing": span.folded and not pins and span.ordinal not in self._failed,
                "pins": pins,
                "tokens": tokens if span.kind == "llm" else 0,  # other spans repeat totals, often wrongly
                "time": "",
                "bar": None,
            }
            if span.start_ns is not None and span.end_ns is not None:
                length = max(span.end_ns - span.start_ns, 0)
                row["time"] = duration(length / 1e9)
                row["bar"] = [round(100 * part / extent, 2) for part in (span.start_ns - begin, length)]
            rows.append(row)
        return rows

    def _conversation(self) -> list[Message]:
        """The trace's messages, with the task and the answer added where it lacks them."""
        trace, trial = self.trace, self.trial
        messages = list(self._messages or (trial.conversation if trial else []))
        asked, answer = (trial.case.prompt, trial.text) if trial else (trace.input, trace.output)
        if asked and not any(message.role == "user" for message in messages):
            messages.insert(0, Message(role="user", content=asked))
        if answer and not any(m.role == "assistant" and m.content.strip() == answer.strip() for m in messages):
            messages.append(Message(role="assistant", content=answer))
        told = any(message.tool_calls for message in messages)
        return messages if told else _with_calls(messages, trace.tool_calls or [])

    def _as_called(self, span: Span) -> Span:
        """A tool's span with its call's arguments and result: a framework's own are often wrapped or unnamed."""
        call = self._calls.get(span.ordinal) if span.kind == "tool" else None
        return replace(span, input=call.arguments, output=call.result) if call else span

    def _history(self, span: Span) -> list[Message]:
        """The conversation up to a model call."""
        if span.kind != "llm" or not self._said[span.ordinal]:
            return []
        return [*self.trace.history, *takewhile(lambda message: message.span != span.ordinal, self.trace.messages)]

    def _images(self, span: Span) -> list[str]:
        """A tool's screenshots are recorded in the message that answers its call."""
        answers = [message for message in self._messages if message.span == span.ordinal]
        return [image for message in answers for image in message.images] if span.kind == "tool" else []

    @cached_property
    def _searched(self) -> list[str]:
        return [
            searchable(span.name, span.error, span.model, span.input, span.output, span.attributes, span.events)
            + searchable(*words_of(self._said[span.ordinal]))
            for span in map(_for_people, self.trace.spans)
        ]


def _for_people(span: Span) -> Span:
    """Without the hashes that a report reads, which would fill the pane and match most searches for a number."""
    return replace(span, attributes={key: value for key, value in span.attributes.items() if key != "evalkit.lines"})


def depth_first(spans: list[Span]) -> list[tuple[Span, int]]:
    """Each span once, after its parent, with its depth. Orphans and spans in a cycle become roots."""
    children = defaultdict(list)
    for span in spans:
        children[span.parent].append(span)
    placed: dict[int, tuple[Span, int]] = {}
    for root in children[None] + spans:
        stack = [(root, 0)]
        while stack:
            span, depth = stack.pop()
            if span.ordinal not in placed:
                placed[span.ordinal] = span, depth
                stack.extend((child, depth + 1) for child in reversed(children[span.ordinal]))
    return list(placed.values())


def searchable(*values: Any) -> str:
    return "\n".join(formatted(value, indent=0) for value in values if value).casefold()


def words_of(messages: list[Message]) -> list[Any]:
    """The words of messages and of their tool calls, without the names of our own fields."""
    calls = [call for message in messages for call in message.tool_calls]
    return [message.content for message in messages] + [part for call in calls for part in (call.name, call.arguments)]


def _linked_to_tools(trace: Trace) -> list[Message]:
    """The messages, with each tool's result given its name and the span in which it ran. Call ids may be reused."""
    calls: dict[str | None, deque[ToolCall]] = defaultdict(deque)
    for call in trace.tool_calls or []:
        calls[call.call_id].append(call)

    def linked(message: Message) -> Message:
        if message.call_id is None or not calls[message.call_id]:
            return message
        call = calls[message.call_id].popleft()
        return replace(message, name=call.name, span=call.span, error=call.error is not None)

    return [linked(message) for message in trace.messages]


def _with_calls(messages: list[Message], calls: list[ToolCall]) -> list[Message]:
    """Where no model's message tells of the tool calls, put each before the answer of the turn in which it ran."""
    waiting, merged = deque(Message(role="call", tool_calls=[call], span=call.span) for call in calls), []
    for message, following in zip_longest(messages, messages[1:]):
        next_turn = following.span if following else None
        while message.role == "assistant" and waiting and (next_turn is None or (waiting[0].span or 0) < next_turn):
            merged.append(waiting.popleft())
        merged.append(message)
    return [*merged, *waiting]


def _name(span: Span) -> str:
    """The icon already says what the conventions put in front of a name, and a bare "chat" says less than the model."""
    name = re.sub(r"^(execute_tool|invoke_agent|invoke_workflow|generate_content) ", "", span.name)
    return f"{name} {span.model}" if name == "chat" and span.model else name


def _preview(span: Span, said: list[Message]) -> str:
    if span.error is not None:
        return one_line(gist(span.error) or "failed")
    if span.kind == "tool" and span.input is not None:
        given = span.input.values() if isinstance(span.input, dict) else [span.input]
        return one_line(f"{one_line(', '.join(map(one_line, given)), 50)} → {one_line(span.output)}").strip("→ ")
    if said and span.output is None:
        last = said[-1]
        return one_line(last.content or "→ " + ", ".join(call.name for call in last.tool_calls))
    return one_line(span.input if span.output is None else span.output)
