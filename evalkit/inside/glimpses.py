"""What a trial keeps of a value in the agent's code: its shape, and short hashes of its words.

That is enough to know a word again in the answer or the case. It is also enough to test a guess, so the words of
secrets are left out. Looking must not change the agent, so no value's own code is run.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from gc import get_referents
from itertools import islice
from typing import Any, NamedTuple
from zlib import crc32

PARTS = 60  # read of each value
PART_CHARACTERS = 400
CHARACTERS = 1000
VALUE = re.compile(r"(?<![\w.])(-?\d{1,15}(?:,\d{3})*(?:\.\d+)?)(?![\w])|(\w+)")
_SECRET = r"pass(?:word|wd|phrase)|secret|(?:api|access|auth|private|secret)[_-]?(?:key|token)|authorization"
SECRET_NAME = re.compile(rf"(?:{_SECRET}|card_?number|(?<![a-z])(?:pin|otp|cvv|ssn)|_pass)$", re.IGNORECASE)
SECRET_VARIABLE = re.compile(rf"{SECRET_NAME.pattern}|_(?:key|token|pat)$", re.IGNORECASE)
SECRET_IN_TEXT = re.compile(rf"""(?:{_SECRET})["']? ?[:=] ?["']?([^\s"'&]+)|://[^\s:/@]*:([^\s/@]+)@""")


class Glimpse(NamedTuple):
    shape: str
    marks: frozenset[str]
    name: str


class Glimpses:
    """Remembers the secrets among the values that it is shown, since they are passed on under other names too."""

    def __init__(self) -> None:
        self._secrets: set[str] = set()
        self._texts: set[str] = set()

    def take(self, value: Any, name: str) -> Glimpse:
        parts = list(_parts(value, name))
        text = " ".join(part for _, part in parts)[:CHARACTERS]
        self._secrets.update(part for key, part in parts if _is_secret(key))
        self._secrets.update(_secrets_in(text))
        self._texts.add(text)
        return Glimpse(_shape(value), marks(text), name)

    def secret_marks(self) -> frozenset[str]:
        """A key in the environment counts only if it was seen, or its words would be missed wherever they occur."""
        keys = [os.environ.get(name, "") for name in os.environ if SECRET_VARIABLE.search(name)]
        seen = [key for key in keys if any(key[:PART_CHARACTERS] in text for text in self._texts)]
        return marks(" ".join([*self._secrets - {"True", "False"}, *seen]))


@lru_cache(1024)
def marks(text: str) -> frozenset[str]:
    """A 20-bit hash of each word and number, however it was written. Those of numbers and ids start with "#"."""
    found = VALUE.findall(text.lower())
    return frozenset(_mark(word or str(round(float(number.replace(",", "")), 2))) for number, word in found)


def _mark(word: str) -> str:
    prefix = "" if word.replace("_", "").isalpha() else "#"
    return f"{prefix}{crc32(word.encode()) >> 12:x}"


def _shape(value: Any) -> str:
    kind = type(value)
    if value is None or kind is bool:
        return str(value)
    if kind is int or kind is float:
        return "negative" if value < 0 else "number" if value else "zero"
    if kind is str or kind is list or kind is tuple or kind is dict or kind is set:
        return kind.__name__ if value else "empty"
    return "object"


def _parts(value: Any, name: str) -> Iterator[tuple[str, str]]:
    """The strings and numbers in a value, breadth first, each with the key or the name that it is under."""
    queue = [(name, value)]
    for key, part in islice(queue, PARTS):
        kind, room = type(part), max(0, PARTS - len(queue))
        if kind is str or kind is float or kind is bool or kind is date or (kind is int and part.bit_length() < 1000):
            yield key, str(part)[:PART_CHARACTERS]
        elif kind is re.Match:
            yield key, str(part[0])[:PART_CHARACTERS]
        elif kind is dict:
            queue += [(inner if type(inner) is str else key, item) for inner, item in islice(part.items(), room)]
        elif kind is list or kind is tuple or kind is set:
            queue += [(key, item) for item in islice(part, room)]
        elif room and _is_plain_record(kind):
            queue += [(key, item) for item in get_referents(part)[:room]]


def _is_plain_record(kind: type) -> bool:
    """A dataclass or a named tuple. Its values come without their names, so no field may be a secret."""
    for base in kind.__mro__:
        if (fields := vars(base).get("__match_args__")) is not None:
            return type(fields) is tuple and not any(map(_is_secret, fields))
    return False


@lru_cache(1024)
def _is_secret(name: str) -> bool:
    return bool(SECRET_NAME.search(name[-20:]))


@lru_cache(1024)
def _secrets_in(text: str) -> list[str]:
    return [setting or password for setting, password in SECRET_IN_TEXT.findall(text.lower())]
