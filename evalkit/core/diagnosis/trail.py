"""One trial's way through the agent's source: what each function was given, ran, held and returned."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from evalkit.core.diagnosis.evidence import Event, Steps
from evalkit.core.diagnosis.source import Line, Source
from evalkit.core.diagnosis.values import Values, figures, values


@dataclass(eq=False)
class Activity:
    """What one function did, over all its calls. `owner` is the line of its `def`."""

    owner: Line
    lines: list[Line] = field(default_factory=list)
    variables: dict[str, Values] = field(default_factory=dict)
    given: Values = frozenset()
    result: Values = frozenset()
    shapes: frozenset[str] = frozenset()
    returned_at: Line | None = None
    callees: list["Activity"] = field(default_factory=list, repr=False)

    @property
    def received(self) -> Values:
        """What it was given, or got back from the functions that it calls."""
        return self.given.union(*(callee.result for callee in self.callees))

    @property
    def held(self) -> Values:
        return self.received.union(*self.variables.values())


class Trail:
    """`functions` are in the order that they were first called, and `finished` in the order that they last returned."""

    def __init__(self, steps: Steps, source: Source) -> None:
        self.steps, self.source = steps, source
        self.events = [event for event in _events(steps, source) if source.has(event.line)]
        self.ran = {event.line for event in self.events if not event.shape}
        self.functions: dict[Line, Activity] = {}
        for event in self.events:
            self._note(event)
        by_name = {source.name(owner): activity for owner, activity in self.functions.items()}
        for activity in self.functions.values():
            names = dict.fromkeys(name for line in activity.lines for name in source.called(line))
            activity.callees = [by_name[name] for name in names if by_name.get(name, activity) is not activity]

    def __iter__(self) -> Iterator[Activity]:
        return iter(self.functions.values())

    @cached_property
    def finished(self) -> list[Activity]:
        owners = [self.source.owner(event.line) for event in self.events if event.is_result]
        return [self.functions[owner] for owner in dict.fromkeys(owners[::-1])][::-1]

    @cached_property
    def tests(self) -> dict[Line, bool]:
        """Each `if` and loop that was reached, in order, and whether its body ever ran."""
        reached = (event.line for event in self.events if not event.shape)
        return {line: body in self.ran for line in reached if (body := self.source.branch(line))}

    @cached_property
    def writes(self) -> list[Line]:
        """The lines that changed something in place. A model's own loop changes only its list of messages."""
        loop = self.source.entry if self.steps.uses_model else None
        return [line for a in self if a.owner != loop for line in a.lines if self.source.writes(line)]

    def called_on(self, line: Line) -> list[Activity]:
        """The functions that a line called. A tool's caller may be in code that was not recorded."""
        caller, names = self.functions.get(self.source.owner(line)), self.source.called(line)
        return [callee for callee in caller.callees if self.source.name(callee.owner) in names] if caller else []

    def is_tie(self, line: Line) -> bool:
        """Whether the two sides of a `<` or `>` seem to have been equal."""
        for comparison in self.source.nodes(line, ast.Compare):
            if isinstance(comparison.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                left, right = (self._value_of(side, line) for side in (comparison.left, comparison.comparators[0]))
                if left & right and min(len(left), len(right)) == 1:
                    return True
        return False

    def _value_of(self, node: ast.expr, line: Line) -> Values:
        while isinstance(node, ast.Subscript | ast.Attribute):
            node = node.value
        if isinstance(node, ast.Call):
            return frozenset().union(*(callee.result for callee in self.called_on(line)))
        variables = self.functions[self.source.owner(line)].variables
        return figures(variables.get(getattr(node, "id", "")) or values(self.source.constants_in(node)))

    def _note(self, event: Event) -> None:
        owner = self.source.owner(event.line)
        activity = self.functions.get(owner) or self.functions.setdefault(owner, Activity(owner))
        if not event.shape:
            activity.lines.append(event.line)
        elif event.variable:
            activity.variables[event.variable] = activity.variables.get(event.variable, frozenset()) | event.values
            activity.given |= event.values if event.is_given else frozenset()
        else:
            activity.result |= event.values
            activity.shapes |= {event.shape}
            activity.returned_at = event.line


def _events(steps: Steps, source: Source) -> Iterator[Event]:
    """Where what a trial ran was not recorded, its tool calls show a part of it."""
    yield from steps.events
    for call in () if steps.events else steps.calls:
        yield from map(Event, steps.callers(call)[::-1])
        if tool := source.tool(call.name):
            yield from map(Event, source.body(tool))
            yield Event(tool, "result", values(call.result))
