"""The difference between two runs of the same cases."""

from collections.abc import Mapping
from math import ceil, fsum, sqrt
from statistics import NormalDist
from typing import Literal

from msgspec import Struct

from evalkit.stats.beta import t_quantile
from evalkit.stats.rates import TAIL

Counts = Mapping[str, tuple[int, int]]
SMALLEST_DIFFERENCE = 0.05
POWER = 0.8


class Difference(Struct, frozen=True):
    """The change in pass rate with its 95% interval, over the `cases` that both runs scored.

    `cases_needed` is how many would settle an unclear result four times in five, if the true difference is the one
    seen, or five points where that is smaller.
    """

    value: float | None
    low: float | None
    high: float | None
    cases: int
    cases_needed: int | None = None

    @property
    def verdict(self) -> Literal["better", "worse", "unclear"]:
        if self.low is None or self.high is None or self.low <= 0 <= self.high:
            return "unclear"
        return "better" if self.low > 0 else "worse"


def paired_difference(before: Counts, after: Counts) -> Difference:
    """Compare two runs given as `{test_id: (passed, scored)}`, case by case.

    This is the paired t interval, after imagining one more case that went from failing to passing and one that
    went the other way. They keep it honest when few cases differ, where the plain interval closes to a point.
    """
    shared = [case for case in before if before[case][1] and after.get(case, (0, 0))[1]]
    changes = [after[case][0] / after[case][1] - before[case][0] / before[case][1] for case in shared]
    if not changes:
        return Difference(None, None, None, 0)
    count, value = len(changes), fsum(changes) / len(changes)
    centre = fsum(changes) / (count + 2)
    variance = (fsum(change**2 for change in changes) + 2) / (count + 2) - centre**2
    margin = t_quantile(count, 1 - TAIL) * sqrt(variance / (count + 1))
    low, high = max(-1.0, min(value, centre - margin)), min(1.0, max(value, centre + margin))
    if not low <= 0 <= high:
        return Difference(value, low, high, count)
    normal = NormalDist().inv_cdf
    needed = variance * ((normal(1 - TAIL) + normal(POWER)) / max(abs(value), SMALLEST_DIFFERENCE)) ** 2
    return Difference(value, low, high, count, max(ceil(needed), count + 1))
