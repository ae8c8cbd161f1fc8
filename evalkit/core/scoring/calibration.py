"""How far a judge can be trusted, by people's labels on the same trials."""

from collections import Counter

from msgspec import Struct

from evalkit import stats
from evalkit.core.scoring.scores import Scores
from evalkit.core.store.runs import TrialKey
from evalkit.records.errors import EvalkitError
from evalkit.records.shown import Shown
from evalkit.records.trial import UNANSWERED
from evalkit.stats.rates import case_means

DECIDED = ("pass", "fail")


class Calibration(Struct, Shown, frozen=True, kw_only=True):
    """A metric against people. `confusion[label, verdict]` counts trials, each of the two being "pass" or "fail".

    `failures_caught` is the share of trials failed by people that the metric fails too, and `good_rejected` the
    share passed by people that it fails. `corrected` is the pass rate that people would give, estimated from both.
    In each share, as in the pass rate, every case counts equally, however many of its trials are labelled.
    """

    metric: str
    confusion: dict[tuple[str, str], int]
    failures_caught: stats.Rate
    good_rejected: stats.Rate
    kappa: float | None
    ac1: float | None
    disagreements: list[TrialKey]
    judged: stats.Rate
    labels_alone: stats.Rate
    corrected: stats.Rate

    def __str__(self) -> str:
        kappa, ac1 = ("undefined" if value is None else f"{value:.2f}" for value in (self.kappa, self.ac1))
        agreed = self.confusion["pass", "pass"] + self.confusion["fail", "fail"]
        to_read = ", ".join(f"{test_id}[{index}]" for test_id, index in self.disagreements) or "none"
        return (
            f"{self.metric} agrees with the labels on {agreed} of {sum(self.confusion.values())} trials "
            f"(kappa {kappa}, AC1 {ac1}).\n"
            f"Failures caught: {self.failures_caught}\nGood trials rejected: {self.good_rejected}\n"
            f"Pass rate as judged: {self.judged}\nBy the labels alone: {self.labels_alone}\n"
            f"Corrected: {self.corrected}\nDisagreements to read: {to_read}"
        )


def calibrate(scores: Scores, metric: str | None = None) -> Calibration:
    """Compare a metric's verdicts with people's labels, and correct its pass rate for the errors found.

    `metric` may be left out when only one has labels. Label trials in `ek.review(scores)`, or with `scores.label`
    in the order of `scores.to_label(metric)`: only a random sample gives a fair estimate.

        ek.calibrate(scores, "explains_policy").corrected
    """
    metric = metric or _only_labelled(scores)
    verdicts = {key: row[metric].status for key, row in scores.table.items() if metric in row}
    labels = {key: label.status for key, label in scores.labels(metric, sampled_only=True).items()}
    # A crash fails with no judge asked, and nobody labels it, so it says nothing about the judge.
    graded = [key for key in verdicts if scores.run.rows[key].ended_by not in UNANSWERED]
    keys = [key for key in graded if verdicts[key] in DECIDED]
    pairs = {key: (str(labels[key]), str(verdicts[key])) for key in keys if labels.get(key) in DECIDED}
    if not pairs or metric in scores.by_hand:
        advice = "Score it with code or a model, then label some trials in ek.review(scores)."
        raise EvalkitError(f"No trial has both a verdict from {metric} and a sampled label. {advice}")

    def share(outcomes: list[tuple[TrialKey, bool]], total: int | None = None) -> stats.Rate:
        return stats.rate(case_means([(key[0], yes) for key, yes in outcomes]), len(outcomes), total, "trials")

    def rejected(label: str) -> stats.Rate:
        return share([(key, verdict == "fail") for key, (given, verdict) in pairs.items() if given == label])

    counts = Counter(pairs.values())
    return Calibration(
        metric=metric,
        confusion={(label, verdict): counts[label, verdict] for label in DECIDED for verdict in DECIDED},
        failures_caught=rejected("fail"),
        good_rejected=rejected("pass"),
        kappa=stats.cohen_kappa(pairs.values()),
        ac1=stats.gwet_ac1(pairs.values()),
        disagreements=scores.disagreements(metric),
        judged=share([(key, verdicts[key] == "pass") for key in keys], len(verdicts)),
        labels_alone=share([(key, label == "pass") for key, (label, _) in pairs.items()], len(keys)),
        corrected=stats.corrected_rate(
            [verdicts[key] == "pass" for key in keys],
            [pairs[key][0] == "pass" if key in pairs else None for key in keys],
            [test_id for test_id, _ in keys],
        ),
    )


def _only_labelled(scores: Scores) -> str:
    names = [metric.name for metric in scores.metrics if scores.labels(metric.name)]
    if not names:
        raise EvalkitError("No trial of this run has a label. Label some in ek.review(scores) first.")
    if len(names) > 1:
        raise EvalkitError(f"Several metrics have labels. Name one: {', '.join(names)}.")
    return names[0]
