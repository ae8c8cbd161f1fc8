"""A judge's pass rate, corrected by people's labels on some of the same trials."""

from collections import Counter
from collections.abc import Hashable, Sequence
from statistics import fmean

from evalkit.records.errors import EvalkitError
from evalkit.stats.rates import TAIL, Rate, case_means, moments, quantile, rate


def corrected_rate(
    judged: Sequence[bool], labels: Sequence[bool | None], cases: Sequence[Hashable] | None = None
) -> Rate:
    """The share of trials that people would pass, from a judge's verdict on all and labels on a random few.

    `labels` is None where a trial has none, and `cases` names each trial's case when there are repeats. This is
    prediction-powered estimation with the judge's weight tuned, which for yes-or-no verdicts means: find how often
    people pass what the judge passes, and what it fails, and mix the two as the judge does over all trials. Where
    the judge adds nothing, the labels alone decide, so the interval is never wider than theirs.
    """
    cases = range(len(judged)) if cases is None else cases
    if not len(judged) == len(labels) == len(cases):
        raise EvalkitError("corrected_rate needs one verdict, one label (or None) and one case for each trial.")
    labelled = [
        (case, verdict, label) for case, verdict, label in zip(cases, judged, labels, strict=True) if label is not None
    ]
    alone = rate(case_means([(case, label) for case, _, label in labelled]), len(labelled), len(judged), "trials")
    # Trials of one case are not independent, so together they count as one.
    repeats = Counter(case for case, _, _ in labelled)
    seen, passed = [0.0, 0.0], [0.0, 0.0]
    for case, verdict, label in labelled:
        seen[int(verdict)] += 1 / repeats[case]
        passed[int(verdict)] += label / repeats[case]
    if alone.low is None or alone.high is None or not all(seen):
        return alone

    shares = case_means(zip(cases, judged, strict=True))
    mix = [1 - fmean(shares), fmean(shares)]
    extra = [max(share, 0.5) for share in mix]
    mix_variance = moments([*shares, 0, 1])[1]

    def bound(imagined: int, level: float) -> float:
        # As in `rate`, an imagined label lies against the bound. Each of the judge's verdicts gets half of it or more.
        sizes = [seen[v] + extra[v] for v in (0, 1)]
        means = [(passed[v] + imagined * extra[v]) / sizes[v] for v in (0, 1)]
        variance = sum(mix[v] ** 2 * means[v] * (1 - means[v]) / (sizes[v] + extra[v]) for v in (0, 1))
        variance += (means[1] - means[0]) ** 2 * mix_variance
        return quantile(mix[0] * means[0] + mix[1] * means[1], variance, level)

    value = min(1.0, sum(mix[v] * passed[v] / seen[v] for v in (0, 1)))
    low, high = min(value, bound(0, TAIL)), max(value, bound(1, 1 - TAIL))
    return Rate(value, low, high, len(labelled), len(judged)) if high - low < alone.high - alone.low else alone
