"""Running metrics on real and damaged trials. New code first runs here, in a process with no keys and a time limit."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import redirect_stdout
from copy import deepcopy
from pathlib import Path

import msgspec
from msgspec import Struct

from evalkit.core.graders.grader import Grader
from evalkit.core.scoring.loading import load_metrics
from evalkit.core.scoring.scorer import grade
from evalkit.core.secrets import keyless_variables
from evalkit.core.selfcheck.damage import DAMAGE, damaged
from evalkit.core.workspace import Workspace
from evalkit.records.errors import EvalkitError
from evalkit.records.plan import Plan, PlannedMetric
from evalkit.records.score import Score
from evalkit.records.trial import Trial

SECONDS = 60


class Attempt(Struct, frozen=True):
    """A metric's score for one real trial, and its scores for the damaged copies of that trial."""

    test_id: str
    index: int
    real: Score
    damaged: dict[str, list[Score]]


class Tryout(Struct, frozen=True):
    """`attempts` is None for a metric that needs a model. A `fault` with no metric stopped the whole file."""

    metric: str | None
    attempts: list[Attempt] | None = None
    fault: str = ""


class Job(Struct, frozen=True):
    code: str
    plan: str
    trials: list[Trial]
    seed: int
    source: str | None
    python: str


def try_apart(workspace: Workspace, code: str, plan: Plan, trials: list[Trial], seed: int) -> list[Tryout]:
    """Try every metric that needs no model, in a new process that starts in an empty folder."""
    source = str(workspace.source) if workspace.source else None
    job = msgspec.json.encode(Job(code, plan.model_dump_json(), trials, seed, source, str(workspace.python)))
    with tempfile.TemporaryDirectory() as folder:
        variables = keyless_variables(folder) | {"PYTHONUTF8": "1", "PYTHONHASHSEED": "0"}
        variables["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parents[3]), *filter(None, sys.path)])
        command = [sys.executable, "-m", __name__]
        try:
            done = subprocess.run(command, input=job, capture_output=True, cwd=folder, env=variables, timeout=SECONDS)
        except subprocess.TimeoutExpired:
            return [Tryout(None, fault=f"It did not finish in {SECONDS} seconds. Look for an endless loop.")]
    if done.returncode:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return [Tryout(None, fault=f"It ended its process with status {done.returncode}. {last_words}")]
    return msgspec.json.decode(done.stdout, type=list[Tryout])


def attempt(
    grader: Grader,
    planned: PlannedMetric,
    trial: Trial,
    others: Sequence[Trial],
    damages: Iterable[str],
    seed: int,
    copies: int | None = None,
) -> Attempt:
    real = grade(grader, planned, deepcopy(trial))
    harmed = {damage: damaged(trial, damage, others, seed)[:copies] for damage in damages}
    scores = {
        damage: [grade(grader, planned, deepcopy(copy)) for copy in each] for damage, each in harmed.items() if each
    }
    return Attempt(trial.case.test_id, trial.index, real, scores)


def _tryouts(job: Job) -> Iterator[Tryout]:
    workspace = Workspace(".", source=job.source, python=job.python)
    plan = Plan.model_validate_json(job.plan)
    try:
        metrics = load_metrics(workspace, job.code)
    except EvalkitError as error:
        yield Tryout(None, fault=str(error).partition(" Correct it in ")[0])
        return
    for name, metric in metrics.items():
        planned = plan.metric(name) or PlannedMetric(name=name, kind=metric.kind)
        try:
            grader = metric.prepare(planned, workspace)
        except EvalkitError as error:
            yield Tryout(name, fault=str(error))
            continue
        if grader is None:
            yield Tryout(name)
            continue
        # If its own damage cannot befall these trials, it must still show that something can make it fail.
        possible = any(damaged(trial, damage, job.trials) for damage in planned.catches for trial in job.trials)
        damages = planned.catches if possible else DAMAGE
        # A metric that runs a test suite is slow without being stuck, so it sees fewer trials.
        enough = time.monotonic() + SECONDS / 4
        trials = (trial for trial in job.trials if time.monotonic() < enough)
        yield Tryout(name, [attempt(grader, planned, trial, job.trials, damages, job.seed) for trial in trials])


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):  # what a metric prints must not spoil the reply
        tryouts = list(_tryouts(msgspec.json.decode(sys.stdin.buffer.read(), type=Job)))
    sys.stdout.buffer.write(msgspec.json.encode(tryouts))
