"""labels.jsonl: what people said of trials. It only grows; a rater's later label overrides their earlier one."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

import msgspec

from evalkit.core.files import as_json, locked, read_text, write_file
from evalkit.records.errors import EvalkitError
from evalkit.records.score import Label

if TYPE_CHECKING:
    from evalkit.core.workspace import Workspace

_label = msgspec.json.Decoder(Label)


def read_labels(workspace: "Workspace") -> list[Label]:
    path, labels = workspace.path / "labels.jsonl", []
    for number, line in enumerate(read_text(path).split("\n") if path.exists() else [], 1):
        try:
            labels += [_label.decode(line)] if line.strip() else []
        except (msgspec.DecodeError, RecursionError) as error:
            raise EvalkitError(f"{path}, line {number}: {error}. Correct or remove that line.") from None
    return labels


def add_labels(workspace: "Workspace", labels: Iterable[Label]) -> None:
    path, masker = workspace.path / "labels.jsonl", workspace.masker
    added = b"".join(masker.json(as_json(label)) + b"\n" for label in labels).decode()
    with locked(workspace.cache / "labels.lock"):
        kept = read_text(path).rstrip() if path.exists() else ""
        write_file(path, f"{kept}\n{added}" if kept else added)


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
