"""Pairwise verdicts given in both orders: who wins, how consistently, and how often rightly."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self

from evalkit.records.errors import EvalkitError
from evalkit.stats.rates import Rate, case_means, rate

if TYPE_CHECKING:
    import pandas as pd

Choice = Literal["first", "second", "tie", "unknown", "error"]
SHARES = {"first": 0.0, "tie": 0.5, "second": 1.0}
SPELLINGS: dict[Any, Choice] = {1: "first", "1": "first", 2: "second", "2": "second", None: "unknown"}
SPELLINGS |= {"first": "first", "second": "second", "tie": "tie", "unknown": "unknown"}


@dataclass(frozen=True)
class Preference:
    """One pair's verdicts, as given and swapped. Both name the sides as you gave them, whatever their position."""

    original: Choice
    swapped: Choice
    reason: str = ""
    test_id: str = ""

    @property
    def scored(self) -> bool:
        return self.original in SHARES and self.swapped in SHARES

    @property
    def winner(self) -> Choice:
        """`first`, `second` or `tie` if both orders agree; otherwise `unknown`, or `error` if a call failed."""
        if "error" in (self.original, self.swapped):
            return "error"
        return self.original if self.original == self.swapped else "unknown"


class Preferences(list[Preference]):
    """A `Preference` for each pair, and rates over them. Pairs with an error or an unknown are not scored."""

    @classmethod
    def recorded(cls, verdicts: Iterable[tuple[Any, Any]]) -> Self:
        """Take verdicts that a judge gave elsewhere: (original, swapped) for each pair, as 1, 2, "tie" or None.

        >>> Preferences.recorded([(1, 1), (2, 1)]).accuracy([1, 2]).value
        0.75
        """
        return cls(Preference(_choice(original), _choice(swapped)) for original, swapped in verdicts)

    @property
    def win_rate(self) -> Rate:
        """How often the second side is preferred, over both orders. A tie counts half, so 50% means no difference."""
        return self._rate([(SHARES[p.original] + SHARES[p.swapped]) / 2 if p.scored else None for p in self])

    @property
    def consistency(self) -> Rate:
        """How often the verdict stayed the same when the order was swapped."""
        return self._rate([p.original == p.swapped if p.scored else None for p in self])

    def accuracy(self, labels: Iterable[Any]) -> Rate:
        """The share of verdicts, over both orders, that match `labels`: the better side of each pair, 1 or 2."""
        known = [_choice(label) for label in labels]
        if len(known) != len(self):
            raise EvalkitError(f"There are {len(self)} pairs and {len(known)} labels. Give one label for each pair.")
        pairs = zip(self, known, strict=True)
        return self._rate(
            [(p.original, p.swapped).count(k) / 2 if p.scored and k in SHARES else None for p, k in pairs]
        )

    def to_frame(self) -> "pd.DataFrame":
        """A row per pair."""
        import pandas as pd

        columns = ["test_id", "winner", "original", "swapped", "reason"]
        return pd.DataFrame([[getattr(pair, column) for column in columns] for pair in self], columns=columns)

    def _rate(self, shares: list[float | None]) -> Rate:
        cases = [pair.test_id or position for position, pair in enumerate(self)]
        scored = [(case, share) for case, share in zip(cases, shares, strict=True) if share is not None]
        return rate(case_means(scored), len(scored), len(self), "pairs")

    def __repr__(self) -> str:
        return f"Second preferred: {self.win_rate}\nSame verdict in both orders: {self.consistency}"


def _choice(given: Any) -> Choice:
    if given not in SPELLINGS:
        raise EvalkitError(f'{given!r} is not a verdict. Use 1 or "first", 2 or "second", "tie", or None.')
    return SPELLINGS[given]
