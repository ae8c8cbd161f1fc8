"""Masking keys before anything is stored, shown or sent.

A secret is known in one of three ways: it is the value of a variable with a secret's name, it has the shape of a
well-known key, or it is in a field with a secret's name. Masking ordinary data would change scores, so a name with an
everyday sense, such as `token`, is not enough by itself.
"""

import json
import os
import re
from collections.abc import Callable, Mapping
from typing import TypeVar
from urllib.parse import quote, unquote

import msgspec
from pydantic_core import SchemaValidator, core_schema

from evalkit.core.files import StrPath, as_json

MASK = "[masked]"
T = TypeVar("T")
Check = Callable[[bytes], bool]

_VARIABLE = re.compile(
    r"(?i)(?:^|_)(?:(?:api)?key|token|secret|pass(?:word|wd|phrase)?|credentials?|pat)(?:_?\d+)?$"
    r"|(?:api_?key|bearer_token|secret_key)_(?!(?:file|path|name|env|header|helper)$)|password$"
)
# Keys and tokens that name a thing or a place in a list, and unlock nothing.
_EVERYDAY = re.compile(
    r"(?i)(?:page|paging|pagination|next|prev|previous|continuation|cursor|sync|idempotency|eos|bos|pad|stop)[_-]?token$"
    r"|(?:sort|partition|primary|foreign|range|row|cache|object|idempotency|routing|issue|jira_project)_key$"
)
_PLACEHOLDERS = {"password", "changeme", "postgres", "required", "disabled", "anything", "placeholder", "undefined"}
_FLAGS = {"", "true", "false", "yes", "no", "none", "null"}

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
_SHAPED = rf"(?P<before>^|[^A-Za-z0-9_-]|\\[nrt]|%3D|%20)(?P<secret>{'|'.join(_SHAPES)})"
_CREDENTIAL = r"(?:[A-Za-z0-9._~+/-]|\\+/)"
_PRIVATE_KEY = (
    r"(?P<before>--BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----)(?P<secret>(?:-?[A-Za-z0-9+/=:, \r\n]|\\+[nr/]){40,})"
)
_BEARER = rf"(?P<before>[Bb]earer )(?P<secret>{_CREDENTIAL}{{12,}}=*)"
_HEADER = rf"(?P<before>orization[\\\x22']*[:=][\\\x22' ]*(?:[Bb]earer|Basic|Token|Bot) )(?P<secret>{_CREDENTIAL}+=*)"
_IN_ADDRESS = r"(?P<before>://[^ \n:/@\x22'\\]*:)(?P<secret>[^ \n/@\x22'\\{$\[][^ \n/\x22'\\]*)(?P<after>@)"
_IN_QUERY = rf"(?P<before>[?&](?:key|sig|signature|X-Amz-Signature)=)(?P<secret>(?:{_CREDENTIAL}|%){{20,}}=*)"
_WEBHOOK = r"(?P<before>hooks\.slack\.com/services/)(?P<secret>[A-Za-z0-9/]{20,})"
# A value that follows its name in a list of headers or of a command's words, or a flag in a command.
_FLAG = r"--[a-z-]{0,20}(?:api[_-]?key|token|password|secret)"
_PAIR = (
    rf"(?P<before>(?:{_FLAG} |(?:{_FLAG}|(?i:api-?key|subscription-key|(?:auth|access|api)-token|authorization))"
    rf"\\*[\x22'], ?(?:\\*[\x22']value\\*[\x22']: ?)?b?\\*[\x22'](?:Bearer |Basic )?))(?P<secret>{_CREDENTIAL}{{8,}}=*)"
)
_PATTERNS = (_SHAPED, _PRIVATE_KEY, _HEADER, _BEARER, _IN_ADDRESS, _IN_QUERY, _WEBHOOK)
# What those patterns also catch: sk-learn-compatible-estimators, "Bearer authentication", localhost:80?to=me@home.
_WORDS = r"(?!sk-(?:ant|proj|test)-)[a-z]+(?:[-_][a-z]{,14})+"
_HARMLESS = {
    _SHAPED: _WORDS,
    _IN_QUERY: _WORDS,
    _HEADER: r"(?i)token\.?|your[-_].*",
    _BEARER: r"[A-Za-z][a-z]+\.?|YOUR_[A-Z_]+",
    _IN_ADDRESS: r"\d+[?#].*",
    _PAIR: r"[a-z_/.-]+|[A-Z_]+|[A-Z][a-z]+(?:-[A-Z][a-z]+)*|-.*",
}

# Any value of the first kind of field is secret. The second kind has everyday senses, so its value must look random.
_SURE = r"api[_-]?key|(?:secret|access|private|subscription)[_-]?key|(?:client|api|app)[_-]?secret"
_SURE += r"|pass(?:word|wd|phrase)|(?:access|auth|api|refresh|session|security|bearer|bot)[_-]?token"
_UNSURE = r"secret|token|authorization|credentials?|cookie|accountkey|(?-i:_KEY)"
_FIELD_NAME = re.compile(rf"(?i)(?:(?P<sure>{_SURE})|{_UNSURE})$")
_FIELD = re.compile(
    rf"""(?ix) (?P<name> (?P<sure>{_SURE}) | {_UNSURE} )
    (?P<between> (?P<named>\\*["'])? [ ]{{0,8}} [:=] [ ]{{0,8}} (?P<quote>(?P<depth>\\*)["'])? )
    (?P<value> [\w-]{{8,}}+ \Z  # cut short by a limit on length
    | (?(quote)
        (?![),.]) (?: (?P=depth)\\ (?:(?P=quote)|(?P=depth)\\|\w)  # an escape, at the quote's own depth of JSON
                    | (?!(?P=quote)). ){{1,4096}}+ (?=(?P=quote))
        | [\w+/.~!@#%^*-]++ =* (?![(\[]) ))"""
)
# What comes before a value that is given as it is, with no quotes: a parameter of an address, or a line of a .env file.
_SETTING = re.compile(r"""(?:[?&][\w-]+|(?:^|[\n"']|\\n|export )[A-Z0-9_]+)=$""")
_FIELD_HINT = rf"""(?i-u:{_SURE})\\*["']? *[:=] *[^ {{]|(?i-u:{_UNSURE})\\*["']? *[:=](?:[^,]{{16}}|\[)"""
_NAME_ENDINGS = "key|secret|word|passwd|phrase|token|authorization|credential|credentials|cookie"
_ENDINGS = f"{_NAME_ENDINGS}|{_NAME_ENDINGS.title()}|{_NAME_ENDINGS.upper()}"

_STRING_OR_BRACE = re.compile(rb'(?P<string>"[^"\\]*+(?:\\.[^"\\]*+)*+")(?P<colon>\s*:)?|\}')
# Between objects, and then between fields, except that a `value` stays with its name. Neither can match within a
# string, where the quote would be escaped.
_CUTS = (re.compile(rb'(\},\{)(?="\w)'), re.compile(rb'(,)(?="(?!value")\w[^"\\]*+":)'))


def _finder(*patterns: str) -> Check:
    """Whether any of the patterns occurs.

    Python's regular expressions would take several times as long as reading the traces. pydantic's are Rust's, which
    are far quicker, and twenty times quicker again if every match starts with one of a few fixed strings.
    """
    pattern = re.sub(r"\?P<\w+>", "?:", "|".join(patterns))
    return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python


def _holding(value: bytes) -> Check:
    return lambda content: value in content


_KEYS = [(_finder(pattern), re.compile(pattern)) for pattern in (*_PATTERNS, _PAIR)]
holds_mask = _finder(re.escape(MASK))
_may_hold_pair = _finder(_PAIR)
_may_hold_field = _finder(_FIELD_HINT)
_may_hold_any = _finder(*_PATTERNS, _PAIR, _FIELD_HINT)
# These match wherever the one above does, but start with fixed strings, so a whole trace is ruled out quickly.
_ROUGH_CHECKS = (
    _finder(rf"(?:(?-u:\b)|\\[nrt]|%3D|%20){_SHAPES[0]}", *_PATTERNS[1:], *_SHAPES[1:]),
    _finder(rf"""(?:{_ENDINGS})\\*["']? *[:=] *(?:[^ {{0-9]|[0-9]+[^0-9,}}])""", rf"""(?:{_ENDINGS})\\*["'],"""),
    _finder(f"{_FLAG} "),
)


class Masker:
    """Hides secrets. It knows the values of secret variables, from the environment and from `variables`."""

    def __init__(self, variables: Mapping[str, str] | None = None) -> None:
        named = [*os.environ.items(), *(variables or {}).items()]
        values = {value.strip() for name, value in named if _is_secret_variable(name, value.strip())}
        values |= {secret for _, value in named for secret in _secrets_within(value)}
        values |= {value.replace("/", "\\/") for value in values}  # as PHP writes JSON
        values |= {quote(value, safe="", errors="replace") for value in values}  # as written in an address
        for _ in range(3):  # as written in JSON, which may itself be within JSON
            values |= {json.dumps(value, ensure_ascii=plain)[1:-1] for value in values for plain in (True, False)}
        self._values = sorted(values, key=len, reverse=True)
        self._value_checks = [_holding(value.encode(errors="replace")) for value in self._values]

    def known_in(self, text: str) -> list[str]:
        """The values of secret variables that the text holds, longest first. These are real, unlike a key's shape."""
        return [value for value in self._values if value in text]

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
        alarms = [check for check in (*_ROUGH_CHECKS, *self._value_checks) if check(encoded)]
        masked = self._narrowed(encoded, alarms, _CUTS) if alarms else encoded
        return encoded if masked == encoded else masked

    def data(self, value: T) -> T:
        """Mask a record or JSON-like data."""
        return self.encoded(value)[1]

    def encoded(self, value: T) -> tuple[bytes, T]:
        """Mask a record or JSON-like data, and give its JSON too."""
        plain = as_json(value)
        masked = self.json(plain)
        return masked, value if masked is plain else msgspec.json.decode(masked, type=type(value))

    def _narrowed(self, whole: bytes, alarms: list[Check], cuts: tuple[re.Pattern[bytes], ...]) -> bytes:
        """Looking at each string is slow, so JSON is cut up, and only the parts that set off an alarm are looked at."""
        if not cuts:
            return self._strings(whole)
        parts = cuts[0].split(whole)
        for place in {place for check in alarms for place in range(0, len(parts), 2) if check(parts[place])}:
            parts[place] = self._narrowed(parts[place], alarms, cuts[1:])
        return b"".join(parts)

    def _strings(self, part: bytes) -> bytes:
        """Mask the strings in a stretch of JSON. Each belongs to the last name in its object, even in a list."""
        name = ""

        def mask(found: re.Match[bytes]) -> bytes:
            nonlocal name
            if not found["string"]:
                name = ""
                return found[0]
            text = msgspec.json.decode(found["string"])
            if found["colon"]:
                name = text
                # A short word may be a field of a record, and masking it would break the record.
                masked = self.text(text) if len(text) >= 20 or _could_be_key(text) else text
            else:
                masked = MASK if _is_secret_under(name, text) else self.text(text)
            return found[0] if masked == text else msgspec.json.encode(masked) + (found["colon"] or b"")

        if _may_hold_any(part) or any(check(part) for check in self._value_checks):
            if _may_hold_pair(part):  # a name and its value may be two strings
                part = re.sub(_PAIR, _masked_key, part.decode()).encode()
            return _STRING_OR_BRACE.sub(mask, part)
        return part


def keyless_variables(home: StrPath) -> dict[str, str]:
    """The environment for a process that runs untrusted code: what Python needs in order to start, and no key."""
    needed = ("PATH", "LANG", "SYSTEMROOT", "TMPDIR", "LD_LIBRARY_PATH")
    return {name: os.environ[name] for name in needed if name in os.environ} | {"HOME": str(home)}


def _secrets_within(value: str) -> set[str]:
    """The password of an address or the key in a command, which an error may quote on its own."""
    found = [match["secret"] for pattern in (_IN_ADDRESS, _PAIR) for match in re.finditer(pattern, value)]
    # A password that is a word is often the name of the user or the product too.
    return {form for secret in found for form in (secret, unquote(secret)) if _could_be_key(secret)}


def _is_secret_variable(name: str, value: str) -> bool:
    if not _VARIABLE.search(name) or _EVERYDAY.search(name) or value.lower() in _PLACEHOLDERS:
        return False
    if value.startswith(("/", "./", "~/")) and os.path.lexists(os.path.expanduser(value)):  # noqa: PTH111
        return False  # it says where the secret is
    # Masking a value that is also a word would mangle ordinary text.
    if re.search("(?i)api|pass|secret", name):
        return len(value) >= 8 or _could_be_key(value)
    return len(value) >= 8 and not re.fullmatch(r"[A-Za-z_]{,15}|<.*>|[\w/-]+\.[a-z]{2,5}", value)


def _is_secret_under(name: str, value: str) -> bool:
    """Whether a string is secret because of the key that it has in an object."""
    if not (field := _FIELD_NAME.search(name[-20:])):
        return False
    if field["sure"]:
        return _is_given(value, spaces="pass" in field[0].lower())
    if field[0].lower() == "authorization" and re.fullmatch(rf"(?i)(?:bearer|basic|token) {_CREDENTIAL}+=*", value):
        return True
    return _looks_random(value) and not _EVERYDAY.search(name)


def _masked_field(field: re.Match[str]) -> str:
    value, name_end = field["value"], field.end("name")
    if not field["sure"]:
        secret = _looks_random(value) and not _EVERYDAY.search(field.string, max(0, name_end - 24), name_end)
    elif field["quote"]:
        is_assigned = field["named"] or ("=" in field["between"] and value[0] != " ")  # unlike input("Password: ")
        secret = _is_given(value, spaces=bool(is_assigned) and "pass" in field["name"].lower())
    elif _SETTING.search(field.string, max(0, name_end - 64), field.start("value")):
        secret = _is_given(value, spaces=False)
    else:  # prose or code, where `password=password` names a variable
        secret = _could_be_key(value)
    is_attribute = not field["quote"] and re.fullmatch(r"[a-z_]+(\.\w+)+", value)
    return field["name"] + field["between"] + MASK if secret and not is_attribute else field[0]


def _masked_key(found: re.Match[str]) -> str:
    if re.fullmatch(_HARMLESS.get(found.re.pattern, ""), found["secret"]):
        return found[0]
    return found["before"] + MASK + found.groupdict().get("after", "")


def _is_given(value: str, spaces: bool) -> bool:
    """Whether a secret's field holds a value, rather than a template, a flag or a description."""
    is_template = value.startswith(("{", "${", "<")) and value.endswith(("}", ">"))
    return value.lower() not in _FLAGS and not is_template and (spaces or " " not in value)


def _looks_random(value: str) -> bool:
    """Unlike spring-sale-2024-coupon, a sentence, or the public address of a coin."""
    words = value.replace("; ", ";").split()  # a list of cookies is one word
    word = max(words, key=len, default="")
    if len(word) < 16 or len(words) > 2 or re.fullmatch("0x[0-9a-fA-F]{40}", word):
        return False
    return _mixes_letters_and_digits(word) and bool(re.search(r"[A-Za-z]\d|\d[A-Za-z]|\d{5}", word))


def _could_be_key(word: str) -> bool:
    return len(word) >= 6 and _mixes_letters_and_digits(word)


def _mixes_letters_and_digits(word: str) -> bool:
    return any(map(str.isdigit, word)) and any(map(str.isalpha, word))
