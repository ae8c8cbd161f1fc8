"""Which of two is better. Each pair is shown in both orders, since a judge tends to favour a position."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel

from evalkit.core.model import Model, chosen_model
from evalkit.core.progress import in_parallel
from evalkit.core.prompts.skills import Skill, load_skill
from evalkit.core.prompts.transcript import BUDGET, transcript_of
from evalkit.core.store.runs import Run
from evalkit.records.errors import EvalkitError, ModelError
from evalkit.records.score import Score
from evalkit.records.trial import Trial
from evalkit.records.wording import as_text, shortened
from evalkit.stats.preferences import SHARES, Choice, Preference, Preferences


class Better(BaseModel):
    evidence: str
    better: Literal["A", "B", "tie", "unknown"]


def pairwise(
    first: Any,
    second: Any,
    rubric: str = "",
    *,
    task: str | Sequence[str] = "",
    model: str | Model | None = None,
    concurrency: int = 8,
) -> Any:
    """Ask a model which of two is better, in both orders: two requests a pair.

    Two texts or trials give a `Preference`. Two lists of them, or two runs, give `Preferences`; runs are paired by
    case and trial, and use the second's workspace for their judge and its cache. `task` is what the texts respond
    to, one for all or one for each.

        ek.pairwise("Paris", "Lyon", task="What is the capital of France?", model="claude-sonnet-5-6").winner
        ek.pairwise(before, after, "Which explains the policy better?").win_rate
    """
    workspace = second.workspace if isinstance(second, Run) else None
    if (judge := chosen_model(model, workspace)) is None:
        raise EvalkitError("Comparing needs a model. Pass model=, or name one in the workspace or EVALKIT_MODEL.")
    skill, single = load_skill("judge-pairs", workspace), isinstance(first, str | Trial)
    keys, first, second = _paired(first, second)
    tasks = [task] * len(keys) if isinstance(task, str) else list(task)
    if len(tasks) != len(keys):
        raise EvalkitError(f"There are {len(keys)} pairs and {len(tasks)} tasks. Give one task, or one for each pair.")

    def compare(place: int) -> Preference:
        return _compare(judge, skill, rubric, tasks[place], first[keys[place]], second[keys[place]])

    preferences = Preferences(in_parallel("Comparing", compare, range(len(keys)), concurrency))
    return preferences[0] if single else preferences


def against_reference(model: Model, skill: Skill, rubric: str, trial: Trial) -> Score:
    """1 if the trial's answer beats the reference, 0 if it loses, and 0.5 for a tie."""
    found = _compare(model, skill, rubric, trial.case.prompt, as_text(trial.case.reference), trial.text)
    if found.winner in ("error", "unknown"):
        said = f"With the reference first: {found.original}; swapped: {found.swapped}."
        return Score(found.winner, reason=f"{said} {found.reason}")
    outcome = {"first": "The reference is better", "tie": "A tie", "second": "The answer is better"}[found.winner]
    return Score(value=SHARES[found.winner], reason=f"{outcome} in both orders (A is the reference). {found.reason}")


def _paired(first: Any, second: Any) -> tuple[list[Any], Any, Any]:
    """The keys by which to take each pair from the two sides."""
    if isinstance(first, Run) and isinstance(second, Run):
        if keys := [key for key in first.rows if key in second.rows]:
            return keys, first, second
        raise EvalkitError(f"The runs {first.name} and {second.name} share no case. Run both on the same cases.")
    sides = [[side] if isinstance(side, str | Trial) else list(side) for side in (first, second)]
    if len(sides[0]) != len(sides[1]):
        raise EvalkitError(f"The sides have {len(sides[0])} and {len(sides[1])} items. Give two of the same length.")
    return list(range(len(sides[0]))), sides[0], sides[1]


def _compare(model: Model, skill: Skill, rubric: str, task: str, first: Any, second: Any) -> Preference:
    trials = [side for side in (first, second) if isinstance(side, Trial)]
    test_id = trials[0].case.test_id if trials else ""
    if any(trial.ended_by == "error" for trial in trials):
        return Preference("error", "error", "A trial ended with a fault that was not the agent's.", test_id)
    if len({trial.case.prompt for trial in trials}) > 1:
        return Preference("unknown", "unknown", "The two trials had different tasks.", test_id)
    if len(trials) == 1:  # beside a bare answer, a transcript would give away which side is which
        task = task or trials[0].case.prompt
        first, second = (side.text if isinstance(side, Trial) else side for side in (first, second))
    one, two = _shown(first), _shown(second)
    if one == two:
        return Preference("tie", "tie", "The two are identical.", test_id)

    def ask(a: str, b: str, names: dict[str, Choice]) -> tuple[Any, str]:
        prompt = skill.render("templates/pair.md", task=_shown(task), a=a, b=b, rubric=rubric)
        try:
            answer = model.ask(prompt, Better, skill.body)
        except ModelError as error:
            return "error", str(error)
        return names.get(answer.better, answer.better), answer.evidence

    original, why = ask(one, two, {"A": "first", "B": "second"})
    swapped, why_swapped = ask(two, one, {"A": "second", "B": "first"})
    return Preference(original, swapped, why if original == swapped else f"{why} Swapped: {why_swapped}", test_id)


def _shown(side: Any) -> str:
    return transcript_of(side, BUDGET // 2) if isinstance(side, Trial) else shortened(as_text(side), BUDGET // 2)
