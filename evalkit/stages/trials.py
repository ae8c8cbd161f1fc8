"""Stage 4: run the agent on the cases."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from evalkit.core.diagnosis.outlines import outline_of
from evalkit.core.diagnosis.source import Source
from evalkit.core.files import StrPath, write_file
from evalkit.core.progress import Progress, say
from evalkit.core.prompts.skills import load_skill
from evalkit.core.runner.budget import Budget
from evalkit.core.runner.claims import claim
from evalkit.core.runner.fingerprints import inputs_of, shell_variables
from evalkit.core.runner.job import TIMEOUT, job_for
from evalkit.core.runner.schedule import MAX_TURNS, Schedule
from evalkit.core.store.runs import OUTLINE, Run, RunInfo
from evalkit.core.workspace import Workspace, require_workspace
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError
from evalkit.records.trial import gist

UNFINISHED = "This run is unfinished"


def run_trials(
    ws: Workspace,
    repeats: int = 1,
    name: str | None = None,
    params: dict[str, Any] | None = None,
    only: str | Iterable[str] | None = None,
    timeout: float | None = None,
    concurrency: int | None = None,
    max_cost: float | None = None,
    executor: Any = None,
    *,
    max_turns: int = MAX_TURNS,
    retry_errors: bool = False,
    isolate: bool = True,
    source: StrPath | None = None,
    aside: bool = False,
) -> Run:
    """Run the agent on each case, in a fresh process and a clean copy of its project, and save the trials as a run.

    Every call pays for new trials, with two exceptions: it finishes a run that was interrupted, and it reopens the
    run called `name`. It does either only while the source, the settings and the cases are unchanged, and says so.

    repeats       trials of each case
    params        JSON data for the agent's `params` parameter, such as a prompt or a model to compare
    only          ids of the cases to run
    timeout       seconds for the agent in each trial (300)
    concurrency   trials at a time (8, or a cluster's threads)
    max_cost      US dollars of the agent's model calls, at which the run stops until it is called with more
    executor      a Dask client
    max_turns     the most turns that a simulated user gets
    retry_errors  run again only those trials of the last such run that ended by `error`
    isolate       False lets trials share a process, for an agent that is slow to load
    source        a changed copy of the agent's project, to run in its place
    aside         save a run that is found only by its name, and never becomes `ws.runs[-1]`

        run = ek.run_trials(ws, repeats=3, name="baseline")
    """
    require_workspace(ws)
    _check_number("repeats", repeats, whole=True)
    _check_number("max_turns", max_turns, whole=True)
    if concurrency is not None:
        _check_number("concurrency", concurrency, whole=True)
    if timeout is not None:
        _check_number("timeout", timeout, whole=False)
    if max_cost not in (None, 0):
        _check_number("max_cost", max_cost, whole=False)
    cases, params = _chosen(ws, only), _as_json(params or {})
    copy = Path(source).expanduser() if source else None
    job = job_for(ws, source=copy, params=params, timeout=timeout or TIMEOUT, isolate=isolate)
    inputs = inputs_of(ws, job, cases, [repeats, _user_settings(ws, cases, max_turns)])
    given = {
        "repeats": repeats,
        "only": None if only is None else [case.test_id for case in cases],
        "timeout": timeout,
        "concurrency": concurrency,
        "max_cost": max_cost,
        "max_turns": None if max_turns == MAX_TURNS else max_turns,
        "isolate": None if isolate else False,
        "source": str(copy.resolve()) if copy else None,
    }
    arguments = {key: value for key, value in given.items() if value is not None}
    planned = len(cases) * repeats
    info = RunInfo(name=name or "", inputs=inputs, planned=planned, aside=aside, params=params, notes=job.notes)
    with claim(ws, info, shell_variables(ws, job), retry_errors=retry_errors) as run:
        kept = {key for key, row in run.rows.items() if not (retry_errors and row.ended_by == "error")}
        # A round of every case comes before the next, so that a run that stops early has covered the most.
        wanted = [(case, index) for index in range(repeats) for case in cases if (case.test_id, index) not in kept]
        if not wanted:
            _set_notes(run, [])  # in case it was stopped just after its last trial
            say(f"Reopened run {run.name}, as its source, settings and cases are unchanged. The agent was not called.")
            return run
        if run.rows:
            left = f"{len(wanted)} of {info.planned} trials are left"
            say(f"Resuming run {run.name}, as its source, settings and cases are unchanged: {left}.")
        run.describe(arguments=arguments)
        if not source:
            write_file(run.path / OUTLINE, outline_of(Source(ws)))
        budget = Budget(max_cost, sum(row.usage.cost or 0 for row in run.rows.values()))
        with run.appending() as save, Progress("Trials", info.planned, len(kept)) as progress:
            schedule = Schedule(ws, job, save, budget=budget, max_turns=max_turns)
            _set_notes(run, [f"{UNFINISHED}: call run_trials again, with the same arguments, to finish it."])
            schedule.run(wanted, progress, concurrency, executor)
        _conclude(run, list(schedule.notes), budget)
        return run


def _chosen(ws: Workspace, only: str | Iterable[str] | None) -> list[Case]:
    cases = list(ws.cases)
    if only is not None:
        ids = {only} if isinstance(only, str) else set(only)
        if unknown := ids - {case.test_id for case in cases}:
            raise EvalkitError(f"only= names {', '.join(sorted(map(str, unknown)))}, not in {ws.cases.path}. Give ids.")
        cases = [case for case in cases if case.test_id in ids]
    if not (cases := [case for case in cases if not case.disabled]):
        raise EvalkitError(f"There are no cases to run in {ws.cases.path}. Add or enable some, or call draft_cases.")
    return cases


def _check_number(name: str, number: Any, *, whole: bool) -> None:
    if not (isinstance(number, int if whole else int | float) and number > 0):
        raise EvalkitError(f"{name}={number!r}: give a {'whole number' if whole else 'number'} above zero.")


def _as_json(params: dict[str, Any]) -> dict[str, Any]:
    try:
        return msgspec.json.decode(msgspec.json.encode(params), type=dict[str, Any])
    except (TypeError, ValueError, RecursionError) as error:
        raise EvalkitError(f"params must be a dict of JSON data, to be saved with the run: {error}.") from None


def _user_settings(ws: Workspace, cases: list[Case], max_turns: int) -> Any:
    if any(case.user for case in cases) and ws.model:
        return ws.model.identity, load_skill("simulate-user", ws).version, max_turns
    return None


def _conclude(run: Run, notes: list[str], budget: Budget) -> None:
    if len(run) < run.info.planned:
        notes.append(f"{UNFINISHED}, at {len(run)} of {run.info.planned} trials: {budget.stopped}.")
    elif budget.cap is not None and not (budget.spent or budget.unpriced):
        say("No model call was seen in the traces, so max_cost had nothing to count.")
    _set_notes(run, notes)
    for note in run.info.notes:
        say(note)
    if errors := [key for key, row in run.rows.items() if row.ended_by == "error"]:
        example = gist(run[errors[0]].error)
        advice = "Pass retry_errors=True to run only those again."
        say(f"{len(errors)} of {len(run)} trials ended by an error that is not the agent's ({example}). {advice}")


def _set_notes(run: Run, notes: list[str]) -> None:
    earlier = [note for note in run.info.notes if not note.startswith(UNFINISHED)]
    run.describe(notes=list(dict.fromkeys([*earlier, *run.workspace.masker.data(notes)])))
