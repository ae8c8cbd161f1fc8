"""Which lines of the agent have been edited since an earlier run.

A run keeps an outline of its source: a short hash of each line together with the one before it, so that a deleted or
moved line shows too. That is small enough for baseline.json, and holds none of the code.
"""

from collections.abc import Iterator
from itertools import pairwise
from zlib import crc32

from evalkit.core.diagnosis.source import Line, Source


def outline_of(source: Source) -> str:
    return " ".join(sorted({joint for file in source.files for joint in _joints(source, file)[1]}))


def edited_since(outline: str, source: Source) -> Iterator[Line]:
    """Each line that is new or changed since an outline was taken, or that a deleted one came after."""
    known = set(outline.split())
    for file in sorted(source.files) if known else ():
        lines, joints = _joints(source, file)
        broken = [joint not in known for joint in joints] + [False]
        for place, line in enumerate(lines):
            above, below, further = broken[place : place + 3]
            if below and (above or not further):
                yield line


def _joints(source: Source, file: str) -> tuple[list[Line], list[str]]:
    """The lines that say something, and a hash for each place before, between and after them."""
    comment = "#" if file.endswith((".py", ".ipynb")) else ()
    numbered = enumerate(source.lines(file), 1)
    texts = {
        Line(file, n): text.rstrip() for n, text in numbered if text.strip() and not text.lstrip().startswith(comment)
    }
    pairs = pairwise(["", *texts.values(), ""])
    return list(texts), [format(crc32("\n".join(pair).encode()) >> 8, "x") for pair in pairs]
