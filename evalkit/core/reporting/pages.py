"""Filling the templates in widgets/report, so that text from an agent or a model stays text in every format."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup, escape

from evalkit.core.files import bundled
from evalkit.records.wording import counted, listed

# XML forbids these, and a terminal would act on them.
CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
# What starts Markdown or HTML, and what makes GitHub link an address, a name or an issue, or typeset maths.
MARKUP = re.compile(r"[\\`*\[\]<>|&~$#@!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]|(?<=^\d)[.)](?= )")


def render(template: str, **variables: Any) -> str:
    """Fill a template. Each value is escaped for the template's format."""
    return _templates(template.endswith(".md")).get_template(template).render(variables)


@cache
def _templates(markdown: bool) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(bundled("widgets") / "report"),
        autoescape=not markdown,
        finalize=_as_markdown if markdown else _printable,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=markdown,
    )
    environment.filters |= {
        "percent": _percent,
        "counted": counted,
        "listed": listed,
        "code": _code_markdown if markdown else _code_html,
    }
    environment.globals |= {"asset": _asset, "plotly": _plotly, "fenced": _fenced}
    return environment


def _printable(value: Any) -> str:
    return value if isinstance(value, Markup) else CONTROL.sub("\ufffd", str(value))


def _as_markdown(value: Any) -> str:
    return value if isinstance(value, Markup) else MARKUP.sub(r"\\\g<0>", re.sub(r"\s+", " ", _printable(value)))


def _code_html(text: str) -> Markup:
    """Show `name` as code."""
    return Markup(re.sub(r"`([\w.-]+)`", r"<code>\1</code>", str(escape(text))))


def _code_markdown(text: str) -> Markup:
    parts = re.split(r"(`[\w.-]+`)", text)
    return Markup("".join(part if place % 2 else _as_markdown(part) for place, part in enumerate(parts)))


def _fenced(lines: list[tuple[int, str]], marked: int) -> Markup:
    code = "\n".join(f"{'>' if number == marked else ' '} {number:>4}  {text}" for number, text in lines)
    fence = "`" * max([2, *map(len, re.findall("`+", code))]) + "`"
    return Markup(f"{fence}\n{code}\n{fence}")


def _percent(share: float | None) -> str:
    if share is None:
        return "no data"
    # 9,999 of 10,000 is not 100%.
    return ">99%" if 0.995 <= share < 1 else "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


def _asset(name: str) -> Markup:
    return Markup((bundled("widgets") / name).read_text("utf-8"))


def _plotly() -> Markup:
    return Markup((files("plotly") / "package_data/plotly.min.js").read_text("utf-8"))
