"""labels.jsonl: what people said of trials. It only grows; a rater's later label overrides their earlier one."""

import getpass
import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from evalkit.core.files import append_lines, as_json, locked, read_text, write_file
from evalkit.records.errors import EvalkitError
from evalkit.records.score import Label

if TYPE_CHECKING:
    from evalkit.core.workspace import Workspace

_label = msgspec.json.Decoder(Label)


def read_labels(workspace: "Workspace") -> list[Label]:
    path, labels = workspace.path / "labels.jsonl", []
    text = read_text(path) if path.exists() else ""
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                labels.append(_label.decode(line))
        except (msgspec.DecodeError, RecursionError) as error:
            raise EvalkitError(f"{path}, line {number}: {error}. Correct or remove that line.") from None
    return labels


def add_labels(workspace: "Workspace", labels: Iterable[Label]) -> None:
    path, masker = workspace.path / "labels.jsonl", workspace.masker
    lines = b"".join(masker.json(as_json(label)) + b"\n" for label in labels)
    with locked(workspace.cache / "labels.lock"):
        if not _ends_as_we_left_it(path):
            kept = read_text(path).rstrip() if path.exists() else ""
            write_file(path, f"{kept}\n" if kept else "")
        append_lines(path, lines)


def _ends_as_we_left_it(path: Path) -> bool:
    """An editor may have dropped the last newline, or changed the encoding."""
    with suppress(OSError), path.open("rb") as file:
        file.seek(-2, os.SEEK_END)
        return file.read() == b"}\n"
    return False


def default_rater() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "anonymous"


def by_trial(labels: Iterable[Label], metric: str) -> dict[str, dict[str, Label]]:
    """Each rater's latest label for a metric, by the trial's digest and then by rater."""
    latest: dict[str, dict[str, Label]] = {}
    for label in labels:
        if label.metric == metric:
            latest.setdefault(label.trial, {})[label.rater] = label
    return latest


def majority(labels: Iterable[Label]) -> Label:
    """What most raters said of one trial. A tie is `unknown`."""
    labels = list(labels)
    votes = Counter(label.status for label in labels)
    if votes["pass"] == votes["fail"]:
        return msgspec.structs.replace(labels[-1], status="unknown")
    winner = "pass" if votes["pass"] > votes["fail"] else "fail"
    return next(label for label in reversed(labels) if label.status == winner)
