"""Values as text, worded alike in messages, pages and prompts."""

import json
import re
from collections.abc import Sequence
from typing import Any

BASE64 = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{1000,}+={0,2}")  # long enough to be data and not a word


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def dollars(cost: float) -> str:
    places = 2 if cost >= 0.1 or cost == 0 else 4 if cost >= 0.0001 else 6
    return f"${cost:,.{places}f}"


def as_text(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def shortened(text: str, limit: int) -> str:
    """The start and the end of a text that is longer than `limit`, with a note of what is missing."""
    if len(text) <= limit:
        return text
    kept = max(limit - 40, 0)
    head, tail = text[: kept - kept // 3], text[len(text) - kept // 3 :]
    return f"{head} [... {len(text) - kept:,} characters left out ...] {tail}"


def words_in(name: str) -> list[str]:
    """The words of a name in lower case, whether it is written get_order, getOrder or "Get order"."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
