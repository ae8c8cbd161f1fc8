"""HTML from the templates in widgets/templates. A widget and its static form draw with the same macros."""

import ast
import re
from contextlib import suppress
from functools import cache
from typing import Any

import jinja2
import msgspec

from evalkit.core.files import bundled, read_text
from evalkit.records.wording import BASE64, counted, dollars

# Characters of one text to show. What a saved notebook keeps is brief; the rest is sent on request.
BRIEF, FULL = 1_000, 50_000
_PICTURE = re.compile(r"data:image/(png|jpeg|gif|webp);base64,")


def render(template: str, macro: str, *args: Any, brief: bool = False, **kwargs: Any) -> str:
    """Call one macro. Whatever it is given is escaped, so markup in a trace stays text."""
    return str(getattr(macros(template, brief), macro)(*args, **kwargs))


@cache
def macros(template: str, brief: bool) -> Any:
    return _environment().get_template(f"{template}.html").make_module({"room": BRIEF if brief else FULL})


@cache
def assets(*names: str) -> str:
    """Files of widgets/, joined: a widget's script is loaded from a blob, where it could not import them."""
    return "\n".join(read_text(bundled("widgets") / name) for name in names)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(bundled("widgets") / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {f.__name__: f for f in (clipped, counted, dollars, duration, formatted, one_line, parsed)}
    # Any other address would make the browser fetch what an agent wrote.
    environment.tests["picture"] = _PICTURE.match
    environment.globals["FULL"] = FULL
    return environment


def formatted(value: Any, indent: int = 2) -> str:
    """A text as it is, and anything else as JSON, on one line if it is short."""
    if isinstance(value, str):
        return value
    encoded = msgspec.json.encode(value, enc_hook=str)
    return msgspec.json.format(encoded, indent=indent if len(encoded) > 50 else 0).decode()


def parsed(value: Any) -> Any:
    """The object or list that a text spells, in JSON or as Python prints it, or else the value as it is."""
    if isinstance(value, str) and value.startswith(("{", "[")) and len(value) < 10 * FULL:
        for read in (msgspec.json.decode, ast.literal_eval):
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                return msgspec.json.decode(msgspec.json.encode(read(value)))
    return value


def clipped(text: str, room: int) -> str:
    """At most about `room` characters, keeping both ends, since a traceback says the most in its last line."""
    text = BASE64.sub(lambda found: f"[{len(found[0]):,} characters of base64]", text)
    if len(text) <= room:
        return text
    return f"{text[: room // 2]}\n[… {len(text) - room:,} characters left out …]\n{text[-room // 2 :]}"


def one_line(value: Any, room: int = 140) -> str:
    text = "" if value is None else formatted(value, indent=0)
    return " ".join(text[:room].split()) + ("…" if len(text) > room else "")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 1:
        return f"{seconds * 1000:.{0 if seconds >= 0.01 else 1}f} ms"
    return f"{seconds:.2f} s" if seconds < 120 else f"{seconds / 60:,.1f} min"
