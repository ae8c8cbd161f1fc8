"""A model's account of the largest causes. Whatever it cites is checked to exist, and dropped if it does not."""

import re

import msgspec
from pydantic import BaseModel

from evalkit.core.analysis import source_excerpt
from evalkit.core.diagnosis.causes import Cause, place_at
from evalkit.core.diagnosis.source import Line, Source
from evalkit.core.model import Model
from evalkit.core.progress import Progress
from evalkit.core.prompts.skills import fence, load_skill
from evalkit.core.prompts.transcript import transcript_of
from evalkit.core.scoring.scores import Scores
from evalkit.records.errors import ModelError

MOST = 5
FILE_LINE = re.compile(r"([\w./-]+\.[A-Za-z]\w*)(?::|,? line )(\d+)")
SPAN = re.compile(r"\bspan (\d+)", re.IGNORECASE)
TRIAL = re.compile(r"\btrial `?([\w.-]+)\[(\d+)\]", re.IGNORECASE)


class Explanation(BaseModel):
    explanation: str
    fix: str
    file: str
    line: int


def explained(causes: list[Cause], scores: Scores, source: Source, model: Model) -> tuple[list[Cause], list[str]]:
    """The causes with explanations, and a note for each that the model could not explain."""
    skill, causes, notes = load_skill("diagnose", scores.run.workspace), list(causes), []
    with Progress("Explaining causes", len(causes[:MOST])) as progress:
        for place, cause in enumerate(causes[:MOST]):
            try:
                answer = model.ask(evidence_for(cause, scores), Explanation, skill.body, context=code_of(source))
                causes[place] = _checked(answer, cause, scores, source)
            except ModelError as error:
                notes.append(f"The model could not explain cause {place + 1}: {error}")
            progress.advance()
    return causes, notes


def evidence_for(cause: Cause, scores: Scores) -> str:
    """What a model is told of a cause: the diagnosis, and the transcripts of its examples."""
    trials = [(failure, scores.trial(failure.test_id, failure.index)) for failure in cause.examples]
    examples = [(failure, trial.case, transcript_of(trial, 6000)) for failure, trial in trials]
    return load_skill("diagnose", scores.run.workspace).render("templates/cause.md", cause=cause, examples=examples)


def code_of(source: Source) -> str:
    return fence("source", source_excerpt(source.profile, source.root, 30_000)) if source.root else ""


def _checked(answer: Explanation, cause: Cause, scores: Scores, source: Source) -> Cause:
    traces = [scores.trial(failure.test_id, failure.index).trace for failure in cause.examples]
    spans = max(len(trace.spans) if trace else 0 for trace in traces)

    def holds(sentence: str) -> bool:
        return (
            all(source.has(Line(file, int(number))) for file, number in FILE_LINE.findall(sentence))
            and all(int(ordinal) < spans for ordinal in SPAN.findall(sentence))
            and all((test_id, int(index)) in scores.table for test_id, index in TRIAL.findall(sentence))
        )

    def checked(text: str) -> str:
        return source.mask(" ".join(filter(holds, re.split(r"(?<=[.!?])\s+", text.strip()))))

    places, line = cause.places, Line(answer.file, answer.line)
    if source.has(line) and all((place.file, place.line) != line for place in places):
        # A model that has read the code beats a guess, but not hard evidence.
        at = 0 if cause.confidence == "possible" or not places else 1
        places = [*places[:at], place_at(line, "The model points here.", source), *places[at:]]
    return msgspec.structs.replace(
        cause,
        explanation=checked(answer.explanation),
        advice=checked(answer.fix) or cause.advice,
        places=places,
        confidence=cause.confidence if cause.places else "possible",
    )
