"""What one trial did, in the terms that diagnosis needs, and the other trials to hold it against."""

import random
import re
from collections import Counter, defaultdict
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from evalkit.core.diagnosis.source import Line
from evalkit.core.diagnosis.values import Values, figures, leaves, stems, values
from evalkit.core.graders.checks.tool_errors import unrecovered_failures
from evalkit.core.scoring.scores import Scores
from evalkit.core.store.runs import TrialKey
from evalkit.records.trace import ToolCall

SAMPLE = 300
ALIKE = 0.5


class Event(NamedTuple):
    """A line that ran or, if it has a `shape`, a value there: a `variable`'s or else the function's result."""

    line: Line
    shape: str = ""
    values: Values = frozenset()
    variable: str = ""
    is_given: bool = False

    @property
    def is_result(self) -> bool:
        return bool(self.shape) and not self.variable


class Mismatch(NamedTuple):
    """How a trial falls short of its case.

    The end state differs under `keys`: it lacks what is `unsaved` and has what is `unwanted`. The answer lacks what is
    `unsaid`, and has what is `missaid` in its place. `topic` is what is missing, as stems.
    """

    keys: list[str]
    unsaved: Values
    unwanted: Values
    unsaid: Values
    missaid: Values
    topic: frozenset[str]

    @property
    def lost(self) -> Values:
        return self.unsaved | self.unsaid

    @property
    def is_excess(self) -> bool:
        """Whether the agent changed something that it should have left alone, and left nothing undone."""
        return bool(self.unwanted) and not self.unsaved


class Task(NamedTuple):
    """A case without its numbers and ids: its words, its reference's, and which facts it expects to be filled."""

    scenario: str
    wording: Values
    reference: Values
    wanted: frozenset[str]

    def likeness(self, other: "Task") -> float:
        """Above `ALIKE`, an agent should go about both in the same way."""
        by_reference = min(len(self.reference), len(other.reference)) > 2
        one, two = (self.reference, other.reference) if by_reference else (self.wording, other.wording)
        same_scenario = bool(self.scenario) and self.scenario == other.scenario
        return len(one & two) / (len(one | two) or 1) + 0.3 * same_scenario - (self.wanted != other.wanted)


class Steps:
    """One trial: its tool calls, what its own code did (where recorded) and the scores it failed."""

    def __init__(self, scores: Scores, key: TrialKey) -> None:
        self.key, self.trial = key, scores.trial(*key)
        self.failed = {name: score for name, score in scores.table[key].items() if score.status == "fail"}
        self.spans = self.trial.trace.spans if self.trial.trace else []
        self.calls = (self.trial.trace and self.trial.trace.tool_calls) or []
        self.route = tuple(call.name for call in self.calls)
        self.uses_model = any(span.kind == "llm" for span in self.spans)
        self.reasons = "\n".join(score.reason for score in self.failed.values())
        self.cited = [n for score in self.failed.values() for n in score.spans if 0 <= n < len(self.spans)]

    @property
    def _rows(self) -> list[str]:
        recorded = (span.attributes.get("evalkit.lines") for span in self.spans)
        return [row for text in recorded if isinstance(text, str) for row in text.splitlines()]

    @property
    def path(self) -> tuple[str, ...]:
        """The lines that it ran, as recorded. That is far quicker to get than `events`."""
        return tuple(row for row in self._rows if "\t" not in row)

    @cached_property
    def standing_failures(self) -> list[ToolCall]:
        return unrecovered_failures(self.trial)

    @cached_property
    def events(self) -> tuple[Event, ...]:
        events = list(map(_event, self._rows))
        # A function that an exception leaves seems to return None.
        raised = {(event.line, "None", "") for event in events if event.shape == "raised"}
        return tuple(e for e in events if e.shape != "raised" and (e.line, e.shape, e.variable) not in raised)

    @cached_property
    def asked(self) -> Values:
        return values([self.trial.case.prompt, [m.content for m in self.trial.conversation if m.role == "user"]])

    @cached_property
    def expected(self) -> Values:
        return values([self.trial.case.expected, self.trial.case.reference])

    @cached_property
    def end_state(self) -> dict[str, Any]:
        return self.trial.outcome if isinstance(self.trial.outcome, dict) else {}

    @cached_property
    def wrong_keys(self) -> list[str]:
        return [key for key, fact in self.trial.case.expected.items() if self.end_state.get(key, fact) != fact]

    @cached_property
    def states(self) -> tuple[Values, Values]:
        """The end state that the case expects and the one left, in those parts where they differ."""
        states = self.trial.case.expected, self.end_state
        wanted, left = (values([_with_keys(state[key]) for key in self.wrong_keys]) for state in states)
        return wanted, left

    @cached_property
    def facts_due(self) -> dict[str, Any]:
        """What the case expects, apart from the end state. The reference is under the empty key."""
        facts = self.trial.case.expected | {"": self.trial.case.reference}
        return {key: fact for key, fact in facts.items() if key not in self.end_state and values(fact)}

    @cached_property
    def task(self) -> Task:
        case, reference = self.trial.case, values(self.trial.case.reference)
        wanted = frozenset(key for key, value in case.expected.items() if value)
        return Task(case.scenario, self.asked - figures(self.asked), reference - figures(reference), wanted)

    def said(self, role: str, agent: str | None = None) -> list[str]:
        """The messages in one role that a model read or wrote, perhaps only those of one sub-agent."""
        models = {span.ordinal for span in self.spans if span.kind == "llm" and agent in (None, span.agent)}
        messages = self.trial.trace.messages if self.trial.trace else []
        return [message.content for message in messages if message.role == role and message.span in models]

    def attribute(self, call: ToolCall, name: str) -> Any:
        """An attribute of the call's span, or of one of that span's events."""
        if call.span is None or not 0 <= call.span < len(self.spans):
            return None
        span = self.spans[call.span]
        holders = [span.attributes, *(event.get("attributes") or {} for event in span.events)]
        return next((holder[name] for holder in holders if name in holder), None)

    def callers_of(self, tool: str) -> list[Line]:
        return [line for call in self.calls if call.name == tool for line in self.callers(call)]

    def callers(self, call: ToolCall) -> list[Line]:
        """The project's frames when a tool was called, innermost first."""
        frames = self.attribute(call, "evalkit.callers")
        return [Line.parse(str(frame)) for frame in frames] if isinstance(frames, list) else []


class Sample:
    """The failing and the passing trials or, of a large run, a seeded sample of each."""

    def __init__(self, scores: Scores) -> None:
        self._scores = scores
        self._passes: dict[str, list[TrialKey]] = defaultdict(list)
        for key in self._keys("pass"):
            self._passes[key[0]].append(key)
        self.failing, self.passing = self._draw("fail"), self._draw("pass")
        self.tools = list(dict.fromkeys(name for steps in self.passing for name in steps.route))
        self._twins, self._alike = lru_cache(8)(self._read_twins), lru_cache(1024)(self._find_alike)
        self.always_before = cache(self._always_before)

    def mismatch(self, steps: Steps) -> Mismatch:
        (wanted, left), said, case = steps.states, values(steps.trial.text), steps.trial.case
        due = values([fact for key, fact in steps.facts_due.items() if key not in self._unspoken])
        unsaid = due - said if due else figures(values(steps.reasons) - said - wanted - left - steps.asked)
        missaid = said - steps.expected - steps.asked if unsaid else frozenset()
        lost, words = (wanted - left) | unsaid, re.findall(r"\w+", " ".join(leaves([case.expected, case.reference])))
        topic = stems([word for word in words if values(word) & lost])
        return Mismatch(steps.wrong_keys, wanted - left, left - wanted, unsaid, missaid, topic)

    @cached_property
    def _unspoken(self) -> set[str]:
        """The expected facts that passing answers seldom state, such as a list of tools."""
        balance = Counter[str]()
        for steps in self.passing:
            for key, fact in steps.facts_due.items():
                balance[key] += 1 if values(fact) <= values(steps.trial.text) else -1
        return {key for key, count in balance.items() if count < 0}

    def twins(self, steps: Steps) -> list[Steps]:
        """Other trials of the same case that passed."""
        return [twin for twin in self._twins(steps.key[0]) if twin.key != steps.key]

    def peers(self, steps: Steps) -> list[Steps]:
        """Its twins or else the passing trials of similar tasks, the most similar first."""
        return self.twins(steps) or [peer for peer in self._alike(steps.task) if peer.key != steps.key]

    def _read_twins(self, test_id: str) -> list[Steps]:
        return [Steps(self._scores, key) for key in self._passes[test_id][:4]]

    def _find_alike(self, task: Task) -> list[Steps]:
        """Failing any that reads alike, the only ones that make the same kind of change."""
        ranked = sorted(self.passing, key=lambda steps: -task.likeness(steps.task))
        same_change = [steps for steps in ranked if task.wanted and steps.task.wanted == task.wanted]
        similar = [steps for steps in ranked if task.likeness(steps.task) > ALIKE]
        return (similar or (same_change if len(same_change) < len(ranked) else []))[:10]

    def _always_before(self, tool: str) -> list[str]:
        """The tools that most passing trials call before this one."""
        earlier = [steps.route[: steps.route.index(tool)] for steps in self.passing if tool in steps.route]
        return [name for name in self.tools if sum(name in route for route in earlier) > len(earlier) * 2 / 3]

    def _keys(self, verdict: str) -> list[TrialKey]:
        return [key for key, given in self._scores.verdicts.items() if given == verdict]

    def _draw(self, verdict: str) -> list[Steps]:
        keys = self._keys(verdict)
        return [Steps(self._scores, key) for key in sorted(random.Random(0).sample(keys, min(len(keys), SAMPLE)))]


def arguments(call: ToolCall) -> dict[str, Any]:
    return call.arguments if isinstance(call.arguments, dict) else {}


def _with_keys(state: Any) -> Any:
    """A state with its keys as values too, since an id is as often one as the other."""
    if isinstance(state, dict):
        return [[key, _with_keys(value)] for key, value in state.items() if value or value == 0]
    return [_with_keys(item) for item in state] if isinstance(state, list) else state


@lru_cache(4096)
def _event(row: str) -> Event:
    place, shape, found, name = [*row.split("\t"), "", "", ""][:4]
    return Event(Line.parse(place), shape, frozenset(filter(None, found.split(","))), name.lstrip("*"), name[:1] == "*")
