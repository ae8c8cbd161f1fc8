"""Grading every trial of a run with every metric, paying only for what has changed."""

from inspect import iscoroutine
from numbers import Real
from typing import Any, NamedTuple

import msgspec

from evalkit.core.files import digest, valid_text
from evalkit.core.graders.grader import Grader
from evalkit.core.progress import in_parallel, say
from evalkit.core.scoring.loading import describe_fault, load_module
from evalkit.core.scoring.scores import Scores
from evalkit.core.scoring.sheet import Column, Line, Sheet, answer_key
from evalkit.core.secrets import MASK
from evalkit.core.store.runs import Run
from evalkit.core.workspace import Workspace
from evalkit.records.errors import EvalkitError, ModelError
from evalkit.records.plan import PlannedMetric
from evalkit.records.score import PartialCredit, Score
from evalkit.records.trace import Span
from evalkit.records.trial import Trial, gist

JUDGE_THREADS = 8
LARGE_JOB = 100


class Ready(NamedTuple):
    """A metric as the plan and the code together define it."""

    planned: PlannedMetric
    grader: Grader


def score(run: Run, concurrency: int | None = None, *, rescore: bool = False) -> Scores:
    """Grade a run's trials with the metrics in metrics.py. This never calls the agent.

    Scores are saved with the run, so a second call grades only edited metrics, edited cases and earlier errors;
    `rescore=True` runs all the metric code again. Judges spend tokens, on `concurrency` trials at a time.

        scores = ek.score(run)
        scores.pass_rate
    """
    if not isinstance(run, Run):
        raise EvalkitError(f"score takes a run, such as ws.runs[-1], and was given a {type(run).__name__}.")
    if concurrency is not None and concurrency < 1:
        raise EvalkitError(f"concurrency={concurrency} would grade nothing. Use 1 or more.")
    workspace, saved = run.workspace, Sheet.load(run)
    if saved and run.info.imported and not workspace.metrics.exists():
        return Scores(run, saved)  # a teammate's run, which came without its metric code
    columns, metrics = prepare_metrics(workspace)
    sheet = Sheet(columns, workspace.plan.passing.model_dump())
    _carry_over(run, sheet, saved if saved and not rescore else Sheet([], {}))
    try:
        _fill(run, sheet, metrics, concurrency)
    finally:
        sheet = sheet.save(run)
    return Scores(run, sheet)


def prepare_metrics(workspace: Workspace) -> tuple[list[Column], list[Ready]]:
    """A column for every metric, and those that code or a model can grade. The rest are left to people."""
    module, plan = load_module(workspace), workspace.plan.read()
    if not module.metrics and not plan.metrics:
        raise EvalkitError(f"{workspace.metrics.path} defines no metric. Put @ek.metric above a function of one trial.")
    columns = {planned.name: Column(planned.model_dump(), "") for planned in plan.metrics}
    ready = {}
    for name, metric in module.metrics.items():
        planned = (plan.metric(name) or PlannedMetric(name=name)).model_copy(update={"kind": metric.kind})
        if grader := metric.prepare(planned, workspace):
            threshold = planned.model_dump(include={"threshold"}, exclude_unset=True)
            fingerprint = digest([module.fingerprint(name), grader.inputs, grader.judge, threshold])
            columns[name], ready[name] = Column(planned.model_dump(), fingerprint, grader.judge), Ready(planned, grader)
        else:
            columns[name] = Column(planned.model_dump(), "")
    if missing := [m.name for m in plan.metrics if m.name not in module.metrics and m.kind != "human"]:
        say(f"Not assessed, because the plan has them and metrics.py does not: {', '.join(missing)}.")
    return list(columns.values()), [ready[name] for name in columns if name in ready]


def grade(grader: Grader, planned: PlannedMetric, trial: Trial) -> Score:
    """One metric's score for one trial. A metric's own fault is an `error` score; a rejected key is raised."""
    last_line = gist(trial.error)
    if trial.ended_by == "error":
        return Score("error", reason=f"The provider or the environment failed: {last_line}")
    if trial.ended_by in ("crash", "timeout"):
        what = "crashed" if trial.ended_by == "crash" else "ran out of time"
        return Score("fail", 0.0, f"The agent {what}: {last_line}".removesuffix(": "))
    try:
        result = _as_score(grader.grade(trial), planned, trial)
        other = _with_other_secrets(trial) if planned.kind == "code" else None
        if other and _as_score(grader.grade(other), planned, other).status != result.status:
            return Score("unknown", reason="This turns on an expected value that is masked, as it looks like a secret.")
        return result
    except (Exception, SystemExit) as error:
        if isinstance(error, EvalkitError) and not isinstance(error, ModelError) and planned.kind != "code":
            raise
        return Score("error", reason=valid_text(describe_fault(error)))


def _with_other_secrets(trial: Trial) -> Trial | None:
    """The trial with each masked value of its answer key changed, if it has any. Two masks need not hide the same."""
    key = msgspec.json.encode({"expected": trial.case.expected, "reference": trial.case.reference}).decode()
    if MASK not in key:
        return None
    changed = msgspec.json.decode(key.replace(MASK, "[another secret]"))
    return msgspec.structs.replace(trial, case=msgspec.structs.replace(trial.case, **changed))


def _as_score(verdict: Any, planned: PlannedMetric, trial: Trial) -> Score:
    if iscoroutine(verdict):
        import asyncio

        verdict = asyncio.run(verdict)
    if getattr(verdict, "shape", None) == ():  # a NumPy scalar
        verdict = verdict.item()
    if isinstance(verdict, bool):
        return Score("pass" if verdict else "fail", float(verdict))
    given = verdict if isinstance(verdict, Score) else Score(value=verdict)
    status, value, reason = given.status, given.value, valid_text(str(given.reason))
    recorded = range(len(trial.trace.spans) if trial.trace else 0)
    cited = [span.ordinal if isinstance(span, Span) else getattr(span, "span", span) for span in given.spans]
    spans = [int(span) for span in cited if span in recorded]
    if status in ("unknown", "error", "skipped"):
        return Score(status, None, reason, spans)
    if value is None and status is not None:
        value = float(status == "pass")
    if status not in ("pass", "fail", None) or not isinstance(value, Real) or not 0 <= value <= 1:
        raise EvalkitError(
            f"{planned.name} returned {verdict!r:.80}. Return a bool, a number from 0 to 1 or an ek.Score."
        )
    if status is None or (isinstance(given, PartialCredit) and "threshold" in planned.model_fields_set):
        status = "pass" if value >= planned.threshold else "fail"
    return Score(status, float(value), reason, spans)


def _carry_over(run: Run, sheet: Sheet, saved: Sheet) -> None:
    """Give the sheet a line per trial, holding the saved scores whose trial, case and metric are as they were."""
    old_lines = {(line.test_id, line.trial): line for line in saved.lines}
    fingerprints = {column.name: column.fingerprint for column in sheet.columns}
    unchanged = {column.name for column in saved.columns if column.fingerprint == fingerprints.get(column.name)}
    # Masked as the trials were, so that like is compared with like.
    current = {case.test_id: case for case in map(run.workspace.masker.data, run.workspace.cases)}
    for key, row in run.rows.items():
        if row.test_id not in sheet.cases:
            sheet.cases[row.test_id] = answer_key(run[key].case, current.get(row.test_id))
        old = old_lines.get(key)
        same = old and old.content == row.digest and saved.cases[row.test_id] == sheet.cases[row.test_id]
        scores = old.scores if old and same else {}
        kept = {name: score for name, score in scores.items() if name in unchanged and score.status != "error"}
        sheet.lines.append(Line(row.test_id, row.index, row.digest, kept))


def _fill(run: Run, sheet: Sheet, metrics: list[Ready], concurrency: int | None) -> None:
    pending = [line for line in sheet.lines if len(line.scores) < len(metrics)]
    if not pending:
        return
    judged = [metric for metric in metrics if metric.grader.judge]
    _announce_cost(run, pending, judged)

    def fill_line(line: Line) -> None:
        # A trial's metrics go in order on one thread, so that its judges share one cached transcript.
        for planned, grader in metrics:
            if planned.name not in line.scores:
                # Read again for each metric, so that none can change what the next one sees.
                trial = sheet.as_graded(run[line.test_id, line.trial])
                line.scores[planned.name] = grade(grader, planned, trial)

    # Even one worker is a thread, where a metric may start an event loop whether or not the caller runs one.
    in_parallel("Scoring", fill_line, pending, concurrency or (JUDGE_THREADS if judged else 1))


def _announce_cost(run: Run, pending: list[Line], judged: list[Ready]) -> None:
    verdicts, costs = 0, []
    for planned, grader in judged:
        lines = [line for line in pending if planned.name not in line.scores]
        verdicts += len(lines)
        if lines and grader.estimate:
            sample = [run[line.test_id, line.trial] for line in lines[:: len(lines) // 10 + 1]]
            cost = grader.estimate(sample)
            costs.append(None if cost is None else cost * len(lines) / len(sample))
    if verdicts >= LARGE_JOB:
        known = [cost for cost in costs if cost is not None]
        price = f"about ${sum(known):.2f}" if known and known == costs else "an unknown cost"
        say(f"Asking judges for {verdicts} verdicts, at {price}.")
