"""What the scorer asks of a metric, and the simplest kind: a function of one trial."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from typing import Any, ClassVar

from evalkit.core.workspace import Workspace
from evalkit.records.plan import MetricKind, PlannedMetric
from evalkit.records.score import Score
from evalkit.records.trial import Trial

Verdict = bool | float | Score
# For the checks that need the agent's project, which a trial does not carry.
current_workspace: ContextVar[Workspace | None] = ContextVar("current_workspace", default=None)


@dataclass(frozen=True)
class Grader:
    """A metric made ready for one workspace.

    `grade` is called from several threads. `inputs` is whatever its verdicts depend on besides the trial and the
    metric's code, such as rubric and model. `judge` names that model. `estimate` prices grading these trials.
    """

    grade: Callable[[Trial], Verdict]
    inputs: Any = None
    judge: str | None = None
    estimate: Callable[[Sequence[Trial]], float | None] | None = None


class Metric:
    """Anything that metrics.py can define. It takes its name from the variable that holds it."""

    kind: ClassVar[MetricKind]

    def prepare(self, planned: PlannedMetric, workspace: Workspace) -> Grader | None:
        """Get ready to grade. None means that it needs a model and none is named, so a person must label it."""
        raise NotImplementedError


@dataclass(frozen=True)
class CodeMetric(Metric):
    function: Callable[[Trial], Verdict]
    kind: ClassVar[MetricKind] = "code"

    def __call__(self, trial: Trial) -> Verdict:
        return self.function(trial)

    def prepare(self, planned: PlannedMetric, workspace: Workspace) -> Grader:
        def grade(trial: Trial) -> Verdict:
            context = copy_context()
            context.run(current_workspace.set, workspace)
            return context.run(self.function, trial)

        return Grader(grade)


def metric(function: Callable[[Trial], Verdict]) -> CodeMetric:
    """Mark a function in metrics.py as a metric. It takes a trial and returns a bool, 0 to 1, or a `Score`.

    A number passes at the plan's threshold, or else at 0.5. An exception is an `error` score, and never a failure.

        @ek.metric
        def right_refund(trial: ek.Trial) -> bool:
            return trial.outcome["refunds"] == trial.case.expected["refunds"]
    """
    return CodeMetric(function)
