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


def edited_between(earlier: str, later: str, source: Source) -> Iterator[Line]:
    """Each line that was added or changed between two outlines, or that a deleted one came after.

    What has been edited since the later one is left out, as it cannot have made that run fail.
    """
    new = set(later.split()) - set(earlier.split())
    for file in sorted(source.files) if earlier else ():
        lines, joints = _joints(source, file)
        is_new = [joint in new for joint in joints] + [False]
        for place, line in enumerate(lines):
            above, below, further = is_new[place : place + 3]
            # A changed line has a new joint on each side. A deleted one leaves a single new joint.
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
