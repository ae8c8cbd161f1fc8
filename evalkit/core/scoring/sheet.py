"""scores.json: a run's scores as last saved, with what is needed to tell which of them still hold."""

from copy import deepcopy
from typing import Any, Self

import msgspec
from msgspec import Struct

from evalkit.core.files import write_file
from evalkit.core.progress import say
from evalkit.core.store.runs import Run
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError
from evalkit.records.score import Score
from evalkit.records.trial import Trial


class Column(Struct, frozen=True):
    """A metric: its entry in the plan, a digest of all that its scores depend on, and its judge's model.

    One that only a person can grade has no fingerprint.
    """

    planned: dict[str, Any]
    fingerprint: str
    judge: str | None = None

    @property
    def name(self) -> str:
        return str(self.planned["name"])


class Line(Struct, frozen=True):
    """A trial's scores by metric. `content` is the digest of the trial that they were given to."""

    test_id: str
    trial: int
    content: str
    scores: dict[str, Score]


class Sheet(Struct, frozen=True):
    columns: list[Column]
    passing: dict[str, Any]
    cases: dict[str, Case] = {}
    lines: list[Line] = []

    @classmethod
    def load(cls, run: Run) -> Self | None:
        try:
            return msgspec.json.decode((run.path / "scores.json").read_bytes(), type=cls)
        except (FileNotFoundError, msgspec.DecodeError):  # Scores can always be made again.
            return None

    def as_graded(self, trial: Trial) -> Trial:
        """The trial with its own copy of the case that it is graded by."""
        case = answer_key(trial.case, self.cases[trial.case.test_id])
        return trial if case == trial.case else msgspec.structs.replace(trial, case=deepcopy(case))

    def save(self, run: Run) -> Self:
        """Write the sheet with its secrets masked, and return it as written."""
        path, masked = run.path / "scores.json", run.workspace.masker.json(msgspec.json.encode(self))
        try:
            if not path.exists() or path.read_bytes() != masked:
                write_file(path, masked)
        except EvalkitError as error:  # The scores are no less right in a read-only workspace.
            say(f"The scores are not saved. {error}")
        return msgspec.json.decode(masked, type=type(self))


def answer_key(ran: Case, current: Case | None) -> Case:
    """The case to grade by. Correcting what a case expects needs no new run, so long as it asks the same."""
    return current if current is not None and current.task == ran.task else ran
