"""What a metric or a person says of one trial."""

from typing import Literal

from msgspec import Struct

Status = Literal["pass", "fail", "unknown", "error", "skipped"]


class Score(Struct, frozen=True, omit_defaults=True):
    """A metric's verdict on a trial, with its reason and the ordinals of the spans that show it.

    `unknown` (too little evidence), `error` (the grader or provider failed) and `skipped` (nothing to check) are
    neither pass nor fail. A metric may give only a `value` from 0 to 1: the plan's threshold then sets the status.

    >>> Score("fail", reason="refunded twice", spans=[3]).status
    'fail'
    """

    status: Status | None = None
    value: float | None = None
    reason: str = ""
    spans: list[int] = []

    def __bool__(self) -> bool:
        """True only for a pass, so that `if check(trial)` and `check(trial) and other(trial)` mean what they say."""
        return self.status == "pass"


class PartialCredit(Score, frozen=True, omit_defaults=True):
    """A score that passes only when complete, unless the plan sets a threshold for its metric."""


class Label(Struct, frozen=True, omit_defaults=True):
    """A person's verdict. `trial` is a digest of the trial's content, so the label outlives the run.

    `sampled` is false for a trial that was picked because of its score, which calibration must leave out.
    """

    trial: str
    test_id: str
    metric: str
    rater: str
    status: Literal["pass", "fail", "unknown"]
    note: str = ""
    sampled: bool = True

    @property
    def score(self) -> Score:
        value = None if self.status == "unknown" else float(self.status == "pass")
        return Score(self.status, value, self.note or f"Labelled by {self.rater}.")
