"""One task from start to finish: draft from the healthy source and traces, then sit the exam."""

import time
from dataclasses import dataclass

from msgspec.structs import replace

import evalkit as ek
from evalkit.core.store.runs import RunInfo
from evalkit.records.errors import ModelError
from tests.benchmarks.drafting.exam import OUTAGE, Exam, Marks
from tests.benchmarks.drafting.tasks import Task


@dataclass
class Result:
    """The marks of the first and the last version, and what drafting took. An `outage` leaves the task unscored."""

    task: Task
    first: Marks | None = None
    last: Marks | None = None
    outage: str = ""
    tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None
    lines: int | None = None
    repairs: int = 0


def attempt(task, variant, place, model=None, cap=None):
    place = place / task.name
    healthy, buggy = recordings(task.agent, place / "recordings", variant.answer_key)
    ws = task.agent.workspace(place, model=model)
    if ws.model and not model:
        raise SystemExit("EVALKIT_MODEL is set. Unset it for a run with no model, or name the model with --model.")
    run = first_takes(ws, healthy)

    if cap is not None:
        # What the self-check learns of a judge never changes the code, so a capped run saves those requests.
        ws.judge_model = None
    started = time.monotonic()
    try:
        plan, versions = variant.draft(ws, run, task.goal)
    except ModelError as error:
        failed = Marks([f"does not run: {error}"])
        return Result(task, outage=str(error)) if OUTAGE.search(str(error)) else Result(task, failed, failed)
    result = Result(task, seconds=time.monotonic() - started, repairs=len(versions) - 1, tokens=0, cost=0.0)
    if ws.model:
        usage = ws.model.usage
        result.tokens, result.cost = (usage.input_tokens or 0) + (usage.output_tokens or 0), usage.cost
    code = versions[-1].code
    result.lines = len(code.splitlines())
    ws.metrics.write(code)

    ws.judge_model = ws.model
    exam = Exam(ws, healthy, buggy, cap)
    result.last = exam.mark(plan, code)
    result.first = exam.mark(plan, versions[0].code) if result.repairs else result.last
    result.outage = exam.outage
    return result


def recordings(agent, place, answer_key):
    """The healthy and the buggy trials, read in a workspace of their own that drafting cannot reach."""
    ws = ek.Workspace(place)
    cases = {case.test_id: case for case in agent.cases}
    ws.cases.add(*cases.values())
    if not answer_key:
        cases = {key: replace(case, expected={}, expected_behavior="", reference=None) for key, case in cases.items()}
    runs = [ek.import_traces(ws, agent.folder / f"{name}.jsonl.gz") for name in ("healthy", "buggy")]
    return [[replace(trial, case=cases.get(trial.case.test_id, trial.case)) for trial in run] for run in runs]


def first_takes(ws, healthy):
    trials = [trial for trial in healthy if trial.index == 0]
    ws.cases.add(*(trial.case for trial in trials))
    run = ws.runs.create(RunInfo(name="healthy", planned=len(trials)))
    with run.appending() as append:
        for trial in trials:
            append(trial)
    return run
