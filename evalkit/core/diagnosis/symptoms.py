"""What went wrong in a failing trial, from its trace alone.

The same symptoms are looked for in passing trials. One that is about as common there explains nothing.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import chain
from math import sqrt
from typing import NamedTuple

from evalkit.core.diagnosis.evidence import SAMPLE, Sample, Steps, arguments
from evalkit.core.diagnosis.values import figures, telling, values
from evalkit.core.graders.checks.admissions import admits_failure
from evalkit.core.graders.checks.tool_errors import failure_of
from evalkit.records.trace import ToolCall

EXCEPTION = re.compile(r"^(?:\w+\.)*([A-Z]\w*)(?=:|$)", re.MULTILINE)
SURE = 2.5  # standard errors, by which a model's habit must be commoner in failing trials
# Kind: title and advice. They name no value from any one trial, so that a title can group many.
WORDING = {
    "crash": ("The agent crashes with {name}", "Handle the input that brings this about."),
    "timeout": ("The agent runs out of time", "Bound the loop or the wait, or raise `timeout` if it needs longer."),
    "wrong_argument": ("`{tool}` is given the wrong `{name}`", "Correct how `{name}` is chosen."),
    "hidden_error": ("`{tool}` fails and the answer hides it", "Act on the failure, and tell the user of it."),
    "tool_error": ("`{tool}` fails", "Mend the tool or what it is given, or work around its failure."),
    "skipped_call": ("`{tool}` is skipped", "Call `{tool}` on this path too."),
    "late_call": ("`{tool}` is called too late", "Call `{tool}` before `{name}`."),
    "repeated_call": ("`{tool}` is called again for the same thing", "Stop once the call has worked."),
    "unwanted_call": ("`{tool}` is called when it should not be", "Tighten the rule that allows it."),
    "risky_call": (
        "Trials that call `{tool}` tend to fail",
        "Read these calls: check when they are made, and with what.",
    ),
    "wrong_state": ("The end state is wrong", "Correct the change that the agent makes."),
    "wrong_answer": ("The answer fails {name}", "Read the reasons given, and correct how the answer is made."),
}
CHOICES = ("wrong_argument", "skipped_call", "late_call", "repeated_call", "unwanted_call")


class Symptom(NamedTuple):
    kind: str
    tool: str = ""
    name: str = ""

    @property
    def title(self) -> str:
        return WORDING[self.kind][0].format(tool=self.tool, name=self.name)

    @property
    def advice(self) -> str:
        return WORDING[self.kind][1].format(tool=self.tool, name=self.name)


# A symptom, and the call at which it shows.
Sign = tuple[Symptom, ToolCall | None]


class Symptoms:
    """How common each symptom is among a run's failing trials and among its passing ones."""

    def __init__(self, sample: Sample, tools: list[str]) -> None:
        called = [name for steps in sample.passing + sample.failing for name in steps.route]
        self.sample, self.tools = sample, list(dict.fromkeys(called + tools))
        self.failing = Counter(symptom for steps in sample.failing for symptom in self._all(steps))
        self.passing = Counter(symptom for steps in sample.passing for symptom in self._all(steps))

    def chief(self, steps: Steps) -> Sign:
        """The first symptom of this trial that sets failing trials apart."""
        last = steps.calls[-1] if steps.calls else None
        if steps.trial.ended_by == "crash":
            return Symptom("crash", name=(EXCEPTION.findall(steps.trial.error or "") or ["no traceback"])[-1]), last
        if steps.trial.ended_by == "timeout":
            return Symptom("timeout"), last
        marked = (sign for sign in self._signs(steps) if self._tells(sign[0], steps.uses_model))
        if sign := next(chain(self._named_by_metric(steps), marked), None):
            return sign
        if risky := [(Symptom("risky_call", call.name), call) for call in steps.calls[::-1] if steps.uses_model]:
            sign = min(risky, key=lambda sign: (not self._is_sure(sign[0]), self._share_passing(sign[0])))
            if self._is_sure(sign[0]):
                return sign
        if steps.states[0] != steps.states[1]:
            return Symptom("wrong_state"), last
        metrics = ", ".join(f"`{name}`" for name in steps.failed)
        return Symptom("wrong_answer", name=metrics or "the rule for passing"), None

    def contrast(self, symptom: Symptom) -> str:
        """How well a symptom sets failing trials apart, in words. It counts those with a graver symptom too."""
        failing, passing = len(self.sample.failing), len(self.sample.passing)
        if not (passing and self.failing[symptom]):
            return ""
        shown = self.failing[symptom] + self._only_named[symptom]
        seen = f"{shown} of {failing} failing and {self.passing[symptom]} of {passing} passing trials"
        return f"Seen in {seen}{', as sampled' if SAMPLE in (failing, passing) else ''}."

    @cached_property
    def _only_named(self) -> Counter[Symptom]:
        """The failing trials in which a metric names a symptom that the trace alone does not show."""
        named = ((steps, dict(self._named_by_metric(steps)).keys()) for steps in self.sample.failing)
        return Counter(symptom for steps, symptoms in named if symptoms for symptom in symptoms - self._all(steps))

    def _all(self, steps: Steps) -> set[Symptom]:
        return {*dict(self._signs(steps)), *(Symptom("risky_call", tool) for tool in steps.route)}

    def _tells(self, symptom: Symptom, by_model: bool) -> bool:
        """A model takes another route each time, so its choices need more evidence than those of code."""
        among_failing = max(self.failing[symptom], 1) / len(self.sample.failing)
        if symptom.kind in CHOICES:
            recurs = not by_model or self.failing[symptom] >= 3 or among_failing >= 0.2
            return self._is_sure(symptom) or (recurs and not self.passing[symptom])
        return among_failing > 2 * self.passing[symptom] / (len(self.sample.passing) or 1)

    def _is_sure(self, symptom: Symptom) -> bool:
        """A two-proportion z-test."""
        failing, passing = len(self.sample.failing), len(self.sample.passing)
        if not passing:
            return False
        overall = (self.failing[symptom] + self.passing[symptom]) / (failing + passing)
        error = sqrt(overall * (1 - overall) * (1 / failing + 1 / passing))
        return self.failing[symptom] / failing - self.passing[symptom] / passing > SURE * error

    def _share_passing(self, symptom: Symptom) -> float:
        return (self.passing[symptom] + 1) / (self.failing[symptom] + 1)

    def _named_by_metric(self, steps: Steps) -> Iterator[Sign]:
        """What a failed metric's reason and spans say of the calls, which outranks any guess."""
        if not steps.reasons.strip():
            return
        cited = [call for call in steps.calls if call.span in steps.cited and _names(steps.reasons, call.name)]
        for call in cited:
            if call in steps.standing_failures:
                yield _error(steps, call, failure_of(call) or "")
            elif steps.trial.case.polarity == "should_not" or "must not" in steps.reasons:
                yield Symptom("unwanted_call", call.name), call
            sentence = steps.reasons.partition(call.name)[2].partition(". ")[0]
            names = sorted((name for name in arguments(call) if _names(sentence, name)), key=sentence.index)
            yield from ((Symptom("wrong_argument", call.name, name), call) for name in names)
        too_few = steps.reasons.partition("Missing: ")[2].partition("Also called: ")[0]  # as `checks.called` says it
        for tool in self.tools if "call" in steps.reasons else ():
            if _names(too_few if tool in steps.route else steps.reasons, tool):
                yield Symptom("skipped_call", tool), steps.calls[-1] if steps.calls else None

    def _signs(self, steps: Steps) -> Iterator[Sign]:
        """From the most direct to the least."""
        yield from self._unlike_twins(steps)
        yield from (_error(steps, call, failure_of(call) or "") for call in steps.standing_failures)
        yield from self._calls_left_out(steps)
        yield from self._calls_too_many(steps)
        yield from self._wrong_arguments(steps)

    def _unlike_twins(self, steps: Steps) -> Iterator[Sign]:
        """Arguments that the same case passes without. A model rewords things, so free text does not count."""
        theirs = [call for twin in self.sample.twins(steps) for call in twin.calls]
        passed_with = cache(lambda tool, name: [arguments(call).get(name) for call in theirs if call.name == tool])
        for call in steps.calls if theirs else ():
            for name, value in arguments(call).items():
                wording, others = isinstance(value, str) and " " in value, passed_with(call.name, name)
                if others and not wording and value not in others:
                    yield Symptom("wrong_argument", call.name, name), call

    def _calls_left_out(self, steps: Steps) -> Iterator[Sign]:
        route, peers = steps.route, self.sample.peers(steps)
        if any(peer.route == route for peer in peers):
            return
        for call in steps.calls:
            for tool in self.sample.always_before(call.name):
                if tool not in route:
                    yield Symptom("skipped_call", tool), call
                elif route.index(tool) > route.index(call.name):
                    yield Symptom("late_call", tool, call.name), call
        for tool in peers[0].route if peers else ():
            if tool not in route and all(tool in peer.route for peer in peers):
                yield Symptom("skipped_call", tool), steps.calls[-1] if steps.calls else None

    def _calls_too_many(self, steps: Steps) -> Iterator[Sign]:
        worked = Counter[str]()
        for call in steps.calls if len(set(steps.route)) < len(steps.route) else ():
            worked[key := repr((call.name, call.arguments))] += not failure_of(call)
            if worked[key] > 1:
                yield Symptom("repeated_call", call.name), call
        peers, (wanted, left) = self.sample.peers(steps), steps.states
        for call in steps.calls[::-1]:
            unusual = peers and all(call.name not in peer.route for peer in peers)
            left_a_mark = wanted < left and (given := telling(values(call.arguments))) & left and not given & wanted
            if unusual or left_a_mark:
                yield Symptom("unwanted_call", call.name), call

    def _wrong_arguments(self, steps: Steps) -> Iterator[Sign]:
        """Arguments that end up where they should not, or that come from nowhere."""
        known, (wanted, left) = steps.asked | steps.expected, steps.states
        for call in steps.calls:
            for name, value in arguments(call).items():
                given = values(value)
                invented = len(given) == 1 and figures(given - known) and self.sample.passing
                if given & (left - wanted) or invented:
                    yield Symptom("wrong_argument", call.name, name), call
            known |= values(call.result)


def _error(steps: Steps, call: ToolCall, failure: str) -> Sign:
    return Symptom("tool_error" if admits_failure(steps.trial.text, failure) else "hidden_error", call.name), call


def _names(text: str, name: str) -> bool:
    return name in text and bool(re.search(rf"\b{re.escape(name)}\b", text))
