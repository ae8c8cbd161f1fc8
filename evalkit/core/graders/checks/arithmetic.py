"""Whether a number in an answer was rounded, converted or worked out from others."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import permutations
from math import isnan

MOST_OPERANDS = 30
MOST_IN_PROPORTION = 12
NEIGHBOURS = 10  # on each side
MOST_LUCKY_NEIGHBOURS = 3
HEDGE = re.compile(
    r"(?:about|around|roughly|approximately|nearly|almost|(?:just|little) (?:over|under)|~)\W{0,2}$", re.I
)
HEDGE_SLACK = 0.05
PERCENT = r"%|per ?cent"
CONVERSIONS = {
    r"ms|s|sec(?:ond)?|min(?:ute)?|h|hr|hour|day|week|month|year": (7, 12, 24, 60, 1000, 3600),
    r"k|m|bn|thousand|million|billion|[kmc]?[mgl]|(?:kilo)?(?:gram|met(?:re|er))|lit(?:re|er)|tonne": (
        1e2,
        1e3,
        1e6,
        1e9,
    ),
    r"[kmgt]i?b": tuple(base**power for base in (1000, 1024) for power in (1, 2, 3, 4)),
    r"mile|km|ft|feet|m|inch(?:es)?|cm|lb|kg": (1.609344, 0.3048, 2.54, 0.45359237),
}


@dataclass(frozen=True)
class Figure:
    """A number as it is written, with the few characters on each side."""

    text: str
    before: str
    after: str

    @property
    def value(self) -> float:
        return value_of(self.text)

    @property
    def step(self) -> float:
        """What its last digit is worth."""
        return 10.0 ** -len(self.text.partition(".")[2])

    def is_in(self, unit: str) -> bool:
        return bool(re.match(rf"[ -]?(?:{unit})s?(?![a-z])", self.after, re.I))

    def rounds_from(self, values: list[float]) -> bool:
        return _near(self.value, self.step / 2, values)

    def is_roughly(self, values: list[float]) -> bool:
        """For "about 7,500", which is true of 7,540."""
        return bool(HEDGE.search(self.before)) and _near(self.value, HEDGE_SLACK * self.value, values)

    def is_singled_out_by(self, results: list[float]) -> bool:
        """Enough arithmetic gives any number, so a result counts only if it misses most numbers like this one."""
        if not self.rounds_from(results):
            return False
        zeros = 0 if "." in self.text else len(re.sub(r"^.*[1-9]|,", "", self.text))
        stride = self.step * 10 ** min(zeros, 15)
        others = (self.value + away * stride for away in range(-NEIGHBOURS, NEIGHBOURS + 1) if away)
        return sum(_near(other, self.step / 2, results) for other in others if other > 0) <= MOST_LUCKY_NEIGHBOURS


def unexplained(figures: list[Figure], operands: list[float], rates: list[float]) -> list[Figure]:
    """The figures that no short sum on the operands gives. `rates` are percentages that may be added or taken off."""
    operands = list(dict.fromkeys(operands))[:MOST_OPERANDS]
    pairs = [(a, b) for a, b in permutations(operands, 2) if b]
    parts = [part / 100 for rate in rates[:MOST_OPERANDS] for part in (rate, 100 + rate, 100 - rate)]
    sums = [
        ordered(result for a, b in pairs for result in (a + b, a - b)),
        ordered(result for a, b in pairs for result in (a * b, a / b)),
        ordered(a * part for a in operands for part in parts),
        ordered(a * b / c for a, b, c in permutations(operands[:MOST_IN_PROPORTION], 3) if c),
    ]
    by_unit = {
        unit: ordered(result for a in operands for factor in factors for result in (a * factor, a / factor))
        for unit, factors in CONVERSIONS.items()
    }
    shares = [*(a / b for a, b in pairs), *operands]
    by_unit[PERCENT] = ordered(100 * result for share in shares for result in (share, abs(1 - share)))

    def explained(figure: Figure) -> bool:
        converted = [results for unit, results in by_unit.items() if figure.is_in(unit)]
        return any(figure.is_singled_out_by(results) for results in sums + converted)

    return [figure for figure in figures if not explained(figure)]


def shown_working(operands: list[float]) -> set[float]:
    """What follows in one step from numbers that the answer itself gives."""
    operands = operands[:MOST_OPERANDS]
    results = {
        sum(operands[start:end]) for start in range(len(operands)) for end in range(start + 2, len(operands) + 1)
    }
    for a, b in permutations(operands, 2):
        results |= {a + b, abs(a - b), a * b, a / b if b else 0}
    return results


def value_of(text: str) -> float:
    return float(text.replace(",", ""))


def ordered(values: Iterable[float]) -> list[float]:
    """Overlong numbers can make a NaN, which has no place in an order."""
    return sorted({value for value in values if not isnan(value)})


def _near(value: float, slack: float, values: list[float]) -> bool:
    slack *= 1.0000002
    place = bisect_left(values, value - slack)
    return place < len(values) and values[place] <= value + slack
