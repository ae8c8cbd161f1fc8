"""A run as one file to hand on: gzipped JSON lines, with a header and then a trial on each line."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import msgspec
from msgspec import Struct

from evalkit.core.project import export
from evalkit.core.scoring.sheet import Sheet
from evalkit.core.store.labels import add_labels, read_labels
from evalkit.core.store.runs import Run, RunInfo
from evalkit.core.traces.documents import is_gzipped, unpack
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError
from evalkit.records.score import Label
from evalkit.records.trial import Trial

FORMAT = 1
_OPENING = b'{"evalkit_run":'
_DAMAGE = (OSError, EOFError, zlib.error)


class Header(Struct, frozen=True):
    """`cases` are the workspace's, which may have been corrected since their trials ran."""

    evalkit_run: int
    info: RunInfo
    trials: int
    cases: list[Case]
    scores: Sheet | None
    labels: list[Label]


def save_run(run: Run, path: Path) -> Path:
    ws, path = run.workspace, path.expanduser()
    masker = ws.masker
    test_ids, digests = {row.test_id for row in run.rows.values()}, {row.digest for row in run.rows.values()}
    cases = [case for case in ws.cases if case.test_id in test_ids]
    labels = [label for label in read_labels(ws) if label.trial in digests]
    packed = io.BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=6, mtime=0) as file:
        for record in chain([Header(FORMAT, run.info, len(run), cases, Sheet.load(run), labels)], run):
            file.write(masker.json(msgspec.json.encode(record)) + b"\n")
    return export(ws.cache, path, packed.getvalue())


def is_saved_run(path: Path) -> bool:
    """By its opening, packed or not."""
    try:
        with gzip.open(path) if is_gzipped(path) else path.open("rb") as file:
            return file.read(len(_OPENING)) == _OPENING
    except _DAMAGE:
        return False


def restore_run(run: Run, path: Path, name: str | None) -> None:
    """Fill an empty run from a saved one, and add its labels to the workspace, and its cases if that has none."""
    try:
        with _unpacked(path) as file, run.appending() as append:
            header = _header(file.readline(), path)
            for line in file:
                append(msgspec.json.decode(line, type=Trial))
        if len(run) != header.trials:
            raise EOFError(f"it has {len(run)} of {header.trials} trials")
    except (*_DAMAGE, msgspec.DecodeError, RecursionError) as error:
        raise EvalkitError(
            f"{path} is a saved run, but it is damaged ({error}). Ask for it to be saved again."
        ) from None
    ws, info = run.workspace, header.info
    run.describe(name=name or info.name, params=info.params, notes=info.notes, planned=info.planned)
    if header.scores:
        header.scores.save(run)
    if header.cases and not ws.cases.exists():
        ws.cases.save(header.cases)
    # A rater's later label overrides their earlier one, so what the workspace has of theirs must stay last.
    rated = {(label.trial, label.metric, label.rater) for label in read_labels(ws)}
    if labels := [label for label in header.labels if (label.trial, label.metric, label.rater) not in rated]:
        add_labels(ws, labels)


@contextmanager
def _unpacked(path: Path) -> Iterator[BinaryIO]:
    with TemporaryDirectory(prefix="evalkit-") as scratch:
        plain = Path(scratch, "run") if is_gzipped(path) else path
        if plain != path and not unpack(path, plain):
            raise EOFError("the gzip data is cut off or altered")
        with plain.open("rb") as file:
            yield file


def _header(line: bytes, path: Path) -> Header:
    if not line.startswith(b"%s%d," % (_OPENING, FORMAT)):
        raise EvalkitError(f"{path} was saved in a later format than this evalkit reads. Upgrade evalkit.")
    return msgspec.json.decode(line, type=Header)
