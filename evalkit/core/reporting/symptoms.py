"""Why one trial failed, with no model. Each symptom is a method, and the first that shows is the diagnosis.

They go from hard evidence (a traceback), through contrast with passing trials, to following the wrong value back.
"""

import ast
import re
from collections import Counter
from typing import Literal, NamedTuple

from evalkit.core.graders.checks.tool_errors import admits_failure, failure_of, unrecovered_failures
from evalkit.core.reporting.evidence import Passing, Steps, Values, arguments, figures, leaves, values
from evalkit.core.reporting.flow import Flow
from evalkit.core.reporting.source import Definition, first
from evalkit.core.reporting.suspects import Suspect, Suspects
from evalkit.records.trace import ToolCall

Confidence = Literal["certain", "likely", "possible"]
EXCEPTION = re.compile(r"^(?:\w+\.)*([A-Z]\w*)(?=:|$)", re.MULTILINE)
# Kind: title and advice. They name no value from any one trial, so that a title can group many.
WORDING = {
    "crash": ("The agent crashes with {name}", "Handle the input that brings this about."),
    "timeout": ("The agent runs out of time", "Bound the loop or the wait, or raise `timeout` if it needs longer."),
    "wrong_argument": ("`{tool}` is given the wrong `{name}`", "Correct how `{name}` is chosen."),
    "broken_tool": ("`{tool}` breaks on some inputs", "Make the tool handle them."),
    "hidden_error": ("`{tool}` fails and the answer hides it", "Act on the failure, and tell the user of it."),
    "skipped_call": ("`{name}` is skipped", "Call `{name}` on this path too."),
    "late_call": ("`{name}` is called too late", "Call `{name}` before `{tool}`."),
    "repeated_call": ("`{tool}` is called again for the same thing", "Stop once the call has worked."),
    "unwanted_call": ("`{tool}` is called when it should not be", "Tighten the rule that allows it."),
    "partial_work": ("`{tool}` is given only part of the task", "Pass on all that the user asked for."),
    "no_action": ("The agent answers without acting", "Make the change that the user asked for, then report it."),
    "wrong_branch": ("The agent takes the wrong branch", "Correct the test that chooses it."),
    "tool_error": ("`{tool}` fails", "Mend the tool, or retry or work around its failure."),
    "wrong_result": ("`{tool}` gives a wrong result", "Check the tool's logic and data on these inputs."),
    "wrong_answer": ("The answer fails {name}", "Read the reasons given, and correct how the answer is made."),
}


class Clue(NamedTuple):
    kind: str
    title: str
    advice: str
    confidence: Confidence
    span: int | None
    suspects: list[Suspect]


class Diagnosis:
    def __init__(self, steps: Steps, passing: Passing, flow: Flow) -> None:
        self.steps, self.passing, self.flow, self.source = steps, passing, flow, flow.source
        self.trial, self.calls, self.find = steps.trial, steps.calls, Suspects(steps, passing, flow)
        # A model takes another route each time, so one or two passing trials do not show what the right one is.
        enough = 3 if steps.uses_model else 1
        twins, alike = passing.twins(steps.trial.case.test_id), passing.like(steps.task)
        self.twins = twins if len(twins) >= enough else []
        self.peers = self.twins or (alike if len(alike) >= enough else [])
        self.last = steps.calls[-1] if steps.calls else None

    def clue(self) -> Clue:
        return (
            self.crash()
            or self.timeout()
            or self.wrong_argument()
            or self.mishandled_error()
            or self.failed_tool()
            or self.skipped_call()
            or self.repeated_call()
            or self.unwanted_call()
            or self.wrong_branch()
            or self.wrong_state()
            or self.wrong_result()
            or self.wrong_answer()
        )

    def crash(self) -> Clue | None:
        if self.trial.ended_by != "crash":
            return None
        error = self.trial.error or ""
        frames = self.source.frames(error)
        empty = self.find.returned_nothing(frames[0]) if frames and "NoneType" in error else None
        on_purpose = frames and isinstance(self.source.statement(frames[0]), ast.Raise)
        missed = first(map(self.source.handler, frames[1:2])) if on_purpose else None
        suspects = [(empty, "This function ends without a `return`."), (missed, "This does not catch the error.")]
        suspects += [(first(frames), "The traceback ends here.")]
        suspects += [(self.flow.origin(frame), "The value that it works on comes from here.") for frame in frames[:1]]
        suspects += [(first(frames[1:]), "It is called from here.")]
        name = (EXCEPTION.findall(error) or ["no traceback"])[-1]
        failed = [span.ordinal for span in self.steps.spans if span.error]
        clue = _clue("crash", "likely" if empty or missed else "certain", self.last, suspects, name)
        return clue._replace(span=failed[-1]) if failed else clue

    def timeout(self) -> Clue | None:
        if self.trial.ended_by != "timeout":
            return None
        frames = self.source.frames(self.trial.error or "")
        suspects = [(first(map(self.source.loop, frames)), "This loop was running when time ran out.")]
        suspects += [(first(frames), "It was here when time ran out.")]
        suspects += [(self.find.site(self.last), "This was its last tool call.")]
        return _clue("timeout", "likely", self.last, suspects)

    def wrong_argument(self) -> Clue | None:
        for place, call in enumerate(self.calls):
            for name, value in arguments(call).items() if not self._unusual(call) else ():
                site = self.find.site(call)
                if site and self.flow.swapped(site, call.name, name):
                    return _clue("wrong_argument", "likely", call, [(site, "Two arguments have changed places.")], name)
                if fault := self._fault_in(place, name, values(value)):
                    return self._argument(call, name, fault, sure=True)
        return None

    def mishandled_error(self) -> Clue | None:
        for call in unrecovered_failures(self.trial):
            tool, usual, failure = self.find.failing(call), self.passing.survives(call.name), failure_of(call) or ""
            if tool[0] and not isinstance(self.source.statement(tool[0]), ast.Raise | Definition | None) and not usual:
                return _clue("broken_tool", "certain", call, [tool, (self.find.catcher(call), "It is caught here.")])
            if not admits_failure(self.trial.text, failure) and (call.span in self.steps.cited or not usual):
                if self.steps.uses_model and self.steps.model_saw(failure):
                    return _clue("hidden_error", "possible", call, [self.find.prompt(call), tool])
                suspects = [(self.find.catcher(call), "The failure is dropped here."), self.find.template(), tool]
                return _clue("hidden_error", "likely", call, suspects)
        return None

    def failed_tool(self) -> Clue | None:
        for call in unrecovered_failures(self.trial):
            peers_too = any(failure_of(c) for peer in self.peers for c in peer.calls if c.name == call.name)
            if not (peers_too if self.peers else self.passing.survives(call.name)) and not self._unusual(call):
                # The tool would have known the value, written as the case or the passing trials write it.
                earlier = [steps.calls[at].arguments for steps, at in self.passing.calls_to(call.name)]
                spellings = set(leaves([self.trial.case.expected, earlier]))
                for name, value in arguments(call).items():
                    if str(value) not in spellings and values(value) in map(values, spellings):
                        return self._argument(call, name, "It is not written as the tool needs it.")
                suspects = [self.find.failing(call), (self.find.site(call), "It is called here.")]
                return _clue("tool_error", "possible", call, suspects)
        return None

    def skipped_call(self) -> Clue | None:
        route = self.steps.route
        for name, later in self._wanted_calls():
            if later and name in route and route.index(name) > route.index(later.name):
                return self._choice("late_call", later, [(self.find.site(later), "This comes first.")], name, sure=True)
            if name not in route:
                seen = [line for s, at in self.passing.calls_to(name)[:1] for line in s.callers(s.calls[at])]
                sites, instead = self.source.call_sites.get(name) or seen, later or self.last
                suspects = [
                    (self.find.decision(sites, name), f"This leads the trial past the call to `{name}`."),
                    (self.find.site(instead), f"This runs without `{name}`."),
                    (first(sites), f"`{name}` is called here on another path."),
                    self.find.template(),
                ]
                return self._choice("skipped_call", instead, suspects, name, sure=bool(later))
        return None

    def repeated_call(self) -> Clue | None:
        worked = Counter[str]()
        for call in self.calls:
            worked[key := repr((call.name, call.arguments))] += not failure_of(call)
            if worked[key] > 1 and all(s.route.count(call.name) < 2 for s, _ in self.passing.calls_to(call.name)):
                return self._choice("repeated_call", call, [(self.find.site(call), "The repeat is here.")], sure=True)
        return None

    def unwanted_call(self) -> Clue | None:
        steps = self.steps
        for call in self.calls[::-1]:
            given, (wanted, left) = _telling(values(call.arguments)), steps.states
            left_a_mark = wanted < left and given & left and not given & wanted
            accused = call.span in steps.cited and self.trial.case.polarity == "should_not" and steps.names(call.name)
            if self._unusual(call) or left_a_mark or accused:
                suspects = [(self.find.decision(self.find.stack(call), call.name), "This lets the call go ahead.")]
                return self._choice("unwanted_call", call, [*suspects, (self.find.site(call), "The call is here.")])
        return None

    def wrong_branch(self) -> Clue | None:
        """The source holds the wording of the reference answer, and the trial never got there."""
        reference = self.trial.case.reference
        wanted = first(self.source.templates(reference)) if isinstance(reference, str) else None
        if not wanted or self.flow.ran(wanted) or not (decision := self.find.decision([wanted])):
            return None
        suspects = [(decision, "This leads the trial away from the expected answer."), self.find.template()]
        return _clue("wrong_branch", "possible", self.last, [*suspects, (wanted, "The expected answer is here.")])

    def wrong_state(self) -> Clue | None:
        """The end state is wrong. The tool that wrote it is to blame only if it was asked for the right thing."""
        if not self.steps.wrong_state or not (self.calls or self.source.profile.tools):
            return None
        wanted, left = self.steps.states
        for call in self.calls[::-1]:
            for name, value in arguments(call).items():
                if wrong := values(value) & (left - wanted):
                    # A tool that offered the right value as well is not the one at fault.
                    offers = [
                        c
                        for c, got in zip(self.calls, self.steps.results, strict=True)
                        if (got - self.steps.asked) & (left ^ wanted) == wrong
                    ]
                    return self._result(offers[:1]) or self._argument(call, name, "It ends up in the wrong end state.")
        writers = [call for call in self.calls if values(call.arguments) & (left | wanted)][-1:]
        if not writers and not left:
            template = self.find.template()
            decision = self.find.decision(template[:1])
            return self._choice("no_action", None, [(decision, "This lets it answer without acting."), template])
        if writers and (wanted - left) & (self.steps.asked - self.steps.passed):
            suspects = [(self.find.site(writers[0]), "Something in the task never gets to this call.")]
            return self._choice("partial_work", writers[0], suspects)
        return self._result(writers)

    def wrong_result(self) -> Clue | None:
        """What is wrong in the answer came out of a tool."""
        steps = self.steps
        wanted = steps.expected | figures(values(steps.reasons))
        lost, surplus = _telling(wanted - steps.given - steps.asked), _telling(steps.given - wanted - steps.asked)
        results = list(map(_rounded, steps.results))
        if not self.calls or results[-1] & lost or (steps.uses_model and not lost):
            return None
        if figures(surplus).difference(*results):  # the agent did a sum of its own, perhaps on a wrong result
            return self._result([call for call in self.calls if self.find.unusual_in_tool(call)])
        makers = [call for call, result in zip(self.calls, results, strict=True) if result & surplus][::-1]
        fed = values([call.arguments for call in makers]) - steps.asked
        feeders = [call for call, result in zip(self.calls, results, strict=True) if result & fed]
        return self._result([*makers, *feeders])

    def wrong_answer(self) -> Clue:
        steps, template = self.steps, self.find.template()
        if steps.uses_model and "".join(steps.said("assistant")[-1:]).strip() in ("", self.trial.text.strip()):
            suspects = [self.find.prompt(None), template]
        else:
            returned = self.source.entry and self.flow.result(self.source.entry)
            origin = self.flow.own_origin(template[0]) if template[0] else returned
            scope = self.source.entry if steps.wrong_state else origin
            unusual = self.find.unusual_in(scope) if steps.route in self.passing.routes else None
            if unusual and origin and self.source.function(unusual) == self.source.function(origin):
                unusual = None
            suspects = [(unusual, "Only failing trials come this way."), (origin, "The answer is worked out here.")]
            suspects += [template, (returned, "The answer is returned here.")]
        metrics = ", ".join(f"`{name}`" for name in steps.failed) or "the rule for passing"
        span = steps.cited[0] if steps.cited else 0 if steps.spans else None
        return _clue("wrong_answer", "possible", None, suspects, metrics)._replace(span=span)

    def _fault_in(self, place: int, name: str, given: Values) -> str | None:
        """What is wrong with one argument of the call at this place, if anything shows."""
        steps, call = self.steps, self.calls[place]
        if not given or len(given) > 4 or given <= steps.expected:
            return None
        alike = [twin for twin in self.twins if twin.route[: place + 1] == steps.route[: place + 1]]
        others = {values(arguments(twin.calls[place]).get(name)) for twin in alike}
        if len(others) == 1 and given not in others and not steps.unknown(others.pop(), place):
            return "Passing trials of the same case give another value."
        unused = figures(steps.asked) - steps.passed
        if {_shape(value) for value in unused & steps.expected if isinstance(value, str)} & set(map(_shape, given)):
            return "The case expects another value, which the task names."
        # An argument that is computed shows as wrong only against an expected value that went missing.
        copies = self.passing.copies(call.name, name, bool(figures(steps.expected) - steps.given))
        new = steps.unknown(given, place)
        # A model rewords things, so only a lone number or id counts against it.
        if copies and new and (not steps.uses_model or (len(given) == 1 and figures(new))):
            return "Unlike in passing trials, its value is not in the task, an earlier result or what is expected."
        if copies is None and figures(new) and unused and not steps.uses_model:
            return "Its value is not in the task, and one that is goes unused."
        if call.span in steps.cited and steps.names(name) and steps.names(call.name) and not failure_of(call):
            return "A metric names it."
        return None

    def _wanted_calls(self) -> list[tuple[str, ToolCall | None]]:
        """The tools that this trial should have called, each with the call that it should come before."""
        steps, peers, tools = self.steps, self.peers, self.passing.tools
        known = [*tools, *(tool.name for tool in self.source.profile.tools)]
        named = [(name, None) for name in known if "call" in steps.reasons and steps.names(name)]
        unused = [
            name for name in known if name not in tools and name not in self.source.call_sites and not steps.uses_model
        ]
        named += [(name, None) for name in unused if any(w in steps.asked for w in name.split("_") if len(w) > 3)]
        if steps.route in (peer.route for peer in peers):
            return [*named]
        usual = [(name, call) for call in self.calls for name in self.passing.always_before(call.name)]
        return [*usual, *named, *((name, None) for name in tools if peers and all(name in p.route for p in peers))]

    def _unusual(self, call: ToolCall) -> bool:
        """Whether similar tasks pass without this tool."""
        return bool(self.peers) and all(call.name not in peer.route for peer in self.peers)

    def _argument(self, call: ToolCall, name: str, fault: str, sure: bool = False) -> Clue:
        site = self.find.site(call)
        origin = site and self.flow.argument(site, call.name, name)
        suspects = [(origin, f"The argument is worked out here. {fault}"), (site, "It is passed here.")]
        suspects[1:1] = self.find.helpers(origin)
        return self._choice("wrong_argument", call, suspects, name, sure)

    def _result(self, candidates: list[ToolCall]) -> Clue | None:
        def suspicion(call: ToolCall) -> tuple[bool, ...]:
            result = self.find.result(call)
            computes = bool(result and self.flow.computes(result))
            return bool(self.find.unusual_in_tool(call)), call.span in self.steps.cited, computes

        if not (call := max(candidates, key=suspicion, default=None)):
            return None
        suspects = [(self.find.unusual_in_tool(call), "Only failing trials come this way through the tool.")]
        suspects += [(self.find.result(c), f"`{c.name}` works out its result here.") for c in [call, *self.calls[::-1]]]
        return _clue("wrong_result", "possible", call, suspects)

    def _choice(
        self, kind: str, call: ToolCall | None, suspects: list[Suspect], name: str = "", sure: bool = False
    ) -> Clue:
        """A bad choice of call is the prompt's fault if a model made it, and otherwise the code's."""
        if not self.steps.uses_model or self.find.site(call):
            return _clue(kind, "likely" if sure else "possible", call, suspects, name)
        described = self.source.tool(call.name) if call else None, "The model reads this tool's description."
        clue = _clue(kind, "possible", call, [self.find.prompt(call), described], name)
        return clue._replace(
            advice=f"{clue.advice} A model made this choice, so put the rule in its prompt or in code."
        )


def _clue(kind: str, confidence: Confidence, call: ToolCall | None, suspects: list[Suspect], name: str = "") -> Clue:
    title, advice = (text.format(tool=call and call.name, name=name) for text in WORDING[kind])
    return Clue(kind, title, advice, confidence, call.span if call else None, suspects)


def _shape(value: str | float) -> str:
    return re.sub(r"\d+", "0", str(value))


def _telling(among: Values) -> Values:
    return figures(among) or among


def _rounded(among: Values) -> Values:
    return among | {round(value, digits) for value in among if isinstance(value, float) for digits in (0, 1, 2)}
