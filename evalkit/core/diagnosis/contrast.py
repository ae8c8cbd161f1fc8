"""Facts about trials, counted over those that fail in one way and those that pass."""

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import lru_cache
from math import sqrt
from typing import NamedTuple

from evalkit.core.diagnosis.evidence import SAMPLE, Sample, Steps
from evalkit.core.diagnosis.source import Line, Source
from evalkit.core.diagnosis.trail import Trail
from evalkit.core.diagnosis.values import figures, telling

FEW = 40  # values


class Fact(NamedTuple):
    """Something that may hold of many trials, at a line or in the function whose `def` is at `place`.

    `subject` is a variable, or empty for the function's result.
    """

    kind: str
    place: Line
    value: Hashable = None
    subject: str = ""


class Record(NamedTuple):
    """A trial's trail, and its facts in the order that they came about, each with the line that shows it."""

    trail: Trail
    facts: dict[Fact, Line]


class Census:
    """Counts each fact over the sampled trials of a run. It reads any other trial's record too."""

    def __init__(self, sample: Sample, source: Source) -> None:
        self.source, self.record = source, lru_cache(3 * SAMPLE)(self._record)
        self.failures = len(sample.failing)
        self.failing, self.passing = self.count(sample.failing), self.count(sample.passing)
        # With how many different arguments and results each function took part in a pass.
        self.variety = Counter(fact.place for fact in self.passing if fact.kind == "mapping")
        self.reached = Counter[Fact]()
        for fact, count in self.passing.items():
            self.reached[fact._replace(value=None)] += count

    def count(self, trials: list[Steps]) -> Counter[Fact]:
        return Counter(fact for steps in trials for fact in self.record(steps).facts)

    def _record(self, steps: Steps) -> Record:
        trail = Trail(steps, self.source)
        return Record(trail, dict(_facts_of(trail)))


class Contrast:
    """Holds the trials that fail in one way against those that pass. Other failures may come of another bug."""

    def __init__(self, alike: list[Steps], census: Census) -> None:
        self.size, self.failing, self.passing, self.census = len(alike), census.count(alike), census.passing, census

    def suspicion(self, fact: Fact) -> float:
        return _ochiai(self.failing[fact], self.size, self.passing[fact])

    def overall(self, fact: Fact) -> float:
        """The suspicion if all the run's failures come of one bug."""
        return _ochiai(self.census.failing[fact], self.census.failures, self.passing[fact])

    def novelty(self, fact: Fact) -> float:
        """Near 1 if failing trials all have this fact, and many passing ones reach the same point without it."""
        if self.passing[fact]:
            return 0
        others = self.census.reached[fact._replace(value=None)]
        return self.failing[fact] / self.size * others / (others + 1)

    def marks_out(self, fact: Fact) -> bool:
        return not self.passing[fact] and self.failing[fact] >= 0.8 * self.size

    def anywhere(self, fact: Fact) -> int:
        """In how many trials it holds, however they ended."""
        return self.census.failing[fact] + self.passing[fact]


def _ochiai(failing: int, failures: int, passing: int) -> float:
    """1 for a fact of every failing trial and no passing one. The trial in hand may be outside the sample."""
    failing = max(failing, 1)
    return failing / sqrt(failures * (failing + passing))


def _facts_of(trail: Trail) -> Iterator[tuple[Fact, Line]]:
    steps = trail.steps
    for event in trail.events:
        line, owner = event.line, trail.source.owner(event.line)
        yield Fact("called", owner), owner
        if not event.shape:
            yield Fact("ran", line), line
            if line in trail.tests:
                yield Fact("test", line, trail.tests[line]), line
            if trail.is_tie(line):
                yield Fact("tie", line), line
            continue
        subject = "*" * event.is_given + event.variable
        yield Fact("shape", owner, event.shape, subject), line
        if event.values:
            yield Fact("asked", owner, telling(event.values) <= steps.asked, subject), line
            yield Fact("expected", owner, telling(event.values) <= steps.expected, subject), line
        if event.is_result:
            yield Fact("result", owner, (event.shape, event.values)), line
    for activity in trail:
        owner, line = activity.owner, activity.returned_at or activity.owner
        yield Fact("mapping", owner, (activity.given, activity.result, activity.shapes)), line
        if activity.result:
            yield Fact("keeps", owner, figures(activity.given) <= activity.result), line
        if len(activity.given) <= FEW:
            yield from ((Fact("given", owner, value), owner) for value in sorted(activity.given))
