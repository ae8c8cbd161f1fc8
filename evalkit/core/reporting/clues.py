"""Clues to where a failing trial went wrong: from tracebacks, other trials, wrong values and the code."""

import ast
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from functools import lru_cache
from itertools import takewhile
from math import log1p, sqrt
from typing import NamedTuple

from evalkit.core.graders.checks.tool_errors import failure_of
from evalkit.core.reporting.evidence import SAMPLE, Event, Sample, Steps, arguments, figures, telling, values
from evalkit.core.reporting.source import Line, Source, first
from evalkit.core.reporting.symptoms import CHOICES, Sign
from evalkit.records.trace import ToolCall

LOGIC = ast.BinOp | ast.AugAssign | ast.Compare | ast.BoolOp | ast.Call | ast.Constant | ast.Subscript


class Clue(NamedTuple):
    """`kind` is one of `suspects.KINDS`. A clue that was looked for and not found has no line."""

    kind: str
    line: Line | None
    strength: float = 1


class Fact(NamedTuple):
    """Something that may hold of many trials: a line `ran`, a `test` held or not, or a trait of a function's result."""

    kind: str
    place: Line
    value: Hashable = None


class Clues:
    """Counts each fact over a run's failing and passing trials, and then finds the clues in any one trial."""

    def __init__(self, sample: Sample, source: Source) -> None:
        self.sample, self.source = sample, source
        self._facts = lru_cache(3 * SAMPLE)(self._find_facts)
        self.failing = Counter(fact for steps in sample.failing for fact in self._facts(steps))
        self.passing = Counter(fact for steps in sample.passing for fact in self._facts(steps))
        self._usual_words = {word for steps in sample.passing for word in steps.asked}

    def by_function(self, steps: Steps, sign: Sign) -> dict[Line, list[Clue]]:
        """The strongest clue of each kind in each function. Only lines that exist get through."""
        found: dict[Line, dict[str, Clue]] = defaultdict(dict)
        clues = [*self._traceback(steps), *self._call(steps, sign), *self._decision(steps, sign)]
        clues += [*self._contrast(steps), *self._peers(steps), *self._values(steps), *self._code(steps)]
        for clue in sorted(clues, key=lambda clue: -clue.strength):
            if clue.line and clue.strength and self.source.has(clue.line):
                found[self.source.owner(clue.line)].setdefault(clue.kind, clue)
        return {owner: list(clues.values()) for owner, clues in found.items()}

    def _traceback(self, steps: Steps) -> Iterator[Clue]:
        error = steps.trial.error or ""
        frames = self.source.frames(error)
        if steps.trial.ended_by == "timeout":
            yield Clue("loop", first([*map(self.source.loop, frames), *frames]))
        elif frames:
            on_purpose = isinstance(self.source.statement(frames[0]), ast.Raise)
            yield Clue("raised", frames[0], 0.5 if on_purpose else 1)
            yield Clue("handler", first(map(self.source.handler, frames[1:])), on_purpose)
            yield from (Clue("caller", frame) for frame in frames[1:])
            unwound = set(map(self.source.owner, frames))
            results = [e for e in steps.events if e.shape and self.source.owner(e.line) not in unwound]
            if "NoneType" in error:
                yield Clue("gave_none", first(e.line for e in results[-2:][::-1] if e.shape == "None"))

    def _call(self, steps: Steps, sign: Sign) -> Iterator[Clue]:
        """The code or the prompt behind the call at which the symptom shows."""
        symptom, call = sign
        if steps.uses_model:
            yield Clue("prompt", self._prompt_line(steps, call), self._model_at_fault(steps, sign))
        if call is None:
            return
        callers, tool = steps.callers(call), self.source.tool(call.name)
        before = list(takewhile(lambda e: self.source.owner(e.line) != tool, steps.events))
        if before and symptom.kind in ("wrong_argument", "unwanted_call"):
            earlier = {self.source.owner(event.line) for event in before}
            yield from (Clue("later", e.line) for e in steps.events if self.source.owner(e.line) not in earlier)
        raised = first(self.source.frames(str(steps.attribute(call, "exception.stacktrace") or "")))
        if raised and not isinstance(self.source.statement(raised), ast.Raise):
            yield Clue("raised", raised, 2 if symptom.kind == "hidden_error" else 1)
        if symptom.kind == "hidden_error" and not _model_saw_failure(steps, call):
            yield Clue("hides", first([*map(self.source.handler, callers), *callers]))
        elif steps.uses_model:
            return
        elif symptom.kind in ("repeated_call", "late_call"):
            yield Clue("repeats", first(callers))
        elif symptom.kind == "wrong_argument":
            given = values(arguments(call).get(symptom.name))
            yield Clue("argument", first([*(e.line for e in before if given and given <= e.values), *callers]))

    def _model_at_fault(self, steps: Steps, sign: Sign) -> float:
        """A model answers for its choices and its own words, but less so for what it may have been told wrongly."""
        (symptom, call), (lost, _) = sign, steps.mismatch
        told = values(steps.said("tool") or [call.result for call in steps.calls])
        if call and symptom.kind == "wrong_argument":
            return 0.5 if values(arguments(call).get(symptom.name)) <= told - steps.asked else 1
        if symptom.kind in CHOICES or (call and symptom.kind == "hidden_error" and _model_saw_failure(steps, call)):
            return 0.85
        last_words = "".join(steps.said("assistant")[-1:]).strip()
        if steps.trial.ended_by != "answer" or last_words not in ("", steps.trial.text.strip()):
            return 0.1
        return 0.8 if not steps.calls or (lost and telling(lost) <= told) else 0.1 if lost else 0.4

    def _prompt_line(self, steps: Steps, call: ToolCall | None) -> Line | None:
        """Of the prompts that the model was given, the line that has most in common with the failure."""
        system, prompts = " ".join(steps.said("system", call.agent if call else None)), self.source.profile.prompts
        used = [prompt for prompt in prompts if prompt.text.strip()[:40] in system] or prompts
        lines = [Line(p.file, number) for p in used for number in range(p.line, (p.end_line or p.line) + 1)]
        unusual = (steps.asked | values(steps.reasons)) - self._usual_words
        return max(lines, key=lambda line: len(unusual & values(self.source.long_words(line))), default=None)

    def _contrast(self, steps: Steps) -> Iterator[Clue]:
        """What holds of failing trials and not of passing ones."""
        facts = self._facts(steps)
        for fact, line in facts.items():
            if fact.kind == "returned":
                yield Clue("only_failing", line, self._suspicion(fact))
            elif fact.kind in ("shape", "asked"):
                yield Clue("odd_result", line, self._suspicion(fact))
            elif fact.kind == "result" and fact.value != ("None", frozenset()):
                yield Clue("constant", line, self._count(fact) == self._count(Fact("returned", fact.place)) > 2)
        general = [fact for fact in facts if fact.kind != "result"]
        yield Clue("first_odd", facts[max(general, key=self._suspicion)] if general else None)

    def _peers(self, steps: Steps) -> Iterator[Clue]:
        """Where this trial parts from those that pass the same task, or one like it."""
        facts, peers = self._facts(steps), self.sample.peers(steps)[:5]
        theirs = {fact for peer in peers for fact in self._facts(peer)}
        places = {(fact.kind, fact.place) for fact in theirs}
        parted = [fact for fact in facts if fact not in theirs and (fact.kind, fact.place) in places]
        if self.sample.twins(steps) and not steps.uses_model:
            yield Clue("twin", first(facts[fact] for fact in parted if fact.kind in ("test", "result")))
        yield Clue("turn", first(fact.place for fact in parted if fact.kind == "test"))

    def _decision(self, steps: Steps, sign: Sign) -> Iterator[Clue]:
        """The tests that led to an unwanted call or past what was due. A function they ask shares the blame."""
        (symptom, call), facts, (lost, _) = sign, self._facts(steps), steps.mismatch
        tests = [fact.place for fact in facts if fact.kind == "test"]
        nearby = [line for owner in dict.fromkeys(map(self.source.owner, tests)) for line in self.source.body(owner)]
        missed = [line for line in nearby if Fact("ran", line) not in facts]
        if call and symptom.kind == "unwanted_call":
            kind, targets = "allows", steps.callers(call)
        elif symptom.kind == "skipped_call":
            usual = [peer.callers(c) for peer in self.sample.passing[:20] for c in peer.calls if c.name == symptom.tool]
            kind = "skips"
            targets = [n for n in missed if symptom.tool in self.source.called(n) or any(n in stack for stack in usual)]
        else:
            wording = {line: values(self.source.literals(line)) for line in missed}
            kind, targets = "turn", [n for n, words in wording.items() if words & lost and words <= steps.expected]
        for target in targets:
            test = max((n for n in tests if self.source.owner(target) <= n < target), default=None)
            asked = self.source.called(test) if test else set()
            verdict = first(e.line for e in steps.events if e.shape and self.source.name(e.line) in asked)
            yield Clue("verdict", verdict)
            yield Clue(kind, test, 0.2 if verdict else 1)

    def _values(self, steps: Steps) -> Iterator[Clue]:
        """Follows what is wrong in the answer or the end state through what each function returned."""
        results, (_, surplus) = [event for event in self._events(steps) if event.shape], steps.mismatch
        wrong, known = telling(surplus - steps.asked) or surplus, steps.asked | steps.expected
        spoilt, cleared = False, set[Line]()
        for line, _, result in results:
            yield Clue("invents", line, bool(figures(result - known)))
            yield Clue("sound", line, bool(result) and telling(result) <= steps.expected)
            known |= result
            if spoilt:
                yield Clue("downstream", line, bool(figures(wrong)) and self.source.owner(line) not in cleared)
                continue
            cleared.add(self.source.owner(line))
            spoilt = bool(result & wrong)
            yield Clue("first_wrong", line, spoilt)

    def _code(self, steps: Steps) -> Iterator[Clue]:
        """Bugs live where there is logic to get wrong, and they leave code that nothing reaches."""
        ran: dict[Line, list[Line]] = defaultdict(list)
        for fact in self._facts(steps):
            if fact.kind == "ran":
                ran[self.source.owner(fact.place)].append(fact.place)
        for owner, lines in ran.items():
            logic = {n: self.source.count(n, LOGIC) * self._suspicion(Fact("ran", n)) ** 4 for n in lines}
            yield Clue("logic", max(lines, key=logic.__getitem__), log1p(sum(logic.values())))
            yield Clue("delegates", owner, log1p(sum(self.source.count(line, ast.Call) for line in lines)))
            if steps.events:
                unreached = [line for line in self.source.body(owner) if not self._count(Fact("ran", line))]
                yield Clue("dead", first(line for line in unreached if not self.source.count(line, ast.Raise)))
            for line in lines:
                words = values(self.source.literals(line))
                almost = 0 < len(words & steps.mismatch[1]) <= len(words) / 2
                yield Clue("wording", line, almost and not self.passing[Fact("ran", line)])
        yield Clue("entry", self.source.entry)
        yield from (Clue("tool", self.source.tool(name)) for name in set(steps.route))

    def _find_facts(self, steps: Steps) -> dict[Fact, Line]:
        """A trial's facts in the order they came about, each with the line that shows it."""
        events, facts = self._events(steps), dict[Fact, Line]()
        ran = {event.line for event in events}
        for line, shape, result in events:
            if shape:
                traits: dict[str, Hashable] = {"returned": None, "shape": shape, "result": (shape, result)}
                if result:
                    traits |= {"asked": telling(result) <= steps.asked, "expected": telling(result) <= steps.expected}
                facts |= {Fact(kind, self.source.owner(line), value): line for kind, value in traits.items()}
            else:
                facts[Fact("ran", line)] = line
                if body := self.source.branch(line):
                    facts[Fact("test", line, body in ran)] = line
        return facts

    def _events(self, steps: Steps) -> list[Event]:
        """What a trial ran and returned. Where that was not recorded, its tool calls show a part of it."""
        events = list(steps.events)
        for call in () if events else steps.calls:
            events += map(Event, steps.callers(call)[::-1])
            if tool := self.source.tool(call.name):
                events += [*map(Event, self.source.body(tool)), Event(tool, "result", values(call.result))]
        return [event for event in events if self.source.has(event.line)]

    def _suspicion(self, fact: Fact) -> float:
        """Ochiai's measure: 1 for a fact of every failing trial and no passing one."""
        failing = max(self.failing[fact], 1)
        return failing / sqrt(len(self.sample.failing) * (failing + self.passing[fact]))

    def _count(self, fact: Fact) -> int:
        return self.failing[fact] + self.passing[fact]


def _model_saw_failure(steps: Steps, call: ToolCall) -> bool:
    """Whether a tool's failure was passed on to a model. With no messages recorded, assume that it was."""
    told, words = steps.said("tool"), values(failure_of(call))
    return steps.uses_model and (not told or any(len(words & values(text)) > len(words) / 2 for text in told))
