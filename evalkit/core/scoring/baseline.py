"""baseline.json: how each case fared when the agent was last known to be good, small enough to commit."""

from math import comb
from pathlib import Path
from typing import Self

import msgspec
from msgspec import Struct

from evalkit.core.files import digest, read_text, write_file
from evalkit.core.scoring.scores import Scores
from evalkit.core.scoring.suite import CaseResult
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError

BASELINE = "baseline.json"


class Entry(Struct, frozen=True):
    """`case` is a digest of what the case asked and expected."""

    passed: int
    scored: int
    case: str

    def __post_init__(self) -> None:
        if not 0 <= self.passed <= self.scored or not 0 < self.scored <= 100_000:
            raise ValueError("`passed` must lie from 0 to `scored`, and `scored` from 1 to 100,000")


class Baseline(Struct, frozen=True, forbid_unknown_fields=True):
    """`outline` is that of the source at the time, by which a later report tells what was edited."""

    format: int
    metrics: list[str]
    cases: dict[str, Entry]
    outline: str = ""

    @classmethod
    def of(cls, scores: Scores) -> Self:
        scored = [case for case in scores.by_case() if case.scored]
        cases = {c.test_id: Entry(c.passed, c.scored, _identity(scores.cases[c.test_id])) for c in scored}
        return cls(1, [metric.name for metric in scores.metrics], cases, scores.run.outline)

    @classmethod
    def load(cls, path: Path) -> Self | None:
        try:
            return msgspec.json.decode(read_text(path), type=cls) if path.exists() else None
        except (msgspec.DecodeError, RecursionError) as error:
            raise EvalkitError(f"{path} is damaged ({error}). Write it again with `evalkit baseline`.") from None

    def save(self, path: Path) -> None:
        write_file(path, msgspec.json.format(msgspec.json.encode(self), indent=1) + b"\n")

    def always_passed(self, case: Case) -> bool:
        entry = self.cases.get(case.test_id)
        return entry is not None and entry.passed == entry.scored and entry.case == _identity(case)

    def paired(self, scores: Scores) -> list[tuple[Entry, CaseResult]]:
        """Then and now, for each scored case that still asks and expects the same."""
        pairs = [(self.cases[c.test_id], c) for c in scores.by_case() if c.scored and c.test_id in self.cases]
        return [(then, now) for then, now in pairs if then.case == _identity(scores.cases[now.test_id])]


def chance_of_drop(pairs: list[tuple[Entry, CaseResult]]) -> float:
    """The chance of this few passes now, or fewer, if the agent has not changed.

    A gate asks about these very cases, not about others like them, so only the luck of the trials counts. If nothing
    changed, a case's passes were dealt at random between then and now. This is the exact Mantel-Haenszel test.
    """
    import numpy as np

    chances, seen = np.ones(1), 0
    for then, now in pairs:
        passes, trials = then.passed + now.passed, then.scored + now.scored
        if 0 < passes < trials:
            ways = [comb(passes, k) * comb(trials - passes, now.scored - k) for k in range(now.scored + 1)]
            chances = np.convolve(chances, [way / comb(trials, now.scored) for way in ways])
            seen += now.passed
    return round(float(chances[: seen + 1].sum()), 12)


def _identity(case: Case) -> str:
    return digest([case.task, case.expected, case.reference, case.expected_behavior])[:8]
