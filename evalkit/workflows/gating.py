"""The gate: running a saved workspace in CI, and saying whether the agent still holds the line."""

from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from evalkit.core.diagnosis.causes import Cause, find_causes
from evalkit.core.diagnosis.source import Source
from evalkit.core.files import StrPath
from evalkit.core.progress import say, without_repeats
from evalkit.core.project import export
from evalkit.core.reporting.gate_rules import RERUNS, Alarm, alarms_of, gaps_in
from evalkit.core.reporting.pages import render
from evalkit.core.scoring.baseline import BASELINE, Baseline
from evalkit.core.scoring.loading import load_module
from evalkit.core.scoring.scorer import score
from evalkit.core.scoring.scores import Scores
from evalkit.core.workspace import Workspace
from evalkit.records.errors import EvalkitError
from evalkit.records.shown import Shown
from evalkit.records.wording import counted, listed
from evalkit.stages.trials import run_trials


class GateResult(Struct, Shown, frozen=True, kw_only=True):
    """True on a pass. `tripped` holds the confirmed failures, and `gaps` what could not be told."""

    scores: Scores
    tripped: list[Alarm]
    gaps: list[str]
    notes: list[str]
    causes: list[Cause]

    @property
    def exit_code(self) -> Literal[0, 1, 2]:
        return 1 if self.tripped else 2 if self.gaps else 0

    @property
    def headline(self) -> str:
        return ["The gate passed", "The gate failed", "The gate could not tell"][self.exit_code]

    @property
    def reasons(self) -> list[str]:
        return [*(alarm.message for alarm in self.tripped), *self.gaps]

    def markdown(self) -> str:
        return render("gate.md", gate=self)

    def junit(self) -> str:
        """A test for each case, and one for the gate. Only what trips the gate counts as a failure."""
        blamed = {test_id: alarm.message for alarm in self.tripped[::-1] for test_id in alarm.test_ids}
        details: dict[str, list[str]] = {}
        for (test_id, index), scores in self.scores.table.items():
            faults = [(name, s) for name, s in scores.items() if s.status in ("fail", "error", "unknown")]
            details.setdefault(test_id, []).extend(f"trial {index}, {n}: {s.status}. {s.reason}" for n, s in faults)
        return render("junit.xml", gate=self, blamed=blamed, details=details)

    def __bool__(self) -> bool:
        return self.exit_code == 0

    def __str__(self) -> str:
        causes = [f"Cause: {cause!r}" for cause in self.causes[:3]]
        lines = [*self.reasons, *causes, f"Pass rate: {self.scores.pass_rate}", *self.notes]
        return "\n  ".join([f"{self.headline}.", *lines])

    def __repr__(self) -> str:
        return f"<{' '.join([f'{self.headline}.', *self.reasons])}>"


def gate(
    ws: Workspace | StrPath,
    *,
    repeats: int = 3,
    min_pass_rate: float | None = None,
    junit: StrPath | None = None,
    summary: StrPath | None = None,
    **run_options: Any,
) -> GateResult:
    """Run and score a saved workspace, with no drafting, and say whether the agent is still good enough.

    It fails if a regression case fails, the pass rate is below `min_pass_rate` (by default the plan's), or the run
    is worse than baseline.json. With none of these to go by, every case must pass. Failing cases are run again to
    confirm. Writes JUnit XML and a Markdown summary, by default in the run's folder. Other options go to `run_trials`.

        def test_agent():
            assert ek.gate("evals/support")
    """
    ws = _saved(ws)
    try:
        with without_repeats():
            result = _result(ws, repeats, min_pass_rate, run_options)
    except EvalkitError as error:
        # CI shows these files, so they must not be missing or left over from a pass.
        for given, template in ((junit, "stopped.xml"), (summary, "stopped.md")):
            if given:
                export(ws.cache, given, render(template, name=ws.path.name, reason=ws.masker.text(str(error))))
        raise
    export(ws.cache, junit or result.scores.run.path / "gate.xml", result.junit())
    export(ws.cache, summary or result.scores.run.path / "gate.md", result.markdown())
    return result


def _result(ws: Workspace, repeats: int, min_pass_rate: float | None, run_options: dict[str, Any]) -> GateResult:
    least = ws.plan.passing.min_pass_rate if min_pass_rate is None else min_pass_rate
    if least is not None and not 0 <= least <= 1:
        raise EvalkitError(f"min_pass_rate={least} is not a share. Give a number from 0 to 1, such as 0.9.")
    baseline = Baseline.load(ws.path / BASELINE)
    load_module(ws)  # Broken metric code stops the gate before any trial is paid for.
    scores = score(run_trials(ws, repeats=repeats, **run_options))
    alarms = alarms_of(scores, baseline, least)
    verdicts = _confirmed(alarms, ws, run_options)
    tripped, cleared, unsure = (
        [alarm for alarm, verdict in zip(alarms, verdicts, strict=True) if verdict is wanted]
        for wanted in (True, False, None)
    )
    blamed = {test_id for alarm in tripped for test_id in alarm.test_ids}
    causes = find_causes(scores, Source(ws)) if tripped else []
    return GateResult(
        scores=scores,
        tripped=tripped,
        gaps=[*gaps_in(scores, baseline), *(f"{alarm.message} Its reruns could not be scored." for alarm in unsure)],
        notes=[*(f"{alarm.message} Reruns did not confirm it." for alarm in cleared), *_notes(scores, baseline)],
        causes=[cause for cause in causes if blamed.intersection(cause.test_ids)],
    )


def write_baseline(ws: Workspace | StrPath | Scores, *, repeats: int = 3, **run_options: Any) -> Path:
    """Run the suite, or take the given scores, and save each case's result as baseline.json, to be committed."""
    scores = ws if isinstance(ws, Scores) else score(run_trials(_saved(ws), repeats=repeats, **run_options))
    if gaps := gaps_in(scores, None):
        raise EvalkitError(f"This run cannot be a baseline. {' '.join(gaps)} See why in its report, and run it again.")
    path = scores.run.workspace.path / BASELINE
    Baseline.of(scores).save(path)
    say(f"The gate will hold this pass rate: {scores.pass_rate}.")
    return path


def _saved(ws: Workspace | StrPath) -> Workspace:
    folder = ws.path if isinstance(ws, Workspace) else Path(ws).expanduser()
    for name in ("evalkit.toml", "cases.jsonl", "metrics.py"):
        if not (folder / name).exists():
            raise EvalkitError(f"There is no {folder / name}. A gate drafts nothing: make the workspace and commit it.")
    return ws if isinstance(ws, Workspace) else Workspace(folder)


def _confirmed(alarms: list[Alarm], ws: Workspace, run_options: dict[str, Any]) -> list[bool | None]:
    suspects = list(dict.fromkeys(test_id for alarm in alarms for test_id in alarm.test_ids))
    if not suspects:
        return []
    say(f"Running {counted(len(suspects), 'failing case')} again to confirm.")
    # Without a name, since a named run would be reopened and not run again.
    again: dict[str, Any] = {"repeats": RERUNS, "only": suspects, "name": None, "aside": True}
    run = run_trials(ws, **run_options | again)
    run.describe(notes=[*run.info.notes, "This run holds only the cases that failed a gate, run again to confirm."])
    say(f"The reruns are saved apart, as {run.name}.")
    reruns = {case.test_id: case for case in score(run).by_case()}
    return [alarm.stands(reruns) for alarm in alarms]


def _notes(scores: Scores, baseline: Baseline | None) -> list[str]:
    notes = list(scores.run.info.notes)
    if scores.unassessed:
        notes.append(f"Not assessed: {listed([metric.name for metric in scores.unassessed])}.")
    paired = {now.test_id for _, now in baseline.paired(scores)} if baseline else set()
    if baseline and (apart := sorted((scores.cases.keys() | baseline.cases.keys()) - paired)):
        notes.append(f"New, changed or missing, so not compared with the baseline: {listed(apart)}.")
    return notes
