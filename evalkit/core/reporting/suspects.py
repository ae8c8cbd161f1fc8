"""The places in the source that answer for what one trial did."""

import ast
from collections.abc import Iterable

from evalkit.core.reporting.evidence import Passing, Steps, values, verdict_of
from evalkit.core.reporting.flow import Flow
from evalkit.core.reporting.source import Line, first
from evalkit.records.trace import ToolCall

# A place, if one was found, and why it is suspected.
Suspect = tuple[Line | None, str]


class Suspects:
    def __init__(self, steps: Steps, passing: Passing, flow: Flow) -> None:
        self.steps, self.passing, self.flow, self.source = steps, passing, flow, flow.source

    def site(self, call: ToolCall | None) -> Line | None:
        """The line that calls a tool by name. A tool that a model chose has none."""
        if call is None:
            return None
        stack = self.steps.callers(call)
        sites = stack or filter(self.flow.ran, self.source.call_sites.get(call.name, []))
        named = first(line for line in sites if self.source.call(line, call.name))
        return named or (None if self.steps.uses_model else first(stack))

    def stack(self, call: ToolCall) -> tuple[Line, ...]:
        return tuple(self.steps.callers(call) or filter(None, [self.site(call)]))

    def catcher(self, call: ToolCall) -> Line | None:
        """The `except` that took a tool's error or, if it returned one, the line that got it."""
        handlers = [handler for frame in self.stack(call) if call.error and (handler := self.source.handler(frame))]
        return first([*filter(self.flow.ran, handlers), self.site(call), *self.stack(call)])

    def failing(self, call: ToolCall) -> Suspect:
        raised = self.source.frames(str(self.steps.attribute(call, "exception.stacktrace") or ""))
        return first([*raised, self.source.tool(call.name)]), "The tool fails here."

    def result(self, call: ToolCall) -> Line | None:
        tool = self.source.tool(call.name)
        return tool and self.flow.result(tool)

    def decision(self, targets: Iterable[Line | None], tool: str | None = None) -> Line | None:
        """Where it was decided whether to run these lines, which call `tool`.

        A test that only reads another tool's verdict passes the blame to that tool, unless the verdict was sound:
        passing trials that got the same one went the other way.
        """
        test = self.flow.decision(tuple(filter(None, targets)))
        origin = test and self.flow.origin(test)
        for call in self.steps.calls:
            if tool and (adviser := self.source.tool(call.name)) and origin in self.flow.reach(adviser):
                went = self.passing.went_on(call.name, verdict_of(call), tool)
                others = self.passing.went_on(call.name, None, tool)
                # With no such trial, a verdict unlike every one that led this way is taken to be sound.
                mine = tool in self.steps.route
                return test if went == {not mine} or (not went and mine in others) else origin
        return origin

    def unusual_in_tool(self, call: ToolCall) -> Line | None:
        return self.unusual_in(self.source.tool(call.name)) if self.passing.calls_to(call.name) else None

    def unusual_in(self, function: Line | None) -> Line | None:
        """In a function and its helpers, what comes of the first line that no passing trial runs."""
        unusual = self.flow.reach(function) - self.passing.lines if function and self.passing.lines else ()
        line = first(line for line in self.steps.lines if line in unusual)
        return self.flow.origin(line) if line and self.flow.helpers(line) else line

    def helpers(self, line: Line | None) -> list[Suspect]:
        names = sorted(self.flow.helpers(line)) if line else []
        return [(self.flow.result(self.source.definitions[name]), "That line relies on this.") for name in names]

    def returned_nothing(self, line: Line) -> Line | None:
        """The end of a function that ran out without a `return`, and whose result this line uses."""
        expression = self.source.expression(line)
        parts = self.source.nodes(expression) if expression and self.steps.lines else []
        origins = (self.flow.origin(line, part) for part in parts if isinstance(part, ast.Name | ast.Call))
        elsewhere = (origin for origin in origins if self.source.function(origin) != self.source.function(line))
        return first(origin for origin in elsewhere if self.flow.runs_out(origin))

    def template(self) -> Suspect:
        return self.flow.first_ran(self.source.templates(self.steps.trial.text)), "The answer is worded here."

    def prompt(self, call: ToolCall | None) -> Suspect:
        """Of the prompts that the model was given, the line that has most in common with the failure."""
        system, prompts = " ".join(self.steps.said("system", call.agent if call else None)), self.source.profile.prompts
        used = [prompt for prompt in prompts if prompt.text.strip()[:40] in system] or prompts
        lines = [Line(p.file, number) for p in used for number in range(p.line, (p.end_line or p.line) + 1)]
        failure = self.steps.task.wording | values(self.steps.reasons)
        telling = {word for word in failure - self.passing.words if isinstance(word, str) and len(word) > 3}
        best = max(lines, key=lambda line: len(telling & self.source.words(line)), default=None)
        return best, "The model was following this prompt."
