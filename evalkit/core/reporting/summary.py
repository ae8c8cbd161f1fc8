"""Working out everything that a report says. Code computes every number here; a model adds only explanations."""

from collections import Counter, defaultdict
from statistics import median

from evalkit.core.diagnosis.causes import Cause, brief
from evalkit.core.diagnosis.source import agent_changed
from evalkit.core.reporting.contents import (
    GridRow,
    MetricResult,
    Recommendation,
    Reliability,
    Report,
    Spread,
    SuiteFault,
)
from evalkit.core.scoring.comparison import compare
from evalkit.core.scoring.scores import Scores
from evalkit.core.store.runs import TrialKey
from evalkit.records.plan import PlannedMetric
from evalkit.records.score import Status
from evalkit.records.trial import UNANSWERED
from evalkit.records.wording import counted, listed

FEW_CASES = 20
MOST_SCENARIOS = 12
LARGEST_K = 10
BINS = 20


def summarise(scores: Scores, baseline: Scores | None, causes: list[Cause], notes: list[str]) -> Report:
    run, workspace = scores.run, scores.run.workspace
    plan, cases, faults = workspace.plan.read(), _cases(scores), _suite_faults(scores)
    sizes = Counter(case.scenario for case in cases if case.scenario)
    scenarios = [name for name, _ in sizes.most_common(MOST_SCENARIOS)]
    if len(sizes) > len(scenarios):
        notes = [*notes, f"Only the {len(scenarios)} largest of {len(sizes)} scenarios are broken down."]
    repeats = max((len(case.verdicts) for case in cases), default=0)
    reliability = [Reliability(k, scores.pass_at(k), scores.pass_hat(k)) for k in range(1, min(repeats, LARGEST_K) + 1)]
    return Report(
        title=(workspace.source or workspace.path).resolve().name,
        goal=workspace.masker.text(plan.goal),
        run=run.name,
        created=run.info.created,
        path=workspace.path / "report.html",
        pass_rate=scores.pass_rate,
        min_pass_rate=plan.passing.min_pass_rate,
        counts=dict(Counter(scores.verdicts.values())),
        doubts=[*run.info.notes, *_doubts(scores, cases, faults), *notes],
        baseline=baseline.run.name if baseline is not None else None,
        change=compare(baseline, scores) if baseline is not None else None,
        metrics=[_metric(metric, scores, baseline, scenarios) for metric in scores.metrics],
        scenarios={name: scores.rate(scenario=name) for name in scenarios},
        reliability=[row for row in reliability if row.pass_at.value is not None],
        cases=cases,
        effort=_effort(scores),
        causes=causes,
        suite_faults=faults,
        recommendations=_recommendations(causes, scores),
    )


def _cases(scores: Scores) -> list[GridRow]:
    """Each case's verdicts, with the cases that need attention first."""
    verdicts: dict[str, dict[int, Status]] = defaultdict(dict)
    for (test_id, index), verdict in scores.verdicts.items():
        verdicts[test_id][index] = verdict
    cases = [
        GridRow(c.test_id, scores.cases[c.test_id].scenario, c.kind, verdicts[c.test_id]) for c in scores.by_case()
    ]
    return sorted(cases, key=lambda case: ["broken", "flaky", "no data", "reliable"].index(case.kind))


def _metric(metric: PlannedMetric, scores: Scores, baseline: Scores | None, scenarios: list[str]) -> MetricResult:
    name = metric.name
    had_it = baseline is not None and any(earlier.name == name for earlier in baseline.metrics)
    return MetricResult(
        name=name,
        kind=metric.kind,
        rubric=metric.rubric,
        required=metric.required,
        rate=scores.rate(name),
        before=baseline.rate(name) if baseline is not None and had_it else None,
        counts=dict(Counter(row[name].status or "unknown" for row in scores.table.values())),
        by_scenario={scenario: scores.rate(name, scenario) for scenario in scenarios},
    )


def _doubts(scores: Scores, cases: list[GridRow], faults: list[SuiteFault]) -> list[str]:
    rate, run, workspace = scores.pass_rate, scores.run, scores.run.workspace
    doubts = []
    if agent_changed(run):
        doubts.append("The agent has changed since this run, so the lines cited may have moved. Run it again.")
    if rate.scored < rate.total:
        doubts.append(f"{rate.total - rate.scored:,} of {counted(rate.total, 'trial')} could not be scored.")
    if len(run) < run.info.planned:
        doubts.append(f"The run stopped after {len(run):,} of {counted(run.info.planned, 'trial')}.")
    if len(cases) < FEW_CASES:
        doubts.append(f"The suite has only {counted(len(cases), 'case')}, so the interval is wide.")
    if cases and len(run) == len(cases) and not run.info.imported:
        doubts.append("Each case ran once, so a flaky case cannot be told from a broken one.")
    if unchecked := [name for name in scores.judges if not scores.labels(name)]:
        doubts.append(f"No person's labels check the judge of {_as_code(unchecked)}.")
    for name in (metric.name for metric in scores.metrics):
        if disputed := [f"{test_id}[{index}]" for test_id, index in scores.disagreements(name)]:
            share = f"{len(disputed):,} of {counted(len(scores.labels(name)), 'labelled trial')}"
            doubts.append(f"`{name}` disagrees with the label on {share}, so it may be wrong. Read {listed(disputed)}.")
    if unassessed := [metric.name for metric in scores.unassessed]:
        doubts.append(f"Not assessed in full, for want of a model or a person's labels: {_as_code(unassessed)}.")
    answered = {row.test_id for row in run.rows.values() if row.ended_by not in UNANSWERED}
    if constant := [m.name for m in scores.metrics if len(answered) > 2 and scores.rate(m.name).value == 0]:
        doubts.append(f"No trial at all passes {_as_code(constant)}. Check that the metric can pass.")
    doubts += [f"The metric code fails its self-check. {finding}" for finding in workspace.metrics.failing]
    drafts = (workspace.plan, workspace.cases, workspace.metrics)
    if unread := [draft.filename for draft in drafts if draft.review_state == "draft"]:
        doubts.append(f"Nobody has reviewed the drafted {_as_code(unread)}.")
    return [*doubts, *(fault.message for fault in faults[:4])]


def _suite_faults(scores: Scores) -> list[SuiteFault]:
    unscored: dict[str, dict[TrialKey, str]] = defaultdict(dict)
    for key, row in scores.table.items():
        for name, score in row.items():
            if scores.run.rows[key].ended_by == "error" and score.status == "error":
                outside = "The provider or the environment failed"
                unscored[outside].setdefault(key, score.reason.removeprefix(f"{outside}: "))
            elif score.status in ("error", "unknown"):
                what = "failed to run" if score.status == "error" else "had too little evidence"
                unscored[f"`{name}` {what}"][key] = score.reason
    faults = []
    for fault, reasons in unscored.items():
        message = f"{fault} in {counted(len(reasons), 'trial')}: {brief(next(iter(reasons.values())))}"
        faults.append(SuiteFault(message, list(dict.fromkeys(test_id for test_id, _ in reasons)), len(reasons)))
    findings = [SuiteFault(finding.message, list(finding.test_ids)) for finding in scores.suite_findings()]
    return [*sorted(faults, key=lambda fault: -fault.trials), *findings]


def _recommendations(causes: list[Cause], scores: Scores) -> list[Recommendation]:
    # The pass rate is a mean over cases, so a trial is worth more in a case that has fewer.
    scored = {case.test_id: case.scored for case in scores.by_case() if case.scored}
    rate, recommendations = scores.pass_rate.value or 0, []
    for cause in causes:
        rate += sum(1 / scored[failure.test_id] for failure in cause.failures) / len(scored)
        place = cause.places[0] if cause.places else None
        recommendations.append(
            Recommendation(
                title=cause.title, action=cause.advice, place=place, mends=cause.count, pass_rate=round(rate, 9)
            )
        )
    return recommendations


def _effort(scores: Scores) -> dict[str, Spread]:
    rows = scores.run.rows.values()
    measured: dict[str, list[float | None]] = {
        "seconds": [row.seconds for row in rows],
        "cost": [row.usage.cost for row in rows],
        "tokens": [row.usage.input_tokens and row.usage.input_tokens + (row.usage.output_tokens or 0) for row in rows],
    }
    known = {name: sorted(value for value in values if value is not None) for name, values in measured.items()}
    return {name: _spread(values) for name, values in known.items() if values}


def _spread(values: list[float]) -> Spread:
    low, width = values[0], (values[-1] - values[0]) / BINS
    counts = Counter(min(int((value - low) / width), BINS - 1) if width else 0 for value in values)
    bins = [(low + (place + 0.5) * width, counts[place]) for place in range(BINS if width else 1)]
    p95 = values[int(len(values) * 0.95)]
    return Spread(trials=len(values), median=median(values), p95=p95, total=sum(values), bins=bins)


def _as_code(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
