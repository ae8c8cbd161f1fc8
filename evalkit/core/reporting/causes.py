"""Failing trials, grouped by what went wrong and where."""

from collections import defaultdict
from functools import lru_cache, partial

from msgspec import Struct

from evalkit.core.reporting.evidence import Passing, Steps
from evalkit.core.reporting.flow import Flow
from evalkit.core.reporting.source import Line, Source
from evalkit.core.reporting.symptoms import Clue, Confidence, Diagnosis
from evalkit.core.scoring.scores import Scores
from evalkit.core.transcript import as_text
from evalkit.records.trace import Span

CONTEXT = 4


class Place(Struct, frozen=True, kw_only=True):
    """A line of the agent's source, why it is suspected, and the numbered lines around it."""

    file: str
    line: int
    function: str | None
    why: str
    excerpt: list[tuple[int, str]]

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" + (f" in {self.function}" if self.function else "")


class Failure(Struct, frozen=True, kw_only=True):
    """One failing trial: each failed metric's reason, and the first `step` that went wrong, at ordinal `span`."""

    test_id: str
    index: int
    task: str
    answer: str
    reasons: dict[str, str]
    span: int | None
    step: str
    agent: str | None


class Cause(Struct, frozen=True, kw_only=True):
    """One fault of the agent and the trials it fails. `places` are where to look, the likeliest first.

    `confidence` is `certain` where an exception was raised at the first place, `likely` where the trace leads to
    it, and `possible` for the best guess. `explanation` is a model's, if one is named.
    """

    kind: str
    title: str
    advice: str
    confidence: Confidence
    places: list[Place]
    failures: list[Failure]
    explanation: str = ""

    @property
    def count(self) -> int:
        return len(self.failures)

    @property
    def test_ids(self) -> list[str]:
        return list(dict.fromkeys(failure.test_id for failure in self.failures))

    @property
    def examples(self) -> list[Failure]:
        """Up to three failures, each of another case."""
        firsts = {failure.test_id: failure for failure in self.failures[::-1]}
        return [firsts[test_id] for test_id in self.test_ids[:3]]

    @property
    def agents(self) -> list[str]:
        return sorted({failure.agent for failure in self.failures if failure.agent})

    @property
    def file(self) -> str | None:
        return self.places[0].file if self.places else None

    @property
    def line(self) -> int | None:
        return self.places[0].line if self.places else None

    @property
    def function(self) -> str | None:
        return self.places[0].function if self.places else None

    def __repr__(self) -> str:
        where = f"{self.places[0]}, " if self.places else ""
        return f"{self.title} ({where}{self.confidence}): {counted(self.count, 'trial')}"


def find_causes(scores: Scores, source: Source) -> list[Cause]:
    """Diagnose every failing trial and group them, the largest group first. Each trial is in exactly one."""
    failing = [key for key, verdict in scores.verdicts.items() if verdict == "fail"]
    if not failing:
        return []
    passing, flow = Passing(scores), lru_cache(256)(partial(Flow, source))
    clues: dict[object, Clue] = {}
    groups: dict[object, list[Failure]] = defaultdict(list)
    for key in failing:
        steps = Steps(scores.trial(*key), scores.table[key])
        clue = Diagnosis(steps, passing, flow(steps.lines)).clue()
        clue = clue._replace(suspects=[(line, why) for line, why in clue.suspects if line and source.has(line)])
        group = _identity(clue, source)
        clues.setdefault(group, clue)
        groups[group].append(_failure(steps, clue.span))
    causes = [_cause(clues[group], failures, source) for group, failures in groups.items()]
    return sorted(causes, key=lambda cause: -cause.count)


def place_at(line: Line, why: str, source: Source) -> Place:
    function, numbered = source.function(line), list(enumerate(source.lines(line.file), 1))
    around = numbered[max(0, line.number - 1 - CONTEXT) : line.number + CONTEXT]
    excerpt = [(number, source.mask(text)[:200]) for number, text in around]
    return Place(
        file=line.file, line=line.number, function=function.name if function else None, why=why, excerpt=excerpt
    )


def brief(text: str, size: int = 200) -> str:
    """One line of at most `size` characters."""
    line = " ".join(text[: size * 4].split())
    return line if len(line) <= size and len(text) <= size * 4 else line[: size - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: list[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def _identity(clue: Clue, source: Source) -> object:
    """What two trials must share to have one cause: the symptom, and the line or, if that is a guess, its function."""
    line = clue.suspects[0][0] if clue.suspects else None
    return clue.title, (line.file, source.function(line)) if line and clue.confidence == "possible" else line


def _cause(clue: Clue, failures: list[Failure], source: Source) -> Cause:
    reasons: dict[Line, str] = {}
    for line, why in clue.suspects:
        if line:
            reasons.setdefault(line, why)
    places = [place_at(line, why, source) for line, why in list(reasons.items())[:3]]
    confidence = clue.confidence if places or clue.kind in ("crash", "timeout") else "possible"
    return Cause(
        kind=clue.kind, title=clue.title, advice=clue.advice, confidence=confidence, places=places, failures=failures
    )


def _failure(steps: Steps, ordinal: int | None) -> Failure:
    trial = steps.trial
    span = steps.spans[ordinal] if ordinal is not None and ordinal < len(steps.spans) else None
    last_words = (trial.error or "").strip().rpartition("\n")[2]
    return Failure(
        test_id=trial.case.test_id,
        index=trial.index,
        task=brief(trial.case.prompt),
        answer=brief(trial.text or last_words),
        reasons={name: brief(score.reason, 300) for name, score in steps.failed.items()},
        span=ordinal,
        step=_step(span, steps) if span else "",
        agent=span.agent if span and len({other.agent for other in steps.spans} - {None}) > 1 else None,
    )


def _step(span: Span, steps: Steps) -> str:
    call = next((call for call in steps.calls if call.span == span.ordinal), None)
    if call is None:
        return brief(f"{span.name} failed: {span.error}" if span.error else span.name)
    ending = f"failed: {call.error}" if call.error else f"gave {as_text(call.result)}"
    return f"{call.name}({brief(as_text(call.arguments), 100)}) {brief(ending, 120)}"
