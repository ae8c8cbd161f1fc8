"""Whether a figure could have been worked out from others, and whether any figure like it could."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import permutations, product
from math import isfinite, isnan

from evalkit.core.graders.checks.evidence import NUMBER, value_of
from evalkit.core.graders.checks.figures import Figure, Kind

MOST_OPERANDS, MOST_IN_TWO_STEPS = 30, 12
NEIGHBOURS, MOST_LUCKY = 10, 2  # on each side; of them all
# Each unit's size. A source may leave the first of a row unnamed, as in "duration": 5400.
UNITS: list[dict[str, float]] = [
    {"s|sec|second": 1, "ms": 1e-3, "m|min|minute": 60, "h|hr|hour": 3600, "day|night": 86400},
    {"day|night": 1, "week": 7, "month": 365 / 12, "year": 365},
    {"b|byte": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
    {"b|byte": 1, "ki?b": 2**10, "mi?b": 2**20, "gi?b": 2**30, "ti?b": 2**40},
    {"m|metre|meter": 1, "mm": 1e-3, "cm": 0.01, "km": 1e3, "inch|inche": 0.0254, "ft|feet": 0.3048, "mile": 1609.344},
    {"g|gram": 1, "mg": 1e-3, "kg|kilo": 1e3, "t|tonne": 1e6, "oz|ounce": 28.3495, "lb|pound": 453.592},
    {"l|litre|liter": 1, "ml": 1e-3, "cup": 0.24, "pint": 0.568, "gal|gallon": 3.78541},
    {"m/s": 1, "km/h|kph": 1 / 3.6, "mph": 0.44704, "knot": 0.514444},
    {"one": 1, "p|pence|cent": 0.01, "k|thousand": 1e3, "m|million": 1e6, "bn|billion": 1e9},
]


class Workings:
    """Ways to reach a figure of one `kind`, from those that an answer has `said` and those it was `given`.

    `text` holds them all, and so names their units and their columns.
    """

    def __init__(self, kind: Kind, said: list[Figure], given: list[Figure], text: str) -> None:
        words = " ".join(set(re.findall(r"(?<![a-z'’])[a-z]+(?:/[sh]\b)?", text.casefold())))
        self.units = [
            {unit: size for unit, size in row.items() if size == 1 or re.search(rf"(?<!\S)(?:{unit})s?(?!\S)", words)}
            for row in UNITS
        ]
        own, every = _operands(kind, said), _operands(kind, said + given)
        runs = (sum(own[start:end]) for start in range(len(own)) for end in range(start + 2, len(own) + 1))
        pairs, few = list(permutations(every, 2)), every[:MOST_IN_TWO_STEPS]
        self.shown = ordered([*runs, *_one_step(own, own)])
        self.two_steps = ordered(_one_step(ordered([*few, *_one_step(few, few)]), few))
        self.copies = ordered(figure.value for figure in said + given)
        self.families = [
            self.copies,
            self.shown,
            ordered(result for a, b in pairs for result in (a + b, abs(a - b))),
            ordered(result for a, b in pairs for result in (a * b, a / b)),
            ordered(result for column in _columns(text) for result in (sum(column), sum(column) / len(column))),
        ]
        if len(few) == len(every) and kind not in ("date", "year"):  # those are only ever moved
            self.families += [ordered(a * b / c for a, b, c in permutations(few, 3)), self.two_steps]

    def single_out(self, figure: Figure) -> bool:
        """Enough arithmetic gives any number, so a working counts only if it misses most numbers like this one."""
        if figure.is_rough and self._hit(self.copies, figure, figure.value, figure.slack):
            return True
        zeros = 0 if "." in figure.text or figure.is_moment else len(re.sub(r"^.*[1-9]|,", "", figure.text))
        stride = figure.step * 10 ** min(zeros, 15)
        others = [figure.value + away * stride for away in range(-NEIGHBOURS, NEIGHBOURS + 1) if away]
        return any(
            self._hit(results, figure, figure.value, slack)
            and sum(self._hit(results, figure, other, slack) for other in others if other > 0) <= MOST_LUCKY
            for results, slack in product(self.families, (0, figure.step / 2))
        )

    def show(self, figure: Figure) -> bool:
        """Whether it follows in one step from the answer's other figures, if only by luck."""
        return self._hit(self.shown, figure, figure.value, figure.slack)

    def allow(self, figure: Figure, *, exactly: bool = False) -> bool:
        """Whether any two steps give it, if only by luck."""
        return self._hit(self.two_steps, figure, figure.value, 0 if exactly else figure.step / 2)

    def _hit(self, results: list[float], figure: Figure, value: float, slack: float) -> bool:
        slack += 1e-9 * value
        ranges = zip(self._readings(figure, value - slack), self._readings(figure, value + slack), strict=True)
        return any(any_between(low, high, results) for low, high in ranges)

    def _readings(self, figure: Figure, value: float) -> Iterator[float]:
        """The value in each form or unit that the figure's sources may use."""
        yield value
        match figure.kind, figure.unit:
            case "percent", _:
                yield from (value / 100, 1 - value / 100, 1 + value / 100)
            case "time", _:
                yield from (value + 12 * 60, value + 24 * 60, value / 60)
            case "date", _:
                yield from (value + 365, value + 1)  # in the next year, or after a 29 February
            case _, "f" | "c":
                yield from ((value - 32) / 1.8, (32 - value) / 1.8, value * 1.8 + 32)
            case kind, written:
                for row in self.units:
                    sizes = [size for unit, size in row.items() if re.fullmatch(f"(?:{unit})s?", written)]
                    for size in sizes or ([1] if kind == "money" and "one" in row else []):
                        yield from (value * size / other for other in row.values() if other != size)


def ordered(values: Iterable[float]) -> list[float]:
    """Overlong numbers can make a NaN, which has no place in an order."""
    return sorted({value for value in values if not isnan(value)})


def any_between(one: float, other: float, values: list[float]) -> bool:
    place = bisect_left(values, min(one, other))
    return place < len(values) and values[place] <= max(one, other)


def _operands(kind: Kind, figures: list[Figure]) -> list[float]:
    """A rate may be added or taken off, and a time moved by hours. No price is worked out from a date."""
    values: list[float] = []
    for figure in figures:
        value = figure.value / (100 if figure.kind == "percent" or figure.unit in ("p", "cents") else 1)
        if figure.kind == "percent" or (figure.kind == "number" and figure.value < 1):
            values += [figure.value if kind == "percent" else value, 1 + value, 1 - value]
        elif figure.kind not in ("date", "time") or kind in (figure.kind, "number"):
            values += [value, 60 * value] if kind == "time" and value <= 12 else [value]
    return [value for value in dict.fromkeys(values) if value and isfinite(value)][:MOST_OPERANDS]


def _one_step(firsts: list[float], seconds: list[float]) -> Iterator[float]:
    for a, b in product(firsts, seconds):
        if a and b and a != b:  # or else twice any figure would pass for working
            yield from (a + b, abs(a - b), a * b, a / b, b / a)


def _columns(text: str) -> list[list[float]]:
    """The numbers that follow the same word, as those of one field do in a list of records."""
    columns = defaultdict(list)
    for label, number in re.findall(rf"\b([A-Za-z_]+)\W{{1,4}}({NUMBER.pattern})", text):
        columns[label].append(value_of(number))
    return [column for column in columns.values() if len(column) > 1][:MOST_OPERANDS]
