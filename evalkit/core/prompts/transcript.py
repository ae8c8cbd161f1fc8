"""A trial as a model reads it: the task, each step by its span's ordinal, the answer and the end state.

Equal behaviour gives equal text: there are no ids, clock times or temporary paths. Only headings start at the margin,
so nothing that an agent or a tool writes can pose as another step.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from evalkit.core.prompts.timeline import Event, span_of, timeline_of
from evalkit.records.trace import Document, Message, Span, ToolCall, Trace
from evalkit.records.trial import Trial, gist
from evalkit.records.wording import BASE64, as_text, shortened

BUDGET = 100_000
SHORTEST = 300
UNSAID = "(nothing)"


class Entry(NamedTuple):
    heading: str
    text: str


def transcript_of(trial: Trial, budget: int = BUDGET) -> str:
    """The trial in about `budget` characters at most. Each cut is marked, and the task and the answer go last."""
    asked = trial.conversation[0].content if trial.conversation else trial.case.prompt
    task = [_entry("Task", asked)]
    ending = [_entry("Final answer", trial.text), *_endings(trial)]
    steps = [*_steps(trial, asked), *_left_behind(trial)]
    task_and_ending = _fitted(task + ending, max(budget * 2 // 3, budget - _size(steps)))
    steps = _fitted(steps, budget - _size(task_and_ending))
    return "\n".join(f"{heading}:\n{text}" for heading, text in [task_and_ending[0], *steps, *task_and_ending[1:]])


def images_of(trial: Trial) -> list[str]:
    """The pictures in the conversation as data URLs, each once, in the order that the transcript numbers them."""
    messages = [*(trial.trace.messages if trial.trace else []), *trial.conversation]
    return list(dict.fromkeys(image for message in messages for image in message.images))


def _steps(trial: Trial, asked: str) -> Iterator[Entry]:
    trace = trial.trace or Trace()
    numbers = {image: number for number, image in enumerate(images_of(trial), 1)}
    if trace.history:
        yield _entry(
            "Earlier conversation, given to the agent", "\n".join(f"{m.role}: {m.content}" for m in trace.history)
        )
    for event in _unrepeated(timeline_of(trial), asked, trial.text):
        match event:
            case Message():
                entry = _said(event, numbers)
            case ToolCall():
                entry = _called(event)
            case Document():
                entry = _entry(f"Retrieved {_name(event.source or 'document')}", event.content)
            case Span():
                entry = _entry(f"Error in {_name(event.name)}", event.error)
        yield entry if (span := span_of(event)) is None else Entry(f"[span {span}] {entry.heading}", entry.text)
    if trace.tool_calls is None:
        yield _entry("Note", "Tool calls were not recorded, so whether the agent made any is unknown.")


def _unrepeated(events: list[Event], asked: str, answer: str) -> Iterator[Event]:
    """Without the messages that the task, the tool calls and the final answer already show."""
    answered = {event.call_id for event in events if isinstance(event, ToolCall)}
    opening = next((event for event in events if isinstance(event, Message) and event.role == "user"), None)
    for event in events:
        if isinstance(event, Message) and not event.images:
            is_task = event is opening and event.content == asked
            is_answer = event is events[-1] and event.content == answer
            if is_task or is_answer or not event.content or (event.role == "tool" and event.call_id in answered):
                continue
        yield event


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
        # A traceback's frames hold paths that differ between machines.
        yield _entry("Ended by", f"{trial.ended_by}\n{gist(trial.error)}".strip())


def _entry(heading: str, value: Any) -> Entry:
    return Entry(heading, _indented(value))


def _indented(value: Any) -> str:
    text = as_text(value) or UNSAID
    if len(text) >= 1000:
        text = BASE64.sub(lambda run: f"{run[0][:20]}[... {len(run[0]) - 20:,} characters of encoded data ...]", text)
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
