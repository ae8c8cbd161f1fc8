"""Testing the tests: a good solution must pass them, and an agent that does nothing must not."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from evalkit.core.runner import try_cases
from evalkit.core.scoring.scorer import Ready, grade, prepare_metrics
from evalkit.core.scoring.suite import SuiteFinding
from evalkit.core.scoring.verdicts import verdict_of
from evalkit.core.workspace import Workspace, require_workspace
from evalkit.inside import idle
from evalkit.records.plan import Passing
from evalkit.records.score import Status
from evalkit.records.shown import Shown
from evalkit.records.trial import Trial
from evalkit.records.wording import as_text, counted


class SuiteCheck(Struct, Shown, frozen=True):
    """What is wrong with a suite. Each finding has a `kind`, a `message` and the `test_ids` it concerns."""

    findings: list[SuiteFinding]

    @property
    def ok(self) -> bool:
        return not self.findings

    def __str__(self) -> str:
        lines = [f"{finding.message} {', '.join(finding.test_ids)}".strip() for finding in self.findings]
        return "\n".join(lines) or "No fault was found in the suite."


def check_suite(ws: Workspace, solution: Any = None) -> SuiteCheck:
    """Find cases that an agent could pass by doing nothing, and cases that even a right answer fails.

    An agent that only says "Done." is run on every case not marked `should_not`. `solution` is an agent known to be
    right, named like any other; without one, each case's `reference` is graded as its answer. What the latest scores
    show of the suite is added. Your agent is not called, but judges are.

        ek.check_suite(ws, solution="support/solution.py:answer")
    """
    require_workspace(ws)
    _, metrics = prepare_metrics(ws)
    cases = [case for case in ws.cases if not case.disabled]

    def graded(status: Status, trials: Iterable[Trial]) -> list[str]:
        passing = ws.plan.passing
        return [trial.case.test_id for trial in trials if _verdict(trial, metrics, passing) == status]

    findings = []
    needing_action = [case for case in cases if case.polarity != "should_not"]
    if free := graded("pass", try_cases(ws, needing_action, agent=f"{idle.__file__}:answer")):
        advice = "Check the outcome, or mark the case should_not if doing nothing is right."
        message = f"An agent that does nothing passes {counted(len(free), 'case')}. {advice}"
        findings.append(SuiteFinding("passes_idle", message, free))
    if solution is None:
        references = [case for case in cases if case.reference is not None]
        solved = [Trial(case=case, output=case.reference, text=as_text(case.reference)) for case in references]
    else:
        solved = try_cases(ws, cases, agent=solution)
    if unfair := graded("fail", solved):
        message = f"The reference solution fails {counted(len(unfair), 'case')}. Correct the case or the metric."
        findings.append(SuiteFinding("reference_fails", message, unfair))
    latest = ws.runs[-1].scores if ws.runs else None
    return SuiteCheck([*findings, *(latest.suite_findings() if latest else [])])


def _verdict(trial: Trial, metrics: list[Ready], passing: Passing) -> Status:
    scores = {planned.name: grade(grader, planned, trial) for planned, grader in metrics}
    return verdict_of(scores, [metric.planned for metric in metrics], passing)
