"""A model grades a trial: by a rubric, on a scale, statement by statement, against the reference, or as a panel."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from pydantic import BaseModel

from evalkit.core.graders.grader import Grader, Metric
from evalkit.core.graders.judge_pairs import against_reference
from evalkit.core.graders.judge_scales import Scale, scale_in
from evalkit.core.model import Model, can_see, chosen_model
from evalkit.core.prompts.skills import Skill, load_skill
from evalkit.core.prompts.transcript import images_of, transcript_of
from evalkit.core.workspace import Workspace
from evalkit.records.errors import EvalkitError, ModelError
from evalkit.records.plan import MetricKind, PlannedMetric
from evalkit.records.score import Score
from evalkit.records.trace import Usage
from evalkit.records.trial import Trial
from evalkit.records.wording import as_text, shortened

IMAGES = 10
NOTE_LIMIT = 20_000
TYPICAL_REPLY_TOKENS = 400
TYPICAL_IMAGE_TOKENS = 1_500


# One shape for every kind of question, because a change of schema empties the provider's prompt cache.
class Ruling(BaseModel):
    evidence: str
    spans: list[int] = []
    verdict: Literal["pass", "fail", "unknown"]
    level: float | None = None


class Judge(Metric):
    """A metric that a model grades from the trial's transcript. With no model, it is a rubric for a person to label.

    Each trial costs one request per judge, or per assertion; replies are cached in the workspace. The judge may answer
    unknown, and the spans that it cites are checked to exist.

    rubric      what a good trial looks like; by default the plan's rubric for this metric
    levels      descriptions from worst to best, or {number: description}; the lowest is worth 0 and the highest 1
    scale       (lowest, highest); by default what the rubric itself states, as in "rate from 1 to 5"
    assertions  statements that should hold, each worth an equal share, or a function of the trial that lists them
    reference   grade agreement with `case.reference`, and skip cases without one
    pairwise    ask in both orders whether the answer or the reference is better: a win is 1, a tie 0.5, a loss 0
    model       instead of the workspace's judge; a list is a panel, which decides by majority

        polite = ek.Judge(levels=["rude", "curt", "courteous"])
        complete = ek.Judge(assertions=["Names the order.", "Says when the money arrives."])
    """

    kind: ClassVar[MetricKind] = "judge"

    def __init__(
        self,
        rubric: str = "",
        *,
        levels: Sequence[str] | Mapping[float, str] = (),
        scale: Scale | None = None,
        assertions: Sequence[str] | Callable[[Trial], Sequence[str]] = (),
        reference: bool = False,
        pairwise: bool = False,
        model: str | Model | Sequence[str | Model] | None = None,
    ) -> None:
        if not isinstance(rubric, str):
            raise EvalkitError("A judge's rubric is text. For a list, pass assertions=[...] or levels=[...].")
        if sum(map(bool, (levels or scale, assertions, pairwise))) > 1:
            raise EvalkitError("A judge takes levels or a scale, assertions, or pairwise. Make one judge for each.")
        self.rubric, self.assertions, self.reference, self.pairwise = rubric, assertions, reference, pairwise
        self.levels = _numbered(levels)
        self.scale = scale or ((min(self.levels), max(self.levels)) if self.levels else None)
        if self.scale and not self.scale[0] < self.scale[1]:
            raise EvalkitError("A judge's scale needs a lowest and a higher level, as in scale=(1, 5).")
        self._panel = list(model) if isinstance(model, Sequence) and not isinstance(model, str) else [model]

    def __call__(self, trial: Trial) -> Score:
        """Grade one trial now, with this judge's own `model` or EVALKIT_MODEL, and no workspace's cache."""
        if (grader := self.prepare(PlannedMetric(name="judge"), None)) is None:
            raise EvalkitError("This judge has no model. Pass ek.Judge(..., model=...), or use ek.score(run).")
        return grader.grade(trial)  # type: ignore[return-value]

    def prepare(self, planned: PlannedMetric, workspace: Workspace | None) -> Grader | None:
        models = [model for choice in self._panel if (model := chosen_model(choice, workspace))]
        if not models:
            return None
        rubric = self.rubric or planned.rubric
        if not (rubric.strip() or self.levels or self.assertions or self.reference or self.pairwise):
            advice = f'Write ek.Judge("what a good trial looks like"), or give {planned.name} a rubric in plan.yaml.'
            raise EvalkitError(f"The judge {planned.name} has no rubric. {advice}")
        scale = None if self.assertions else self.scale or scale_in(rubric)
        skill = load_skill("judge-pairs" if self.pairwise else "judge", workspace)
        hearing = Hearing(self, rubric, scale, planned.threshold, skill, models)
        listed = None if callable(self.assertions) else self.assertions
        asked = [rubric, scale, list(self.levels.items()), listed, self.reference, skill.version]
        inputs = [asked, [model.identity for model in models]]
        return Grader(hearing.grade, inputs, ", ".join(model.name for model in models), hearing.estimate)


@dataclass(frozen=True)
class Hearing:
    """A judge with its rubric, threshold, prompts and models settled."""

    judge: Judge
    rubric: str
    scale: Scale | None
    threshold: float
    skill: Skill
    models: list[Model]

    def grade(self, trial: Trial) -> Score:
        if (self.judge.reference or self.judge.pairwise) and trial.case.reference in (None, ""):
            return Score("skipped", reason="The case has no reference to compare with.")
        if not (statements := self._statements(trial)):
            return Score("skipped", reason="There are no assertions for this case.")
        scores = [self._opinion(model, trial, statements) for model in self.models]
        return scores[0] if len(scores) == 1 else self._by_majority(scores)

    def estimate(self, trials: Sequence[Trial]) -> float | None:
        """Dollars at four characters a token, before any saving from prompt caching."""
        total = 0.0
        for trial in trials:
            if self.judge.pairwise:
                context, images = trial.text + as_text(trial.case.reference), list[str]()
            else:
                context, images = self._record(trial)
            tokens = len(self.skill.body + context + self.rubric) // 4 + TYPICAL_IMAGE_TOKENS * len(images)
            for model in self.models:
                if (cost := model.cost_of(Usage(input_tokens=tokens, output_tokens=TYPICAL_REPLY_TOKENS))) is None:
                    return None
                total += cost * (2 if self.judge.pairwise else len(self._statements(trial)))
        return total

    def _statements(self, trial: Trial) -> list[str]:
        """What gets a request of its own. A plain rubric is one empty statement."""
        if not (given := self.judge.assertions):
            return [""]
        listed = given(trial) if callable(given) else given
        return [
            as_text(statement) for statement in ([listed] if isinstance(listed, str) else listed or []) if statement
        ]

    def _opinion(self, model: Model, trial: Trial, statements: list[str]) -> Score:
        try:
            if self.judge.pairwise:
                return against_reference(model, self.skill, self.rubric, trial)
            context, images = self._record(trial)
            options = {"context": context, "images": images, "check": self._check_level}
            rulings = [model.ask(self._question(one), Ruling, self.skill.body, **options) for one in statements]
        except ModelError as error:
            return Score("error", reason=str(error))
        existing = {span.ordinal for span in trial.trace.spans} if trial.trace else set()
        spans = sorted(existing.intersection(span for ruling in rulings for span in ruling.spans))
        if self.judge.assertions:
            return self._shared_out(statements, rulings, spans)
        return self._scored(rulings[0], spans)

    def _record(self, trial: Trial) -> tuple[str, list[str]]:
        """What every dimension of a trial starts with, so that the provider reads it once."""
        visible = [(number, image) for number, image in enumerate(images_of(trial), 1) if can_see(image)][-IMAGES:]
        case = trial.case
        notes = {
            "expected_behavior": case.expected_behavior,
            "expected": case.expected or None,
            "reference": case.reference,
        }
        texts = {name: "" if note is None else shortened(as_text(note), NOTE_LIMIT) for name, note in notes.items()}
        numbers = [number for number, _ in visible]
        context = self.skill.render("templates/trial.md", transcript=transcript_of(trial), images=numbers, **texts)
        return context, [image for _, image in visible]

    def _question(self, assertion: str) -> str:
        options = {"scale": self.scale, "levels": self.judge.levels, "reference": self.judge.reference}
        return self.skill.render("templates/question.md", rubric=self.rubric, assertion=assertion, **options)

    def _check_level(self, ruling: Ruling) -> None:
        if self.scale and ruling.verdict != "unknown":
            low, high = self.scale
            if ruling.level is None or not low <= ruling.level <= high:
                raise ValueError(f"level must be a number from {low:g} to {high:g}, not {ruling.level}")

    def _scored(self, ruling: Ruling, spans: list[int]) -> Score:
        if ruling.verdict == "unknown":
            return Score("unknown", None, ruling.evidence, spans)
        if self.scale and ruling.level is not None:
            low, high = self.scale
            reason = f"Level {ruling.level:g} on a scale of {low:g} to {high:g}. {ruling.evidence}"
            return Score(None, (ruling.level - low) / (high - low), reason, spans)
        return Score(ruling.verdict, float(ruling.verdict == "pass"), ruling.evidence, spans)

    def _shared_out(self, statements: list[str], rulings: list[Ruling], spans: list[int]) -> Score:
        """An unknown statement earns nothing, and leaves the trial unscored if it could have changed the verdict."""
        verdicts, count = [ruling.verdict for ruling in rulings], len(rulings)
        held, unknown = verdicts.count("pass"), verdicts.count("unknown")
        lines = [f"{r.verdict}: {statement} ({r.evidence})" for statement, r in zip(statements, rulings, strict=True)]
        reason = "\n".join([f"{held} of {count} assertions hold.", *lines])
        if unknown == count or held / count < self.threshold <= (held + unknown) / count:
            return Score("unknown", None, reason, spans)
        return Score(None, held / count, reason, spans)

    def _by_majority(self, scores: list[Score]) -> Score:
        """More than half of the whole panel must agree. The value is the median."""
        opinions = zip(self.models, scores, strict=True)
        reason = "\n".join(f"{m.name}, {s.status or f'{s.value:.2f}'}: {s.reason}" for m, s in opinions)
        spans = sorted({span for score in scores for span in score.spans})
        values = [score.value for score in scores if score.value is not None]
        passes = sum(value >= self.threshold for value in values)
        if 2 * max(passes, len(values) - passes) > len(scores):
            return Score(None, statistics.median(values), reason, spans)
        failed = any(score.status == "error" for score in scores)
        return Score("error" if failed else "unknown", None, f"The panel has no majority.\n{reason}", spans)


def _numbered(levels: Sequence[str] | Mapping[float, str]) -> dict[float, str]:
    if not isinstance(levels, Mapping | str):
        return dict(enumerate(levels, 1))
    if isinstance(levels, str) or not all(isinstance(level, int | float) for level in levels):
        raise EvalkitError('Give levels from worst to best, or by number, as in {0: "rude", 2: "warm"}.')
    return dict(sorted(levels.items()))
