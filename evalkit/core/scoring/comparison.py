"""Whether one run is better than another."""

from typing import Literal

from msgspec import Struct

from evalkit import stats
from evalkit.core.files import digest
from evalkit.core.scoring.scores import Scores
from evalkit.core.scoring.suite import CaseResult
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError
from evalkit.records.shown import Shown
from evalkit.records.wording import counted, listed


class Comparison(Struct, Shown, frozen=True, kw_only=True):
    """The change in pass rate over the `cases` that both runs scored, with its 95% interval.

    `improved` and `regressed` list the cases that flipped. `changes` says what differed besides the agent.
    `cases_needed` is how many cases would probably settle an unclear result.
    """

    verdict: Literal["better", "worse", "unclear"]
    difference: float | None
    low: float | None
    high: float | None
    cases: int
    before: stats.Rate
    after: stats.Rate
    improved: list[str]
    regressed: list[str]
    changes: list[str]
    cases_needed: int | None

    @property
    def headline(self) -> str:
        if self.difference is None or self.low is None or self.high is None:
            return "Unclear: the runs have no scored case in common."
        points = f"{100 * self.difference:+.0f} points (95% interval {100 * self.low:+.0f} to {100 * self.high:+.0f})"
        settle = f" About {self.cases_needed} cases would settle it." if self.cases_needed else ""
        return f"{self.verdict.capitalize()}: {points} over {counted(self.cases, 'paired case')}.{settle}"

    def __str__(self) -> str:
        groups = {"Improved": self.improved, "Regressed": self.regressed}
        flipped = [f"{what}: {', '.join(ids)}" for what, ids in groups.items() if ids]
        return "\n".join([self.headline, f"Before: {self.before}", f"After:  {self.after}", *flipped, *self.changes])


def compare(before: Scores, after: Scores) -> Comparison:
    """Pair two scored runs by case, and say whether the second is `better`, `worse` or `unclear`.

    A case that asks something else in the second run is left out. A run is never called better because trials that
    it might have failed went unscored.

        ek.compare(ek.score(ws.runs["old-prompt"]), ek.score(ws.runs["new-prompt"])).verdict
    """
    if not isinstance(before, Scores) or not isinstance(after, Scores):
        raise EvalkitError("compare takes two Scores. Score each run first: compare(score(run_a), score(run_b)).")
    shared = [test_id for test_id in before.cases if test_id in after.cases]
    reworded = [i for i in shared if digest(before.cases[i].task) != digest(after.cases[i].task)]
    paired = set(shared) - set(reworded)
    old, new = _results(before, paired), _results(after, paired)
    difference = stats.paired_difference(_counts(old), _counts(new))
    verdict = difference.verdict
    changes = _case_changes(before, after, shared, reworded) + _metric_changes(before, after)
    if (verdict == "better" and not _lead_holds(new, old)) or (verdict == "worse" and not _lead_holds(old, new)):
        verdict = "unclear"
        changes.append("The run that looks better has unscored trials that could undo its lead. Run those again.")
    both = [(old[i], new[i]) for i in old if old[i].scored and new[i].scored]
    return Comparison(
        verdict=verdict,
        difference=difference.value,
        low=difference.low,
        high=difference.high,
        cases=difference.cases,
        before=before.pass_rate,
        after=after.pass_rate,
        improved=[a.test_id for a, b in both if b.passed * a.scored > a.passed * b.scored],
        regressed=[a.test_id for a, b in both if b.passed * a.scored < a.passed * b.scored],
        changes=changes,
        cases_needed=difference.cases_needed,
    )


def _results(scores: Scores, test_ids: set[str]) -> dict[str, CaseResult]:
    return {case.test_id: case for case in scores.by_case() if case.test_id in test_ids}


def _counts(cases: dict[str, CaseResult]) -> dict[str, tuple[int, int]]:
    return {test_id: (case.passed, case.scored) for test_id, case in cases.items()}


def _lead_holds(winner: dict[str, CaseResult], loser: dict[str, CaseResult]) -> bool:
    """Whether the winner is still the better with its unscored trials counted as failures."""
    at_worst = {test_id: (case.passed, case.total) for test_id, case in winner.items()}
    return stats.paired_difference(_counts(loser), at_worst).verdict == "better"


def _case_changes(before: Scores, after: Scores, shared: list[str], reworded: list[str]) -> list[str]:
    def expects(case: Case) -> object:
        return case.expected, case.reference, case.expected_behavior

    scored = [{case.test_id for case in scores.by_case() if case.scored} for scores in (before, after)]
    groups = {
        "changed, and left out": reworded,
        "changed in what is expected": [i for i in shared if expects(before.cases[i]) != expects(after.cases[i])],
        "in only one run, and left out": sorted(before.cases.keys() ^ after.cases.keys()),
        "scored in only one run, and left out": [i for i in shared if (i in scored[0]) != (i in scored[1])],
    }
    return [f"{counted(len(ids), 'case')} {what}: {listed(ids, 8)}" for what, ids in groups.items() if ids]


def _metric_changes(before: Scores, after: Scores) -> list[str]:
    old, new = ({column.name: column for column in scores.sheet.columns} for scores in (before, after))
    changes = ["The rule for passing changed."] if before.passing != after.passing else []
    for name in old | new:
        if name not in old or name not in new:
            changes.append(f"Metric {name} was {'added' if name in new else 'removed'}.")
        elif old[name].judge != new[name].judge:
            changes.append(f"The judge of {name} changed from {old[name].judge} to {new[name].judge}.")
        elif old[name] != new[name]:
            changes.append(f"Metric {name} changed. Score both runs again to compare like with like.")
    return changes
