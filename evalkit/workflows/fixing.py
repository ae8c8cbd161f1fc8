"""Closing the loop: a model patches the top cause in a copy of the agent, and the suite says whether that helped."""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
from msgspec import Struct

from evalkit.core.analysis import read_only_tools
from evalkit.core.diagnosis.causes import Cause, find_causes
from evalkit.core.diagnosis.source import Source, agent_changed
from evalkit.core.files import digest, write_file
from evalkit.core.prompts.skills import load_skill
from evalkit.core.reporting.explanation import code_of, evidence_for
from evalkit.core.reporting.patches import Patch, copy_with, diff_of, patched
from evalkit.core.scoring.comparison import Comparison, compare
from evalkit.core.scoring.scorer import score
from evalkit.core.scoring.scores import Scores
from evalkit.records.errors import Conflict, EvalkitError
from evalkit.records.shown import Shown
from evalkit.records.wording import counted, listed
from evalkit.stages.trials import run_trials


class Fix(Struct, Shown, frozen=True, kw_only=True):
    """A patch that has been tried on a copy. Your source is untouched until you call `apply()`.

    `comparison` is over the whole suite and `held_out` over the cases that the model was not `shown`. `scores` are
    the patched agent's.
    """

    cause: Cause
    explanation: str
    diff: str
    comparison: Comparison
    held_out: Comparison
    shown: list[str]
    scores: Scores
    texts: dict[Path, str]
    versions: dict[Path, str | None]

    def apply(self) -> list[Path]:
        """Write the patch to the agent's source and list the files changed. Refuses if the source has changed."""
        if changed := [str(path) for path, version in self.versions.items() if _version(path) != version]:
            raise Conflict(f"{listed(changed)} changed after this fix was tried. Run the suite and ask again.")
        for path, text in self.texts.items():
            mode = path.stat().st_mode
            write_file(path, text)
            path.chmod(mode)
        return list(self.texts)

    @property
    def summary(self) -> str:
        unseen = f"On the cases that the model was not shown. {self.held_out.headline}"
        return "\n".join([f"Fix for: {self.cause!r}", self.explanation, "", str(self.comparison), unseen])

    def __str__(self) -> str:
        return f"{self.summary}\n\n{self.diff}"

    __repr__ = __str__


def suggest_fix(scores: Scores, cause: int = 1, **run_options: Any) -> Fix:
    """Have the workspace's model patch a root cause, by its number in the report, and try the patch on a copy.

    The model sees the source and at most half of that cause's cases, and cannot edit cases, metrics or environment.
    The suite then runs once more, which spends what a run spends and executes the patch unread. Other options go to
    `run_trials`.

        fix = ek.suggest_fix(scores)
        if fix.comparison.verdict == "better":
            fix.apply()
    """
    if not isinstance(scores, Scores):
        raise EvalkitError("suggest_fix takes scores. Pass ek.score(run).")
    workspace = scores.run.workspace
    if workspace.model is None:
        raise EvalkitError("A fix is written by a model. Name one with Workspace(..., model=) or EVALKIT_MODEL.")
    if workspace.source is None or scores.run.info.imported:
        raise EvalkitError("A fix is tried on the agent's source. Name the agent by its file, then use run_trials.")
    if agent_changed(scores.run):
        raise EvalkitError("The agent has changed since this run, so a comparison would mislead. Run the suite again.")
    source, root = Source(workspace), workspace.source.resolve()
    causes = find_causes(scores, source)
    if not 1 <= cause <= len(causes):
        raise EvalkitError(f"There is no cause {cause} to fix: these scores show {counted(len(causes), 'cause')}.")
    chosen = causes[cause - 1]
    shown = chosen.examples[: max(1, len(chosen.test_ids) // 2)]
    versions = {root / file: _version(root / file) for file in source.files}
    patch = workspace.model.ask(
        evidence_for(msgspec.structs.replace(chosen, failures=shown), scores),
        Patch,
        load_skill("fix", workspace).body,
        context=code_of(source),
        tools=read_only_tools(root),
        check=lambda patch: patched(patch, workspace, root),
    )
    texts = patched(patch, workspace, root)
    versions = {root / file: _version(root / file) for file in texts} | versions
    diff, after = diff_of(texts, root), _tried(texts, root, scores, run_options)
    seen = [failure.test_id for failure in shown]
    return Fix(
        cause=chosen,
        explanation=source.mask(patch.explanation),
        diff=source.mask(diff),
        comparison=compare(scores, after),
        held_out=compare(_without(seen, scores), _without(seen, after)),
        shown=seen,
        scores=after,
        texts={root / file: text for file, text in texts.items()},
        versions=versions,
    )


def _tried(texts: dict[str, str], root: Path, before: Scores, run_options: dict[str, Any]) -> Scores:
    repeats = max(Counter(test_id for test_id, _ in before.table).values())
    alike: dict[str, Any] = {"repeats": repeats, "params": before.run.info.params, "only": list(before.cases)}
    with TemporaryDirectory() as folder:
        copy = Path(folder).resolve() / root.name
        copy_with(texts, root, copy)
        return score(
            run_trials(before.run.workspace, source=copy, aside=True, **before.run.info.arguments | alike | run_options)
        )


def _without(test_ids: list[str], scores: Scores) -> Scores:
    cases = {test_id: case for test_id, case in scores.cases.items() if test_id not in test_ids}
    lines = [line for line in scores.sheet.lines if line.test_id in cases]
    return Scores(scores.run, msgspec.structs.replace(scores.sheet, cases=cases, lines=lines))


def _version(path: Path) -> str | None:
    return digest(path.read_bytes()) if path.is_file() else None
