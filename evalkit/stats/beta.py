"""Quantiles of the beta distribution.

SciPy has them, and the tests hold these against it. Importing it would double the time of most commands.
"""

from functools import lru_cache
from itertools import count
from math import exp, lgamma, log, log1p, sqrt

PRECISION = 1e-12
TINY = 1e-300


@lru_cache(4096)
def beta_quantile(a: float, b: float, level: float) -> float:
    """The point below which the share `level` of Beta(a, b) lies, by Newton's method within a narrowing bracket."""
    low, high, x = 0.0, 1.0, a / (a + b)
    while high - low > PRECISION and low < x < high:
        height = exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x))
        # The fraction converges quickly only on one side of the mean, and the other side is its mirror image.
        below = height / _fraction(a, b, x) if x < (a + 1) / (a + b + 2) else 1 - height / _fraction(b, a, 1 - x)
        low, high = (x, high) if below < level else (low, x)
        step = (level - below) * x * (1 - x) / max(height, TINY)
        if abs(step) < PRECISION * x:
            break
        x = x + step if low < x + step < high else (low + high) / 2
    return x


def t_quantile(freedom: float, level: float) -> float:
    """The same for Student's t, at a `level` above a half."""
    share = beta_quantile(0.5, freedom / 2, 2 * level - 1)
    return sqrt(freedom * share / (1 - share))


def _fraction(a: float, b: float, x: float) -> float:
    """`a` times the continued fraction of the incomplete beta function (DLMF 8.17.22), by Lentz's method."""
    value, upper, lower = a, 1.0, 0.0
    for place in count(1):
        m = place // 2
        term = x * (-(a + m) * (a + b + m) if place % 2 else m * (b - m)) / ((a + place - 1) * (a + place))
        upper, lower = 1 + term / upper or TINY, 1 / (1 + term * lower or TINY)
        value *= upper * lower
        if place % 2 and abs(upper * lower - 1) < PRECISION:
            break
    return value
