"""Runs on disk.

A run is a folder: run.json describes it, trials.jsonl holds a line for each trial, and index.jsonl a short row that
says where. Both only grow. A trial exists once its row is complete, so a kill costs only what was being written.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from evalkit.core.files import StrPath, digest, locked, read_text, write_file, writing
from evalkit.core.secrets import MASK, holds_mask
from evalkit.core.store.trial_lines import from_line, to_line
from evalkit.records.errors import EvalkitError
from evalkit.records.shown import Shown
from evalkit.records.trace import Usage
from evalkit.records.trial import EndedBy, Trial
from evalkit.records.wording import counted

if TYPE_CHECKING:
    import pandas as pd

    from evalkit.core.scoring.scores import Scores
    from evalkit.core.workspace import Workspace

TrialKey = tuple[str, int]
PREVIEW = 160
OUTLINE = "outline.txt"
MASKED = f"Some trials held secrets, so metrics see {MASK} in their place. To catch a leak, look for that text."


class RunInfo(Struct, frozen=True, kw_only=True):
    """`inputs` is a digest of all that shaped the run. `notes` are caveats that every view of it must show.

    `arguments` are those that `run_trials` was last given for it, as far as another run like it needs them.
    """

    name: str
    created: str = ""
    inputs: str = ""
    planned: int = 0
    imported: bool = False
    aside: bool = False
    params: dict[str, Any] = {}
    arguments: dict[str, Any] = {}
    notes: list[str] = []


class Row(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """Enough of a trial to list, count and chart it. `digest` is of its content; labels attach to that."""

    test_id: str
    index: int
    scenario: str
    ended_by: EndedBy
    prompt: str
    text: str
    seconds: float | None
    usage: Usage
    digest: str
    offset: int
    size: int


_encoder = msgspec.json.Encoder()
_row = msgspec.json.Decoder(Row)


class Run(Shown):
    """The trials of one run, read from disk one at a time. `run_trials` and `import_traces` make one.

    `info.notes` are its caveats, `scores` those last saved with it, and `save(path)` writes it as one file.

        run["refund-03", 0].trace
        [trial for trial in run if trial.ended_by == "crash"]
    """

    def __init__(self, workspace: "Workspace", path: Path) -> None:
        self.workspace, self.path = workspace, path
        try:
            self.info = msgspec.json.decode((path / "run.json").read_bytes(), type=RunInfo)
        except msgspec.DecodeError as error:
            raise EvalkitError(f"{path / 'run.json'} is damaged ({error}). Move that folder out of runs/.") from None

    @property
    def name(self) -> str:
        return self.info.name

    @cached_property
    def rows(self) -> dict[TrialKey, Row]:
        """A row per trial, by case and index. A trial that was run again replaces the earlier one."""
        rows: dict[TrialKey, Row] = {}
        with suppress(FileNotFoundError), (self.path / "index.jsonl").open("rb") as lines:
            for line in lines:
                with suppress(msgspec.DecodeError):  # cut short by a kill
                    row = _row.decode(line)
                    rows[row.test_id, row.index] = row
        return dict(sorted(rows.items(), key=lambda item: (natural(item[0][0]), item[0])))

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Trial]:
        return (self[key] for key in list(self.rows))

    def __getitem__(self, key: TrialKey) -> Trial:
        if (row := self.rows.get(key)) is None:
            example = next(iter(self.rows), ("test_id", 0))
            raise KeyError(f"Run {self.name} has no trial {key!r}. Ask by case and index, as in run{list(example)}.")
        with (self.path / "trials.jsonl").open("rb") as file:
            file.seek(row.offset)
            try:
                return from_line(file.read(row.size))
            except msgspec.DecodeError:
                raise EvalkitError(f"{file.name} is damaged at trial {key}. Run or import it again.") from None

    @property
    def outline(self) -> str:
        """Hashes of the agent's lines when it ran, by which a later report tells what was edited. Empty if unknown."""
        with suppress(EvalkitError):  # missing or damaged
            return read_text(self.path / OUTLINE)
        return ""

    def describe(self, **changes: Any) -> None:
        """Change fields of `info`, on disk too."""
        self.info = replace(self.info, **changes)
        _write_info(self.path, self.info, self.workspace)

    @contextmanager
    def appending(self) -> Iterator[Callable[..., None]]:
        """Give a function that masks trials and saves them at once. One writer holds a run at a time."""
        masker, path = self.workspace.masker, self.path / "trials.jsonl"
        with locked(self.path / ".lock"), _tail(path) as trials, _tail(self.path / "index.jsonl") as index:

            def append(*added: Trial) -> None:
                rows = []
                with writing(path, make_folder=False):
                    offset = trials.tell()
                    for line, trial in [to_line(trial, masker) for trial in added]:
                        content = msgspec.json.encode(trial.content, order="deterministic")
                        if MASKED not in self.info.notes and holds_mask(content):
                            self.describe(notes=[*self.info.notes, MASKED])
                        rows.append(_summarise(trial, digest(content), offset, len(line)))
                        offset += trials.write(line) + trials.write(b"\n")
                    trials.flush()
                    index.write(_encoder.encode_lines(rows))
                    index.flush()

            try:
                yield append
            finally:
                self.__dict__.pop("rows", None)

    @property
    def scores(self) -> "Scores | None":
        """The scores last saved with this run, if any. `ek.score(run)` brings them up to date."""
        from evalkit.core.scoring.scores import Scores

        return Scores.load(self)

    def save(self, path: StrPath) -> Path:
        """Write one file from which a teammate's `import_traces` restores the cases, trials and scores."""
        from evalkit.core.store.run_archive import save_run

        return save_run(self, Path(path))

    def to_frame(self) -> "pd.DataFrame":
        """A row per trial: how it ended, the start of its answer, its time, tokens and cost."""
        import pandas as pd

        columns = ["test_id", "trial", "scenario", "ended_by", "text", "seconds", *Usage.__struct_fields__]
        rows = [
            (r.test_id, r.index, r.scenario, r.ended_by, r.text, r.seconds, *astuple(r.usage))
            for r in self.rows.values()
        ]
        return pd.DataFrame(rows, columns=columns)

    def __repr__(self) -> str:
        cases = {test_id for test_id, _ in self.rows}
        return f"<Run {self.name}: {counted(len(self), 'trial')} of {counted(len(cases), 'case')}>"


class Runs(Sequence[Run]):
    """A workspace's runs, oldest first. `runs[-1]` is the latest, and `runs["name"]` the latest of that name.

    A run that was set aside, such as a gate's reruns or a trial of a patch, is found only by its name.
    """

    def __init__(self, workspace: "Workspace") -> None:
        self._workspace, self._folder = workspace, workspace.path / "runs"

    def _all(self) -> list[Run]:
        paths = sorted((file.parent for file in self._folder.glob("*/run.json")), key=lambda path: natural(path.name))
        return [Run(self._workspace, path) for path in paths]

    def _listed(self) -> list[Run]:
        return [run for run in self._all() if not run.info.aside]

    def __len__(self) -> int:
        return len(self._listed())

    def __iter__(self) -> Iterator[Run]:
        return iter(self._listed())

    def __getitem__(self, key: int | str) -> Run:  # type: ignore[override]
        runs = self._all() if isinstance(key, str) else self._listed()
        with suppress(IndexError):
            return [run for run in runs if run.name == key][-1] if isinstance(key, str) else runs[key]
        names = ", ".join(dict.fromkeys(run.name for run in runs)) or "none yet; call run_trials or import_traces"
        raise (KeyError if isinstance(key, str) else IndexError)(f"There is no run {key!r}. Runs: {names}.")

    def imported_content(self) -> list[str]:
        """The digests of all imported trials. Drafts are made from those, and never from later trials."""
        return sorted({row.digest for run in self if run.info.imported for row in run.rows.values()})

    def create(self, info: RunInfo) -> Run:
        """Start an empty run in a folder of its own. One with no name is called by its number."""
        with locked(self._folder / ".lock"):
            number = max((int(path.name) for path in self._folder.iterdir() if path.name.isdecimal()), default=0) + 1
            path = self._folder / f"{number:04d}"
            created = datetime.now(UTC).isoformat(timespec="seconds")
            info = replace(info, name=info.name or f"run-{number}", created=info.created or created)
            _write_info(path, info, self._workspace)
        return Run(self._workspace, path)

    def __repr__(self) -> str:
        return repr(self._listed())


def _write_info(path: Path, info: RunInfo, workspace: "Workspace") -> None:
    write_file(path / "run.json", msgspec.json.format(workspace.masker.json(msgspec.json.encode(info))))


def _summarise(trial: Trial, content: str, offset: int, size: int) -> Row:
    return Row(
        test_id=trial.case.test_id,
        index=trial.index,
        scenario=trial.case.scenario,
        ended_by=trial.ended_by,
        prompt=trial.case.prompt[:PREVIEW],
        text=trial.text[:PREVIEW],
        seconds=trial.seconds,
        usage=trial.trace.usage if trial.trace else Usage(),
        digest=content,
        offset=offset,
        size=size,
    )


@contextmanager
def _tail(path: Path) -> Iterator[IO[bytes]]:
    """Open for appending, on a fresh line even if the last writer was killed in the middle of one."""
    with writing(path):
        file = path.open("a+b", buffering=1 << 18)
        if file.tell():
            file.seek(-1, 2)
            if file.read(1) != b"\n":
                file.write(b"\n")
    try:
        yield file
    finally:
        with writing(path, make_folder=False):  # Closing writes again whatever a full disk refused.
            file.close()


def natural(name: str) -> list[str | int]:
    """A sort key that puts case-2 before case-10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d{1,100})", name))]
