"""Masking keys before anything is stored, shown or sent.

A secret is known in one of three ways: it is the value of a variable with a secret's name, it has the shape of a
well-known key, or it is in a field with a secret's name.
"""

import json
import os
import re
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec
from pydantic_core import SchemaValidator, core_schema

MASK = "[masked]"
T = TypeVar("T")

SECRET_NAME = re.compile(
    r"(?i)(?:^|_)(?:(?:api)?key|token|secret|pass(?:word|wd|phrase)?|credentials?|pat)(?:_?\d+)?$"
    r"|(?:api_?key|bearer_token|secret_key)_(?!(?:file|path|name|env|header|helper)$)|password$"
)
_PLACEHOLDERS = {"password", "changeme", "postgres", "required", "disabled", "anything", "placeholder", "undefined"}

_SHAPES = (
    r"sk-(?:ant|proj|svcacct|or|lf)-[A-Za-z0-9_-]{8,}",
    r"sk-[A-Za-z0-9_-]{16,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    r"(?:AKIA|ASIA)[0-9A-Z]{16}",
    r"(?:gh[pousr]|github_pat|hf|gsk|lsv2|npm)_[A-Za-z0-9_]{30,}",
    r"(?:xox[abeprs]|glpat|tvly|xai|pplx)-[A-Za-z0-9_-]{20,}",
    r"AIza[A-Za-z0-9_-]{35}",
    r"eyJ[A-Za-z0-9_-]{10,}\.eyJ[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]*",
)
# A key starts a word, or follows an escape such as \n or %3D. "risk-assessment-framework" holds none.
KEY_SHAPES = re.compile(rf"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt])|(?<=%[0-9A-F]{{2}}))(?:{'|'.join(_SHAPES)})")
_PRIVATE_KEY = re.compile(r"(?<=PRIVATE KEY-----)(?:[A-Za-z0-9+/=\s]|\\+[nr]){40,}")
_AFTER_SCHEME = re.compile(r"(Bearer |Basic (?=[A-Za-z0-9+/]+=))([A-Za-z0-9._~+/-]{12,}=*)")
_IN_ADDRESS = re.compile(r"(://[^\s:/@\"'\\]{0,64}:)[^\s/@\"'\\{$]{1,256}(?=@)")

# Any value of the first kind of field is secret. The second kind has everyday senses, so its value must look random.
_SURE = r"api[_-]?key|(?:secret|access|private|subscription)[_-]?key|(?:client|api|app)[_-]?secret|pass(?:word|wd)"
_SURE += r"|(?:access|auth|api|refresh|session|security|bearer|bot)[_-]?token"
_UNSURE = r"secret|token|authorization|credentials?|cookie"
_FIELD_NAME = re.compile(rf"(?i)(?:(?P<sure>{_SURE})|{_UNSURE})$")
_FIELD = re.compile(
    rf"""(?ix) (?P<name> (?P<sure>{_SURE}) | (?<!page_)(?<!page)(?<!next_)(?<!next)(?:{_UNSURE}) )
    (?P<between> (?P<named>\\*["'])? [ ]{{0,2}} [:=] [ ]{{0,2}} (?P<quote>(?P<depth>\\*)["'])? )
    (?P<value> (?(quote)
        (?![),.]) (?: (?P=depth)\\ (?:(?P=quote)|(?P=depth)\\|\w)  # an escape, at the quote's own depth of JSON
                    | (?!(?P=quote)). ){{1,4096}}+ (?=(?P=quote))
        | [\w+/.~!@#%^*-]++ =* (?![(\[]) ))"""
)

# Python's regular expressions would take several times as long as reading the traces. pydantic's are Rust's, which
# rule out nearly every text in one quick pass. This must match wherever any pattern above does, at any depth of JSON.
_HINTS = (
    *_SHAPES,
    r"PRIVATE KEY-----|Bearer |Basic [A-Za-z0-9+/]+=|://[^ :/@\x22]*:[^ /@\x22]+@",
    rf"(?i-u:{_SURE}|{_UNSURE})\\*[\x22']? *[:=] *[^ {{]",
)
_may_hold_secret = SchemaValidator(core_schema.str_schema(pattern="|".join(_HINTS))).isinstance_python


class Masker:
    """Hides secrets. It knows the values of secret variables, from the environment and from `variables`."""

    def __init__(self, variables: Mapping[str, str] | None = None) -> None:
        named = [*os.environ.items(), *(variables or {}).items()]
        values = {value.strip() for name, value in named if _is_secret_variable(name, value.strip())}
        for _ in range(3):  # as written in JSON, which may itself be within JSON
            values |= {json.dumps(value, ensure_ascii=plain)[1:-1] for value in values for plain in (True, False)}
        self._values = sorted(values, key=len, reverse=True)
        self._encoded = [value.encode(errors="replace") for value in self._values]

    def text(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, MASK)
        if not _may_hold_secret(text.encode(errors="replace")):
            return text
        text = KEY_SHAPES.sub(lambda key: MASK if _is_key(key[0]) else key[0], text)
        text = _PRIVATE_KEY.sub(MASK, text)
        text = _AFTER_SCHEME.sub(lambda found: found[0] if found[2].isalpha() else found[1] + MASK, text)
        text = _IN_ADDRESS.sub(rf"\1{MASK}", text)
        return _FIELD.sub(_masked_field, text)

    def json(self, encoded: bytes) -> bytes:
        """Mask a JSON document, which stays valid. One with no secret is returned as it is."""
        if not (_may_hold_secret(encoded) or any(value in encoded for value in self._encoded)):
            return encoded
        plain = msgspec.json.decode(encoded)
        masked = self._walk(plain)
        return encoded if masked == plain else msgspec.json.encode(masked)

    def data(self, value: T) -> T:
        """Mask a record or JSON-like data."""
        encoded = msgspec.json.encode(value)
        masked = self.json(encoded)
        return value if masked is encoded else msgspec.json.decode(masked, type=type(value))

    def _walk(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self._walk(item) for item in value]
        if isinstance(value, dict):
            # A short key is a field's name, and masking one would break the record.
            return {key if len(key) < 20 else self.text(key): self._field(key, item) for key, item in value.items()}
        return value

    def _field(self, name: str, value: Any) -> Any:
        if isinstance(value, str) and (field := _FIELD_NAME.search(name[-20:])):
            is_cursor = not field["sure"] and re.search("(?i)page|next", name)
            if not is_cursor and _is_secret_field(value, sure=bool(field["sure"]), spaces="pass" in field[0].lower()):
                return MASK
        return self._walk(value)


def _is_secret_variable(name: str, value: str) -> bool:
    if len(value) < 8 or not SECRET_NAME.search(name) or value.lower() in _PLACEHOLDERS:
        return False
    if value.startswith(("/", "./", "~/")) and os.path.lexists(os.path.expanduser(value)):  # noqa: PTH111
        return False  # it says where the secret is
    # SORT_KEY=created_at is no secret, and masking it would mangle ordinary text.
    return bool(re.search("(?i)api|pass|secret", name)) or not re.fullmatch("[a-z_]{,15}", value)


def _masked_field(field: re.Match[str]) -> str:
    value = field["value"]
    if field["quote"]:
        spaces = bool(field["named"]) and "pass" in field["name"].lower()
        secret = _is_secret_field(value, sure=bool(field["sure"]), spaces=spaces)
    else:  # prose or code, where `password=password` names a variable
        secret = _looks_random(value, 6 if field["sure"] else 16) and not re.fullmatch(r"[a-z_]+(\.\w+)+", value)
    return field["name"] + field["between"] + MASK if secret else field[0]


def _is_secret_field(value: str, sure: bool, spaces: bool) -> bool:
    if not sure:
        return any(_looks_random(word, 16) for word in value.split(maxsplit=1)) and value.count(" ") < 2
    is_template = value.startswith(("{", "${", "<")) and value.endswith(("}", ">"))
    return bool(value) and not is_template and (spaces or " " not in value)


def _is_key(found: str) -> bool:
    """Tell a key from a name such as sk-learn-compatible-estimators."""
    return found.startswith(("sk-ant-", "sk-proj-", "sk-test-")) or not re.fullmatch(
        r"[a-z]+(?:[-_][a-z]{,14})+", found
    )


def _looks_random(word: str, length: int) -> bool:
    return len(word) >= length and any(map(str.isdigit, word)) and any(map(str.isalpha, word))
