"""What every search for clues starts from."""

from typing import NamedTuple

from evalkit.core.diagnosis.contrast import Contrast, Fact, Record
from evalkit.core.diagnosis.evidence import Mismatch, Steps
from evalkit.core.diagnosis.source import Line, Source
from evalkit.core.diagnosis.symptoms import Sign
from evalkit.core.diagnosis.trail import Trail


class Clue(NamedTuple):
    """`kind` is one of `kinds.KINDS`. A clue that was looked for and not found has no line, or no strength."""

    kind: str
    line: Line | None
    strength: float = 1


class Scene(NamedTuple):
    """One failing trial.

    Its `peers` are passing trials of the same case, if it has `twins`, or else of like ones. `edits` are the lines
    that have changed since its case last passed.
    """

    steps: Steps
    sign: Sign
    mismatch: Mismatch
    trail: Trail
    facts: dict[Fact, Line]
    peers: list[Record]
    twins: bool
    edits: list[Line]
    contrast: Contrast
    source: Source
