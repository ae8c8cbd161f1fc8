"""Running trials.

An echo agent with one exact-match metric. evalkit isolates, traces, saves and scores each trial; Inspect does not
isolate them. Each row is a whole process from its start. For 1,000 trials the two take turns, and each one's median
of three is shown.
"""

import json
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.harness import Goal, in_process

OURS = """
import sys, evalkit as ek
count, concurrency = int(sys.argv[1]), int(sys.argv[2]) or None
ws = ek.Workspace("evals", agent="project/agent.py:answer")
scores = ek.score(ek.run_trials(ws, concurrency=concurrency))
assert (scores.pass_rate.value, scores.pass_rate.scored) == (1, count)
"""
METRICS = """
import evalkit as ek
@ek.metric
def exact(trial):
    return trial.text == trial.case.reference
"""
INSPECT = """
import sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import exact
from inspect_ai.solver import solver

@solver
def echo():
    async def solve(state, generate):
        state.output = ModelOutput.from_content("echo", state.input_text)
        return state
    return solve

samples = [Sample(input=f"query {n}", target=f"query {n}") for n in range(int(sys.argv[1]))]
(log,) = eval(Task(dataset=samples, solver=echo(), scorer=exact()), model="mockllm/model", display="none")
assert (log.results.scores[0].metrics["mean"].value, log.results.completed_samples) == (1, len(samples))
"""
ECHO = "def answer(query):\n    return query\n"
SLEEPER = "import time\ndef answer(query):\n    time.sleep(1)\n    return query\n"


def measure(peers):
    tools = {"evalkit": (sys.executable, OURS)} | ({"Inspect": (peers, INSPECT)} if peers else {})
    rounds = [{tool: trials(*how, 1_000) for tool, how in tools.items()} for _ in range(3)]
    usual = {tool: sorted(each[tool] for each in rounds)[1] for tool in tools}
    for tool, spent in usual.items():
        yield row("1,000 echo trials", tool, spent)
    yield Goal("1,000 echo trials, CPU", peers and usual["evalkit"].cpu / usual["Inspect"].cpu, 0.5, "of Inspect's")

    large = trials(sys.executable, OURS, 10_000)
    yield row("10,000 echo trials", "evalkit", large)
    yield Goal("10,000 echo trials, CPU", large.cpu / usual["evalkit"].cpu, 10, "times that of 1,000")
    yield Goal("10,000 echo trials, memory", large.megabytes, 200, "MB")

    waiting = trials(sys.executable, OURS, 640, SLEEPER, 64)
    yield row("640 trials of 1 s, 64 at a time", "evalkit", waiting)
    yield Goal("640 trials of 1 s, 64 at a time", waiting.wall, 12, "s")


def trials(python, script, count, agent=ECHO, concurrency=0):
    with tempfile.TemporaryDirectory() as folder:
        cases = [{"test_id": f"c{n}", "query": f"query {n}", "reference": f"query {n}"} for n in range(count)]
        files = {"project/agent.py": agent, "evals/metrics.py": METRICS}
        for name, text in (files | {"evals/cases.jsonl": "\n".join(map(json.dumps, cases))}).items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(text, "utf-8")
        return in_process([python, "-c", script, count, concurrency], folder)


def row(job, tool, spent):
    return {"Job": job, "Tool": tool, "CPU, s": spent.cpu, "Wall, s": spent.wall, "Peak MB": spent.megabytes}
