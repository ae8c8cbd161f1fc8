"""Pass rates and their intervals."""

from collections.abc import Hashable, Iterable, Sequence
from math import comb, fsum, sqrt

from msgspec import Struct

from evalkit.records.errors import EvalkitError
from evalkit.stats.beta import beta_quantile

TAIL = 0.025


class Rate(Struct, frozen=True):
    """A share with its 95% interval, and how many of the `total` trials (or cases) it rests on."""

    value: float | None
    low: float | None
    high: float | None
    scored: int
    total: int
    unit: str = "trials"

    def __repr__(self) -> str:
        counts = f"scored {self.scored} of {self.total} {self.unit}"
        if self.value is None:
            return f"no data ({counts})"
        return f"{self.value:.0%} (95% interval {self.low:.0%} to {self.high:.0%}, {counts})"


def rate(shares: Sequence[float], scored: int | None = None, total: int | None = None, unit: str = "cases") -> Rate:
    """The mean of each case's share of passes, with its interval.

    Each bound comes from a randomly weighted mean of the cases and one imagined case that lies as far against the
    bound as it can (Gaffke's bound). With one trial a case this is the Clopper-Pearson interval. Repeats narrow it
    only as far as the cases are seen to be alike, and the imagined case keeps it from ever closing to a point.

    >>> rate([1] * 10)
    100% (95% interval 69% to 100%, scored 10 of 10 cases)
    """
    scored = len(shares) if scored is None else scored
    total = scored if total is None else total
    if len(shares) == 0:
        return Rate(None, None, None, scored, total, unit)
    if not all(0 <= share <= 1 for share in shares):
        raise EvalkitError("A rate is made of shares from 0 to 1, one for each case. Leave out cases with no data.")
    low, high = quantile(*moments([*shares, 0]), TAIL), quantile(*moments([*shares, 1]), 1 - TAIL)
    return Rate(fsum(shares) / len(shares), low, high, scored, total, unit)


def case_means(pairs: Iterable[tuple[Hashable, float]]) -> list[float]:
    """Each case's mean, from a (case, value) pair for each trial."""
    by_case: dict[Hashable, list[float]] = {}
    for case, value in pairs:
        by_case.setdefault(case, []).append(value)
    return [fsum(values) / len(values) for values in by_case.values()]


def moments(values: Sequence[float]) -> tuple[float, float]:
    """The mean and variance of a mean of `values` under uniformly random weights."""
    mean = fsum(values) / len(values)
    return mean, fsum((value - mean) ** 2 for value in values) / len(values) / (len(values) + 1)


def quantile(mean: float, variance: float, level: float) -> float:
    """A quantile of the beta distribution with this mean and variance."""
    if variance <= 0 or not 0 < mean < 1:
        return mean
    size = max(mean * (1 - mean) / variance - 1, 1e-6)
    return beta_quantile(mean * size, (1 - mean) * size, level)


def standard_error(shares: Sequence[float]) -> float | None:
    """The standard error of the mean of each case's share of passes."""
    count = len(shares)
    return sqrt(moments(shares)[1] * (count + 1) / (count - 1)) if count > 1 else None


def pass_at_k(n: int, c: int, k: int) -> float | None:
    """The chance that at least one of `k` trials passes, given `c` passes in `n`. None if `n` is below `k`."""
    _check_counts(n, c, k)
    return 1 - comb(n - c, k) / comb(n, k) if k <= n else None


def pass_hat_k(n: int, c: int, k: int) -> float | None:
    """The chance that all of `k` trials pass, given `c` passes in `n`. None if `n` is below `k`."""
    _check_counts(n, c, k)
    return comb(c, k) / comb(n, k) if k <= n else None


def _check_counts(n: int, c: int, k: int) -> None:
    if not 0 <= c <= n or k < 1:
        raise EvalkitError(f"Got {c} passes in {n} trials with k={k}. Passes must lie from 0 to n, and k be 1 or more.")
