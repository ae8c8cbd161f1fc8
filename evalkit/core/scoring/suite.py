"""How each case fared, and what that says about the suite."""

from typing import TYPE_CHECKING, Literal, Self

from msgspec import Struct

from evalkit import stats
from evalkit.records.score import Status
from evalkit.records.wording import counted

if TYPE_CHECKING:
    from evalkit.core.scoring.scores import Scores

SATURATED = 0.95
FEW_CASES = 5


class CaseResult(Struct, frozen=True, gc=False):
    test_id: str
    passed: int
    scored: int
    total: int

    @classmethod
    def of(cls, test_id: str, statuses: list[Status | None]) -> Self:
        return cls(test_id, statuses.count("pass"), statuses.count("pass") + statuses.count("fail"), len(statuses))

    @property
    def kind(self) -> Literal["reliable", "flaky", "broken", "no data"]:
        if not self.scored:
            return "no data"
        return "broken" if not self.passed else "reliable" if self.passed == self.scored else "flaky"

    def pass_at(self, k: int) -> float | None:
        return stats.pass_at_k(self.scored, self.passed, k)

    def pass_hat(self, k: int) -> float | None:
        return stats.pass_hat_k(self.scored, self.passed, k)


class SuiteFinding(Struct, frozen=True):
    kind: Literal["never_passes", "nothing_checked", "saturated", "one_sided", "passes_idle", "reference_fails"]
    message: str
    test_ids: list[str] = []


def suite_findings(scores: "Scores") -> list[SuiteFinding]:
    results, findings = scores.by_case(), []
    if never := [case.test_id for case in results if case.kind == "broken" and case.scored > 1]:
        advice = "Read a trial of each: the agent may be at fault, or the case or its metric may be broken."
        findings.append(SuiteFinding("never_passes", f"{counted(len(never), 'case')} never passed. {advice}", never))
    checked = {test_id for (test_id, _), verdict in scores.verdicts.items() if verdict != "skipped"}
    if unchecked := [case.test_id for case in results if case.test_id not in checked]:
        advice = "Add `expected` facts, or a required metric that applies."
        message = f"{counted(len(unchecked), 'case')} gave the metrics nothing to check. {advice}"
        findings.append(SuiteFinding("nothing_checked", message, unchecked))
    # A regression suite is meant to stay at 100%.
    open_cases = [case for case in results if case.scored and scores.cases[case.test_id].suite == "capability"]
    nearly_all_pass = sum(case.passed / case.scored for case in open_cases) >= SATURATED * len(open_cases)
    if len(open_cases) >= FEW_CASES and nearly_all_pass and not any(metric.required for metric in scores.unassessed):
        advice = "Move the cases that pass to the regression suite and add harder ones."
        findings.append(SuiteFinding("saturated", f"Nearly everything passes, so no gain could show. {advice}"))
    # An unmarked case asks for something to be done, so it balances those marked should_not.
    sides = {case.polarity for case in scores.cases.values()}
    if sides in ({"should"}, {"should", None}, {"should_not"}) and len(scores.cases) > 1:
        lacking, habit = ("should_not", "always") if "should" in sides else ("should", "never")
        message = f"No case is marked {lacking}, so an agent that {habit} acts could pass. Add some that are."
        findings.append(SuiteFinding("one_sided", message))
    return findings
