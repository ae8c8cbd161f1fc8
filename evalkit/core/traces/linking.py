"""Finding the runs among traces. With no enclosing span, each model call and each tool is a trace of its own."""

from collections.abc import Hashable, Iterable, Iterator

from msgspec import Struct

from evalkit.core.traces.assembly import wants_tool
from evalkit.core.traces.steps import MISSHAPEN, Step
from evalkit.core.traces.values import label
from evalkit.records.trace import Message

# A run that is still waiting for a tool's result after so many others have begun was abandoned.
MOST_OPEN = 500
_GUESSED = "Its model calls were recorded with no content and no common parent, so they were joined by their order."


class Linked(Struct, eq=False):
    steps: list[Step] = []
    warnings: list[str] = []
    end: int = 0
    awaits: list[Hashable] = []  # the marks by which a later trace shows that it continues this run
    finished: bool = False


def link(traces: Iterable[list[Step]]) -> Iterator[Linked]:
    """Join traces, given in order of their start, into runs.

    A call continues a run if its prompt ends with the results of the tools that the run last asked for. A new message
    from the user starts a new run, even if it repeats the history.
    """
    waiting: list[Linked] = []
    for steps in traces:
        if not _is_loose(steps):
            yield Linked(steps)
            continue
        start = min(step.start for step in steps)
        for done in [run for run in waiting if run.finished and run.end <= start] or waiting[:-MOST_OPEN]:
            waiting.remove(done)
            yield done
        run = _continued(steps, start, waiting)
        if run is None:
            waiting.append(run := Linked())
        _extend(run, steps)
    yield from waiting


def _is_loose(steps: list[Step]) -> bool:
    """Whether a trace is a single model call or tool call, however many spans record it."""
    ids = {step.span_id for step in steps}
    return all(step.kind in ("llm", "tool") for step in steps if step.parent_id not in ids)


def _continued(steps: list[Step], start: int, waiting: list[Linked]) -> Linked | None:
    first = min(steps, key=lambda step: step.start)
    if first.kind == "tool":
        marks: list[Hashable] = [("call", first.call_id), ("tool", first.tool)]
    else:
        marks = [("response", first.response_id), _follows(_speaker(steps))]
    for mark in marks:
        for run in reversed(waiting):
            # A second record of a call starts while that call runs, and anything else after it.
            if mark in run.awaits and (start < run.end) == (mark == ("response", first.response_id)):
                if mark == _origin(first) and _GUESSED not in run.warnings:
                    run.warnings.append(_GUESSED)
                return run
    return None


def _extend(run: Linked, steps: list[Step]) -> None:
    is_twin = min(step.start for step in steps) < run.end
    is_first = not run.steps
    run.steps += steps
    if min(steps, key=lambda step: step.start).kind == "tool":
        run.finished = is_first
        return
    call = _speaker(steps)
    if is_twin and call.reply is None:
        return
    run.end = max(step.end for step in steps)
    requests = [request for message in call.reply or [] for request in message.tool_calls]
    run.awaits = [("response", call.response_id)] if call.response_id else []
    if requests:
        run.awaits += [("tool", request.name) for request in requests]
        run.awaits += [("call", request.call_id) for request in requests if request.call_id]
        run.awaits.append((_question(_prompt(call)), requests[-1].name, requests[-1].call_id))
    elif call.error is not None:  # it may be tried again
        run.awaits.append(_follows(call))
    elif call.reply is None and any(map(wants_tool, steps)):
        run.awaits.append(_origin(call))
    run.finished = len(run.awaits) == bool(call.response_id)


def _speaker(steps: list[Step]) -> Step:
    """Of the spans that record one call, the one with its messages."""
    return max((step for step in steps if step.kind == "llm"), key=lambda step: (step.prompt is not None, -step.start))


def _follows(call: Step) -> Hashable:
    """The question that a call works on, and the last tool call that its prompt holds since then."""
    if not (messages := _prompt(call)):
        return _origin(call)
    for message in reversed(messages):
        if message.tool_calls:
            return _question(messages), message.tool_calls[-1].name, message.tool_calls[-1].call_id
        if message.role == "assistant":
            break
    return _question(messages), len(messages)


def _prompt(call: Step) -> list[Message]:
    try:
        return [message for raw in call.prompt or [] for message in call.reader(raw)]
    except MISSHAPEN:
        return []


def _question(messages: list[Message]) -> str:
    return next((message.content for message in messages if message.role == "user"), "")


def _origin(step: Step) -> Hashable:
    conversation = label(step.attributes, "gen_ai.conversation.id", "session.id")
    return "origin", conversation, label(step.resource, "service.instance.id", "service.name")
