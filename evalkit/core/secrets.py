"""Masking keys before anything is stored, shown or sent.

A secret is known in one of three ways: it is the value of a variable with a secret's name, it has the shape of a
well-known key, or it is in a field with a secret's name.
"""

import json
import os
import re
from collections.abc import Callable, Mapping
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
    r"sk-(?:(?:ant|proj|svcacct|or|lf)-[A-Za-z0-9_-]{8,}|[A-Za-z0-9_-]{16,})",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    r"(?:AKIA|ASIA)[0-9A-Z]{16}",
    r"(?:gh[pousr]|github_pat|hf|gsk|lsv2|npm)_[A-Za-z0-9_]{30,}",
    r"(?:xox[abeprs]|glpat|tvly|xai|pplx)-[A-Za-z0-9_-]{20,}",
    r"AIza[A-Za-z0-9_-]{35}",
    r"eyJ[A-Za-z0-9_-]{10,}\.eyJ[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]*",
)
# A key starts a word, or follows an escape such as \n or %3D. "risk-assessment-framework" holds none.
_WORD_START = r"^|[^A-Za-z0-9_-]|\\[nrt]|%3D|%20"
_SHAPED = rf"(?P<before>{_WORD_START})(?P<secret>{'|'.join(_SHAPES)})"
_PRIVATE_KEY = r"(?P<before>PRIVATE KEY-----)(?P<secret>(?:[A-Za-z0-9+/= \r\n]|\\+[nr]){40,})"
_AFTER_SCHEME = r"(?P<before>Bearer |uthorization[\\\x22': ]+Basic )(?P<secret>[A-Za-z0-9._~+/-]{12,}=*)"
_IN_ADDRESS = r"(?P<before>://[^ \n:/@\x22'\\]*:)(?P<secret>[^ \n/@\x22'\\{$\[]+)(?P<after>@)"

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

_FIELD_HINT = rf"""(?i-u:{_SURE})\\*["']? *[:=] *[^ {{]|(?i-u:{_UNSURE})\\*["']? *[:=][^,]{{16}}"""
_NAME_ENDINGS = ("key", "secret", "word", "passwd", "token", "authorization", "credential", "credentials", "cookie")
_ENDINGS = "|".join(spelling for word in _NAME_ENDINGS for spelling in (word, word.title(), word.upper()))


def _finder(*patterns: str) -> Callable[[bytes], bool]:
    """Whether any of the patterns occurs.

    Python's regular expressions would take several times as long as reading the traces. pydantic's are Rust's, which
    are far quicker, and twenty times quicker again if every match starts with one of a few fixed strings.
    """
    pattern = re.sub(r"\?P<\w+>", "?:", "|".join(patterns))
    return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python


_PATTERNS = (_SHAPED, _PRIVATE_KEY, _AFTER_SCHEME, _IN_ADDRESS)
_KEYS = [(_finder(pattern), re.compile(pattern)) for pattern in _PATTERNS]
_may_hold_field = _finder(_FIELD_HINT)
_may_hold_any = _finder(*_PATTERNS, _FIELD_HINT)
# These match wherever the one above does, but start with fixed strings, so a whole trace is ruled out quickly.
_ROUGH_CHECKS = (
    _finder(rf"(?:(?-u:\b)|\\[nrt]|%3D|%20){_SHAPES[0]}", _PRIVATE_KEY, _AFTER_SCHEME, _IN_ADDRESS),
    _finder(*_SHAPES[1:]),
    _finder(rf"""(?:{_ENDINGS})\\*["']? *[:=] *(?:[^ {{0-9]|[0-9]+[^0-9,}}])"""),
)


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
        if not _may_hold_any(encoded := text.encode(errors="replace")):
            return text
        for occurs, pattern in _KEYS:
            text = pattern.sub(_masked_key, text) if occurs(encoded) else text
        return _FIELD.sub(_masked_field, text) if _may_hold_field(encoded) else text

    def json(self, encoded: bytes) -> bytes:
        """Mask a JSON document, which stays valid. One with no secret is returned as it is."""
        suspect = any(check(encoded) for check in _ROUGH_CHECKS) and _may_hold_any(encoded)
        if not (suspect or any(value in encoded for value in self._encoded)):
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
        if isinstance(value, list) and value and isinstance(value[0], str):  # as HTTP headers are recorded
            return [self._field(name, item) for item in value]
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


def _masked_key(found: re.Match[str]) -> str:
    before, secret = found["before"], found["secret"]
    is_prose = before == "Bearer " and secret.rstrip(".").isalpha() and secret.islower()
    is_name = re.fullmatch(r"(?!sk-(?:ant|proj|test)-)[a-z]+(?:-[a-z]{,14})+", secret)  # sk-learn-compatible-estimators
    if is_prose or (is_name and len(before) <= 3):
        return found[0]
    return before + MASK + found.groupdict().get("after", "")


def _looks_random(word: str, length: int) -> bool:
    return len(word) >= length and any(map(str.isdigit, word)) and any(map(str.isalpha, word))
