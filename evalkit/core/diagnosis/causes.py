"""Failing trials, grouped by what went wrong and where."""

from collections import Counter, defaultdict
from typing import Literal, NamedTuple

from msgspec import Struct

from evalkit.core.diagnosis.evidence import Sample, Steps
from evalkit.core.diagnosis.history import History
from evalkit.core.diagnosis.kinds import KINDS
from evalkit.core.diagnosis.source import Line, Source
from evalkit.core.diagnosis.suspects import Search, Suspect, culprits, likeliest, suspects_of
from evalkit.core.diagnosis.symptoms import CHOICES, Sign, Symptom, Symptoms
from evalkit.core.scoring.scores import Scores
from evalkit.records.trace import Span
from evalkit.records.trial import gist
from evalkit.records.wording import as_text, counted, listed

Confidence = Literal["certain", "likely", "possible"]
LIKELY = 0.8
FAIR = 0.35  # a chance below which one function is no reason to join two symptoms
WORTH_A_LOOK = 0.04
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
    """One failing trial: each failed metric's reason, and the first `step` that went wrong, at ordinal `span`.

    `instead` says how the calls of a passing trial of the same case differ, if there is one.
    """

    test_id: str
    index: int
    task: str
    answer: str
    reasons: dict[str, str]
    span: int | None
    step: str
    agent: str | None
    instead: str


class Cause(Struct, frozen=True, kw_only=True):
    """One fault of the agent and the trials it fails. `places` are where to look, the likeliest first.

    `confidence` is `certain` where an exception was raised at the first place, `likely` where the clues agree on it,
    and `possible` for the best guess. `contrast` counts the symptom in failing and in passing trials. `explanation` is
    a model's, if one is named.
    """

    kind: str
    title: str
    advice: str
    confidence: Confidence
    places: list[Place]
    failures: list[Failure]
    contrast: str = ""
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


class Finding(NamedTuple):
    failure: Failure
    symptom: Symptom
    suspects: dict[Line, Suspect]
    by_model: bool


def find_causes(scores: Scores, source: Source, before: Scores | None = None) -> list[Cause]:
    """Diagnose every failing trial and group them, the largest group first. Each trial is in exactly one."""
    if "fail" not in scores.verdicts.values():
        return []
    sample = Sample(scores)
    symptoms = Symptoms(sample, [tool.name for tool in source.profile.tools])
    by_symptom: dict[Symptom, list[Finding]] = defaultdict(list)
    search = Search(sample, symptoms, source, History(scores, before, source).edits)
    for finding in _findings(scores, sample, symptoms, search):
        by_symptom[finding.symptom].append(finding)
    groups: dict[tuple[Line | None, object], list[Finding]] = defaultdict(list)
    for alike in by_symptom.values():
        for finding, owner in zip(alike, culprits([finding.suspects for finding in alike]), strict=True):
            groups[owner, _identity(finding, owner)].append(finding)
    causes = [_cause(group, owner, symptoms, source) for (owner, _), group in groups.items()]
    return sorted(causes, key=lambda cause: (-cause.count, cause.confidence == "possible"))


def place_at(line: Line, why: str, source: Source) -> Place:
    start = max(1, line.number - CONTEXT)
    around = enumerate(source.lines(line.file)[start - 1 : line.number + CONTEXT], start)
    excerpt = [(number, source.mask(text)[:200]) for number, text in around]
    return Place(file=line.file, line=line.number, function=source.name(line), why=why, excerpt=excerpt)


def brief(text: str, size: int = 200) -> str:
    """One line of at most `size` characters."""
    line = " ".join(text[: size * 4].split())
    return line if len(line) <= size and len(text) <= size * 4 else line[: size - 1] + "…"


def _findings(scores: Scores, sample: Sample, symptoms: Symptoms, search: Search) -> list[Finding]:
    """Weighing clues is slow, so a trial outside the sample borrows from one with its symptom and its path."""
    sampled, findings = {steps.key: steps for steps in sample.failing}, []
    weighed: dict[object, dict[Line, Suspect]] = {}
    for key in (key for key, verdict in scores.verdicts.items() if verdict == "fail"):
        steps = sampled.get(key) or Steps(scores, key)
        sign = symptoms.chief(steps)
        path = sign[0], steps.route, steps.path, steps.trial.error
        if key in sampled or path not in weighed:
            weighed[path] = suspects_of(search.clues(steps, sign))
        findings.append(Finding(_failure(steps, sign, sample), sign[0], weighed[path], steps.uses_model))
    return findings


def _identity(finding: Finding, owner: Line | None) -> object:
    """What trials must share, besides a function, to have one cause. One bug in code may have many symptoms."""
    suspect = finding.suspects[owner] if owner else None
    if suspect and suspect.kind in ("raised", "hides", "swallows", "loop", "bypasses", "repeats"):
        return suspect.line
    never_answered = finding.symptom.kind in ("crash", "timeout")
    is_guess = not suspect or suspect.chance < FAIR or suspect.kind == "prompt"
    return finding.symptom if never_answered or is_guess else None


def _cause(group: list[Finding], owner: Line | None, symptoms: Symptoms, source: Source) -> Cause:
    symptom = Counter(finding.symptom for finding in group).most_common(1)[0][0]
    group.sort(key=lambda finding: finding.symptom != symptom)
    others = [other for other in likeliest([finding.suspects for finding in group]) if other != owner]
    cited = [_cited(function, group) for function in ([owner, *others[:2]] if owner else [])]
    cited[1:] = [suspect for suspect in cited[1:] if suspect.chance > WORTH_A_LOOK]
    confidence: Confidence = "possible"
    if cited and cited[0].kind == "raised":
        confidence = "certain"
    elif cited and cited[0].kind != "prompt" and cited[0].chance > LIKELY:
        confidence = "likely"
    by_model = symptom.kind in CHOICES and group[0].by_model
    return Cause(
        kind=symptom.kind,
        title=symptom.title,
        advice=symptom.advice + " A model made this choice, so put the rule in its prompt or in code." * by_model,
        confidence=confidence,
        places=[place_at(suspect.line, KINDS[suspect.kind][1], source) for suspect in cited],
        failures=[finding.failure for finding in group],
        contrast=symptoms.contrast(symptom),
    )


def _cited(owner: Line, group: list[Finding]) -> Suspect:
    """The line of a function that most of these trials point at, and the function's mean chance."""
    suspects = [finding.suspects[owner] for finding in group if owner in finding.suspects]
    line, kind = Counter((suspect.line, suspect.kind) for suspect in suspects).most_common(1)[0][0]
    return Suspect(sum(suspect.chance for suspect in suspects) / len(group), line, kind)


def _failure(steps: Steps, sign: Sign, sample: Sample) -> Failure:
    trial, (symptom, call) = steps.trial, sign
    crashed = [span.ordinal for span in steps.spans[::-1] if span.error and symptom.kind == "crash"]
    shown = [*crashed, call.span if call else None, *steps.cited, 0 if steps.spans else None]
    ordinal = next((ordinal for ordinal in shown if ordinal is not None), None)
    span = steps.spans[ordinal] if ordinal is not None and ordinal < len(steps.spans) else None
    return Failure(
        test_id=trial.case.test_id,
        index=trial.index,
        task=brief(trial.case.prompt),
        answer=brief(trial.text or gist(trial.error)),
        reasons={name: brief(score.reason, 300) for name, score in steps.failed.items()},
        span=ordinal,
        step=_step(span, steps) if span else "",
        agent=span.agent if span and len({other.agent for other in steps.spans} - {None}) > 1 else None,
        instead=_instead(steps, sample),
    )


def _instead(steps: Steps, sample: Sample) -> str:
    mine = set(steps.route)
    twin = min(sample.twins(steps), key=lambda twin: len(mine ^ set(twin.route)), default=None)
    if twin is None:
        return ""
    differences = {"also calls": set(twin.route) - mine, "does not call": mine - set(twin.route)}
    said = " and ".join(f"{verb} {listed(sorted(tools), 4)}" for verb, tools in differences.items() if tools)
    return said and f"{twin.key[0]}[{twin.key[1]}] {said}"


def _step(span: Span, steps: Steps) -> str:
    call = next((call for call in steps.calls if call.span == span.ordinal), None)
    if call is None:
        return brief(f"{span.name} failed: {span.error}" if span.error else span.name)
    ending = f"failed: {call.error}" if call.error else f"gave {as_text(call.result)}"
    return f"{call.name}({brief(as_text(call.arguments), 100)}) {brief(ending, 120)}"
