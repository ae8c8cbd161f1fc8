"""Masking keys before anything is stored, shown or sent."""

import os
import re
from collections.abc import Mapping
from typing import TypeVar

import msgspec

MASK = "[masked]"
SECRET_NAME = re.compile(r"(?i)(?:^|_)(?:api_?key|key|token|secret|password|passwd|credentials?)$")
KEY_SHAPES = re.compile(r"\b(?:sk-[\w-]{16,}|AKIA[0-9A-Z]{16}|gh[pousr]_\w{30,})")
T = TypeVar("T")


class Masker:
    """Hides the values of secret variables, from the environment and from `variables`, and anything key-shaped."""

    def __init__(self, variables: Mapping[str, str] | None = None) -> None:
        named = [*os.environ.items(), *(variables or {}).items()]
        self._values = sorted({v for name, v in named if SECRET_NAME.search(name) and len(v) >= 8}, key=len)[::-1]

    def text(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, MASK)
        return KEY_SHAPES.sub(MASK, text)

    def json(self, encoded: bytes) -> bytes:
        """Mask a JSON document, which stays valid."""
        return self.text(encoded.decode()).encode()

    def data(self, value: T) -> T:
        """Mask a record or JSON-like data."""
        return msgspec.json.decode(self.json(msgspec.json.encode(value)), type=type(value))
