"""What checking metric code found."""

from collections import Counter
from typing import Literal

from msgspec import Struct

from evalkit.records.score import Score
from evalkit.records.shown import Shown
from evalkit.records.wording import counted


class Finding(Struct, frozen=True, kw_only=True):
    """A fault, and the test that found it. Code with a `safety` finding is not run."""

    test: Literal["safety", "static", "trials", "damage"]
    message: str
    metric: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = ", ".join(filter(None, [f"line {self.line}" if self.line else "", self.metric]))
        return f"{place}: {self.message}" if place else self.message


class Result(Struct, frozen=True, kw_only=True):
    """A metric's scores for real trials, by case and index, and for each damage the copies caught and given."""

    metric: str
    scores: list[tuple[str, int, Score]] = []
    damage: dict[str, tuple[int, int]] = {}
    note: str = ""

    def __str__(self) -> str:
        statuses = Counter(score.status for *_, score in self.scores)
        real = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
        damage = ", ".join(f"{name} {caught} of {given}" for name, (caught, given) in self.damage.items())
        parts = [real and f"on real trials {real}", damage and f"caught {damage}", self.note]
        return f"{self.metric}: {'; '.join(filter(None, parts))}"


class Checkup(Struct, Shown, frozen=True, kw_only=True):
    """The faults in a metrics.py, and what each metric did on the trials of `run` and on damaged copies."""

    findings: list[Finding] = []
    results: list[Result] = []
    run: str | None = None

    @property
    def ok(self) -> bool:
        return not self.findings

    @property
    def unsafe(self) -> bool:
        return any(finding.test == "safety" for finding in self.findings)

    def __str__(self) -> str:
        verdict = "passes its check" if self.ok else f"FAILS its check, with {counted(len(self.findings), 'finding')}"
        lines = [f"metrics.py {verdict}.", *(f"- {finding}" for finding in self.findings)]
        return "\n".join([*lines, *(f"  {result}" for result in self.results)])

    __repr__ = __str__
