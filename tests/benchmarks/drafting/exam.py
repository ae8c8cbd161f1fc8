"""Marking one drafted evaluation: does it run and mean something, catch the bug, and leave healthy trials alone?"""

import ast
import re
from copy import deepcopy
from dataclasses import dataclass, field

import evalkit as ek
from evalkit.core.scoring.loading import load_metrics
from evalkit.core.scoring.scorer import grade
from evalkit.core.scoring.verdicts import verdict_of
from evalkit.core.selfcheck.reading import faults_in
from evalkit.core.selfcheck.safety import unsafe_in
from evalkit.records.plan import PlannedMetric
from tests.benchmarks.drafting.tasks import picked
from tests.benchmarks.drafting.unseen_damage import DAMAGE

OUTAGE = re.compile(r"answered \d{3}|timed out|connection to \S+ broke")


@dataclass
class Marks:
    """No `faults` is a pass of Eval@1. `alarms` gives, for each healthy trial, the metrics that failed it."""

    faults: list[str]
    caught_by: list[str] = field(default_factory=list)
    alarms: dict[str, list[str]] = field(default_factory=dict)
    unseen: list[str] = field(default_factory=list)


@dataclass
class Exam:
    """`cap` is the most healthy trials that a judge sees, and then it sees one damaged copy.

    `outage` is set if a judge's provider failed, which leaves the marks meaningless.
    """

    ws: ek.Workspace
    healthy: list[ek.Trial]
    buggy: list[ek.Trial]
    cap: int | None = None
    outage: str = ""

    @property
    def unseen(self):
        """Each scenario's last take."""
        return list({trial.case.test_id: trial for trial in self.healthy}.values())

    @property
    def judged(self):
        """Under a cap: the bug's healthy twins, filled up with other unseen takes by seed."""
        if self.cap is None:
            return self.healthy
        touched = {trial.case.test_id for trial in self.buggy}
        twins = [trial for trial in self.unseen if trial.case.test_id in touched]
        rest = [trial for trial in self.unseen if trial not in twins]
        return picked(rest, max(self.cap - len(twins), 0), self.ws.source.name) + twins

    def mark(self, plan, code):
        try:
            tree = ast.parse(code)
            if unsafe := next(iter(unsafe_in(tree)), None):
                return Marks([f"does not run: {unsafe}"])
            metrics = [
                Marked(planned, grader, self)
                for name, metric in load_metrics(self.ws, code).items()
                if (planned := plan.metric(name) or PlannedMetric(name=name, kind=metric.kind))
                and (grader := metric.prepare(planned, self.ws))
            ]
        except (SyntaxError, ek.EvalkitError) as error:
            return Marks([f"does not run: {error}"])
        if not metrics:
            return Marks(["does not run: there is no metric"])
        faults = [f"unsound: {finding}" for finding in faults_in(tree, plan, ()) if finding.metric]
        faults += [f"{kind}: {each.planned.name} {detail}" for each in metrics for kind, detail in each.faults()]
        trials = self.judged if any(each.grader.judge for each in metrics) else self.healthy
        alarms = {key_of(trial): failing(metrics, plan, trial) for trial in trials}
        unseen = [key_of(trial) for trial in self.unseen if trial in trials]
        return Marks(faults, self.catchers(metrics, plan, alarms), alarms, unseen)

    def catchers(self, metrics, plan, alarms):
        """The metrics that fail a buggy trial, and no healthy trial of the same scenario."""
        names = set()
        for trial in self.buggy:
            twins = [key_of(twin) for twin in self.healthy if twin.case.test_id == trial.case.test_id]
            names |= set(failing(metrics, plan, trial)).difference(*(alarms.get(twin, []) for twin in twins))
        return sorted(names)


@dataclass
class Marked:
    """One metric under examination."""

    planned: PlannedMetric
    grader: object
    exam: Exam

    def score(self, trial):
        score = grade(self.grader, self.planned, deepcopy(trial))
        if self.grader.judge and score.status == "error" and OUTAGE.search(score.reason):
            self.exam.outage = score.reason
        return score

    def faults(self):
        exam, judge = self.exam, self.grader.judge
        real = [self.score(trial) for trial in [*(exam.judged if judge else exam.healthy), *exam.buggy]]
        copies = self.copies(self.planned.catches) or self.copies(DAMAGE)
        tried = [(kind, self.score(trial), self.score(copy)) for kind, trial, copy in copies]
        if errors := [score.reason for score in [*real, *(after for *_, after in tried)] if score.status == "error"]:
            yield "does not run", errors[0]
            return
        if not judge and self.score(ek.Trial(case=exam.healthy[0].case)).status == "pass":
            yield "from no span", "passes a trial with no answer, trace or end state"
        noticed = {kind for kind, before, after in tried if lower(after, before)}
        possible = {kind for kind, before, _ in tried if before.status != "fail"}
        if missed := sorted(possible.intersection(self.planned.catches) - noticed):
            yield "misses damage", ", ".join(missed)
        elif not noticed and not ({"pass", "fail"} <= {score.status for score in real}):
            yield "constant", "tells no damaged or buggy trial from a healthy one"

    def copies(self, kinds):
        exam, capped = self.exam, self.grader.judge and self.exam.cap is not None
        trials = exam.judged if capped else exam.unseen
        copies = [
            (kind, trial, copy) for kind in kinds for trial in trials for copy in DAMAGE[kind](trial, exam.unseen)
        ]
        return picked(copies, 1, exam.ws.source.name + self.planned.name) if capped else copies


def failing(metrics, plan, trial):
    """If the trial's verdict is a failure, the metrics that made it one."""
    scores = {each.planned.name: each.score(trial) for each in metrics}
    if verdict_of(scores, [each.planned for each in metrics], plan.passing) != "fail":
        return []
    return [
        each.planned.name for each in metrics if each.planned.required and scores[each.planned.name].status == "fail"
    ]


def lower(after, before):
    if before.value is None:
        return after.status == "fail"
    return after.value is not None and after.value < before.value


def key_of(trial):
    return f"{trial.case.test_id}[{trial.index}]"
