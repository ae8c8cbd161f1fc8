"""Finding the runs among traces. With no enclosing span, each model call and each tool is a trace of its own."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress

from msgspec import Struct

from evalkit.core.traces.messages import written_action
from evalkit.core.traces.steps import MISSHAPEN, Step
from evalkit.core.traces.values import label
from evalkit.records.trace import Message, ToolCall

# A run that still waits for a tool's result when so many later ones are open was abandoned.
MOST_OPEN = 200
# Providers' ids are at least this long. Shorter ones, such as call_0, recur in other runs.
_UNIQUE_ID = 16
_GUESSED = "The model calls were recorded with no content and no common parent, so they were joined by their order."


class Linked(Struct, eq=False):
    """The spans of one run. `awaits` holds the marks by which a later trace shows that it continues the run."""

    steps: list[Step] = []
    warnings: list[str] = []
    end: int = 0
    response_id: str | None = None
    awaits: set[Hashable] = set()
    asked_in_text: tuple[str, str] | None = None  # the question, and a reply that asks for a tool in plain text


def link(steps: list[Step], open_runs: list[Linked]) -> list[Linked]:
    """Add the next trace, in order of their start, to an open run or a new one. Give the runs that are now over.

    A call continues a run if its prompt ends with the results of the tools that the run last asked for. A new message
    from the user starts a new run, even if it repeats the history.
    """
    if (call := _lone_call(steps)) is None:
        return [Linked(steps)]
    over = [run for run in open_runs if not run.awaits and run.end <= call.start] or open_runs[:-MOST_OPEN]
    for run in over:
        open_runs.remove(run)
    (_add_tool if call.kind == "tool" else _add_model_call)(call, steps, open_runs)
    return over


def _lone_call(steps: list[Step]) -> Step | None:
    """If a trace is no more than a call to a tool or a model, the span that shows the most of it."""
    ids = {step.span_id for step in steps}
    roots = [step for step in steps if step.parent_id not in ids]
    if len(roots) != 1 or roots[0].kind not in ("llm", "tool"):
        return None
    if roots[0].kind == "llm" and roots[0].prompt is None:
        return next((step for step in steps if step.kind == "llm" and step.prompt), roots[0])
    return roots[0]


def _add_tool(call: Step, steps: list[Step], open_runs: list[Linked]) -> None:
    _awaiting([("call", call.call_id), ("tool", call.tool)], call, open_runs).steps += steps


def _add_model_call(call: Step, steps: list[Step], open_runs: list[Linked]) -> None:
    twins = [run for run in open_runs if call.response_id and run.response_id == call.response_id]
    twin = next((run for run in twins if call.start < run.end and run.steps[-1].scope != call.scope), None)
    question, marks = _marks(call)
    run = twin or _quoted(question, call, open_runs) or _awaiting(marks, call, open_runs)
    if run.steps and not twin and _origin(call) in run.awaits:
        run.warnings = [_GUESSED]
    run.steps += steps
    if twin and call.reply is None:
        return
    run.end, run.response_id = call.end, call.response_id
    run.awaits, run.asked_in_text = set(), None
    for said in call.reply or []:
        for request in said.tool_calls:
            run.awaits |= {("tool", request.name), *_request_marks(question, request)}
            if request.call_id:
                run.awaits.add(("call", request.call_id))
        if tool := written_action(said.content):
            run.awaits.add(("tool", tool))
            run.asked_in_text = question.strip(), said.content.strip()
    if call.error is not None and call.prompt:  # it may be tried again
        run.awaits = set(marks)
    elif call.reply is None and any(step.wants_tool for step in steps):
        run.awaits = {_origin(call)}


def _awaiting(marks: list[Hashable], call: Step, open_runs: list[Linked]) -> Linked:
    """The latest run that awaits the best of these marks, or else a new one."""
    for mark in marks:
        for run in reversed(open_runs):
            # A streamed call's span can end after its tools have started, so a unique id needs no check of the time.
            if mark in run.awaits and (run.end <= call.start or _is_unique(mark)):
                return run
    open_runs.append(Linked())
    return open_runs[-1]


def _is_unique(mark: Hashable) -> bool:
    return isinstance(mark, tuple) and mark[0] == "call" and len(str(mark[1])) >= _UNIQUE_ID


def _quoted(question: str, call: Step, open_runs: list[Linked]) -> Linked | None:
    """The run whose plain-text request for a tool ends this prompt, as a message or appended to the question."""
    waiting = [(run, *run.asked_in_text) for run in open_runs if run.asked_in_text and run.end <= call.start]
    with suppress(*MISSHAPEN):
        ending = "\n".join(said.content for said in _read(call, (call.prompt or [])[-2:])) if waiting else ""
        return next((run for run, asked, reply in waiting if asked in question and reply in ending), None)
    return None


def _marks(call: Step) -> tuple[str, list[Hashable]]:
    """The question that a call works on, and what its prompt shows of the call before it."""
    try:
        question = next((said.content for said in _read(call, call.prompt or []) if said.role == "user"), "")
        marks: list[Hashable] = []
        for said in _read(call, reversed(call.prompt or [])):
            if said.role == "tool" and len(said.call_id or "") >= _UNIQUE_ID:
                marks.append(("call", said.call_id))
            elif said.role == "assistant":
                marks += [mark for request in said.tool_calls for mark in _request_marks(question, request)]
                break
    except MISSHAPEN:
        return "", []
    return question, [*marks, (question, len(call.prompt))] if call.prompt else [_origin(call)]


def _request_marks(question: str, request: ToolCall) -> list[Hashable]:
    return [(question, request.name, request.call_id), (question, request.name, repr(request.arguments))]


def _read(call: Step, items: Iterable[object]) -> Iterator[Message]:
    return (message for item in items for message in call.reader(item))


def _origin(step: Step) -> Hashable:
    conversation = label(step.attributes, "gen_ai.conversation.id", "session.id")
    return "origin", conversation, label(step.resource, "service.instance.id", "service.name")
