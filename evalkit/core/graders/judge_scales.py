"""The scale that a rubric asks for in its own words."""

import re

Scale = tuple[float, float]

_RANGE = r"(?<![\w.-])([01](?:\.0)?)\s*(?:\([^)\n]{0,60}\)\s*)?(?:-|–|to|and)\s*(\d{1,3}(?:\.0)?+)\b"
# "Rate whether it promises 1-5 days" names no scale: a range that counts something is followed by the thing.
_NO_UNIT = r"(?! *(?!(?:where|scale|points|for|with|on|based|according|by|how|and)\b)[a-z%$])"
_BEFORE = r"\b(?:scale|score[sd]?|rate[sd]?|rating|grade[sd]?)\b[^.\n]{0,80}?"
NAMED_RANGE = re.compile(rf"(?i){_BEFORE}{_RANGE}{_NO_UNIT}|{_RANGE} (?:scale|score|rating)\b")
_OPENS_A_LEVEL = r"(?:^[ *-]*|[,;:.(] +|\(|\b(?:score|level|give|award) )"
LISTED_LEVEL = re.compile(rf"(?im){_OPENS_A_LEVEL}(\d{{1,3}}(?:\.\d+)?)(?: ?[=:] | if | when | otherwise)")


def scale_in(rubric: str) -> Scale | None:
    """The lowest and highest score that a rubric speaks of, if it does.

    >>> scale_in("Rate the tone from 1 to 5."), scale_in("0 = rude, 2 = warm"), scale_in("Ships in 1-5 days.")
    ((1.0, 5.0), (0.0, 2.0), None)
    """
    named = NAMED_RANGE.search(rubric)
    numbers = [float(number) for number in (named.groups() if named else LISTED_LEVEL.findall(rubric)) if number]
    return (min(numbers), max(numbers)) if len(set(numbers)) > 1 and min(numbers) <= 1 else None
