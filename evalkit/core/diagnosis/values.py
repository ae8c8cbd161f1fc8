"""Words, numbers and ids as `marks` gives them, which is how a trial records the values in its functions."""

import re
from typing import Any

from evalkit.inside.glimpses import marks

Values = frozenset[str]


def values(data: Any) -> Values:
    """The words, ids and numbers in any data, however they were written: "$1,200.50" and 1200.5 are the same."""
    return marks(" ".join(leaves(data)))


def stems(data: Any) -> frozenset[str]:
    """The first letters of each word, in text or in names, so that "refunded" meets `issue_refund`."""
    return frozenset(word[:5].lower() for word in re.findall(r"[A-Za-z][a-z]{2,}|[A-Z]{3,}", " ".join(leaves(data))))


def figures(among: Values) -> Values:
    """Only the numbers and ids."""
    return frozenset(value for value in among if value.startswith("#"))


def telling(among: Values) -> Values:
    """The numbers and ids if there are any, since words turn up by chance."""
    return figures(among) or among


def leaves(data: Any) -> list[str]:
    if isinstance(data, dict | list):
        return [leaf for item in (data.values() if isinstance(data, dict) else data) for leaf in leaves(item)]
    return [] if data is None else [str(data)]
