"""Stage 4: run the agent on the cases."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from evalkit.core.files import StrPath, locked
from evalkit.core.progress import Progress, say
from evalkit.core.runner.budget import Budget
from evalkit.core.runner.fingerprints import inputs_of
from evalkit.core.runner.job import TIMEOUT, job_for
from evalkit.core.runner.schedule import MAX_TURNS, Schedule
from evalkit.core.runs import Run, RunInfo
from evalkit.core.skills import load_skill
from evalkit.core.workspace import Workspace
from evalkit.records.case import Case
from evalkit.records.errors import EvalkitError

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

        run = ek.run_trials(ws, repeats=3, name="baseline")
    """
    _check_numbers(repeats=repeats, concurrency=concurrency, max_turns=max_turns, timeout=timeout, max_cost=max_cost)
    cases, params = _chosen(ws, only), _as_json(params or {})
    job = job_for(
        ws, source=Path(source) if source else None, params=params, timeout=timeout or TIMEOUT, isolate=isolate
    )
    inputs = inputs_of(ws, job, cases, [repeats, _user_settings(ws, cases, max_turns)])
    info = RunInfo(name=name or "", inputs=inputs, planned=len(cases) * repeats, params=params, notes=job.notes)
    with _claim(ws, info, retry_errors) as run:
        kept = {key for key, row in run.rows.items() if not (retry_errors and row.ended_by == "error")}
        # A round of every case comes before the next, so that a run that stops early has covered the most.
        wanted = [(case, index) for index in range(repeats) for case in cases if (case.test_id, index) not in kept]
        if run.rows:
            what = (
                f"{len(wanted)} of its {info.planned} trials are left to run" if wanted else "the agent is not called"
            )
            say(f"{'Resuming' if wanted else 'Reopened'} run {run.name}, as nothing has changed: {what}.")
        if not wanted:
            return run
        budget = Budget(max_cost)
        for row in run.rows.values():
            budget.add_cost(row.usage.cost or 0)
        with run.appending() as save, Progress("Trials", info.planned, len(kept)) as progress:
            schedule = Schedule(ws, job, save, budget=budget, max_turns=max_turns)
            _note(run, [f"{UNFINISHED}: call run_trials again, with the same arguments, to finish it."])
            schedule.run(wanted, progress, concurrency, executor)
        _note(run, [*schedule.notes, *_shortfall(run, budget)], aloud=True)
        if errors := sum(row.ended_by == "error" for row in run.rows.values()):
            say(f"{errors} of {len(run)} trials ended by an error that is not the agent's. See retry_errors=True.")
        return run


@contextmanager
def _claim(ws: Workspace, info: RunInfo, retry_errors: bool) -> Iterator[Run]:
    """The run to reopen or finish, or else a new one, held against other kernels."""
    with ExitStack() as stack:
        with locked(ws.cache / "runs.lock"):
            run = _earlier(ws, info, retry_errors, stack)
            if new := run is None:
                run = ws.runs.create(info)
                stack.enter_context(_lock(run))
        assert run is not None
        if info.name and not new:
            try:
                stack.enter_context(_lock(run).acquire(blocking=False))
            except Timeout:
                say(f"Run {run.name} is being made by another kernel. Waiting for it.")
                stack.enter_context(_lock(run))
            run = Run(ws, run.path) if run.path.exists() else ws.runs.create(info)
        try:
            yield run
        except BaseException:
            if not Run(ws, run.path).rows:
                shutil.rmtree(run.path, ignore_errors=True)
            raise


def _earlier(ws: Workspace, info: RunInfo, retry_errors: bool, stack: ExitStack) -> Run | None:
    runs = [run for run in ws.runs if run.name == (info.name or f"run-{run.path.name.lstrip('0')}")]
    if info.name:
        if runs and runs[-1].info.inputs != info.inputs:
            say(f"The source, settings or cases have changed since run {info.name}, so it is run afresh.")
        return runs[-1] if runs and runs[-1].info.inputs == info.inputs else None
    for run in [run for run in (ws.runs if retry_errors else runs) if run.info.inputs == info.inputs][-1:]:
        with suppress(Timeout), ExitStack() as held:  # one that another kernel is making is not interrupted
            held.enter_context(_lock(run).acquire(blocking=False))
            if retry_errors or len(run) < info.planned:
                stack.push(held.pop_all())
                return run
    return None


def _lock(run: Run) -> FileLock:
    return FileLock(run.path / ".running")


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


def _check_numbers(**numbers: Any) -> None:
    for name, number in numbers.items():
        whole = name not in ("timeout", "max_cost")
        fits = isinstance(number, int if whole else int | float) and (number > 0 or (name, number) == ("max_cost", 0))
        if not fits and (number is not None or name in ("repeats", "max_turns")):
            raise EvalkitError(f"{name}={number!r}: give a {'whole ' * whole}number above zero.")


def _as_json(params: dict[str, Any]) -> dict[str, Any]:
    try:
        return msgspec.json.decode(msgspec.json.encode(params), type=dict[str, Any])
    except (TypeError, msgspec.ValidationError, RecursionError) as error:
        raise EvalkitError(f"params must be a dict of JSON data, to be saved with the run: {error}.") from None


def _user_settings(ws: Workspace, cases: list[Case], max_turns: int) -> Any:
    if any(case.user for case in cases) and ws.model:
        return ws.model.identity, load_skill("simulate-user", ws).version, max_turns
    return None


def _shortfall(run: Run, budget: Budget) -> list[str]:
    if len(run) < run.info.planned:
        return [f"{UNFINISHED}, at {len(run)} of {run.info.planned} trials: {budget.stopped}."]
    return []


def _note(run: Run, notes: list[str], aloud: bool = False) -> None:
    earlier = [note for note in run.info.notes if not note.startswith(UNFINISHED)]
    run.describe(notes=list(dict.fromkeys([*earlier, *notes])))
    for note in notes if aloud else []:
        say(note)
