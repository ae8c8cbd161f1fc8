"""A run's scores, and the rates that follow from them."""

import csv
import io
import random
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from msgspec.structs import replace

from evalkit import stats
from evalkit.core.files import StrPath
from evalkit.core.project import export
from evalkit.core.scoring.sheet import Sheet
from evalkit.core.scoring.suite import CaseResult, SuiteFinding, suite_findings
from evalkit.core.scoring.verdicts import verdict_of
from evalkit.core.store.labels import add_labels, by_trial, default_rater, majority, read_labels
from evalkit.core.store.runs import Run, TrialKey
from evalkit.records.errors import EvalkitError
from evalkit.records.plan import Passing, PlannedMetric
from evalkit.records.score import Label, Score, Status
from evalkit.records.shown import Shown
from evalkit.records.trial import UNANSWERED, Trial

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ["test_id", "trial", "metric", "status", "value", "reason", "scenario"]
UNLABELLED = Score("skipped", reason="Not assessed: it needs a person's label, or code or a model to grade it.")
NOT_REACHED = Score("error", reason="Scoring was stopped before this. Score the run again.")
TRIALS_TO_GRADUATE = 3


class Scores(Shown):
    """Every metric's score for every trial of a run.

    `pass_rate`, `pass_at(k)` and `pass_hat(k)` each give a value, its interval and how much could be scored.
    `to_frame()` has a row per trial and metric; `scores[test_id, index]` gives one trial's scores by metric.
    """

    def __init__(self, run: Run, sheet: Sheet) -> None:
        self.run, self.sheet, self.cases = run, sheet, sheet.cases
        self.passing = Passing.model_validate(sheet.passing)
        self.judges = {column.name: column.judge for column in sheet.columns if column.judge}
        self._planned = {column.name: PlannedMetric.model_validate(column.planned) for column in sheet.columns}
        self.by_hand = [column.name for column in sheet.columns if not column.fingerprint]
        self._content = {(line.test_id, line.trial): line.content for line in sheet.lines}
        self._by_case: dict[str | None, list[CaseResult]] = {}

    @classmethod
    def load(cls, run: Run) -> Self | None:
        sheet = Sheet.load(run)
        return cls(run, sheet) if sheet else None

    @cached_property
    def table(self) -> dict[TrialKey, dict[str, Score]]:
        """Each trial's scores by metric. Where a metric is left to people, their label is its score."""
        table = {
            (line.test_id, line.trial): {name: line.scores.get(name, NOT_REACHED) for name in self._planned}
            for line in self.sheet.lines
        }
        for name in self.by_hand:
            labels = self.labels(name)
            for key, scores in table.items():
                scores[name] = labels[key].score if key in labels else UNLABELLED
        return table

    @cached_property
    def verdicts(self) -> dict[TrialKey, Status]:
        """Each trial's verdict under the plan's rule for passing."""
        metrics, rows = list(self._planned.values()), self.run.rows
        return {
            key: UNANSWERED.get(rows[key].ended_by) or verdict_of(scores, metrics, self.passing)
            for key, scores in self.table.items()
        }

    @property
    def metrics(self) -> list[PlannedMetric]:
        """The metrics that have been graded, by code, a model or people."""
        return [m for m in self._planned.values() if m.name not in self.by_hand or not all(self._waiting(m.name))]

    @property
    def unassessed(self) -> list[PlannedMetric]:
        """The metrics that still wait for a person's label on some trial."""
        return [self._planned[name] for name in self.by_hand if any(self._waiting(name))]

    def __getitem__(self, key: TrialKey) -> dict[str, Score]:
        return self.table[key]

    def trial(self, test_id: str, index: int) -> Trial:
        """A trial, with its case as it was graded."""
        return self.sheet.as_graded(self.run[test_id, index])

    @property
    def pass_rate(self) -> stats.Rate:
        """The share of scored trials that pass, with each case counting equally."""
        return self.rate()

    def rate(self, metric: str | None = None, scenario: str | None = None) -> stats.Rate:
        """The pass rate of one metric, one scenario or both."""
        cases = [case for case in self.by_case(metric) if scenario in (None, self.cases[case.test_id].scenario)]
        shares = [case.passed / case.scored for case in cases if case.scored]
        return stats.rate(shares, sum(case.scored for case in cases), sum(case.total for case in cases), "trials")

    def pass_at(self, k: int) -> stats.Rate:
        """The chance that at least one of `k` trials of a case passes, over cases with `k` or more scored."""
        return _over_cases([case.pass_at(k) for case in self.by_case()])

    def pass_hat(self, k: int) -> stats.Rate:
        """The chance that all of `k` trials of a case pass, over cases with `k` or more scored."""
        return _over_cases([case.pass_hat(k) for case in self.by_case()])

    def by_case(self, metric: str | None = None) -> list[CaseResult]:
        """Each case's counts, with `kind` (reliable, flaky, broken or no data), `pass_at(k)` and `pass_hat(k)`."""
        if metric not in self._by_case:
            statuses: dict[str, list[Status | None]] = {}
            name = metric and self._known(metric)
            for key, scores in self.table.items():
                statuses.setdefault(key[0], []).append(scores[name].status if name else self.verdicts[key])
            self._by_case[metric] = [CaseResult.of(test_id, seen) for test_id, seen in statuses.items()]
        return self._by_case[metric]

    def suite_findings(self) -> list[SuiteFinding]:
        """What these scores suggest is wrong with the suite, as opposed to the agent."""
        return suite_findings(self)

    def graduate(self) -> list[str]:
        """Move the cases that passed all of three or more trials to the regression suite, and list their ids."""
        passed = {case.test_id for case in self.by_case() if case.passed == case.total >= TRIALS_TO_GRADUATE}
        file = self.run.workspace.cases
        version, cases = file.version, list(file)
        unedited = [case for case in cases if case.test_id in passed and case == self.cases[case.test_id]]
        moved = {c.test_id: replace(c, suite="regression") for c in unedited if c.suite != "regression"}
        if moved:
            file.save([moved.get(case.test_id, case) for case in cases], version)
        return list(moved)

    def label(
        self,
        test_id: str,
        index: int,
        metric: str,
        status: Literal["pass", "fail", "unknown"] | bool,
        *,
        rater: str | None = None,
        note: str = "",
        sampled: bool = True,
    ) -> None:
        """Record a person's verdict in labels.jsonl. Pass `sampled=False` if the trial was picked for its score."""
        if isinstance(status, bool):
            status = "pass" if status else "fail"
        if status not in ("pass", "fail", "unknown"):
            raise EvalkitError(f"A label is 'pass', 'fail' or 'unknown', not {status!r}.")
        if (content := self._content.get((test_id, index))) is None:
            raise EvalkitError(f"There is no trial {index} of case {test_id!r} to label. See scores.to_frame().")
        metric, rater = self._known(metric), rater or default_rater()
        label = Label(content, test_id, metric, rater, status, note, sampled)
        add_labels(self.run.workspace, [label])
        if metric in self.by_hand:  # its labels are its scores, so all that follows from them is out of date
            self.__dict__.pop("table", None)
            self.__dict__.pop("verdicts", None)
            self._by_case.clear()

    def labels(self, metric: str, *, sampled_only: bool = False) -> dict[TrialKey, Label]:
        """What most raters said of each labelled trial. Trials with the same content share their labels."""
        given = [label for label in read_labels(self.run.workspace) if label.sampled or not sampled_only]
        raters = by_trial(given, self._known(metric))
        return {key: majority(raters[content].values()) for key, content in self._content.items() if content in raters}

    def to_label(self, metric: str) -> list[TrialKey]:
        """The unlabelled trials, in a random order that is the same each time, with identical ones listed once.

        Those on which the metric gave no verdict come last, since their labels cannot calibrate it.
        """
        keys = [key for key in self._content if self.run.rows[key].ended_by not in UNANSWERED]
        random.Random(0).shuffle(keys)
        labelled = self.labels(metric)
        if metric not in self.by_hand:
            keys.sort(key=lambda key: self.table[key][metric].status not in ("pass", "fail"))
        first_with: dict[str, TrialKey] = {}
        for key in keys:
            first_with.setdefault(self._content[key], key)
        return [key for key in first_with.values() if key not in labelled]

    def disagreements(self, metric: str) -> list[TrialKey]:
        """The trials that people passed and the metric failed, or the reverse."""
        labels = self.labels(metric)
        return [key for key in labels if {labels[key].status, self.table[key][metric].status} == {"pass", "fail"}]

    def to_frame(self) -> "pd.DataFrame":
        """A row per trial and metric: test_id, trial, metric, status, value, reason and scenario."""
        import pandas as pd

        return pd.DataFrame(self._rows(), columns=COLUMNS).astype({"value": float})

    def to_csv(self, path: StrPath) -> Path:
        """Save `to_frame()` for a spreadsheet. Text that would run as a formula gets a leading apostrophe."""
        text = io.StringIO()
        csv.writer(text).writerows([COLUMNS, *([_inert(cell) for cell in row] for row in self._rows())])
        # Excel reads UTF-8 only with the byte-order mark.
        return export(self.run.workspace.cache, path, text.getvalue().encode("utf-8-sig"))

    def __repr__(self) -> str:
        return f"<Scores of {self.run.name}: {self.pass_rate}>"

    def __str__(self) -> str:
        lines = [f"Pass rate: {self.pass_rate}", *(f"  {m.name}: {self.rate(m.name)}" for m in self.metrics)]
        return "\n".join([*lines, *(f"  {m.name}: waits for labels" for m in self.unassessed)])

    def _waiting(self, metric: str) -> list[bool]:
        return [scores[metric] is UNLABELLED for scores in self.table.values()]

    def _known(self, metric: str) -> str:
        if metric not in self._planned:
            raise EvalkitError(f"There is no metric {metric!r}. Use one of: {', '.join(self._planned)}.")
        return metric

    def _rows(self) -> list[tuple[Any, ...]]:
        return [
            (test_id, index, name, score.status, score.value, score.reason, self.cases[test_id].scenario)
            for (test_id, index), scores in self.table.items()
            for name, score in scores.items()
        ]


def _over_cases(chances: list[float | None]) -> stats.Rate:
    return stats.rate([chance for chance in chances if chance is not None], total=len(chances))


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
