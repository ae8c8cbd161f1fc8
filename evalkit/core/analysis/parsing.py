"""From a file or a notebook to Python's syntax tree."""

import ast
import json
import re
import warnings
from collections.abc import Iterable
from importlib.util import decode_source
from pathlib import Path

MAX_SKIPPED_LINES = 20
MAX_SOURCE_BYTES = 2_000_000
MAX_NOTEBOOK_BYTES = 100_000_000
UNREADABLE = (SyntaxError, ValueError, LookupError, TypeError, RecursionError, MemoryError)


def code_of(path: Path, content: bytes | None) -> str:
    """The Python in a file. For a notebook, its code cells one after another, which is how its lines are counted."""
    if content is None:
        raise ValueError(f"it is missing, unreadable or over {_most_bytes(path):,} bytes")
    if path.suffix != ".ipynb":
        return decode_source(content)
    return join_cells("".join(cell["source"]) for cell in json.loads(content)["cells"] if cell["cell_type"] == "code")


def join_cells(cells: Iterable[str]) -> str:
    return "".join(_python_cell(cell.replace("\r\n", "\n").removesuffix("\n")) + "\n" for cell in cells)


def parse(code: str) -> ast.Module:
    # The agent's invalid escape sequences are not ours to warn of.
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(code)


def readable_part(code: str) -> ast.Module | None:
    """The code without the few lines that do not parse, which may be valid in the agent's own, newer Python."""
    lines = code.split("\n")
    for _ in range(MAX_SKIPPED_LINES):
        try:
            return parse("\n".join(lines))
        except UNREADABLE as error:
            if not 0 < (number := getattr(error, "lineno", None) or 0) <= len(lines):
                break
            line = lines[number - 1]
            indent = line[: len(line) - len(line.lstrip())]
            lines[number - 1] = indent + {":": "if ...:", ",": "...,"}.get(line.rstrip()[-1:], "...")
    return None


def _python_cell(cell: str) -> str:
    """The cell with its magics, or else all its lines, turned into comments, so that the other cells still parse."""
    for code in (cell, re.sub(r"(?m)^([ \t]*)((?:\w+ *= *)?[%!].*)", r"\1pass  # \2", cell)):
        try:
            parse(code)
        except UNREADABLE:
            continue
        return code
    return re.sub(r"(?m)^", "# ", cell)


def content_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.is_file() and path.stat().st_size <= _most_bytes(path) else None
    except OSError:
        return None


def _most_bytes(path: Path) -> int:
    return MAX_NOTEBOOK_BYTES if path.suffix == ".ipynb" else MAX_SOURCE_BYTES
