"""Reading the figures in a text. A date is its day of the year and a time its minutes, so that sums work on them."""

import re
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from evalkit.core.graders.checks.evidence import NUMBER, value_of

Kind = Literal["number", "money", "percent", "year", "date", "time"]
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
DAYS_BEFORE = list(accumulate([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30]))
MONTH = rf"(?:{'|'.join(MONTHS)})(?:[a-z]{{0,4}}(?:ary|ch|il|ust|ber)|[eyt])?\b"
FIGURE = re.compile(
    rf"""(?<![\d.])(?:
        (?P<date>(?<=\d{{4}}-)[01]\d-\d\d | \d\d?(?:st|nd|rd|th)?\ (?:of\ )?{MONTH} | \b{MONTH}\ \d\d?(?![\d:]))
      | (?P<time>\d\d?:\d\d(?!\d)(?:\ ?[ap]m\b)? | \d\d?\ ?[ap]m\b)
      | (?P<minutes>\d\d?\ ?h(?:ou)?r?s?\ ?(?:and\ )?\d\d?(?=\ ?m))
      | {NUMBER.pattern})""",
    re.I | re.X,
)
WORD = re.compile(r"[A-Za-z\d]+(?:[-_][A-Za-z\d]+)*")
# 30-day, 5kg, 17th-century, 1h30m, a timestamp
QUANTITY = re.compile(r"\d+-?[A-Za-z]{1,8}(?:\d+[a-z]*|(?:-[a-z]+)+)?|\d{4}-\d\d-\d\dT\d+")
COUNTS = {"twice": 2, "half": 2, "both": 2, "pair": 2, "week": 7}
COUNTS |= {word: count for count, word in enumerate(["two", "three", "four", "five", "six", "seven", "eight"], 2)}
MONEY = re.compile(r"[$€£¥₹] ?#|\b(?:usd|eur|gbp) ?#|# ?(?:[$€£¥₹]|(?:usd|eur|gbp|dollars?|euros?)\b)")
PERCENT = re.compile(r"# ?(?:%|per ?cent)|(?:pct|percent|apr)\W*#")
UNIT = re.compile(r"#[ -]?°? ?(?!(?:an?|and|at|for|in|is|of|on|or|per|to)\b)([a-z/]+)")
HEDGE = re.compile(r"(?:about|around|roughly|approximately|nearly|almost|(?:just|little) (?:over|under)|~)\W{0,4}#")
HEDGE_SLACK = 0.05
NEARBY = 120  # characters on each side


@dataclass(frozen=True)
class Figure:
    """A figure as it is written. `around` is its sentence, in lower case and with # in its place."""

    text: str
    value: float
    kind: Kind = "number"
    around: str = "#"

    @property
    def is_moment(self) -> bool:
        return self.kind in ("year", "date", "time")

    @property
    def unit(self) -> str:
        word = UNIT.search(self.around)
        return word[1] if word else ""

    @property
    def step(self) -> float:
        """What its last digit is worth."""
        return 10.0 ** -len(self.text.partition(".")[2])

    @property
    def is_rough(self) -> bool:
        return bool(HEDGE.search(self.around)) and not self.is_moment

    @property
    def slack(self) -> float:
        """How far off the true value may be: "about 7,500" is true of 7,540."""
        return max(self.step / 2, HEDGE_SLACK * self.value * self.is_rough)


def figures_in(text: str) -> list[Figure]:
    """Each different figure that is no part of an id, as it is first written."""
    figures: dict[str, Figure] = {}
    prose = WORD.sub(lambda word: " " if is_id(word[0]) else word[0], text)
    for sentence in re.split(r"(?<=[.!?])\s|\n", prose):
        for found in FIGURE.finditer(sentence):
            if found[0] not in figures:
                figures[found[0]] = _read(found)
    return list(figures.values())


def counts_in(text: str) -> list[Figure]:
    """The small numbers that are written as words."""
    return [Figure(word, COUNTS[word]) for word in dict.fromkeys(re.findall(r"\w+", text.casefold())) if word in COUNTS]


def is_id(word: str) -> bool:
    is_mixed = bool(re.search(r"\d", word) and re.search("[A-Za-z]", word))
    return len(word) > 3 and is_mixed and not QUANTITY.fullmatch(word)


def _read(found: re.Match[str]) -> Figure:
    text, sentence, (start, end) = found[0], found.string, found.span()
    sides = sentence[max(start - NEARBY, 0) : start], sentence[end : end + NEARBY]
    around = "#".join(side.replace("#", " ") for side in sides).casefold()
    if not found.lastgroup:
        kind: Kind = "money" if MONEY.search(around) else "percent" if PERCENT.search(around) else "number"
        is_year = kind == "number" and re.fullmatch(r"(?:19|20)\d\d", text)
        return Figure(text, value_of(text), "year" if is_year else kind, around)
    first, second = [*map(int, re.findall(r"\d+", text)), 0][:2]
    if found["date"]:
        named = re.search(MONTH, text.lower())
        month, day = (MONTHS.index(named[0][:3]), first) if named else ((first - 1) % 12, second)
        return Figure(text, DAYS_BEFORE[month] + day, "date", around)
    hours = first % 12 + 12 * ("p" in text.lower()) if text[-1] in "mM" else first
    return Figure(text, 60 * hours + second, "time" if found["time"] else "number", around)
