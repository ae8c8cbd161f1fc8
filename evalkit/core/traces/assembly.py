"""From one run's spans to its Trace."""

from collections import defaultdict
from typing import Any

from msgspec.structs import replace

from evalkit.core.traces import answers
from evalkit.core.traces.conversation import Conversation
from evalkit.core.traces.messages import written_action
from evalkit.core.traces.steps import Attributes, Step, by_start
from evalkit.core.traces.tool_calls import join_tool_calls
from evalkit.core.traces.tree import arrange
from evalkit.core.traces.usage import priced, total
from evalkit.core.traces.values import first, label, without_blobs
from evalkit.records.trace import Message, Span, Trace, Usage

_LONG = 200
_METADATA = {
    "test_id": ("evalkit.test_id", "test_id", "test.case.id", "test.case.name", "case_id"),
    "session": ("gen_ai.conversation.id", "session.id"),
    "service": ("service.name",),
}


def assemble(steps: list[Step], warnings: list[str]) -> Trace:
    steps = arrange(steps, warnings)
    in_time = sorted(steps, key=by_start)
    calls = [step for step in in_time if step.kind == "llm" and not step.folded]
    conversation = Conversation()
    for call in calls:
        conversation.add(call)
        call.usage = call.usage and priced(call.usage, call.model)
    own = [step for step in in_time if step.kind in ("agent", "chain") and not step.delegated]
    outer = _outermost(steps)
    own_calls = [call for call in calls if not call.delegated]
    tool_calls = join_tool_calls(conversation.messages, steps)
    output = answers.answer(outer, own_calls)
    last = (outer or own_calls)[-1:]
    start, end = in_time[0].start, max(step.end for step in steps)
    usage = _usage(steps, calls)
    seen: dict[str, int] = {}
    return Trace(
        trace_ids=list(dict.fromkeys(step.trace_id for step in in_time)),
        input=answers.question(outer if calls else own, own_calls, conversation.messages),
        output=output,
        error=last[0].error if last and output is None else None,
        messages=conversation.messages,
        history=conversation.history,
        spans=[_span(step, seen) for step in steps],
        tool_calls=tool_calls if tool_calls or _shows_no_tool_was_called(steps, calls, conversation.messages) else None,
        documents=[replace(found, span=step.ordinal) for step in in_time for found in step.documents or []],
        usage=usage,
        seconds=(end - start) / 1e9 if 0 < start <= end else None,
        warnings=warnings + _warnings(steps),
        metadata=_metadata(steps[0]),
    )


def _outermost(steps: list[Step]) -> list[Step]:
    """The agents and chains with nothing above them but plumbing, such as a web server's spans."""
    plumbing: set[Step | None] = {None}
    for step in steps:
        if step.kind == "other" and step.parent in plumbing:
            plumbing.add(step)
    return [step for step in steps if step.kind in ("agent", "chain") and step.parent in plumbing]


def _shows_no_tool_was_called(steps: list[Step], calls: list[Step], messages: list[Message]) -> bool:
    if any(said.role == "tool" for said in messages) and not any(said.tool_calls for said in messages):
        return False  # there are results, so the calls went unrecorded
    if any(step.attributes.get("evalkit.tools.watched") for step in steps if step.parent is None):
        return True
    if any(said.role == "assistant" and written_action(said.content) for said in messages):
        return False
    answered = [call for call in calls if call.error is None]
    return bool(answered) and all(
        call.reply is not None or (call.finish_reason and not call.wants_tool) for call in answered
    )


def _usage(steps: list[Step], calls: list[Step]) -> Usage:
    """Agent spans repeat their calls' totals, so the outermost of them count only if no call has any."""
    if counted := [call.usage for call in calls if call.usage]:
        uncounted = [call for call in calls if call.usage is None and call.error is None]
        for call in uncounted:
            call.warning = call.warning or "recorded no tokens, so the total is too low and the cost is unknown"
        return replace(total(counted), cost=None) if uncounted else total(counted)
    covered: set[Step | None] = set()
    for step in steps:
        if step.usage and step.parent not in covered:
            counted.append(step.usage)
        if step.usage or step.parent in covered:
            covered.add(step)
    return total(counted)


def _warnings(steps: list[Step]) -> list[str]:
    """One line for each kind of trouble, naming the first span that has it."""
    troubled = defaultdict(list)
    own: list[str] = []
    for step in steps:
        if step.warning:
            troubled[step.warning].append(step)
        if isinstance(noted := step.attributes.get("evalkit.warnings"), list):
            own += map(str, noted)
    for warning, (step, *others) in troubled.items():
        more = f" The same holds for {len(others)} more." if others else ""
        own.append(f"Span {step.ordinal} ({step.name!r}) {warning}.{more}")
    return list(dict.fromkeys(own))


def _metadata(root: Step) -> dict[str, Any]:
    found = {name: label(root.attributes, *keys) or label(root.resource, *keys) for name, keys in _METADATA.items()}
    return {name: value for name, value in found.items() if value}


def _span(step: Step, seen: dict[str, int]) -> Span:
    attributes, parent = step.attributes, step.parent
    file = label(attributes, "code.file.path", "code.filepath")
    line = first(attributes, "code.line.number", "code.lineno") if file else None
    empty = step.kind == "other" or (step.kind == "chain" and step.input is None and step.output is None)
    return Span(
        ordinal=step.ordinal,
        name=step.name,
        kind=step.kind,
        parent=parent.ordinal if parent else None,
        span_id=step.span_id,
        start_ns=step.start or None,
        end_ns=step.end or None,
        input=step.input,
        output=step.output,
        error=step.error,
        agent=step.agent,
        model=step.model,
        usage=step.usage,
        file=file,
        line=line if type(line) is int else None,
        folded=step.folded or (empty and parent is not None and step.error is None),
        attributes=_compact(attributes, step.ordinal, seen),
        events=[{"name": name, "attributes": _compact(details, step.ordinal, seen)} for name, details in step.events],
    )


def _compact(attributes: Attributes, ordinal: int, seen: dict[str, int]) -> Attributes:
    """Keep each long value, such as the tools' definitions, on the first span that has it."""
    for key, value in attributes.items():
        if type(value) is str:
            if len(value) > _LONG:
                earlier = seen.setdefault(value, ordinal)
                attributes[key] = without_blobs(value) if earlier == ordinal else f"[as in span {earlier}]"
        elif type(value) is not int:
            attributes[key] = without_blobs(value)
    return attributes
