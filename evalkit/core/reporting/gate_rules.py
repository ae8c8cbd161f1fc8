"""When a gate trips. A first run raises alarms, and each stands only if reruns of its failing cases bear it out."""

from collections.abc import Mapping
from statistics import fmean
from typing import Literal, NamedTuple

from evalkit.core.scoring.baseline import Baseline, chance_of_drop
from evalkit.core.scoring.scores import Scores
from evalkit.core.scoring.suite import CaseResult
from evalkit.records.wording import counted, listed

RERUNS = 4
SIGNIFICANT = 0.05
LEAST_SCORED = 0.8


class Alarm(NamedTuple):
    """A rule that the first run broke. It stands if these cases, run again, pass less often than `bar`."""

    rule: Literal["regression", "threshold", "baseline"]
    message: str
    test_ids: list[str]
    bar: float

    def stands(self, reruns: Mapping[str, CaseResult]) -> bool | None:
        """None if too few of the reruns could be scored to tell. One more failure may still be luck; two are not."""
        again = [reruns[test_id] for test_id in self.test_ids if test_id in reruns]
        passed, scored = sum(case.passed for case in again), sum(case.scored for case in again)
        if scored - passed >= 2 and passed < self.bar * scored:
            return True
        return False if scored > RERUNS * len(self.test_ids) / 2 else None


def alarms_of(scores: Scores, baseline: Baseline | None, min_pass_rate: float | None) -> list[Alarm]:
    failing = [case for case in scores.by_case() if case.passed < case.scored]
    guarded = {test_id for test_id, case in scores.cases.items() if case.suite == "regression"}
    if not guarded and baseline is None and min_pass_rate is None:
        guarded = set(scores.cases)  # or nothing could ever trip it
    alarms = [
        Alarm(
            "regression", f"Case {c.test_id} must pass, and failed {c.scored - c.passed} of {c.scored}.", [c.test_id], 1
        )
        for c in failing
        if c.test_id in guarded
    ]
    rate = scores.pass_rate
    enough = rate.scored >= LEAST_SCORED * rate.total
    if min_pass_rate is not None and rate.value is not None and enough and round(rate.value, 9) < min_pass_rate:
        message = f"The pass rate of {rate.value:.1%} is below the {min_pass_rate:.1%} required."
        alarms.append(Alarm("threshold", message, [case.test_id for case in failing], min_pass_rate))
    pairs = baseline.paired(scores) if baseline else []
    if chance_of_drop(pairs) <= SIGNIFICANT:
        dropped = {n.test_id: t.passed / t.scored for t, n in pairs if n.passed * t.scored < t.passed * n.scored}
        before, after = (fmean(side.passed / side.scored for side in sides) for sides in zip(*pairs, strict=True))
        message = f"Worse than the baseline, {after:.0%} against {before:.0%}, in {listed(list(dropped))}."
        alarms.append(Alarm("baseline", message, list(dropped), fmean(dropped.values())))
    return alarms


def gaps_in(scores: Scores, baseline: Baseline | None) -> list[str]:
    """Why this run cannot vouch for the agent, however well the rest of it went."""
    run, rate, gaps = scores.run, scores.pass_rate, []
    if len(run) < run.info.planned:
        gaps.append(f"The run stopped after {len(run)} of {counted(run.info.planned, 'trial')}.")
    if not rate.scored or rate.scored < LEAST_SCORED * rate.total:
        gaps.append(f"Only {rate.scored} of {counted(rate.total, 'trial')} could be scored.")
    if unscored := [case.test_id for case in scores.by_case() if not case.scored]:
        gaps.append(f"No trial could be scored for {listed(unscored)}.")
    if baseline and (lost := sorted(set(baseline.metrics) - {metric.name for metric in scores.metrics})):
        gaps.append(f"The baseline was graded on {listed(lost)} and this run was not. Name a model or renew it.")
    if baseline and rate.scored and not baseline.paired(scores):
        gaps.append("The baseline has none of these cases. Renew it with `evalkit baseline`.")
    return gaps
