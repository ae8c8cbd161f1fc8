"""What the benchmarks share.

A benchmark is a module. Its docstring is its title and method, and its `measure(peers)` yields the rows of its table,
as dicts, and the goals that it checks.
"""

import os
import resource
import shutil
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "notebooks/agents"


class Goal(NamedTuple):
    """A figure that must not pass `limit`. It is None when the peer that it needs was not given."""

    what: str
    figure: float | None
    limit: float
    unit: str

    @property
    def row(self):
        verdict = "not measured" if self.figure is None else "met" if self.figure <= self.limit else "**MISSED**"
        figure = "" if self.figure is None else f"{cell(self.figure)} {self.unit}"
        return {"What": self.what, "Goal, at most": f"{self.limit:g} {self.unit}", "Measured": figure, "": verdict}


class Spent(NamedTuple):
    cpu: float
    wall: float
    megabytes: int
    printed: str


def in_process(command, folder, variables=None, statuses=(0,)):
    """What a command spends, from its start, with all its children. `megabytes` is the largest of them at its peak."""
    began = time.perf_counter()
    # Users' Pythons keep compiled modules.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"} | (variables or {})
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(list(map(str, command)), cwd=folder, env=env, **streams) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode in statuses, f"{command} ended with {process.returncode}:\n{printed}"
    return Spent(usage.ru_utime + usage.ru_stime, time.perf_counter() - began, usage.ru_maxrss >> 10, printed)


def cpu_seconds(work):
    """What `work` spends in this process and in the children that it waits for."""
    before = _cpu_so_far()
    work()
    return _cpu_so_far() - before


def _cpu_so_far():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def example_workspace(folder):
    """A copy of the example agent, with its prewritten cases and two metrics."""
    import evalkit as ek
    from tests.report.conftest import METRICS

    support = shutil.copytree(EXAMPLES / "support", folder / "support")
    ws = ek.Workspace(folder / "evals", f"{support}/agent.py:answer", environment=f"{support}/env.py:store")
    shutil.copy(EXAMPLES / "support_cases.jsonl", ws.cases.path)
    ws.metrics.write(METRICS)
    return ws


def stored(ws, trials, name=""):
    from evalkit.core.store.runs import RunInfo

    run = ws.runs.create(RunInfo(name=name))
    with run.appending() as append:
        for trial in trials:
            append(trial)
    return run


def multiplied(trials, size):
    """`size` trials, made of `trials` over and over, with cases of their own each time round."""
    from msgspec.structs import replace

    for n in range(size):
        trial, number = trials[n % len(trials)], n // len(trials)
        case = replace(trial.case, test_id=f"{trial.case.test_id}-{number}", query=f"{trial.case.query} #{number}")
        yield replace(trial, case=case)


def table(rows):
    lines = [rows[0], ["---"] * len(rows[0]), *(map(cell, row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def cell(value):
    if isinstance(value, float):
        return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"
    return f"{value:,}" if isinstance(value, int) else value
