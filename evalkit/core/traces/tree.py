"""Putting spans in a tree, and recognising those that record one call twice."""

from collections import defaultdict
from operator import attrgetter

from evalkit.core.traces.steps import Step, by_start

_FROM_A_TWIN = ("input", "output", "reply", "finish_reason", "model", "usage", "call_id")


def arrange(steps: list[Step], warnings: list[str]) -> list[Step]:
    """Link and number the steps, and give them parents first, siblings in time order."""
    by_id = {(step.trace_id, step.span_id): step for step in steps}
    in_time = sorted(by_id.values(), key=by_start)
    children: defaultdict[Step | None, list[Step]] = defaultdict(list)
    for step in in_time:
        step.parent = by_id.get((step.trace_id, step.parent_id))
        children[step.parent].append(step)
    ordered = _descend(children[None], children)
    reached = set(ordered)
    for step in in_time:
        if step not in reached:
            branch = _descend([_break_cycle(step, children, warnings)], children)
            ordered += branch
            reached.update(branch)
    for ordinal, step in enumerate(ordered):
        step.ordinal = ordinal
    _fold_nested_twins(ordered)
    if len({step.scope for step in ordered}) > 1:
        _fold_overlapping_twins([step for step in ordered if step.kind in ("llm", "tool") and not step.folded])
    _name_agents(ordered)
    return ordered


def _descend(roots: list[Step], children: dict[Step | None, list[Step]]) -> list[Step]:
    ordered, stack = [], roots[::-1]
    while stack:
        ordered.append(step := stack.pop())
        if step in children:
            stack += children[step][::-1]
    return ordered


def _break_cycle(step: Step, children: dict[Step | None, list[Step]], warnings: list[str]) -> Step:
    """Make a root of the first span that comes round again on the way up from `step`."""
    passed = set()
    while step not in passed and step.parent:
        passed.add(step)
        step = step.parent
    children[step.parent].remove(step)
    step.parent = None
    warnings.append(f"Span {step.name!r} ({step.span_id}) is its own ancestor. The cycle of parents was cut there.")
    return step


def _fold_nested_twins(ordered: list[Step]) -> None:
    """A framework's span for a call often encloses the client library's span for the same call."""
    enclosing: dict[Step | None, Step | None] = {None: None}
    inner: defaultdict[Step, list[Step]] = defaultdict(list)
    for step in ordered:
        outer = enclosing[step.parent]
        if outer and outer.kind == step.kind and (step.kind == "llm" or _same_tool_call(outer, step)):
            inner[outer].append(step)
        enclosing[step] = step if step.kind in ("llm", "tool", "agent") else outer
    for outer in sorted(inner, key=attrgetter("ordinal"), reverse=True):
        calls = inner[outer]
        if len(calls) == 1 and calls[0].kind == outer.kind:
            _absorb(outer, calls[0])
        elif outer.kind == "llm":  # it wraps several requests, such as retries, and those are what count
            outer.kind = "chain"
            if calls[0].prompt is None:
                calls[0].prompt, calls[0].reader = outer.prompt, outer.reader
            calls[-1].reply = calls[-1].reply or outer.reply


def _fold_overlapping_twins(calls: list[Step]) -> None:
    """Two instrumentors that do not see each other's spans each record the call, one within the other's time."""
    running: dict[str, list[Step]] = {}
    for step in sorted(calls, key=by_start):
        for scope, others in running.items():
            if scope != step.scope:
                others[:] = [other for other in others if other.end > step.start]
                if twins := [other for other in others if _same_call(other, step)]:
                    twin = next((other for other in twins if other.input == step.input), twins[0])
                    _absorb(twin, step)
                    others.remove(twin)
                    break
        else:
            running.setdefault(step.scope, []).append(step)


def _same_call(one: Step, other: Step) -> bool:
    if one.kind != other.kind:
        return False
    if one.kind == "tool":
        return _same_tool_call(one, other)
    if one.response_id and other.response_id:
        return one.response_id == other.response_id
    if one.usage and other.usage:
        return (
            one.usage.output_tokens == other.usage.output_tokens and one.usage.input_tokens == other.usage.input_tokens
        )
    return one.error is not None and other.error is not None


def _same_tool_call(one: Step, other: Step) -> bool:
    if one.kind != "tool" or one.tool != other.tool:
        return False
    if one.call_id and other.call_id:
        return one.call_id == other.call_id
    # A tool that calls itself does so under one instrumentor, with other arguments.
    return one.scope != other.scope or one.input == other.input or None in (one.input, other.input)


def _absorb(kept: Step, twin: Step) -> None:
    twin.folded = True
    for field in _FROM_A_TWIN:
        if getattr(kept, field) is None:
            setattr(kept, field, getattr(twin, field))
    if kept.prompt is None and twin.prompt is not None:
        kept.input = None
        kept.prompt, kept.reader = twin.prompt, twin.reader
    if kept.kind == "tool":
        kept.error = kept.error or twin.error
        kept.attributes |= {key: value for key, value in twin.attributes.items() if key.startswith("code.")}
    elif twin.usage and twin.reply:  # it is nearer to the provider's response
        kept.reply, kept.usage = twin.reply, twin.usage
    elif kept.usage and twin.usage and twin.usage.cache_read_tokens and not kept.usage.cache_read_tokens:
        kept.usage = twin.usage


def _name_agents(ordered: list[Step]) -> None:
    """Each step belongs to the nearest agent above it. A chain that a tool starts is a sub-agent."""
    for step in ordered:
        if parent := step.parent:
            step.delegated = parent.delegated or parent.kind == "tool"
            if step.agent is None and step.kind == "chain" and parent.kind == "tool":
                step.agent = step.name
            step.agent = step.agent or parent.agent
