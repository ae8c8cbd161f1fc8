"""How far raters agree beyond chance. `ratings` has a row per item and a column per rater, with None where missing."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import accumulate
from statistics import fmean
from typing import Any, Literal

from evalkit.records.errors import EvalkitError

Ratings = Iterable[Iterable[Any]]
Distance = Callable[[Any, Any], float]
POWERS = {"linear": 1, "quadratic": 2}


def cohen_kappa(ratings: Ratings, weights: Literal["linear", "quadratic"] | None = None) -> float | None:
    """Cohen's kappa for two raters, on the items that both rated. `weights` give near misses partial credit.

    >>> cohen_kappa([("pass", "pass"), ("pass", "fail"), ("fail", "fail"), ("fail", "fail")])
    0.5
    """
    rows = _rows(ratings)
    if any(len(row) != 2 for row in rows):
        raise EvalkitError("Cohen's kappa takes a row per item with two ratings. For more raters use fleiss_kappa.")
    pairs = [(a, b) for a, b in rows if a is not None and b is not None]
    first, second = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    distance = _differ if weights is None else _by_rank(first | second, _choice("weights", weights, POWERS))
    by_chance = _total_distance(first, second, distance)
    return 1 - len(pairs) * sum(distance(a, b) for a, b in pairs) / by_chance if by_chance else None


def fleiss_kappa(ratings: Ratings) -> float | None:
    """Fleiss' kappa, for any number of raters. An item with one rating counts only towards the category shares."""
    observed, shares = _agreement_and_shares(ratings)
    return _beyond_chance(observed, sum(share**2 for share in shares)) if len(shares) > 1 else None


def gwet_ac1(ratings: Ratings) -> float | None:
    """Gwet's AC1, which unlike kappa stays high when raters agree and nearly every item is in one category."""
    observed, shares = _agreement_and_shares(ratings)
    if len(shares) < 2:
        return None
    return _beyond_chance(observed, sum(share * (1 - share) for share in shares) / (len(shares) - 1))


def krippendorff_alpha(
    ratings: Ratings, level: Literal["nominal", "ordinal", "interval", "ratio"] = "nominal"
) -> float | None:
    """Krippendorff's alpha at a level of measurement. Items with one rating are left out."""
    items = [item for item in _tallies(ratings) if item.total() > 1]
    pooled = Counter(rating for item in items for rating in item.elements())
    midpoint = _midpoints(pooled) if level == "ordinal" else {}
    distances: dict[str, Distance] = {
        "nominal": _differ,
        "ordinal": lambda a, b: (midpoint[a] - midpoint[b]) ** 2,
        "interval": lambda a, b: (a - b) ** 2,
        "ratio": lambda a, b: ((a - b) / (a + b)) ** 2 if a != b else 0,
    }
    distance = _choice("level", level, distances)
    observed = sum(_total_distance(item, item, distance) / (item.total() - 1) for item in items)
    by_chance = _total_distance(pooled, pooled, distance)
    return 1 - (pooled.total() - 1) * observed / by_chance if by_chance else None


def _rows(ratings: Ratings) -> list[list[Any]]:
    # A DataFrame iterates over its column names, and marks what is missing with NaN.
    table = ratings.to_numpy(dtype=object, na_value=None) if hasattr(ratings, "to_numpy") else ratings
    return [[rating if rating == rating else None for rating in row] for row in table]


def _tallies(ratings: Ratings) -> list[Counter[Any]]:
    return [tally for row in _rows(ratings) if (tally := Counter(rating for rating in row if rating is not None))]


def _agreement_and_shares(ratings: Ratings) -> tuple[float | None, list[float]]:
    items = _tallies(ratings)
    agreements = [
        sum(count * (count - 1) for count in item.values()) / (item.total() * (item.total() - 1))
        for item in items
        if item.total() > 1
    ]
    shares: dict[Any, float] = {}
    for item in items:
        for category, count in item.items():
            shares[category] = shares.get(category, 0) + count / item.total() / len(items)
    return fmean(agreements) if agreements else None, list(shares.values())


def _beyond_chance(observed: float | None, chance: float) -> float | None:
    return None if observed is None else (observed - chance) / (1 - chance)


def _total_distance(first: Counter[Any], second: Counter[Any], distance: Distance) -> float:
    return sum(m * n * distance(a, b) for a, m in first.items() for b, n in second.items())


def _by_rank(categories: Iterable[Any], power: int) -> Distance:
    rank = {category: place for place, category in enumerate(sorted(categories))}
    return lambda a, b: abs(rank[a] - rank[b]) ** power


def _midpoints(counts: Counter[Any]) -> dict[Any, float]:
    """Where the middle of each category lies among all the ratings, in order."""
    order = sorted(counts)
    ends = accumulate(counts[category] for category in order)
    return {category: end - counts[category] / 2 for category, end in zip(order, ends, strict=True)}


def _differ(a: Any, b: Any) -> float:
    return float(a != b)


def _choice(name: str, chosen: str, options: dict[str, Any]) -> Any:
    if chosen not in options:
        raise EvalkitError(f"{name}={chosen!r} is not known. Use one of: {', '.join(options)}.")
    return options[chosen]
