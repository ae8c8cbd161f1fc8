"""What one trial did, in the terms that diagnosis needs, and the passing trials to hold it against."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from evalkit.core.graders.checks.tool_errors import failure_of
from evalkit.core.reporting.source import Line
from evalkit.core.runs import TrialKey
from evalkit.core.scoring.scores import Scores
from evalkit.records.score import Score
from evalkit.records.trace import ToolCall
from evalkit.records.trial import Trial

Values = frozenset[str | float]
VALUE = re.compile(r"(?<![\w.])(-?\d{1,15}(?:,\d{3})*(?:\.\d+)?)(?![\w])|(\w+)")
SAMPLE = 300
ALIKE = 0.45


class Task(NamedTuple):
    """A case without its numbers and ids: its words, its reference's, and which facts it expects to be filled."""

    scenario: str
    wording: Values
    reference: Values
    wanted: frozenset[str]

    def resembles(self, other: "Task") -> bool:
        """Whether an agent should go about both in the same way."""
        if self.wanted != other.wanted:
            return False
        bonus = 0.3 if self.scenario and self.scenario == other.scenario else 0
        if min(len(self.reference), len(other.reference)) > 2:
            return _overlap(self.reference, other.reference) + bonus > ALIKE + 0.1
        return _overlap(self.wording, other.wording) + bonus > ALIKE


class Steps:
    """One trial: its tool calls, the lines it ran (where recorded) and the scores it failed."""

    def __init__(self, trial: Trial, scores: dict[str, Score]) -> None:
        self.trial = trial
        self.failed = {name: score for name, score in scores.items() if score.status == "fail"}
        self.spans = trial.trace.spans if trial.trace else []
        self.calls = (trial.trace and trial.trace.tool_calls) or []
        self.route = tuple(call.name for call in self.calls)
        self.uses_model = any(span.kind == "llm" for span in self.spans)
        self.reasons = "\n".join(score.reason for score in self.failed.values())
        self.cited = [n for score in self.failed.values() for n in score.spans if 0 <= n < len(self.spans)]

    @cached_property
    def lines(self) -> tuple[Line, ...]:
        recorded = (span.attributes.get("evalkit.lines") for span in self.spans)
        return _lines("\n".join(text for text in recorded if isinstance(text, str)))

    @cached_property
    def asked(self) -> Values:
        said = [message.content for message in self.trial.conversation if message.role == "user"]
        return values([self.trial.case.prompt, said])

    @cached_property
    def expected(self) -> Values:
        return values([self.trial.case.expected, self.trial.case.reference])

    @cached_property
    def given(self) -> Values:
        return values([self.trial.text, self.trial.outcome])

    @cached_property
    def passed(self) -> Values:
        return values([call.arguments for call in self.calls])

    @cached_property
    def states(self) -> tuple[Values, Values]:
        """The end state that the case expects and the one left, in those parts where they differ."""
        expected, outcome = self.trial.case.expected, self.trial.outcome
        differing = [
            key for key in expected if isinstance(outcome, dict) and outcome.get(key, expected[key]) != expected[key]
        ]
        wanted, left = (values(_filled({key: state[key] for key in differing})) for state in (expected, outcome))
        return wanted, left

    @cached_property
    def task(self) -> Task:
        case, reference = self.trial.case, values(self.trial.case.reference)
        wanted = frozenset(key for key, value in case.expected.items() if value)
        return Task(case.scenario, self.asked - figures(self.asked), reference - figures(reference), wanted)

    @property
    def wrong_state(self) -> bool:
        return self.states[0] != self.states[1]

    def said(self, role: str, agent: str | None = None) -> list[str]:
        """The messages in one role that a model read or wrote, perhaps only those of one sub-agent."""
        models = {span.ordinal for span in self.spans if span.kind == "llm" and agent in (None, span.agent)}
        messages = self.trial.trace.messages if self.trial.trace else []
        return [message.content for message in messages if message.role == role and message.span in models]

    def model_saw(self, failure: str) -> bool:
        """Whether a tool's failure was passed on to the model. With no messages recorded, assume that it was."""
        told, words = self.said("tool"), values(failure)
        return not told or any(len(words & values(text)) > len(words) / 2 for text in told)

    def names(self, name: str) -> bool:
        """Whether a failed metric's reason mentions this."""
        return name in self.reasons and bool(re.search(rf"\b{re.escape(name)}\b", self.reasons))

    @cached_property
    def results(self) -> list[Values]:
        return [values(call.result) for call in self.calls]

    def unknown(self, given: Values, place: int) -> Values:
        """Those of these values that the agent had not been told before the call at this place."""
        return frozenset(value for value in given - self.asked if self._first_seen.get(value, place) >= place)

    @cached_property
    def _first_seen(self) -> dict[str | float, int]:
        return {value: place for place, result in list(enumerate(self.results))[::-1] for value in result}

    def attribute(self, call: ToolCall, name: str) -> Any:
        """An attribute of the call's span, or of one of that span's events."""
        if call.span is None or not 0 <= call.span < len(self.spans):
            return None
        span = self.spans[call.span]
        holders = [span.attributes, *(event.get("attributes") or {} for event in span.events)]
        return next((holder[name] for holder in holders if name in holder), None)

    def callers(self, call: ToolCall) -> list[Line]:
        """The project's frames when a tool was called, innermost first."""
        frames = self.attribute(call, "evalkit.callers")
        return [Line.parse(str(frame)) for frame in frames] if isinstance(frames, list) else []


class Passing:
    """What passing trials have in common. Of a large run it reads a seeded sample."""

    def __init__(self, scores: Scores) -> None:
        self._scores = scores
        keys = [key for key, verdict in scores.verdicts.items() if verdict == "pass"]
        self._by_case: dict[str, list[TrialKey]] = defaultdict(list)
        for key in keys:
            self._by_case[key[0]].append(key)
        self.sample = [self._read(key) for key in sorted(random.Random(0).sample(keys, min(len(keys), SAMPLE)))]
        self.lines = {line for steps in self.sample for line in steps.lines}
        self.words = {word for steps in self.sample for word in steps.task.wording}
        self.tools = list(dict.fromkeys(name for steps in self.sample for name in steps.route))
        self.routes = {steps.route for steps in self.sample}
        self.twins, self.like = lru_cache(8)(self._twins), lru_cache(1024)(self._like)
        self.calls_to, self.always_before = cache(self._calls_to), cache(self._always_before)
        self.went_on = cache(self._went_on)
        self.copies, self.survives = cache(self._copies), cache(self._survives)

    def _twins(self, test_id: str) -> list[Steps]:
        """Passing trials of the same case."""
        return [self._read(key) for key in self._by_case[test_id][:3]]

    def _like(self, task: Task) -> list[Steps]:
        """Passing trials of similar tasks or, failing that, the only ones that make the same kind of change."""
        same_change = [steps for steps in self.sample if task.wanted and steps.task.wanted == task.wanted]
        similar = [steps for steps in self.sample if task.resembles(steps.task)]
        return similar or (same_change if len(same_change) < len(self.sample) else [])

    def _calls_to(self, tool: str) -> list[tuple[Steps, int]]:
        return [(steps, steps.route.index(tool)) for steps in self.sample if tool in steps.route]

    def _survives(self, tool: str) -> bool:
        """Whether a trial can pass although this tool fails."""
        return any(failure_of(steps.calls[at]) for steps, at in self.calls_to(tool))

    def _went_on(self, tool: str, verdict: Values | None, later: str) -> set[bool]:
        """Whether the trials that got this verdict (or any) from one tool called another."""
        return {later in s.route for s, at in self.calls_to(tool) if verdict in (None, verdict_of(s.calls[at]))}

    def _always_before(self, tool: str) -> list[str]:
        """The tools that most passing trials call before this one."""
        earlier = [steps.route[:place] for steps, place in self.calls_to(tool)]
        names = dict.fromkeys(name for route in earlier for name in route)
        return [name for name in names if _most(name in route for route in earlier)]

    def _copies(self, tool: str, argument: str, or_expected: bool) -> bool | None:
        """Whether passing trials give this argument a value that they were told. None if none of them gives it."""
        copied = [
            steps.unknown(values(given[argument]), at) <= (steps.expected if or_expected else frozenset())
            for steps, at in self.calls_to(tool)
            if argument in (given := arguments(steps.calls[at]))
        ]
        return _most(copied) if copied else None

    def _read(self, key: TrialKey) -> Steps:
        return Steps(self._scores.trial(*key), {})


def values(data: Any) -> Values:
    """The words, ids and numbers in any data, however they were written: "$1,200.50" and 1200.5 are the same."""
    found = VALUE.findall(" ".join(leaves(data)).lower())
    return frozenset(word or float(number.replace(",", "")) for number, word in found)


def figures(among: Values) -> Values:
    """Only the numbers and ids."""
    return frozenset(value for value in among if isinstance(value, float) or not value.replace("_", "").isalpha())


def verdict_of(call: ToolCall) -> Values:
    """A result without its numbers and ids."""
    result = values(call.result)
    return result - figures(result)


def arguments(call: ToolCall) -> dict[str, Any]:
    return call.arguments if isinstance(call.arguments, dict) else {}


def leaves(data: Any) -> list[str]:
    if isinstance(data, dict | list):
        return [leaf for item in (data.values() if isinstance(data, dict) else data) for leaf in leaves(item)]
    return [] if data is None else [str(round(data, 6) if isinstance(data, float) else data)]


def _filled(state: Any) -> Any:
    """A state with its keys as values too, since an id is as often one as the other."""
    if isinstance(state, dict):
        return [[key, _filled(value)] for key, value in state.items() if value or value == 0]
    return [_filled(item) for item in state] if isinstance(state, list) else state


def _overlap(one: Values, other: Values) -> float:
    return len(one & other) / (len(one | other) or 1)


def _most(votes: Iterable[bool]) -> bool:
    votes = list(votes)
    return sum(votes) > len(votes) * 2 / 3


@lru_cache(256)
def _lines(text: str) -> tuple[Line, ...]:
    return tuple(dict.fromkeys(map(Line.parse, text.splitlines())))
