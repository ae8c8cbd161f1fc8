"""Why one trial failed, with no model. Each symptom is a method, and the first that shows is the diagnosis.

They go from hard evidence (a traceback) through contrast with passing trials to following the wrong value back.
"""

import ast
import re
from collections import Counter
from typing import Literal, NamedTuple

from evalkit.core.graders.checks.tool_errors import admits_failure, failure_of, unrecovered_failures
from evalkit.core.reporting.evidence import Passing, Steps, Values, arguments, figures, values
from evalkit.core.reporting.flow import Flow
from evalkit.core.reporting.source import Definition, Line, first
from evalkit.records.trace import ToolCall

Confidence = Literal["certain", "likely", "possible"]
Suspect = tuple[Line | None, str]
EXCEPTION = re.compile(r"^(?:\w+\.)*([A-Z]\w*)(?=:|$)", re.MULTILINE)


class Clue(NamedTuple):
    """`title` names no value of one trial, so it can group many. `suspects` are places and why, the best first."""

    kind: str
    title: str
    advice: str
    confidence: Confidence
    span: int | None
    suspects: list[Suspect]


class Diagnosis:
    def __init__(self, steps: Steps, passing: Passing, flow: Flow) -> None:
        self.steps, self.passing, self.flow, self.source = steps, passing, flow, flow.source
        self.trial, self.calls = steps.trial, steps.calls

    def clue(self) -> Clue:
        return (
            self.crash()
            or self.wrong_argument()
            or self.mishandled_error()
            or self.skipped_call()
            or self.repeated_call()
            or self.unwanted_call()
            or self.wrong_branch()
            or self.failed_tool()
            or self.wrong_result()
            or self.wrong_answer()
        )

    def crash(self) -> Clue | None:
        if self.trial.ended_by not in ("crash", "timeout"):
            return None
        frames = self.source.frames(self.trial.error or "")
        errors = [span.ordinal for span in self.steps.spans if span.error]
        span = errors[-1] if errors else self.calls[-1].span if self.calls else None
        callers: list[Suspect] = [(frame, "It was called from here.") for frame in frames[1:2]]
        if self.trial.ended_by == "timeout":
            loops = [loop for frame in frames if (loop := self.source.loop(frame))]
            suspects: list[Suspect] = [(first(loops), "This loop was running when time ran out.")]
            suspects += [(first(frames), "It was here when time ran out."), *callers]
            suspects += [(self._site(call), "This was its last tool call.") for call in self.calls[-1:]]
            advice = "Bound the loop or the wait, or raise `timeout` if the work really takes this long."
            return Clue("timeout", "The agent runs out of time", advice, "likely", span, suspects)
        name = (EXCEPTION.findall(self.trial.error or "") or [""])[-1]
        inputs = [(self.flow.origin(frames[0]), "The value used there comes from here.")] if frames else []
        suspects = [(first(frames), "The traceback ends here."), *inputs, *callers]
        title = f"The agent crashes with {name}" if name else "The agent's process dies"
        return Clue("crash", title, "Handle the input that brings this about.", "certain", span, suspects)

    def wrong_argument(self) -> Clue | None:
        for place, call in enumerate(self.calls):
            for name, value in arguments(call).items() if not self._unusual(call) else ():
                if fault := self._fault_in(place, name, values(value)):
                    site = self._site(call)
                    origin = site and self.flow.argument(site, call.name, name)
                    suspects = [(origin, f"The argument is worked out here. {fault}"), (site, "It is passed here.")]
                    title, advice = f"`{call.name}` is given the wrong `{name}`", f"Correct how `{name}` is chosen."
                    return self._choice("wrong_argument", title, advice, call, suspects)
        return None

    def mishandled_error(self) -> Clue | None:
        for call in unrecovered_failures(self.trial):
            tool, usual = self._failing(call), self.passing.survives(call.name)
            if tool[0] and not isinstance(self.source.statement(tool[0]), ast.Raise | Definition) and not usual:
                suspects = [tool, (self._catcher(call), "The error is caught here.")]
                title, advice = f"`{call.name}` breaks on some inputs", "Make the tool handle them."
                return Clue("tool_error", title, advice, "certain", call.span, suspects)
            if not admits_failure(self.trial.text, failure_of(call) or "") and (
                call.span in self.steps.cited or not usual
            ):
                title = f"`{call.name}` fails and the answer hides it"
                advice = "Act on the tool's failure, and tell the user that it did not work."
                if self.steps.uses_model and not self._site(call) and self._model_saw(call):
                    return Clue("hidden_error", title, advice, "possible", call.span, [self._prompt(call), tool])
                suspects = [(self._catcher(call), "The failure is dropped here."), self._template(), tool]
                return Clue("hidden_error", title, advice, "likely", call.span, suspects)
        return None

    def skipped_call(self) -> Clue | None:
        route = self.steps.route
        named = [(tool.name, None) for tool in self.source.profile.tools if self._named(tool.name)]
        usual = [(name, call) for call in self.calls for name in self.passing.always_before(call.name)]
        peers = [] if route in (peer.route for peer in self._peers()) else self._peers()
        shared = [(name, None) for peer in peers[:1] for name in peer.route if all(name in p.route for p in peers)]
        for name, later in [*usual, *named, *shared]:
            too_late = later and name in route and route.index(name) > route.index(later.name)
            if name not in route or too_late:
                stacks = [steps.callers(steps.calls[at]) for steps, at in self.passing.calls_to(name)[:1]]
                stack = next(filter(None, stacks), self.source.call_sites.get(name, [])[:1])
                instead = later or (self.calls[-1] if self.calls else None)
                suspects: list[Suspect] = [
                    (self.flow.decision(tuple(stack)), f"This leads the trial past the call to `{name}`."),
                    (instead and self._site(instead), f"This runs without `{name}` before it."),
                    (first(stack), f"`{name}` is called here in other trials."),
                ]
                title = f"`{name}` is called too late" if too_late else f"`{name}` is skipped"
                advice = f"Call `{name}` on this path too, before acting."
                return self._choice("skipped_call", title, advice, instead, suspects[bool(too_late) :])
        return None

    def repeated_call(self) -> Clue | None:
        seen = Counter[str]()
        for call in self.calls:
            seen[key := repr((call.name, call.arguments))] += not failure_of(call)
            if seen[key] > 1 and all(s.route.count(call.name) < 2 for s, _ in self.passing.calls_to(call.name)):
                title, advice = f"`{call.name}` is called again for the same thing", "Stop once the call has worked."
                return self._choice("repeated_call", title, advice, call, [(self._site(call), "The repeat is here.")])
        return None

    def unwanted_call(self) -> Clue | None:
        left = values(self.trial.outcome) - self.steps.expected
        for call in self.calls[::-1]:
            accused = call.span in self.steps.cited and self._named(call.name) and not self.steps.expected
            given = figures(values(call.arguments))
            left_a_mark = self.trial.case.expected and given & left and not given & self.steps.expected
            if self._unusual(call) or left_a_mark or (accused and self.trial.case.polarity == "should_not"):
                stack = tuple(self.steps.callers(call) or filter(None, [self._site(call)]))
                suspects = [(self.flow.decision(stack), "This lets the call go ahead.")]
                suspects += [(self._site(call), "The call is here.")]
                title, advice = f"`{call.name}` is called when it should not be", "Tighten the rule that allows it."
                return self._choice("unwanted_call", title, advice, call, suspects)
        return None

    def wrong_branch(self) -> Clue | None:
        """The source holds the wording of the reference answer, and the trial never got there."""
        reference = self.trial.case.reference
        wanted = self.source.templates(reference) if isinstance(reference, str) and self.steps.lines else []
        if not wanted or self.flow.ran(wanted[0]) or not (decision := self.flow.decision((wanted[0],))):
            return None
        suspects = [(decision, "This leads the trial away from the expected answer."), self._template()]
        suspects += [(wanted[0], "The expected answer is here.")]
        span = self.calls[-1].span if self.calls else 0
        return Clue("wrong_branch", "The agent takes the wrong branch", "Correct the test.", "likely", span, suspects)

    def failed_tool(self) -> Clue | None:
        for call in unrecovered_failures(self.trial):
            if not self.passing.survives(call.name):
                suspects = [self._failing(call), (self._site(call), "It is called here.")]
                title, advice = f"`{call.name}` fails", "Mend the tool, or retry or work around its failure."
                return Clue("tool_error", title, advice, "possible", call.span, suspects)
        return None

    def wrong_result(self) -> Clue | None:
        """A tool was asked the right thing, and what is wrong in the answer or the end state came out of it."""
        steps = self.steps
        wanted = steps.expected | figures(values(steps.reasons))
        lost, surplus = _telling(wanted - steps.given - steps.asked), _telling(steps.given - wanted - steps.asked)
        results = [_rounded(values(call.result)) for call in self.calls]
        if steps.wrong_state:
            makers = [call for call in self.calls if values(call.arguments) & values(self.trial.outcome)][-1:]
        elif not self.calls or results[-1] & lost or (steps.uses_model and not lost):
            return None
        elif figures(surplus).difference(*results):  # the agent did a sum of its own, perhaps on a wrong result
            makers = [call for call in self.calls if self._only_failing(call)]
        else:
            makers = [call for call, result in zip(self.calls, results, strict=True) if result & surplus]
        if not makers:
            return None
        call = max(makers[::-1], key=lambda call: (bool(self._only_failing(call)), call.span in steps.cited))
        tools = [tool for other in [call, *self.calls[::-1]] if (tool := self.source.tool(other.name))]
        suspects: list[Suspect] = [(self._only_failing(call), "Only failing trials come this way through the tool.")]
        suspects += [(self.flow.result(tool), "A tool's result is worked out here.") for tool in tools]
        title, advice = f"`{call.name}` gives a wrong result", "Check the tool's logic and data on these inputs."
        sure = figures(lost) and len(self.calls) == 1
        return Clue("wrong_result", title, advice, "likely" if sure else "possible", call.span, suspects)

    def wrong_answer(self) -> Clue:
        title = f"The answer fails {', '.join(f'`{name}`' for name in self.steps.failed) or 'the pass rule'}"
        span = self.steps.cited[0] if self.steps.cited else 0 if self.steps.spans else None
        advice = "Read the reasons given, and correct how the answer is made."
        said, template = "".join(self.steps.said("assistant")[-1:]).strip(), self._template()
        if self.steps.uses_model and (not said or said == self.trial.text.strip()):
            return Clue("wrong_answer", title, advice, "possible", span, [self._prompt(None), template])
        returned = self.source.entry and self.flow.result(self.source.entry)
        origin = self.flow.own_origin(template[0]) if template[0] else returned
        unusual = self._first_unusual(origin) if origin and self.steps.route in self.passing.routes else None
        if origin and unusual and self.source.function(origin) != self.source.function(unusual):
            origin = unusual
        suspects = [(origin, "The answer is worked out here."), template, (returned, "The answer is returned here.")]
        return Clue("wrong_answer", title, advice, "possible", span, suspects)

    def _fault_in(self, place: int, name: str, given: Values) -> str | None:
        """What is wrong with one argument of the call at this place, if anything shows."""
        steps, call = self.steps, self.calls[place]
        if not given or len(given) > 4 or given <= steps.expected:
            return None
        twins = [twin.calls[place] for twin in self.passing.twins(self.trial.case.test_id) if _same(twin, steps, place)]
        others = {values(arguments(twin).get(name)) for twin in twins}
        if len(others) == 1 and given not in others and others.pop() <= steps.known_at(place):
            return "Passing trials of the same case give another value."
        unused = figures(steps.expected & steps.asked) - values([call.arguments for call in self.calls])
        if {_shape(value) for value in unused if isinstance(value, str)} & set(map(_shape, given)):
            return "The case expects another value, which the task names."
        if not given <= steps.known_at(place) and self.passing.copies(call.name, name):
            return "Its value is in neither the task nor an earlier result, as it is in passing trials."
        if call.span in steps.cited and self._named(name) and self._named(call.name):
            return "A metric names it."
        untouched = figures(steps.asked) - values([call.arguments for call in self.calls])
        if figures(given - steps.known_at(place)) and untouched and self.passing.copies(call.name, name) is None:
            return "Its value is not in the task, and one that is goes unused."
        return None

    def _choice(self, kind: str, title: str, advice: str, call: ToolCall | None, suspects: list[Suspect]) -> Clue:
        """A bad choice of call is the prompt's fault if a model made it, and otherwise the code's."""
        if self.steps.uses_model and not (call and self._site(call)):
            advice += " The model made this choice, so say so in the prompt or the tool's description."
            described: Suspect = (call and self.source.tool(call.name), "The model reads this tool's description.")
            return Clue(kind, title, advice, "possible", call and call.span, [self._prompt(call), described])
        return Clue(kind, title, advice, "likely", call and call.span, suspects)

    def _site(self, call: ToolCall) -> Line | None:
        """The line that calls a tool by name. A tool that a model chose has none."""
        stack = self.steps.callers(call)
        sites = stack or filter(self.flow.ran, self.source.call_sites.get(call.name, []))
        named = first(line for line in sites if self.source.call(line, call.name))
        return named or (None if self.steps.uses_model else first(stack))

    def _catcher(self, call: ToolCall) -> Line | None:
        stack = self.steps.callers(call) or list(filter(None, [self._site(call)]))
        handlers = [handler for frame in stack if (handler := self.source.handler(frame))]
        return first([*filter(self.flow.ran, handlers), self._site(call), *stack])

    def _model_saw(self, call: ToolCall) -> bool:
        told, error = self.steps.said("tool"), values(failure_of(call))
        return not told or any(len(error & values(text)) > len(error) / 2 for text in told)

    def _failing(self, call: ToolCall) -> Suspect:
        raised = self.source.frames(str(self.steps.attribute(call, "exception.stacktrace") or ""))
        return first([*raised, self.source.tool(call.name)]), "The tool fails here."

    def _only_failing(self, call: ToolCall) -> Line | None:
        tool = self.source.tool(call.name)
        return self._first_unusual(tool) if tool and self.passing.calls_to(call.name) else None

    def _first_unusual(self, function: Line) -> Line | None:
        """In a function and its helpers, what comes of the first line that no passing trial runs."""
        unusual = self.flow.reach(function) - self.passing.lines if self.passing.lines else ()
        line = first(line for line in self.steps.lines if line in unusual)
        return self.flow.origin(line) if line and self.flow.helpers(line) else line

    def _template(self) -> Suspect:
        written = [line for line in self.source.templates(self.trial.text) if self.flow.ran(line)]
        return first(written), "The answer's wording is here."

    def _prompt(self, call: ToolCall | None) -> Suspect:
        """Of the prompts that the model was given, the line that has most in common with the failure."""
        system = " ".join(self.steps.said("system", call.agent if call else None))
        prompts = self.source.profile.prompts
        used = [prompt for prompt in prompts if prompt.text.strip()[:40] in system] or prompts
        lines = [Line(p.file, number) for p in used for number in range(p.line, (p.end_line or p.line) + 1)]
        failure = self.steps.task.wording | values(self.steps.reasons)
        telling = {word for word in failure - self.passing.words if isinstance(word, str) and len(word) > 3}
        best = max(lines, key=lambda line: len(telling & values(self.source.text(line))), default=None)
        return best, "The model was following this prompt."

    def _peers(self) -> list[Steps]:
        return self.passing.twins(self.trial.case.test_id) or self.passing.like(self.steps.task)

    def _unusual(self, call: ToolCall) -> bool:
        """Whether similar tasks pass without this tool."""
        return bool(self._peers()) and all(call.name not in peer.route for peer in self._peers())

    def _named(self, name: str) -> bool:
        return name in self.steps.reasons and bool(re.search(rf"\b{re.escape(name)}\b", self.steps.reasons))


def _same(one: Steps, other: Steps, place: int) -> bool:
    """Whether two trials called the same tools up to and including this place."""
    return one.route[: place + 1] == other.route[: place + 1]


def _shape(value: str | float) -> str:
    return re.sub(r"\d+", "0", str(value))


def _telling(among: Values) -> Values:
    return figures(among) or among


def _rounded(among: Values) -> Values:
    return among | {round(value, digits) for value in among if isinstance(value, float) for digits in (0, 1, 2)}
