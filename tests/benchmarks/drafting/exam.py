"""Marking one drafted evaluation: does it run and mean something, catch the bug, and leave healthy trials alone?"""

import ast
import re
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import product

import evalkit as ek
from evalkit.core.scoring.loading import load_metrics
from evalkit.core.scoring.scorer import grade
from evalkit.core.selfcheck.reading import faults_in
from evalkit.core.selfcheck.safety import unsafe_in
from evalkit.records.plan import PlannedMetric
from tests.benchmarks.drafting.tasks import picked
from tests.benchmarks.drafting.unseen_damage import DAMAGE

OUTAGE = re.compile(r"answered \d{3}|timed out|connection to \S+ broke")
CAPPED_COPIES = 3


@dataclass
class Marks:
    """No `faults` is a pass of Eval@1. `alarms` gives, for each healthy trial, the metrics that failed it.

    `unscored` gives those that left it without a verdict.
    """

    faults: list[str]
    caught_by: str | None = None
    alarms: dict[str, list[str]] = field(default_factory=dict)
    unscored: dict[str, list[str]] = field(default_factory=dict)
    unseen: list[str] = field(default_factory=list)
    code_alarms: dict[str, list[str]] = field(default_factory=dict)


@dataclass
class Exam:
    """`cap` is the most healthy trials that a judge sees, and then it is tried on one kind of damage.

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
        required = [each for each in metrics if each.planned.required]
        coded = [each for each in required if not each.grader.judge]
        trials = self.healthy if coded == required else self.judged
        return Marks(
            faults,
            caught_by=self.catcher(sorted(required, key=lambda each: each not in coded)),
            alarms={key_of(trial): failing(required, trial) for trial in trials},
            unscored={key_of(trial): undecided(required, trial) for trial in trials},
            unseen=[key_of(trial) for trial in self.unseen if trial in trials],
            code_alarms={key_of(trial): failing(coded, trial) for trial in self.healthy},
        )

    def catcher(self, metrics):
        """The first metric that fails a buggy trial, and no healthy trial of the same scenario."""
        for metric, trial in product(metrics, self.buggy):
            status = metric.score(trial).status
            twins = [twin for twin in metric.healthy if twin.case.test_id == trial.case.test_id]
            if status == "fail" and not any(failing([metric], twin) for twin in twins):
                return metric.planned.name
            if status == "error" and self.outage and metric.grader.judge:
                break
        return None


@dataclass(eq=False)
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

    @property
    def capped(self):
        return bool(self.grader.judge) and self.exam.cap is not None

    @property
    def healthy(self):
        return self.exam.judged if self.capped else self.exam.healthy

    def faults(self):
        exam, judge = self.exam, self.grader.judge
        real = [self.score(trial) for trial in self.healthy + ([] if self.capped else exam.buggy)]
        claimed = [kind for kind in self.planned.catches if self.copies(kind)]
        if self.capped:
            claimed = picked(claimed, 1, self.salt)
        # A metric that claims no damage must still notice some, but a few verdicts cannot show that it notices none.
        tried = {kind: list(self.tries(kind)) for kind in claimed or ([] if self.capped else DAMAGE)}
        scores = [*real, *(after for pairs in tried.values() for _, after in pairs)]
        if errors := [score.reason for score in scores if score.status == "error"]:
            yield "does not run", errors[0]
            return
        if not judge and self.score(ek.Trial(case=exam.healthy[0].case)).status == "pass":
            yield "from no span", "passes a trial with no answer, trace or end state"
        noticed = {kind for kind, pairs in tried.items() if any(lower(after, before) for before, after in pairs)}
        if missed := [kind for kind in claimed if tried[kind] and kind not in noticed]:
            yield "misses damage", ", ".join(missed)
        elif tried and not noticed and not {"pass", "fail"} <= {score.status for score in real}:
            yield "constant", "tells no damaged or buggy trial from a healthy one"

    def tries(self, kind):
        """Scores before and after one kind of damage. A judge costs money, so it stops once it has noticed."""
        for trial, copy in self.copies(kind):
            if (before := self.score(trial)).status != "fail":
                after = self.score(copy)
                yield before, after
                if self.grader.judge and (lower(after, before) or after.status == "error"):
                    return

    def copies(self, kind):
        trials = self.exam.judged if self.capped else self.exam.unseen
        copies = [(trial, copy) for trial in trials for copy in DAMAGE[kind](trial, self.exam.unseen)]
        return picked(copies, CAPPED_COPIES, self.salt) if self.capped else copies

    @property
    def salt(self):
        return self.exam.ws.source.name + self.planned.name


def failing(metrics, trial):
    return [each.planned.name for each in metrics if each.score(trial).status == "fail"]


def undecided(metrics, trial):
    """One failure settles a trial. Otherwise any doubt leaves it unscored, and so does having nothing to check."""
    statuses = {each.planned.name: each.score(trial).status for each in metrics}
    if "fail" in statuses.values():
        return []
    doubts = [name for name, status in statuses.items() if status in ("unknown", "error")]
    return doubts if doubts or "pass" in statuses.values() else list(statuses)


def lower(after, before):
    if before.value is None:
        return after.status == "fail"
    return after.value is not None and after.value < before.value


def key_of(trial):
    return f"{trial.case.test_id}[{trial.index}]"
