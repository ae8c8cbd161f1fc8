"""How a trial's scores combine into one verdict."""

from collections.abc import Iterable

from evalkit.records.plan import Passing, PlannedMetric
from evalkit.records.score import Score, Status

# One failure settles a trial. Short of that, any doubt leaves it unscored, and so does having nothing to check.
PRECEDENCE: tuple[Status, ...] = ("fail", "error", "unknown", "pass", "skipped")
ROUNDING = 1e-9


def verdict_of(scores: dict[str, Score], metrics: list[PlannedMetric], passing: Passing) -> Status:
    if passing.rule == "weighted":
        return _weighted(scores, metrics, passing.threshold)
    statuses = [scores[metric.name].status for metric in metrics if metric.required]
    if passing.rule == "mixed":
        statuses.append(_weighted(scores, [metric for metric in metrics if not metric.required], passing.threshold))
    return _gravest(statuses)


def _gravest(statuses: Iterable[Status | None]) -> Status:
    present = set(statuses)
    return next((status for status in PRECEDENCE if status in present), "skipped")


def _weighted(scores: dict[str, Score], metrics: list[PlannedMetric], threshold: float) -> Status:
    """The weighted mean against the threshold. Missing values leave it open only if they could change it."""
    counted = [(m.weight, scores[m.name]) for m in metrics if m.weight and scores[m.name].status != "skipped"]
    if not counted:
        return "skipped"
    needed = threshold * sum(weight for weight, _ in counted) - ROUNDING
    earned = sum(weight * score.value for weight, score in counted if score.value is not None)
    missing = [(weight, score) for weight, score in counted if score.value is None]
    if earned >= needed and len(missing) < len(counted):
        return "pass"
    if earned + sum(weight for weight, _ in missing) < needed:
        return "fail"
    return _gravest(score.status for _, score in missing)
