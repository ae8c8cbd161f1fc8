"""A trial as a model reads it: the task, each step by its span's ordinal, the answer and the end state.

Equal behaviour gives equal text: there are no ids, clock times or temporary paths. Only headings start at the margin,
so nothing that an agent or a tool writes can pose as another step.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from evalkit.records.trace import Message, ToolCall, Trace
from evalkit.records.trial import Trial

BUDGET = 100_000
SHORTEST = 300
BLOB = re.compile(r"[A-Za-z0-9+/]{1000,}={0,2}")
UNSAID = "(nothing)"


class Entry(NamedTuple):
    heading: str
    text: str


def transcript_of(trial: Trial, budget: int = BUDGET) -> str:
    """The trial in about `budget` characters at most. Each cut is marked, and the task and the answer go last."""
    task = [_entry("Task", trial.case.prompt if not trial.conversation else trial.conversation[0].content)]
    ending = [_entry("Final answer", trial.text), *_endings(trial)]
    steps = [*_steps(trial), *_left_behind(trial)]
    task_and_ending = _fitted(task + ending, max(budget * 2 // 3, budget - _size(steps)))
    steps = _fitted(steps, budget - _size(task_and_ending))
    return "\n".join(f"{heading}:\n{text}" for heading, text in [task_and_ending[0], *steps, *task_and_ending[1:]])


def images_of(trial: Trial) -> list[str]:
    """The pictures in the conversation as data URLs, each once, in the order that the transcript numbers them."""
    messages = [*(trial.trace.messages if trial.trace else []), *trial.conversation]
    return list(dict.fromkeys(image for message in messages for image in message.images))


def as_text(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def shortened(text: str, limit: int) -> str:
    """The start and the end of a text that is longer than `limit`, with a note of what is missing."""
    if len(text) <= limit:
        return text
    kept = max(limit - 40, 0)
    head, tail = text[: kept - kept // 3], text[len(text) - kept // 3 :]
    return f"{head} [... {len(text) - kept:,} characters left out ...] {tail}"


def _steps(trial: Trial) -> Iterator[Entry]:
    trace = trial.trace or Trace()
    numbers = {image: number for number, image in enumerate(images_of(trial), 1)}
    steps = [(message.span, _said(message, numbers)) for message in _messages(trial, trace)]
    steps += [(call.span, _called(call)) for call in trace.tool_calls or []]
    steps += [(d.span, _entry(f"Retrieved {_name(d.source or 'document')}", d.content)) for d in trace.documents]
    failed = (span for span in trace.spans if span.error and span.kind != "tool" and not span.folded)
    steps += [(span.ordinal, _entry(f"Error in {_name(span.name)}", span.error)) for span in failed]
    # A step with no span of its own stays after the one before it.
    placed, place = [], -1
    for span, entry in steps:
        place = place if span is None else span
        placed.append((place, entry if span is None else Entry(f"[span {span}] {entry.heading}", entry.text)))
    yield from (entry for _, entry in sorted(placed, key=lambda step: step[0]))
    if trace.tool_calls is None:
        yield _entry("Note", "Tool calls were not recorded, so whether the agent made any is unknown.")


def _messages(trial: Trial, trace: Trace) -> list[Message]:
    """What was said, without what the task, the tool calls and the final answer already show."""
    turns = sum(message.role == "user" for message in trial.conversation)
    recorded = sum(message.role == "user" for message in trace.messages) >= turns
    messages = trace.messages if recorded else trial.conversation
    shown = {call.call_id for call in trace.tool_calls or []}
    messages = [m for m in messages if m.images or (m.content and not (m.role == "tool" and m.call_id in shown))]
    if turns > 1:
        return messages
    repeats = {("user", trial.case.prompt), ("assistant", trial.text)}
    return [message for message in messages if message.images or (message.role, message.content) not in repeats]


def _said(message: Message, numbers: dict[str, int]) -> Entry:
    speaker = _name(message.role.capitalize()) + (f" ({_name(message.name)})" if message.name else "")
    return _entry(speaker, "\n".join([message.content, *(f"[image {numbers[i]}]" for i in message.images)]).strip())


def _called(call: ToolCall) -> Entry:
    parts = {"arguments": call.arguments, "result": call.result, "error": call.error}
    text = "\n".join(f"{part}: {_indented(value).lstrip()}" for part, value in parts.items() if value is not None)
    by = f" by {_name(call.agent)}" if call.agent else ""
    return _entry(f"Tool call {_name(call.name)}{by}{', which failed' if call.error else ''}", text)


def _left_behind(trial: Trial) -> Iterator[Entry]:
    for path, text in sorted(trial.files.items()):
        yield _entry(f"File {_name(path)} after the trial", "(deleted)" if text is None else text)


def _endings(trial: Trial) -> Iterator[Entry]:
    if trial.outcome is not None:
        yield _entry("End state of the environment", trial.outcome)
    if trial.ended_by != "answer":
        # A traceback's frames hold paths that differ between machines; its last line says what happened.
        last_line = (trial.error or "").strip().rpartition("\n")[2]
        yield _entry("Ended by", f"{trial.ended_by}\n{last_line}".strip())


def _entry(heading: str, value: Any) -> Entry:
    return Entry(heading, _indented(value))


def _indented(value: Any) -> str:
    text = as_text(value) or UNSAID
    if len(text) >= 1000:
        text = BLOB.sub(lambda blob: f"{blob[0][:20]}[... {len(blob[0]) - 20:,} characters of encoded data ...]", text)
    return "  " + "\n  ".join(text.splitlines())


def _name(name: str) -> str:
    return " ".join(name.split())[:120]


def _size(entries: list[Entry], limit: float = float("inf")) -> int:
    return int(sum(len(heading) + min(len(text), limit) + 3 for heading, text in entries))


def _fitted(entries: list[Entry], budget: int) -> list[Entry]:
    """Shorten the longest entries first. If that is not enough, leave out those in the middle."""
    if _size(entries) <= budget:
        return entries
    if len(entries) > 4 and _size(entries, SHORTEST) > budget:
        entries = _without_middle(entries, budget)
    room, limit = budget - _size(entries, 0), 0
    for done, length in enumerate(sorted(len(entry.text) for entry in entries)):
        limit = room // (len(entries) - done)
        if length > limit:
            break
        room -= length
    return [Entry(heading, shortened(text, max(limit, 60))) for heading, text in entries]


def _without_middle(entries: list[Entry], budget: int) -> list[Entry]:
    kept, room = 0, budget - 60
    while (room := room - _size([entries[kept], entries[-1 - kept]], SHORTEST)) >= 0:
        kept += 1
    note = _entry("Note", f"[... {len(entries) - 2 * kept:,} steps left out ...]")
    return [*entries[:kept], note, *entries[len(entries) - kept :]]
